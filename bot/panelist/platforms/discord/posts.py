"""Cards and posts, each exactly once.

Any call may take effect and lose its reply. So a second attempt first reads the thread, and sends only the
parts whose marks are not there.
"""

import logging
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import discord

from panelist.errors import PlaceGone, PlatformError
from panelist.events import Place
from panelist.platforms import Opened
from panelist.platforms.discord import layout, marks, permissions
from panelist.platforms.discord.directory import Directory
from panelist.platforms.discord.faults import (
    FAILURES,
    LOCKED,
    Code,
    is_content_refused,
    with_retries,
    with_thread_unarchived,
)
from panelist.platforms.discord.layout import NO_PINGS
from panelist.platforms.discord.pictures import Pictures
from panelist.platforms.discord.webhooks import Webhooks
from panelist.views import Card, Post, Speaker

log = logging.getLogger(__name__)

_CLOCK_SKEW = 120.0
"""How far our clock may be ahead of Discord's."""
_A_WEEK: Any = 10080


async def messages_since(channel: discord.PartialMessageable, since: float) -> list[discord.Message]:
    start = datetime.fromtimestamp(max(since, discord.utils.DISCORD_EPOCH / 1000 + 1), UTC)

    async def read() -> list[discord.Message]:
        return [message async for message in channel.history(limit=None, after=start)]

    return await with_retries(read)


def _thread_argument(place: Place) -> Any:
    """A webhook belongs to a channel, and has to be told of a thread."""
    return discord.Object(place.thread) if place.thread != place.channel else discord.utils.MISSING


def _labelled(post: Post, content: str) -> str:
    return f"{layout.label(post.speaker)}\n{content}" if post.speaker else content


class Poster:
    def __init__(
        self, client: discord.Client, directory: Directory, webhooks: Webhooks, pictures: Pictures
    ) -> None:
        self._client, self._directory, self._webhooks = client, directory, webhooks
        self._pictures = pictures
        self._stale_cards: dict[int, tuple[str, Card]] = {}
        """By thread, a card inside it that could not be edited, as when the thread is locked."""

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        channel = await self._writable(place)
        private = bool(place.space and place.thread) and (
            (await self._directory.channel(channel.id)).type is discord.ChannelType.private_thread
        )
        message = None
        if again:
            ours = await self._own_messages(channel, card.created)
            message = next((found for found in ours if layout.is_card(found, card)), None)
        message = message or await self._post_card(channel, card)
        if not place.thread:
            await self._start_thread(message, card)
            # A thread has the id of the message that it starts from.
            place = Place(place.platform, place.space, place.channel, str(message.id))
        url = f"https://discord.com/channels/{place.space or '@me'}/{place.thread}"
        return Opened(place, f"{channel.id}/{message.id}", url, private=private)

    async def show(self, receipt: str, card: Card) -> None:
        channel, message_id = map(int, receipt.split("/"))
        message = self._client.get_partial_messageable(channel).get_partial_message(message_id)
        drawn: dict[str, Any] = {"embed": layout.embed(card), "view": layout.buttons(card.buttons)}
        self._stale_cards.pop(channel, None)
        try:
            await with_thread_unarchived(
                self._client, channel, lambda: message.edit(**drawn, allowed_mentions=NO_PINGS)
            )
        except discord.HTTPException as error:
            # A session can go on in its thread without a card.
            if error.code != Code.UNKNOWN_MESSAGE and not is_content_refused(error):
                self._stale_cards[channel] = (receipt, card)
                raise

    async def on_raw_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        """Once a thread is unlocked, its card has to say that the session paused, and offer Resume."""
        if event.thread_id in self._stale_cards and not event.data["thread_metadata"].get("locked"):
            with suppress(*FAILURES):
                await self.show(*self._stale_cards[event.thread_id])

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        channel = await self._writable(place)
        parts = layout.parts(post)
        ours = await self._own_messages(channel, post.created) if again else []
        arrived = {marks.mark_of(message.content): message.id for message in ours}
        ids = []
        for n, text in enumerate(parts):
            last = n == len(parts) - 1
            ids.append(arrived.get(marks.mark(post.key, n)) or await self._part(place, post, n, text, last))
        return ",".join(map(str, ids))

    async def revise(self, place: Place, post: Post, receipt: str, parts: list[str]) -> None:
        """Make a post's messages read as `parts`, and delete those that are left over."""
        thread = int(place.thread)
        for n, message in enumerate(map(int, receipt.split(","))):
            content = marks.marked(parts[n], marks.mark(post.key, n)) if n < len(parts) else ""
            view = layout.buttons(post.buttons if n == len(parts) - 1 else ())
            with suppress(discord.NotFound):
                await with_thread_unarchived(
                    self._client, thread, partial(self._change, place, post, message, content, view)
                )

    async def _change(
        self, place: Place, post: Post, message_id: int, content: str, view: discord.ui.View
    ) -> None:
        """With no content, delete it."""
        message = self._client.get_partial_messageable(int(place.thread)).get_partial_message(message_id)
        if post.speaker and (author := (await message.fetch()).webhook_id):
            # Without Manage Messages, only the webhook that made a post can touch it.
            hook = await self._webhooks.of(int(place.channel))
            if hook and hook.id == author and content:
                await hook.edit_message(
                    message_id, content=content, thread=_thread_argument(place), allowed_mentions=NO_PINGS
                )
            elif hook and hook.id == author:
                await hook.delete_message(message_id, thread=_thread_argument(place))
        elif content:
            await message.edit(content=_labelled(post, content), view=view, allowed_mentions=NO_PINGS)
        else:
            await message.delete()

    async def _writable(self, place: Place) -> discord.PartialMessageable:
        """A webhook obeys no permissions, so without this personas would talk on where the bot is barred."""
        here = int(place.thread or place.channel)
        if not place.direct:
            channel = await self._directory.channel(here)
            if self._client.get_channel(int(place.channel)) is None or channel.guild.me is None:
                raise PlatformError("Discord has not sent this server's channels yet.")
            if getattr(channel, "locked", False):
                raise PlaceGone(LOCKED)
            held = channel.permissions_for(channel.guild.me)
            if missing := permissions.describe_missing(held, permissions.needed(channel.type)):
                raise PlaceGone(missing)
        return self._client.get_partial_messageable(here, guild_id=int(place.space) if place.space else None)

    async def _own_messages(self, channel: discord.PartialMessageable, since: float) -> list[discord.Message]:
        messages = await messages_since(channel, since - _CLOCK_SKEW)
        return [message for message in messages if message.webhook_id or message.author == self._client.user]

    async def _post_card(self, channel: discord.PartialMessageable, card: Card) -> discord.Message:
        return await channel.send(
            embed=layout.embed(card),
            view=layout.buttons(card.buttons),
            nonce=marks.nonce(card.session),
            allowed_mentions=NO_PINGS,
        )

    async def _start_thread(self, message: discord.Message, card: Card) -> None:
        # If AutoMod objects to the topic as a title, the method's name will do.
        for name in (card.topic.strip() or card.title, card.title):
            try:
                await self._client.http.start_thread_with_message(
                    message.channel.id,
                    message.id,
                    name=layout.one_line(name, 100),
                    auto_archive_duration=_A_WEEK,
                )
                return
            except discord.HTTPException as error:
                if error.code == Code.THREAD_EXISTS:
                    return
                if error.code != Code.BLOCKED_TITLE or name == card.title:
                    raise

    async def _part(self, place: Place, post: Post, n: int, text: str, last: bool) -> int:
        try:
            return await self._message(place, post, n, text, last)
        except discord.HTTPException as error:
            if not is_content_refused(error):
                raise
            # Trying again would hold up every later post.
            log.warning("Discord refused a post in %s: %s", place.thread, error.text)
            why = (
                "this server's AutoMod blocked it"
                if error.code == Code.BLOCKED_TEXT
                else "Discord refused it"
            )
            return await self._message(place, post, n, f"*Not shown: {why}. It is in the export.*", last)

    async def _message(self, place: Place, post: Post, n: int, text: str, last: bool) -> int:
        content = marks.marked(text, marks.mark(post.key, n))
        if (
            post.speaker
            and not place.direct
            and (sent := await self._as_persona(place, post.speaker, content))
        ):
            return sent
        message = await self._client.get_partial_messageable(int(place.thread)).send(
            _labelled(post, content),
            view=layout.buttons(post.buttons if last else ()),
            nonce=marks.nonce(f"{place.thread}/{post.key}", n),
            suppress_embeds=True,
            allowed_mentions=NO_PINGS,
        )
        return message.id

    async def _as_persona(self, place: Place, speaker: Speaker, content: str) -> int | None:
        """None if it has to be a labelled post."""
        channel = int(place.channel)
        # The second time round is for a webhook that someone has deleted.
        for _ in range(2):
            if (hook := await self._webhooks.of(channel)) is None:
                break
            picture = await self._pictures.address(speaker)
            try:
                message = await hook.send(
                    content,
                    username=layout.username(speaker, pictured=bool(picture)),
                    avatar_url=picture or discord.utils.MISSING,
                    thread=_thread_argument(place),
                    suppress_embeds=True,
                    allowed_mentions=NO_PINGS,
                    wait=True,
                )
                return message.id
            except discord.HTTPException as error:
                if error.code == Code.UNKNOWN_WEBHOOK:
                    self._webhooks.forget(channel, hook)
                elif error.code != Code.BLOCKED_TEXT and is_content_refused(error):
                    break
                else:
                    raise
        return None
