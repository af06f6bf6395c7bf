"""The gateway client: what happens on Discord, as the core's events."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import discord

from panelist.events import Deleted, Edited, Gone, Place
from panelist.platforms import App
from panelist.platforms.discord.alerts import Alerts
from panelist.platforms.discord.directory import NAME, Directory
from panelist.platforms.discord.faults import FAILURES, is_temporary
from panelist.platforms.discord.interactions import Interactions
from panelist.platforms.discord.layout import NO_PINGS
from panelist.platforms.discord.replies import Replies
from panelist.platforms.kit import Held, Locks, Tasks
from panelist.platforms.kit.alerts import NOT_PASSED_ON

log = logging.getLogger(__name__)

_INTENTS = discord.Intents(guilds=True, messages=True, message_content=True)


def from_a_person(message: discord.Message) -> bool:
    spoken = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return spoken and not (message.author.bot or message.author.system or message.webhook_id)


class Listener(discord.AutoShardedClient):
    def __init__(self, app: App, guild_wait: float) -> None:
        super().__init__(
            intents=_INTENTS, allowed_mentions=NO_PINGS, max_messages=None, guild_ready_timeout=guild_wait
        )
        self._app = app
        self.attached = asyncio.Event()
        """Set once the platform is attached. Events wait for it, since the core must be able to post."""
        self.missed_messages = asyncio.Event()
        """Messages may have been missed: a shard began a new session, or one could not be read."""
        self.directory = Directory(self)
        self.replies = Replies(self)
        self.alerts = Alerts(self)
        self.taken_down: Held[str, None] = Held()
        """The messages that the bot itself deleted. Discord reports those as it does a moderator's."""
        self._interactions = Interactions(app, self.directory, self.replies, self.attached.wait)
        self.handlers = Tasks()
        """discord.py starts a task for each event, and never ends it."""
        self._locks = Locks()

    async def on_shard_ready(self, _: int) -> None:
        self.missed_messages.set()

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self.handlers.adopt_current()
        await self._interactions.handle(interaction)

    async def on_message(self, message: discord.Message) -> None:
        if not from_a_person(message):
            return
        try:
            async with self._in_order(message.channel.id):
                place = await self._locate(message)
                if not (place.thread or self.directory.addresses_us(message)):
                    return
                said = await self.directory.said(message, place)
                to_alert = await self.alerts.is_answered_by(message, said, self._app)
        except FAILURES as error:
            log.warning("Could not read message %s in %s: %s", message.id, message.channel.id, error)
            if is_temporary(error):
                self.missed_messages.set()
            return
        reply = NOT_PASSED_ON if to_alert else await self._app.router.handle(said)
        try:
            await self.replies.to_message(said, reply)
        except FAILURES as error:
            log.warning("Could not answer message %s in %s: %s", said.id, message.channel.id, error)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        # Discord also reports a link's preview arriving as an update.
        if not (from_a_person(message) and message.edited_at):
            return
        async with self._in_order(message.channel.id):
            edited = Edited(str(message.id), await self._locate(message), await self.directory.text(message))
        await self._app.router.handle(edited)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted([event.message_id], event.channel_id, event.guild_id)

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event.message_ids, event.channel_id, event.guild_id)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        place = Place(NAME, str(event.guild_id), str(event.parent_id), str(event.thread_id))
        await self._gone(place, "The thread was deleted.")

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        await self._gone(Place(NAME, str(channel.guild.id), str(channel.id)), "The channel was deleted.")

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        for channel in guild.channels:
            await self._gone(
                Place(NAME, str(guild.id), str(channel.id)), "The bot was removed from the server."
            )

    async def _deleted(self, messages: Iterable[int], channel: int, guild: int | None) -> None:
        async with self._in_order(channel):
            place = await self.directory.locate(channel, guild)
        for message in messages:
            if str(message) not in self.taken_down:
                await self._app.router.handle(Deleted(str(message), place))

    async def _gone(self, place: Place, reason: str) -> None:
        async with self._in_order(int(place.thread or place.channel)):
            await self._app.router.handle(Gone(place, reason))

    async def _locate(self, message: discord.Message) -> Place:
        return await self.directory.locate(message.channel.id, message.guild.id if message.guild else None)

    @asynccontextmanager
    async def _in_order(self, channel: int) -> AsyncIterator[None]:
        """Keep a channel's events in order, though each has its own task and may need an API call."""
        self.handlers.adopt_current()
        async with self._locks[channel]:
            await self.attached.wait()
            yield
