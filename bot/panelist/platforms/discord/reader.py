"""The one way of reading a Discord message, whether it is live, edited, in a thread's history or picked from a menu."""

import mimetypes
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import discord

from panelist.events import Person, Place, Said
from panelist.platforms.discord import layout, marks, wording
from panelist.platforms.discord.directory import Directory, server_of
from panelist.platforms.discord.faults import with_retries
from panelist.platforms.kit import unlinked

_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)
_POSTED = (*_SPOKEN, discord.MessageType.chat_input_command, discord.MessageType.context_menu_command)
_LONGEST_DISCUSSION = 300
"""A thread that is read from its start may hold years of messages, at a hundred a call."""
_HIDDEN = "a message that does not mention the bot (its Message Content intent is off)"
_FORWARDED = Person("", "Someone")
"""Discord does not say who wrote a message that is forwarded."""


def from_a_person(message: discord.Message) -> bool:
    return message.type in _SPOKEN and not _from_an_app(message)


def _from_an_app(message: discord.Message) -> bool:
    return bool(message.author.bot or message.author.system or message.webhook_id)


class Reader:
    def __init__(self, client: discord.Client, directory: Directory) -> None:
        self._client, self._directory = client, directory

    def is_ours(self, message: discord.Message) -> bool:
        """Whether the bot or one of its personas posted it."""
        if message.author == self._client.user:
            return True
        own_webhook = message.application_id and message.application_id == self._client.application_id
        return bool(message.webhook_id and (own_webhook or marks.mark_of(message.content)))

    def is_from_others(self, message: discord.Message) -> bool:
        """Whether a person or another app posted it, rather than Panelist or Discord itself."""
        return message.type in _POSTED and not (message.author.system or self.is_ours(message))

    def is_hidden(self, message: discord.Message) -> bool:
        """Whether Discord has emptied it, as it does most of a server's messages without the content intent."""
        if self._client.intents.message_content or not message.guild:
            return False
        return not (message.content or message.attachments or message.embeds or message.components)

    def replies_to_persona(self, message: discord.Message) -> bool:
        target = message.reference and message.reference.resolved
        return isinstance(target, discord.Message) and bool(self._persona_name(target))

    async def said(self, message: discord.Message, place: Place) -> Said:
        said = await self._alone(message, place)
        if message.type is not discord.MessageType.reply:
            return said
        if (target := await self._replied_to(message)) is None:
            return replace(said, unread=(*said.unread, "the message that it replies to"))
        return replace(said, reply=await self._alone(target, place), replying_to=self._persona_name(target))

    async def text(self, message: discord.Message) -> str:
        """The sender's own words. An app's embeds are its own, where a person's are previews of their links."""
        content = marks.unmarked(message.content)
        if self._persona_name(message) and not message.webhook_id:
            content = content.partition("\n")[2]
        embeds = message.embeds if _from_an_app(message) else ()
        return await self._words(message, content, message.components, embeds)

    async def discussion(self, channel: discord.PartialMessageable) -> list[discord.Message]:
        """A thread's latest messages, after the one that it began with."""
        latest = [message async for message in channel.history(limit=_LONGEST_DISCUSSION)][::-1]
        thread = channel.guild_id and await self._directory.channel(channel.id)
        if not isinstance(thread, discord.Thread) or any(message.id == thread.id for message in latest):
            return latest
        # A thread has its first message's id. That message is in the parent channel, unless this is a forum.
        home = thread.id if isinstance(thread.parent, discord.ForumChannel) else thread.parent_id
        starter = await _fetch(
            self._client.get_partial_messageable(home, guild_id=thread.guild.id), thread.id
        )
        return [starter, *latest] if starter else latest

    async def title(self, place: Place) -> list[Said]:
        """A forum post's title, as a message of its own: the post's first message may be the request itself."""
        thread = server_of(place) and await self._directory.channel(int(place.thread))
        if not (isinstance(thread, discord.Thread) and isinstance(thread.parent, discord.ForumChannel)):
            return []
        author = await self._directory.member_named(thread.guild, thread.owner_id)
        return [Said(f"{thread.id}/title", place, author, thread.name)]

    async def _alone(self, message: discord.Message, place: Place) -> Said:
        """Without the message that it replies to."""
        by_app = _from_an_app(message)
        if by_app:
            name = self._persona_name(message) or message.author.display_name
            person = Person(str(message.author.id), unlinked(name), bot=True)
        else:
            person = await self._directory.person(message.author, place)
        said = Said(str(message.id), place, person, await self.text(message))
        if self.is_hidden(message):
            return replace(said, unread=(_HIDDEN,))
        quoted = []
        for snapshot in message.message_snapshots:
            words = await self._words(
                message, marks.unmarked(snapshot.content), snapshot.components, snapshot.embeds
            )
            quoted.append(self._with_files(replace(said, person=_FORWARDED, text=words), snapshot))
        for embed in () if by_app else message.embeds:
            if words := await self._words(message, "", (), [embed]):
                site = Person("", unlinked(embed.provider.name or "A link"), bot=True)
                quoted.append(replace(said, person=site, text=words))
        if message.poll:
            quoted.append(replace(said, text=wording.of_poll(message.poll)))
        return replace(
            self._with_files(said, message),
            mentioned=not by_app and self._directory.addresses_us(message),
            quoted=tuple(replace(one, id=f"{said.id}/{n}") for n, one in enumerate(quoted)),
        )

    async def _words(
        self,
        message: discord.Message,
        content: str,
        components: Iterable[discord.Component],
        embeds: Iterable[discord.Embed],
    ) -> str:
        words = (content, wording.of_components(components), *map(wording.of_embed, embeds))
        return await self._directory.readable(
            "\n\n".join(filter(None, words)), message.guild, message.mentions
        )

    def _with_files(self, said: Said, message: discord.Message | discord.MessageSnapshot) -> Said:
        voice = message.flags.voice
        videos = [] if voice else [file for file in message.attachments if _is_video(file)]
        uploads = (
            self._directory.upload(file.to_dict()) for file in message.attachments if file not in videos
        )
        return replace(
            said,
            uploads=tuple(replace(upload, voice=voice) for upload in uploads),
            unread=(*(f"{file.filename} (a video)" for file in videos), *wording.wordless(message)),
        )

    async def _replied_to(self, message: discord.Message) -> discord.Message | None:
        reference = message.reference
        if not (reference and reference.message_id):
            return None
        if reference.resolved is None:  # Discord did not look it up.
            return await _fetch(message.channel, reference.message_id)
        return reference.resolved if isinstance(reference.resolved, discord.Message) else None

    def _persona_name(self, message: discord.Message) -> str:
        """The name of the persona whose post this is, if it is one."""
        if not (self.is_ours(message) and marks.mark_of(message.content)):
            return ""
        if message.webhook_id:
            return layout.original_name(message.author.name)
        return layout.name_in_label(message.content)


def _is_video(file: discord.Attachment) -> bool:
    # By its name, TypeScript is a video too.
    kind = file.content_type or mimetypes.guess_type(file.filename)[0] or ""
    return kind.startswith("video/") and not file.filename.lower().endswith((".ts", ".mts"))


async def _fetch(channel: discord.abc.Messageable, message: int) -> discord.Message | None:
    with suppress(discord.NotFound, discord.Forbidden):
        return await with_retries(lambda: channel.fetch_message(message))
    return None
