"""The gateway client: what happens on Discord, as the core's events."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import discord

from panelist.events import Deleted, Edited, Gone, Place
from panelist.platforms import App
from panelist.platforms.discord.alerts import Alerts
from panelist.platforms.discord.directory import NAME, Directory
from panelist.platforms.discord.faults import FAILURES, is_temporary
from panelist.platforms.discord.interactions import Interactions
from panelist.platforms.discord.layout import NO_PINGS
from panelist.platforms.discord.proxies import Proxies
from panelist.platforms.discord.reader import Reader, from_a_person
from panelist.platforms.discord.replies import Replies
from panelist.platforms.discord.welcome import greet
from panelist.platforms.kit import Held, Locks, Tasks
from panelist.platforms.kit.alerts import NOT_PASSED_ON
from panelist.views import Heard, Notice, Reply

log = logging.getLogger(__name__)

_CANNOT_HEAR = Notice(
    "I can read only the messages that mention me here, so the panel did not hear that. "
    "Mention me, or use the buttons.",
    public=True,
)


class Listener(discord.AutoShardedClient):
    def __init__(self, app: App, guild_wait: float, proxy_wait: float, *, hears: bool) -> None:
        intents = discord.Intents(guilds=True, messages=True, message_content=hears)
        super().__init__(
            intents=intents, allowed_mentions=NO_PINGS, max_messages=None, guild_ready_timeout=guild_wait
        )
        self._app = app
        self.attached = asyncio.Event()
        """Set once the platform is attached. Events wait for it, since the core must be able to post."""
        self.missed_messages = asyncio.Event()
        """Messages may have been missed: a shard began a new session, or one could not be read."""
        self.directory = Directory(self)
        self.reader = Reader(self, self.directory)
        self.proxies = Proxies(proxy_wait)
        self.replies = Replies(self)
        self.alerts = Alerts(self)
        self.taken_down: Held[str, None] = Held()
        """The messages that the bot itself deleted. Discord reports those as it does a moderator's."""
        self._interactions = Interactions(app, self.directory, self.reader, self.replies, self.attached.wait)
        self.handlers = Tasks()
        """discord.py starts a task for each event, and never ends it."""
        self._told: Held[tuple[int, int], None] = Held()
        """By channel and person, those who know that they were not heard."""
        self._locks = Locks()
        self._handling = Locks()
        """By message. The core may take seconds over one, and its edit or deletion must not get there first."""

    async def on_shard_ready(self, _: int) -> None:
        self.missed_messages.set()

    async def on_guild_join(self, guild: discord.Guild) -> None:
        async with self._in_order(guild.id):
            try:
                await greet(self, guild, self.directory, self._app)
            except FAILURES as error:
                log.info("Server %s could not be welcomed: %s", guild.id, error)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self.handlers.adopt_current()
        await self._interactions.handle(interaction)

    async def on_message(self, message: discord.Message) -> None:
        if from_a_person(message):
            original = self.proxies.note(message)
            async with self._handling[message.id]:
                reply = await self._hear(message)
                original.heard = reply if isinstance(reply, Heard) else None
        elif message.webhook_id and self.reader.is_from_others(message):
            self.proxies.offer(message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message, known_as = event.message, self.proxies.original_of(event.message.id)
        # Discord also reports a link's preview arriving as an update.
        edited = message.edited_at and not self.reader.is_hidden(message)
        if edited and (from_a_person(message) or known_as != message.id):
            await self._edited(known_as, message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self.handlers.adopt_current()
        original = await self.proxies.replaced(event.channel_id, event.message_id)
        if not (original and original.copy):
            await self._deleted([event.message_id], event.channel_id, event.guild_id)
            return
        await self._edited(event.message_id, original.copy)
        if original.heard:
            with suppress(*FAILURES):
                await self.replies.mark(event.channel_id, original.copy.id, original.heard)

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

    async def _hear(self, message: discord.Message) -> Reply:
        try:
            async with self._in_order(message.channel.id):
                place = await self._locate(message)
                hidden, replying = self.reader.is_hidden(message), self.reader.replies_to_persona(message)
                if hidden and not await self._should_tell(message, place):
                    return None
                if not (hidden or place.thread or replying or self.directory.addresses_us(message)):
                    return None
                said = await self.reader.said(message, place)
                to_alert = await self.alerts.is_answered_by(message, said, self._app)
        except FAILURES as error:
            log.warning("Could not read message %s in %s: %s", message.id, message.channel.id, error)
            if is_temporary(error):
                self.missed_messages.set()
            return None
        reply = _CANNOT_HEAR if hidden else NOT_PASSED_ON if to_alert else await self._app.router.handle(said)
        try:
            await self.replies.to_message(said, reply)
        except FAILURES as error:
            log.warning("Could not answer message %s in %s: %s", said.id, message.channel.id, error)
        return reply

    async def _should_tell(self, message: discord.Message, place: Place) -> bool:
        """Whether a message that cannot be read seems meant for the bot. Its author is told once an hour."""
        if (key := (message.channel.id, message.author.id)) in self._told:
            return False
        # A mention of the bot's role looks like one of the bot, but does not make a message readable.
        by_role = message.guild and message.guild.self_role in message.role_mentions
        if not (by_role or self.reader.replies_to_persona(message)):
            session = await self._app.router.latest(place)
            if not (session and (await self._app.record(session)).is_open):
                return False
        self._told.put(key, None)
        return True

    async def _edited(self, known_as: int, message: discord.Message) -> None:
        self.handlers.adopt_current()
        async with self._in_order(message.channel.id):
            edited = Edited(str(known_as), await self._locate(message), await self.reader.text(message))
        if known_as == message.id:  # A proxy's copy says the same, and is not worth a second reading.
            self._app.router.foresee(edited)
        async with self._handling[known_as]:
            await self._app.router.handle(edited)

    async def _deleted(self, messages: Iterable[int], channel: int, guild: int | None) -> None:
        self.handlers.adopt_current()
        for message in messages:
            if str(message) in self.taken_down:
                continue
            known_as = self.proxies.original_of(message)
            async with self._in_order(channel):
                deleted = Deleted(str(known_as), await self.directory.locate(channel, guild))
            self._app.router.foresee(deleted)
            async with self._handling[known_as]:
                await self._app.router.handle(deleted)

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
