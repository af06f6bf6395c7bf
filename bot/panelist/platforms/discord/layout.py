"""The core's views as Discord's messages, embeds and buttons, within Discord's limits. No I/O."""

import re
from collections.abc import Sequence
from typing import Any

import discord
from discord.utils import escape_markdown

from panelist.platforms.discord import marks
from panelist.platforms.discord.markdown import drawable
from panelist.platforms.kit import Payload, one_line, shorten, split
from panelist.views import Button, Card, Post, Speaker

MESSAGE = 2000
NO_PINGS = discord.AllowedMentions.none()
"""Pass it on every call: the client's default does not reach every edit."""

_STYLES = {
    "plain": discord.ButtonStyle.secondary,
    "primary": discord.ButtonStyle.primary,
    "danger": discord.ButtonStyle.danger,
}
_COLOURS = {"running": 0x5865F2, "paused": 0xF0B232, "finished": 0x23A55A, "failed": 0xDA373C}
_GREY = 0x80848E
SERVER_EMOJI = re.compile(r"<a?:\w{1,32}:\d{1,20}>")


def username(speaker: Speaker, *, pictured: bool) -> str:
    """A name that Discord accepts for a webhook's post. With no picture, the emoji goes in the name."""
    name = speaker.name if pictured else str(speaker)
    name = re.sub(r"(?i)(dis)(?=cord)|(cl)(?=yde)", r"\g<0>·", name).replace("```", "'''")
    name = one_line(name, 80) or "Persona"
    return f"{name}." if name.casefold() in ("everyone", "here") else name


def original_name(name: str) -> str:
    """Undo what `username` does to the words that Discord bars."""
    return re.sub(r"(?i)(?<=dis)·(?=cord)|(?<=cl)·(?=yde)", "", name)


def name_in_label(content: str) -> str:
    """The name in the label that a message opens with."""
    found = re.match(rf"\*\*(?:{SERVER_EMOJI.pattern} )?(.+?)\*\*\n", content)
    return re.sub(r"\\(.)", r"\1", found[1]) if found else ""


def label(speaker: Speaker) -> str:
    return f"**{_named(speaker, 100)}**"


def _named(speaker: Speaker, limit: int) -> str:
    """A server's emoji is drawn only if it is left unescaped."""
    name = escape_markdown(one_line(str(speaker), limit))
    return f"{speaker.emoji} {name}" if SERVER_EMOJI.fullmatch(speaker.emoji) else name


def reference(channel: int, message: str) -> discord.MessageReference:
    # discord.py would send the ids as numbers, where Discord's schema asks for strings.
    ids: dict[str, Any] = {"message_id": message, "channel_id": str(channel)}
    return discord.MessageReference(**ids, fail_if_not_exists=False)


def parts(post: Post) -> list[str]:
    """The post's messages, with room for a mark and a label, so that every attempt splits it alike."""
    text = drawable(post.text)
    if post.deadline:
        text += f"\n-# Closes {timestamp(post.deadline)}"
    room = MESSAGE - marks.ROOM - (len(label(post.speaker)) + 1 if post.speaker else 0)
    return split(text, room) or ["…"]


def alert(post: Post, lead: str, later: str) -> list[str]:
    """An alert's messages: the first opens with `lead`, and the rest with `later`, which is no longer.

    It may be read hours afterwards, so it gives the date too.
    """
    text = drawable(post.text)
    if post.deadline:
        text += f"\nCloses <t:{int(post.deadline)}:f> ({timestamp(post.deadline)})"
    first, *rest = split(text, MESSAGE - marks.ROOM - len(lead) - 1) or ["…"]
    return [f"{lead} {first}", *(later + part for part in rest)]


def timestamp(seconds: float) -> str:
    """A relative timestamp, which each reader's client counts down in their own language."""
    return f"<t:{int(seconds)}:R>"


def buttons(offered: Sequence[Button]) -> discord.ui.View:
    """Custom ids must differ, so each holds its button's position."""
    return view(*((b.label, Payload.of(b, str(n)), b.style) for n, b in enumerate(offered[:25])))


def view(*offered: tuple[str, Payload, str]) -> discord.ui.View:
    drawn = discord.ui.View(timeout=None)
    for text, payload, style in offered:
        drawn.add_item(
            discord.ui.Button(label=one_line(text, 80) or "…", custom_id=str(payload), style=_STYLES[style])
        )
    # Presses are routed by custom id. discord.py would keep a live view in memory for ever.
    drawn.stop()
    return drawn


def embed(card: Card) -> discord.Embed:
    drawn = discord.Embed(
        title=one_line(card.title, 256),
        description=shorten(card.topic.strip(), 600),
        colour=_COLOURS.get(card.status, _GREY),
    )
    outcome = escape_markdown(one_line(card.outcome, 500))
    fields = (
        ("Outcome", outcome and f"**{outcome}**", False),
        ("Panel", ", ".join(_named(speaker, 60) for speaker in card.panel), False),
        ("Status", " · ".join(filter(None, (card.status.capitalize(), card.phase))), True),
        ("Closes", timestamp(card.deadline) if card.deadline else "", True),
        ("Now", card.activity, False),
        ("Take part", escape_markdown(one_line(card.invitation, 300)), False),
    )
    for name, value, inline in fields:
        if value.strip():
            drawn.add_field(name=name, value=shorten(value.strip(), 1024), inline=inline)
    about = (
        f"Host: {one_line(card.host, 80)}",
        one_line(card.model, 80),
        one_line(card.usage, 200),
        card.session,
    )
    return drawn.set_footer(text=" · ".join(filter(None, about)))


def is_card(message: discord.Message, card: Card) -> bool:
    return any((drawn.footer.text or "").endswith(f" · {card.session}") for drawn in message.embeds)
