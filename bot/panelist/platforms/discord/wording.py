"""The words in a message's embeds, components and poll, as Markdown. No I/O."""

from collections.abc import Iterable, Iterator

import discord

_PICTURES = (discord.MediaGalleryComponent, discord.ThumbnailComponent)


def of_embed(embed: discord.Embed) -> str:
    title = f"[{embed.title}]({embed.url})" if embed.title and embed.url else embed.title
    fields = (": ".join(filter(None, (field.name, field.value))) for field in embed.fields)
    lines = (embed.author.name, title and f"**{title}**", embed.description, *fields, embed.footer.text)
    return "\n".join(filter(None, lines))


def of_components(components: Iterable[discord.Component]) -> str:
    """A message that is laid out in components has no other text."""
    return "\n".join(part.content for part in _walk(components) if isinstance(part, discord.TextDisplay))


def of_poll(poll: discord.Poll) -> str:
    counted = poll.total_votes > 0
    answers = (f"- {a.text}" + (f" (votes: {a.vote_count})" if counted else "") for a in poll.answers)
    return "\n".join([f"Poll: {poll.question}", *answers])


def wordless(message: discord.Message | discord.MessageSnapshot) -> Iterator[str]:
    """A name for each thing that is shown, is no attachment, and has no words to read."""
    yield from (f'the sticker "{sticker.name}"' for sticker in message.stickers)
    for embed in message.embeds:
        if not of_embed(embed) and (embed.video or embed.image or embed.thumbnail):
            yield "a linked video" if embed.video else "a linked picture"
    if not message.attachments:
        for part in _walk(message.components):
            if isinstance(part, (*_PICTURES, discord.FileComponent)):
                yield (
                    "a picture in an app's post" if isinstance(part, _PICTURES) else "a file in an app's post"
                )


def _walk(components: Iterable[discord.Component]) -> Iterator[discord.Component]:
    for component in components:
        yield component
        yield from _walk(getattr(component, "children", ()))
