"""The Slack `Platform`, and the life of its connection."""

import asyncio
import logging
import math
import re
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import replace
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp

from panelist.errors import PlaceGone, PlatformError
from panelist.events import Person, Place, Said
from panelist.platforms import App, Opened, Platform
from panelist.platforms.kit import Delivery, Held, Tasks, retry
from panelist.platforms.slack import alerts, attachments, emoji, layout, manifest, modals, threads, transport
from panelist.platforms.slack.api import Api, Json
from panelist.platforms.slack.directory import Directory
from panelist.platforms.slack.inbox import Inbox, Kind
from panelist.platforms.slack.interactions import Interactions
from panelist.platforms.slack.messages import Messages
from panelist.platforms.slack.pictures import PostParts
from panelist.platforms.slack.reader import PLATFORM, Reader
from panelist.platforms.slack.replies import HeldForms
from panelist.platforms.slack.settings import Settings
from panelist.platforms.slack.status import Status
from panelist.views import Card, Heard, Post, Preview, Reply

log = logging.getLogger(__name__)
_SIGN_IN_PAUSES = (1, 2, 4, 8, 16, 32, 60)
_GRACE = 2
_Handle = Callable[[Json], Coroutine[Any, Any, None]]


class Slack(Platform):
    name = PLATFORM
    emoji_form = ":name:"
    picks = True
    attaches = True

    def __init__(self, settings: Settings) -> None:
        self.slash = settings.command
        self.card_interval = 3 / settings.speed
        self._api = Api(settings)
        self._directory = Directory(self._api)
        self._delivery = Delivery(partial_receipts=True)  # 0.1.0 stored only a post's first ts.
        self._pictures: Held[str, str] = Held(seconds=math.inf)
        self._status = Status(self._api)
        self._tasks = Tasks()

    async def run(self, app: App) -> None:
        await asyncio.to_thread(emoji.tables)
        self._directory.access = app.config.access
        self._directory.names_roles = lambda: app.router.names_roles(Place(PLATFORM, self._api.me.team))
        self._inbox = Inbox(app.config.home)
        async with self._api:
            try:
                await self._serve(app)
            finally:
                # What does not finish in a moment stays in the inbox, for the next start.
                await self._tasks.close(_GRACE)
                await self._status.close()
                await self._inbox.close()

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        parts = threads.MessageParts(self._api, place, [layout.card(card)], card.created)
        ts = await self._delivery.send(parts, again=again)
        home = Reader(self._api, self._directory).place(place.channel, place.thread or ts)
        self._status.card(home, card)
        return Opened(home, ts, self._link(home, ts))

    async def beside(self, said: Said) -> Opened:
        home = replace(said.place, thread=said.place.thread or said.id)
        return Opened(home, "", self._link(home, said.id))

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        receipt = await self._delivery.send(await self._parts(place, post), again=again)
        await attachments.share(self._api, place, post, again=again)
        self._status.posted(place)
        return receipt

    def preview(self, place: Place, preview: Preview) -> None:
        self._status.preview(place, preview)

    async def show(self, place: Place, receipt: str, card: Card) -> None:
        self._status.card(place, card)
        there = await threads.update(self._api, place, receipt, layout.card(card))
        # A card deleted from someone else's thread leaves the thread, and so the session, standing.
        if not there and receipt == place.thread:
            raise PlaceGone("The session's card was deleted.")

    async def revise(self, place: Place, post: Post, receipt: str) -> str | None:
        if post.speaker:  # An edit may lose the persona's name.
            return None
        return await self._delivery.revise(await self._parts(place, post), receipt)

    async def retract(self, place: Place, post: Post, receipt: str) -> None:
        if not post.speaker:  # Slack may not let a persona's post be deleted.
            parts = await self._parts(place, post)
            await self._delivery.retract(parts, receipt)
            await parts.discard_picture()
            await attachments.withdraw(self._api, place, post)

    async def alert(self, place: Place, person: str, post: Post, *, openly: bool) -> None:
        await alerts.send(self._api, self._delivery, place, person, post, openly=openly)

    async def history(self, place: Place, since: float) -> Sequence[Said]:
        reader = Reader(self._api, self._directory)
        messages = await threads.read(self._api, place, since)
        return [
            await reader.said(place.channel, message)
            for message in messages
            # To catch up, only people count: an app's post must never be taken for a request.
            if (await reader.is_from_person(message) if since else reader.is_from_others(message))
        ]

    async def answer(self, said: Said, reply: Reply) -> None:
        if isinstance(reply, Heard):
            await threads.acknowledge(self._api, said.place.channel, said.id, reply)

    async def can_read(self, person: Person, place: Place) -> bool:
        here = (place.platform, place.space) == (self.name, self._api.me.team)
        return here and await self._directory.is_member(person.id, place.channel)

    async def member(self, place: Place, person: str) -> Person | None:
        return await self._directory.member(place, person)

    async def names(self, space: str, ids: Sequence[str]) -> Mapping[str, str]:
        return await self._directory.names(ids) if space == self._api.me.team else {}

    def _link(self, place: Place, ts: str) -> str:
        url = f"{self._api.me.url}archives/{place.channel}/p{ts.replace('.', '')}"
        return f"{url}?thread_ts={place.thread}&cid={place.channel}"

    async def _parts(self, place: Place, post: Post) -> PostParts:
        messages = await asyncio.to_thread(layout.post, post) if len(post.text) > 4_000 else layout.post(post)
        return PostParts(self._api, place, post, messages, self._pictures)

    async def _sign_in(self) -> str:
        """Returns the socket's address, or nothing for HTTP."""
        await self._api.sign_in()
        return await self._api.socket_url() if self._api.settings.app_token else ""

    async def _serve(self, app: App) -> None:
        url = await retry(
            self._sign_in,
            when=lambda error: isinstance(error, PlatformError),
            pauses=[pause / self._api.settings.speed for pause in _SIGN_IN_PAUSES],
            forever=True,
            log=log,
        )
        if missing := set(manifest.scopes(optional=False)) - self._api.me.scopes:
            log.warning("The Slack app lacks %s; see `panelist doctor`.", ", ".join(sorted(missing)))
        attached, reconnected = asyncio.Event(), asyncio.Event()
        bolt = await self._bolt(app, attached)
        # Listen first, so that nothing falls between catching up and hearing events.
        async with transport.listen(self._api, bolt, url, reconnected):
            while True:
                await app.attach(self)
                attached.set()
                log.info("Connected to Slack as %s in %s.", self._api.me.user, self._api.me.team)
                await reconnected.wait()
                reconnected.clear()

    async def _bolt(self, app: App, attached: asyncio.Event) -> AsyncApp:
        """Take up what an earlier process left, and route what Slack sends from now on."""
        forms: HeldForms = Held()
        messages = Messages(app, self._api, self._directory, forms)
        interactions = Interactions(app, self._api, self._directory, forms, self._inbox, attached)

        def acking(handle: _Handle, kind: Kind | None = None) -> Callable[..., Awaitable[None]]:
            """Acknowledge without waiting for the work, once a payload of this `kind` is safe from a crash."""

            async def listener(body: Json, ack: AsyncAck) -> None:
                # It starts before the save, so that events keep their order.
                work = self._tasks.start(handle(body))
                if kind and (kind != "event" or messages.is_worth_keeping(body["event"])):
                    await self._inbox.keep(kind, body, work)
                await ack()

            return listener

        async def event(body: Json) -> None:
            await attached.wait()
            home = body["event"]["type"] == "app_home_opened"
            await (interactions.home_opened if home else messages.event)(body["event"])

        async def submission(body: Json, ack: AsyncAck) -> None:
            answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
            work: asyncio.Future[Any] = self._tasks.start(interactions.submit(body, answer.set_result))
            await asyncio.wait([answer, work], return_when=asyncio.FIRST_COMPLETED)
            # Left unacknowledged, the form stays open, and Slack says that it could not be sent.
            if answer.done():
                await ack(answer.result())

        async def replay(kind: Kind, body: Json) -> None:
            await attached.wait()
            if kind == "event":
                await messages.replay(body["event"])
            else:
                handlers = {
                    "slash": interactions.slash,
                    "press": interactions.press,
                    "submit": interactions.resubmit,
                }
                await handlers[kind](body)

        for left in await self._inbox.left():
            self._inbox.drop_after(self._tasks.start(replay(left.kind, left.body)), left.path)

        bolt = transport.bolt_app(self._api)
        for name in {name.partition(".")[0] for name in manifest.EVENTS}:
            bolt.event(name)(acking(event, "event"))
        bolt.command(re.compile(""))(acking(interactions.slash, "slash"))
        bolt.action(re.compile(f"^{layout.PRESS}"))(acking(interactions.press, "press"))
        bolt.shortcut(manifest.SHORTCUT)(acking(interactions.shortcut))
        bolt.view(modals.CALLBACK)(submission)
        return bolt
