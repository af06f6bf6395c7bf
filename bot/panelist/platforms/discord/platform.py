"""The `Platform` that the core sees, and the life of its connection."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import discord

from panelist.errors import PanelistError, PlatformError
from panelist.events import Person, Place, Said
from panelist.platforms import App, Opened, Platform
from panelist.platforms.discord import changes, slash, webhooks
from panelist.platforms.discord.directory import NAME, server_of
from panelist.platforms.discord.drafts import Drafts
from panelist.platforms.discord.faults import FAILURES, platform_errors, with_retries
from panelist.platforms.discord.installation import (
    BAD_TOKEN,
    NO_INTENT,
    is_well_formed,
    silence_voice_warnings,
)
from panelist.platforms.discord.listener import Listener
from panelist.platforms.discord.pictures import Pictures
from panelist.platforms.discord.posts import Poster, messages_since
from panelist.platforms.discord.reader import from_a_person
from panelist.views import Card, Post, Preview, Reply

log = logging.getLogger(__name__)

_BAD_TOKEN_CLOSE = 4004
_REPORT_SECONDS = 3.0


class DiscordPlatform(Platform):
    name = NAME
    emoji_form = "<:name:id>"
    picks = True
    attaches = True
    draft_interval = 2.0
    """Seconds of writing before a reply is first shown, and between edits of it."""
    guild_wait = 2.0
    """Seconds of silence after which the gateway is taken to have sent every server."""
    proxy_wait = 2.0
    """Seconds for which the deletion of a new message waits, in case a proxy bot posts it again."""

    def __init__(self, token: str) -> None:
        self._token = token

    async def run(self, app: App) -> None:
        silence_voice_warnings()
        try:
            await self._run(app, hears=True)
        except discord.PrivilegedIntentsRequired:
            log.warning("%s", NO_INTENT)
            await self._run(app, hears=False)

    async def _run(self, app: App, *, hears: bool) -> None:
        listener = Listener(app, self.guild_wait, self.proxy_wait, hears=hears)
        async with webhooks.session() as http, listener as client:
            self._app, self._client = app, client
            pictures = Pictures(client)
            hooks = webhooks.Webhooks(client, http)
            self._poster = Poster(client, client.directory, hooks, pictures, client.taken_down)
            client.event(self._poster.on_raw_thread_update)
            self._drafts = Drafts(client, self.draft_interval)
            try:
                await self._serve(app)
            except discord.LoginFailure:
                raise PanelistError(BAD_TOKEN) from None
            except discord.ConnectionClosed as closed:
                why = f"Discord closed the connection for good, with code {closed.code}."
                raise PanelistError(BAD_TOKEN if closed.code == _BAD_TOKEN_CLOSE else why) from None
            finally:
                await client.handlers.close()
                await pictures.close()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._drafts.close(), 2)

    async def _serve(self, app: App) -> None:
        client = self._client
        if not is_well_formed(self._token):
            raise PanelistError(BAD_TOKEN)
        with platform_errors():
            await with_retries(self._log_in)
            tasks = [asyncio.create_task(client.connect()), asyncio.create_task(self._attach(app))]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    async def _log_in(self) -> None:
        client = self._client
        # Each attempt opens a session of its own, so close any earlier one.
        await client.http.close()
        client.http.connector = discord.utils.MISSING
        await client.login(self._token)
        try:
            client.shard_count, _, _ = await client.http.get_bot_gateway()
        except discord.GatewayNotFound:
            raise PlatformError("Discord's gateway is not answering.") from None

    async def _attach(self, app: App) -> None:
        client = self._client
        try:
            await slash.sync(client, slash.declare(app.router.methods.values(), app.router.commands.values()))
        except FAILURES as error:
            log.error("The slash commands could not be updated; mentions still work. %s", error)
        await client.wait_until_ready()
        log.info("Connected to Discord as %s, in %d servers.", client.user, len(client.guilds))
        while True:
            client.missed_messages.clear()
            await app.attach(self)
            client.attached.set()
            await client.missed_messages.wait()

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        with self._connection_errors():
            opened = await self._poster.open(place, card, again=again)
        if not place.thread:
            self._drafts.mark_new(int(opened.place.thread))
        return opened

    async def beside(self, said: Said) -> Opened:
        with self._connection_errors():
            return await self._poster.beside(said)

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        with self._connection_errors():
            receipt = await self._poster.send(place, post, again=again)
        with suppress(PlatformError), self._connection_errors():
            await self._drafts.posted(int(place.thread), post.preview)
            await self._drafts.sweep(int(place.thread))
        return receipt

    async def show(self, place: Place, receipt: str, card: Card) -> None:
        with self._connection_errors():
            await self._poster.show(receipt, card)

    async def retract(self, place: Place, post: Post, receipt: str) -> None:
        with self._connection_errors():
            await self._poster.retract(place, post, receipt)

    async def revise(self, place: Place, post: Post, receipt: str) -> str | None:
        with self._connection_errors():
            return await self._poster.revise(place, post, receipt)

    async def alert(self, place: Place, person: str, post: Post, *, openly: bool) -> None:
        with self._connection_errors():
            await self._client.alerts.send(place, person, post, openly=openly)

    def preview(self, place: Place, preview: Preview) -> None:
        if place.thread and not self._client.is_closed():
            self._drafts.note(int(place.thread), preview)

    async def history(self, place: Place, since: float) -> Sequence[Said]:
        channel, reader = self._thread(place), self._client.reader
        with self._connection_errors():
            await self._drafts.sweep(channel.id)
            title = [] if since else await reader.title(place)
            messages = await (messages_since(channel, since) if since else reader.discussion(channel))
            # To catch up, only people count: an app's post must never be taken for a request.
            wanted = list(filter(from_a_person if since else reader.is_from_others, messages))
            # One message that cannot be read is enough to say so, in a brief.
            hidden = [message for message in wanted if reader.is_hidden(message)][0 if since else 1 :]
            wanted = [message for message in wanted if message not in hidden]
            heard = [(message, await reader.said(message, place)) for message in wanted]
        return title + [said for one, said in heard if not self._client.alerts.is_replied_to(one, said)]

    async def report_changes(self, place: Place, known: Mapping[str, str]) -> None:
        client = self._client
        with self._connection_errors():
            found = await changes.find(self._thread(place), place, known, client.reader, client.proxies)

        async def report() -> None:
            for change in found:
                await self._app.router.handle(change)

        # A live message may be ahead of these in the router, and itself waiting for the catch-up to end.
        await asyncio.wait([client.handlers.start(report())], timeout=_REPORT_SECONDS)

    async def answer(self, said: Said, reply: Reply) -> None:
        with self._connection_errors():
            await self._client.replies.to_message(said, reply)

    async def can_read(self, person: Person, place: Place) -> bool:
        with self._connection_errors():
            return await self._client.directory.can_read(person, place)

    async def member(self, place: Place, person: str) -> Person | None:
        with self._connection_errors():
            return await self._client.directory.member(place, person)

    async def names(self, space: str, ids: Sequence[str]) -> Mapping[str, str]:
        with self._connection_errors():
            return await self._client.directory.names(space, ids)

    def _thread(self, place: Place) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(int(place.thread), guild_id=server_of(place))

    @contextmanager
    def _connection_errors(self) -> Iterator[None]:
        """After shutdown any failure is a `PlatformError`, since the core drops a post that raises anything else."""
        try:
            with platform_errors():
                yield
        except Exception:
            if self._client.is_closed():
                raise PlatformError("The connection to Discord is closed.") from None
            raise
