"""Slack's events: what people say, change and delete, and what happens to channels."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress

from panelist.errors import PlaceGone, PlatformError
from panelist.events import Deleted, Edited, Gone, Joined, Place
from panelist.platforms import App
from panelist.platforms.kit import Gate, Held, Locks
from panelist.platforms.kit.alerts import NOT_PASSED_ON
from panelist.platforms.slack import alerts, threads, wording
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.platforms.slack.directory import Directory
from panelist.platforms.slack.modals import Origin
from panelist.platforms.slack.reader import Reader
from panelist.platforms.slack.replies import HeldForms, Responder, reply_openly
from panelist.views import Heard, Notice, Reply
from panelist_storage.database import StorageError

log = logging.getLogger(__name__)

_CHANGES = ("message_changed", "message_deleted")
_RELAYED_AT_ONCE, _RELAYED_A_SECOND = 10, 1 / 60
_GONE_REASONS = {
    "archive": "The channel was archived.",
    "deleted": "The channel was deleted.",
    "left": "The bot was removed from the channel.",
}


class Messages:
    def __init__(self, app: App, api: Api, directory: Directory, forms: HeldForms) -> None:
        self._app = app
        self._api = api
        self._directory = directory
        self._reader = Reader(api, directory)
        self._forms = forms
        self._locks = Locks()
        self._recent: Held[tuple[str, str], None] = Held()
        self._relayed: Held[str, Gate] = Held()
        """By person, a limit on what apps send as them."""

    def is_worth_keeping(self, event: Json) -> bool:
        """Whether a crash would lose it for good. A reply in a session's thread is read again anyway."""
        if event.get("subtype") in _CHANGES:
            return _is_deletion(event) or self._reader.may_be_from_person(event["message"])
        if event["type"] in ("message", "app_mention"):
            return self._reader.may_be_from_person(event) and self._is_request(event)
        return event["type"].partition("_")[2] in _GONE_REASONS

    async def replay(self, event: Json) -> None:
        """Deal with an event of which only the ids were kept."""
        if event["type"] not in ("message", "app_mention") or _is_deletion(event):
            await self.event(event)
            return
        ids = event.get("message", event)
        try:
            place = self._reader.place(event["channel"], ids.get("thread_ts") or ids["ts"])
            message = await threads.find(self._api, place, ids["ts"])
        except Refused:
            return
        if message and "message" in event:
            await self.event(event | {"message": message})
        elif message and self._is_new(place.channel, message["ts"]):
            # A message that has since got replies names itself as its thread.
            as_sent = {key: value for key, value in message.items() if key != "thread_ts"} | ids
            await self._said(place.channel, as_sent, asked=True, again=True)

    async def event(self, event: Json) -> None:
        match event["type"].split("_"):
            case ["message"] | ["app", "mention"]:
                await self._message(event["channel"], event)
            case ["member", *_]:
                self._directory.members_changed(event["channel"])
                if event["type"] == "member_joined_channel" and event["user"] == self._api.me.user:
                    await self._joined(event["channel"], event.get("inviter", ""))
            case ["user", "change"]:
                self._directory.user_changed(event["user"]["id"])
            case ["channel" | "group", ending] if ending in _GONE_REASONS:
                self._directory.members_changed(event["channel"])
                await self._app.router.handle(
                    Gone(self._reader.place(event["channel"]), _GONE_REASONS[ending])
                )

    async def _joined(self, channel: str, inviter: str) -> None:
        if not inviter:
            return
        event = Joined(self._reader.place(channel), await self._directory.person(inviter))
        if isinstance(reply := await self._app.router.handle(event), Notice) and not reply.error:
            await Responder(self._api, self._forms, inviter, Origin(channel)).show(reply)

    async def _message(self, channel: str, event: Json) -> None:
        if event.get("subtype") in _CHANGES:
            await self._changed(channel, event)
        # An edit that adds a mention comes as app_mention too, and is not a new request.
        elif self._reader.may_be_from_person(event) and "edited" not in event:
            asked = self._is_request(event)
            if (asked or "thread_ts" in event) and self._is_new(channel, event["ts"]):
                await self._said(channel, event, asked=asked)

    async def _said(self, channel: str, message: Json, *, asked: bool, again: bool = False) -> None:
        place = self._reader.place(channel, message.get("thread_ts", ""))
        async with self._message_lock(channel, message):
            try:
                reply = await self._hear(place, message, asked=asked)
            except PlatformError as error:
                if message.get("bot_id"):  # It may be a bot, which must get no answer.
                    raise
                reply = Notice(f"I did not catch that; please say it again. {error}", error=True)
            except (
                StorageError
            ) as error:  # In finding the thread's session, before the router has the message.
                if message.get("bot_id"):
                    raise
                log.error("%s", error)
                reply = Notice("Panelist could not save that. Please say it again later.", error=True)
        if isinstance(reply, Heard):
            await threads.acknowledge(self._api, channel, message["ts"], reply)
            return
        origin = Origin(channel, place.thread, place.thread)
        if isinstance(reply, Notice) and reply.public and not (reply.error or reply.files):
            with suppress(PlaceGone):  # Where the bot may not post, it may still answer in private.
                await reply_openly(self._api, place, message["ts"], reply, origin, again=again)
                return
        await Responder(self._api, self._forms, message["user"], origin).show(reply)

    async def _hear(self, place: Place, message: Json, *, asked: bool) -> Reply:
        async with AsyncExitStack() as in_order:
            await in_order.enter_async_context(self._thread_lock(place.channel, message))
            session = await self._app.router.latest(place)
            wanted = (asked or session) and await self._reader.is_from_person(message)
            if not wanted or self._loops(message):
                return None
            said = await self._reader.said(place.channel, message)
            if await alerts.is_answered_by(self._api, said, self._app):
                return NOT_PASSED_ON
            # The router keeps a session's messages in order, and lets "stop" pass one that takes long.
            # Until there is a session, the next message has to wait and see whether this one starts it.
            if session:
                await in_order.aclose()
            return await self._directory.with_groups(await self._app.router.handle(said))

    async def _changed(self, channel: str, event: Json) -> None:
        before, deleted = event.get("previous_message", {}), _is_deletion(event)
        message = before if deleted else event["message"]
        if "ts" not in message:
            return
        ts = message["ts"]
        place = self._reader.place(channel, message.get("thread_ts") or ts)
        # An unfurling link is an edit too.
        changed = deleted or "text" not in before or wording.of_message(message) != wording.of_message(before)

        async def change() -> Edited | Deleted:
            return Deleted(ts, place) if deleted else Edited(ts, place, await self._reader.words(message))

        async with self._thread_lock(channel, message):
            if changed and self._message_lock(channel, message).locked():
                self._app.router.foresee(await change())
        async with self._message_lock(channel, message), self._thread_lock(channel, message):
            if not await self._app.router.latest(place):
                return
            if self._reader.is_ours(message):
                if deleted and (channel, ts) not in self._api.taken_down:
                    gone = Gone(place, "The session's card was deleted.")
                    await self._app.router.handle(gone if place.thread == ts else Deleted(ts, place))
            elif changed and await self._reader.is_from_person(message):
                await self._app.router.handle(await change())

    def _is_request(self, message: Json) -> bool:
        return message["channel"].startswith("D") or self._reader.mentions_us(message)

    def _loops(self, message: Json) -> bool:
        """An app that answers for someone would answer our answers for ever. One silence ends that."""
        if not message.get("bot_id"):
            return False
        gate = self._relayed.get(message["user"]) or Gate(_RELAYED_A_SECOND, _RELAYED_AT_ONCE)
        self._relayed.put(message["user"], gate)
        return not gate.try_enter()

    def _message_lock(self, channel: str, message: Json) -> asyncio.Lock:
        """The core may take seconds over a message, and its edit or deletion must not get there first."""
        return self._locks["message", channel, message["ts"]]

    def _thread_lock(self, channel: str, message: Json) -> asyncio.Lock:
        """Keeps a thread's events in order, though each takes its own time to look people up."""
        return self._locks[channel, message.get("thread_ts") or message["ts"]]

    def _is_new(self, channel: str, ts: str) -> bool:
        """The core drops repeats of what it stores, but a request for help, say, is stored nowhere."""
        new = (channel, ts) not in self._recent
        self._recent.put((channel, ts), None)
        return new


def _is_deletion(event: Json) -> bool:
    """A deleted message that has replies leaves a tombstone."""
    return event.get("subtype") == "message_deleted" or event.get("message", {}).get("subtype") == "tombstone"
