"""Slack's events: what people say, change and delete, and what happens to channels."""

import asyncio

from panelist.errors import PlatformError
from panelist.events import Deleted, Edited, Gone
from panelist.platforms import App
from panelist.platforms.kit import Held, Locks
from panelist.platforms.kit.alerts import NOT_PASSED_ON
from panelist.platforms.slack import alerts, threads
from panelist.platforms.slack.api import Api, Json
from panelist.platforms.slack.directory import Directory
from panelist.platforms.slack.modals import Origin
from panelist.platforms.slack.reader import Reader
from panelist.platforms.slack.replies import HeldForms, Responder
from panelist.views import Heard, Notice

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

    async def event(self, event: Json) -> None:
        match event["type"].split("_"):
            case ["message"] | ["app", "mention"]:
                await self._message(event["channel"], event)
            case ["member", *_]:
                self._directory.members_changed(event["channel"])
            case ["user", "change"]:
                self._directory.user_changed(event["user"]["id"])
            case ["channel" | "group", ending] if ending in _GONE_REASONS:
                self._directory.members_changed(event["channel"])
                await self._app.router.handle(
                    Gone(self._reader.place(event["channel"]), _GONE_REASONS[ending])
                )

    async def _message(self, channel: str, event: Json) -> None:
        if event.get("subtype") in ("message_changed", "message_deleted"):
            await self._changed(channel, event.get("previous_message", {}), event.get("message"))
        # An edit that adds a mention comes as app_mention too, and is not a new request.
        elif self._reader.is_from_person(event) and "edited" not in event:
            asked = channel.startswith("D") or self._reader.mentions_us(event)
            if (asked or "thread_ts" in event) and self._is_new(channel, event["ts"]):
                await self._said(channel, event, asked)

    async def _said(self, channel: str, message: Json, asked: bool) -> None:
        place = self._reader.place(channel, message.get("thread_ts", ""))
        async with self._thread_lock(channel, message):
            if not (asked or await self._app.router.latest(place)):
                return
            try:
                said = await self._reader.said(channel, message)
                to_alert = await alerts.is_answered_by(self._api, said, self._app)
                reply = NOT_PASSED_ON if to_alert else await self._app.router.handle(said)
            except PlatformError as error:
                reply = Notice(f"I did not catch that; please say it again. {error}", error=True)
        if isinstance(reply, Heard):
            await threads.acknowledge(self._api, channel, message["ts"])
        else:
            origin = Origin(channel, place.thread, place.thread)
            await Responder(self._api, self._forms, message["user"], origin).show(reply)

    async def _changed(self, channel: str, before: Json, after: Json | None) -> None:
        # A deleted message that has replies leaves a tombstone.
        deleted = after is None or after.get("subtype") == "tombstone"
        message = before if deleted or after is None else after
        if "ts" not in message:
            return
        ts = message["ts"]
        place = self._reader.place(channel, message.get("thread_ts") or ts)
        async with self._thread_lock(channel, message):
            if not await self._app.router.latest(place):
                return
            if not self._reader.is_from_person(message):
                ours = message.get("bot_id") == self._api.me.bot
                if deleted and ours and (channel, ts) not in self._api.taken_down:
                    gone = Gone(place, "The session's card was deleted.")
                    await self._app.router.handle(gone if place.thread == ts else Deleted(ts, place))
            elif deleted:
                await self._app.router.handle(Deleted(ts, place))
            elif message.get("text") != before.get("text"):  # An unfurling link is an edit too.
                text = await self._reader.text(message.get("text", ""))
                await self._app.router.handle(Edited(ts, place, text))

    def _thread_lock(self, channel: str, message: Json) -> asyncio.Lock:
        """Keeps a thread's events in order, though each takes its own time to look people up."""
        return self._locks[channel, message.get("thread_ts") or message["ts"]]

    def _is_new(self, channel: str, ts: str) -> bool:
        """The core drops repeats of what it stores, but a request for help, say, is stored nowhere."""
        new = (channel, ts) not in self._recent
        self._recent.put((channel, ts), None)
        return new
