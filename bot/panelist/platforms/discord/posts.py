"""Cards and posts as Discord messages. After a lost reply or a crash, their marks find them again."""

import io
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import discord

from panelist.archive.record import REMOVED
from panelist.errors import PlaceGone, PlatformError
from panelist.events import Place, Said
from panelist.platforms import Opened
from panelist.platforms.discord import layout, marks, permissions
from panelist.platforms.discord.directory import Directory, server_of
from panelist.platforms.discord.faults import (
    FAILURES,
    LOCKED,
    Code,
    is_content_refused,
    is_temporary,
    with_retries,
    with_thread_unarchived,
)
from panelist.platforms.discord.layout import NO_PINGS
from panelist.platforms.discord.pictures import Pictures
from panelist.platforms.discord.webhooks import Webhooks
from panelist.platforms.kit import Delivery, Held, one_line
from panelist.views import Card, File, Post, Speaker

log = logging.getLogger(__name__)

_CLOCK_SKEW = 120.0
"""How far our clock may be ahead of Discord's."""
_A_WEEK: Any = 10080
_MENTION_ME = "In a server, mention me: I cannot read other messages."


def _link(place: Place) -> str:
    return f"https://discord.com/channels/{server_of(place) or '@me'}/{place.thread}"


async def messages_since(channel: discord.PartialMessageable, since: float) -> list[discord.Message]:
    start = datetime.fromtimestamp(max(since, discord.utils.DISCORD_EPOCH / 1000 + 1), UTC)

    async def read() -> list[discord.Message]:
        return [message async for message in channel.history(limit=None, after=start)]

    return await with_retries(read)


async def own_messages(
    client: discord.Client, channel: discord.PartialMessageable, since: float
) -> list[discord.Message]:
    messages = await messages_since(channel, since - _CLOCK_SKEW)
    return [message for message in messages if message.webhook_id or message.author == client.user]


class Poster:
    def __init__(
        self,
        client: discord.Client,
        directory: Directory,
        webhooks: Webhooks,
        pictures: Pictures,
        taken_down: Held[str, None],
    ) -> None:
        self._client, self._directory, self._webhooks = client, directory, webhooks
        self._pictures, self._taken_down = pictures, taken_down
        self._delivery = Delivery()
        self._stale_cards: dict[int, tuple[str, Card]] = {}
        """By thread, a card inside it that could not be edited, as when the thread is locked."""

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        channel = await self._writable(place)
        private = await self._is_private(place)
        message = None
        if again:
            ours = await own_messages(self._client, channel, card.created)
            message = next((found for found in ours if layout.is_card(found, card)), None)
        message = message or await self._post_card(channel, card)
        if not place.thread:
            await self._start_thread(message, card)
            # A thread has the id of the message that it starts from.
            await self._add_host(message.id, card.host_id)
            place = Place(place.platform, place.space, place.channel, str(message.id))
        return Opened(place, f"{channel.id}/{message.id}", _link(place), private=private)

    async def beside(self, said: Said) -> Opened:
        place = replace(said.place, thread=said.place.thread or said.place.channel)
        await self._writable(place)
        return Opened(place, "", f"{_link(place)}/{said.id}", private=await self._is_private(said.place))

    async def _is_private(self, place: Place) -> bool:
        if not (server_of(place) and place.thread):
            return False
        return (await self._directory.channel(int(place.thread))).type is discord.ChannelType.private_thread

    def _drawn(self, card: Card) -> dict[str, Any]:
        if card.invitation and not self._client.intents.message_content:
            card = replace(card, invitation=f"{card.invitation} {_MENTION_ME}")
        return {"embed": layout.embed(card), "view": layout.buttons(card.compact_buttons)}

    async def show(self, receipt: str, card: Card) -> None:
        channel, message_id = map(int, receipt.split("/"))
        message = self._client.get_partial_messageable(channel).get_partial_message(message_id)
        drawn = self._drawn(card)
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
        if card.topic == REMOVED:
            # Any thread that began from the card has its id, and the erased topic as its name.
            rename = partial(self._client.http.edit_channel, message_id, name=card.title)
            try:
                await with_thread_unarchived(self._client, message_id, rename)
            except discord.HTTPException as error:
                log.info("Thread %s could not be renamed: %s", message_id, error.text)

    async def on_raw_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        """Once a thread is unlocked, its card has to say that the session paused, and offer Resume."""
        if event.thread_id in self._stale_cards and not event.data["thread_metadata"].get("locked"):
            with suppress(*FAILURES):
                await self.show(*self._stale_cards[event.thread_id])

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        await self._writable(place)
        return await self._delivery.send(self._parts(place, post), again=again)

    async def revise(self, place: Place, post: Post, receipt: str) -> str | None:
        return await self._delivery.revise(self._parts(place, post), receipt)

    async def retract(self, place: Place, post: Post, receipt: str) -> None:
        await self._delivery.retract(self._parts(place, post), receipt)

    def _parts(self, place: Place, post: Post) -> "_Parts":
        return _Parts(self._client, self._webhooks, self._pictures, self._taken_down, place, post)

    async def _writable(self, place: Place) -> discord.PartialMessageable:
        """Check the bot's permissions first: a webhook ignores them, so personas could post regardless."""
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
        return self._client.get_partial_messageable(here, guild_id=server_of(place))

    async def _post_card(self, channel: discord.PartialMessageable, card: Card) -> discord.Message:
        return await channel.send(
            **self._drawn(card), nonce=marks.nonce(card.session), allowed_mentions=NO_PINGS
        )

    async def _start_thread(self, message: discord.Message, card: Card) -> None:
        # If AutoMod objects to the topic as a title, the method's name will do.
        for name in (card.topic.strip() or card.title, card.title):
            try:
                await self._client.http.start_thread_with_message(
                    message.channel.id,
                    message.id,
                    name=one_line(name, 100),
                    auto_archive_duration=_A_WEEK,
                )
                return
            except discord.HTTPException as error:
                if error.code == Code.THREAD_EXISTS:
                    return
                if error.code != Code.BLOCKED_TITLE or name == card.title:
                    raise

    async def _add_host(self, thread: int, host: str) -> None:
        """Only a thread's members see it in their list, and hear of its posts."""
        if host.isdecimal():
            try:
                await with_retries(partial(self._client.http.add_user_to_thread, thread, host), (0, 0.2))
            except FAILURES as error:
                log.info("The host could not be added to thread %s: %s", thread, type(error).__name__)


class _Parts:
    """One post's messages, for `Delivery`."""

    def __init__(
        self,
        client: discord.Client,
        webhooks: Webhooks,
        pictures: Pictures,
        taken_down: Held[str, None],
        place: Place,
        post: Post,
    ) -> None:
        self._taken_down = taken_down
        self._client, self._webhooks, self._pictures = client, webhooks, pictures
        self._place, self._post, self._texts = place, post, layout.parts(post)
        self._channel = client.get_partial_messageable(int(place.thread), guild_id=server_of(place))
        # A webhook belongs to a channel, and has to be told of a thread.
        self._thread: Any = self._channel if place.thread != place.channel else discord.utils.MISSING
        self.key, self.count, self.live = f"{place.thread}/{post.key}", len(self._texts), post.live

    async def find(self) -> list[tuple[int, str]]:
        ours = await own_messages(self._client, self._channel, self._post.created)
        # A mark is a hash, and the post may once have had more parts than it has now.
        numbers = {marks.mark(self._post.key, n): n for n in range(self.count + len(ours))}
        return [(numbers[mark], str(m.id)) for m in ours if (mark := marks.mark_of(m.content)) in numbers]

    async def create(self, number: int) -> str:
        # The first message outlasts every revision, and an edit leaves its attachments alone.
        file = self._post.picture or self._post.file
        if number == 0 and file and (sent := await self._with_file(file)):
            return str(sent)
        return str(await self._write(number, partial(self._send, number)))

    async def edit(self, number: int, message: str) -> bool:
        try:
            await self._write(number, partial(self._edit, number, int(message)))
        except discord.NotFound:
            return False
        return True

    async def delete(self, message: str) -> None:
        self._taken_down.put(message, None)
        target = self._channel.get_partial_message(int(message))
        with suppress(discord.NotFound):
            if not (author := await self._webhook_id(target)):
                await with_thread_unarchived(self._client, self._channel.id, target.delete)
            elif hook := await self._own_webhook(author):
                remove = partial(hook.delete_message, target.id, thread=self._thread)
                await with_thread_unarchived(self._client, self._channel.id, remove)

    async def _with_file(self, file: File) -> int | None:
        """None if Discord refuses, as it does without Attach Files. The text alone is then tried."""
        content = marks.marked(self._texts[0], marks.mark(self._post.key))
        try:
            return await self._from_bot(0, content, discord.File(io.BytesIO(file.data), file.name))
        except discord.HTTPException as error:
            if is_temporary(error):
                raise
            log.warning("Discord refused a file in %s: %s", self._channel.id, error.text)
            return None

    async def _write(self, number: int, write: Callable[[str], Awaitable[int]]) -> int:
        """If Discord refuses the text, a note takes its place: a retry would hold up every later post."""

        def attempt(text: str) -> Awaitable[int]:
            content = marks.marked(text, marks.mark(self._post.key, number))
            return with_thread_unarchived(self._client, self._channel.id, partial(write, content))

        try:
            return await attempt(self._texts[number])
        except discord.HTTPException as error:
            if not is_content_refused(error):
                raise
            log.warning("Discord refused a post in %s: %s", self._channel.id, error.text)
            blocked = error.code == Code.BLOCKED_TEXT
            why = "this server's AutoMod blocked it" if blocked else "Discord refused it"
            return await attempt(f"*Not shown: {why}. It is in the export.*")

    async def _send(self, number: int, content: str) -> int:
        speaker = self._post.speaker
        # A webhook cannot reply. Without the content intent its marks may be unreadable, as replies to it are.
        hooked = self._client.intents.message_content and not (self._place.direct or self._post.reply_to)
        if speaker and hooked and (sent := await self._as_persona(speaker, content)):
            return sent
        return await self._from_bot(number, content)

    async def _from_bot(self, number: int, content: str, *files: discord.File) -> int:
        # A live post's part may be deleted and posted anew, and a repeated nonce would return the dead one.
        nonce: Any = None if self.live else marks.nonce(self.key, number)
        asked = self._post.reply_to if number == 0 else ""
        reference: Any = layout.reference(self._channel.id, asked) if asked else None
        message = await self._channel.send(
            **self._as_bot(number, content),
            reference=reference,
            files=files,
            nonce=nonce,
            suppress_embeds=True,
        )
        return message.id

    async def _edit(self, number: int, message: int, content: str) -> int:
        target = self._channel.get_partial_message(message)
        if not (author := await self._webhook_id(target)):
            await target.edit(**self._as_bot(number, content))
        elif hook := await self._own_webhook(author):
            await hook.edit_message(message, content=content, thread=self._thread, allowed_mentions=NO_PINGS)
        return message

    def _as_bot(self, number: int, content: str) -> dict[str, Any]:
        post = self._post
        return {
            "content": f"{layout.label(post.speaker)}\n{content}" if post.speaker else content,
            "view": layout.buttons(post.buttons if number == self.count - 1 else ()),
            "allowed_mentions": NO_PINGS,
        }

    async def _webhook_id(self, message: discord.PartialMessage) -> int | None:
        return (await message.fetch()).webhook_id if self._post.speaker else None

    async def _own_webhook(self, author: int) -> discord.Webhook | None:
        """Without Manage Messages, only the webhook that made a message can change it."""
        hook = await self._webhooks.of(int(self._place.channel))
        return hook if hook and hook.id == author else None

    async def _as_persona(self, speaker: Speaker, content: str) -> int | None:
        """Post through the channel's webhook. None if the bot has to post it, with a label."""
        channel = int(self._place.channel)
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
                    thread=self._thread,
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
