"""The fake's front door: the Web API, files and response URLs, and the events that it sends."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from types import TracebackType
from typing import Any, Literal, Self, TypeVar

from aiohttp import web

from panelist.platforms.slack.manifest import manifest as our_manifest
from panelist.testing.slack.blockkit import Invalid, Json
from panelist.testing.slack.faults import Faults, Limits
from panelist.testing.slack.methods import FILE_NOT_READY, METHODS, SCOPE_PREFIX, Refusal, draft, need
from panelist.testing.slack.people import Member
from panelist.testing.slack.transport import Envelope, Requests, Sockets, Unanswered
from panelist.testing.slack.workspace import (
    APP,
    APP_TOKEN,
    BOT_TOKEN,
    BOT_USER,
    SIBLING,
    TEAM,
    Channel,
    User,
    Workspace,
)

T = TypeVar("T")
_RETRIES = (0, 60, 300)


class FakeSlack:
    """An async context manager. Give `environ` to the bot, in this process or another.

    The app is installed from `manifest`, by default Panelist's own, and gets no other scope or event.
    Rate limits and retries run `speed` times as fast as Slack's; the three-second limits never change.
    """

    def __init__(
        self,
        transport: Literal["socket", "http"] = "socket",
        *,
        speed: float = 1_000,
        seed: int = 0,
        manifest: Json | None = None,
    ) -> None:
        self.workspace = Workspace(manifest or our_manifest())
        self.transport = Sockets() if transport == "socket" else Requests()
        self.speed = speed
        self.faults = Faults(seed)
        self.limits = Limits(speed)
        self.calls: Counter[str] = Counter()
        self.acks: list[float] = []
        """How many seconds each acknowledgement took."""
        self.violations = self.workspace.violations
        """Calls that broke one of Slack's rules."""
        self.pings = self.workspace.pings
        """Whatever the bot sent that might have notified someone."""
        self._background: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=2**27)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket/{ticket}", self._socket)
        app.router.add_get("/files/{file}", self._download)
        app.router.add_post("/upload/{file}", self._upload)
        app.router.add_post("/respond/{id}", self._respond)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1_024).start()
        self.workspace.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.faults.release()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        if isinstance(self.transport, Sockets):
            await self.transport.close()
        await self._runner.cleanup()

    @property
    def environ(self) -> dict[str, str]:
        return self.transport.environ | {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "PANELIST_SLACK_API_URL": f"{self.workspace.url}/api/",
            "PANELIST_SLACK_SPEED": str(self.speed),
        }

    def person(
        self, name: str, *, admin: bool = False, outsider: bool = False, groups: tuple[str, ...] = ()
    ) -> Member:
        """An outsider comes by Slack Connect. `groups` are the ids of user groups, which begin with S."""
        user = User(self.workspace.new_id("U"), name, "T0AWAY" if outsider else TEAM, admin, groups)
        self.workspace.users[user.id] = user
        return Member(self, user)

    def colleague(self, name: str, *, admin: bool = False) -> Member:
        """Someone from a sibling workspace. Set `workspace.enterprise` before the bot connects."""
        member = self.person(name, admin=admin)
        self.workspace.users[member.id].team = SIBLING
        return member

    def app(self, name: str) -> Member:
        """Another app's bot user."""
        member = self.person(name)
        self.workspace.users[member.id].bot = True
        return member

    def channel(self, name: str, *people: Member, private: bool = False, invited: bool = True) -> Channel:
        members = {person.id for person in people} | ({BOT_USER} if invited else set())
        return self.workspace.new_channel(name, "group" if private else "channel", members)

    async def connected(self, timeout: float = 60) -> None:
        """Wait until the bot is listening."""
        async with asyncio.timeout(timeout):
            while not await self.transport.reachable():
                await asyncio.sleep(0.02)

    async def until(self, found: Callable[[], T | None], timeout: float = 30) -> T:
        """Wait for something true, and return it."""
        deadline, pause = time.monotonic() + timeout, 0.002
        while not (result := found()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"still waiting after {timeout} s; violations: {self.violations}")
            await asyncio.sleep(pause := min(pause * 1.3, 0.1))
        return result

    async def deliver(self, kind: Envelope, payload: Json, attempt: int = 0) -> Json:
        """Send the bot a payload, and return its acknowledgement or raise `Unanswered`."""
        began = time.monotonic()
        answer = await self.transport.deliver(kind, payload, attempt)
        self.acks.append(time.monotonic() - began)
        return answer

    async def emit(self, event: Json, channel: Channel | None = None) -> None:
        """Send an event if the app would get it. One that goes unanswered is retried in the background."""
        name, scope = event["type"], "app_mentions:read" if event["type"] == "app_mention" else ""
        if channel and name == "message":
            name, scope = f"message.{SCOPE_PREFIX[channel.kind]}", f"{SCOPE_PREFIX[channel.kind]}:history"
        subscribed = name in self.workspace.manifest["settings"]["event_subscriptions"]["bot_events"]
        if (
            not subscribed
            or scope not in {"", *self.workspace.scopes}
            or (channel and BOT_USER not in channel.members)
        ):
            return
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event_id": self.workspace.new_id("Ev"),
            "event": event,
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
        }
        try:
            await self.deliver("events_api", payload)
        except Unanswered:
            self._later(self._retry(payload))
        else:
            if self.faults.sends_twice():
                await self._retry(payload)

    async def _retry(self, payload: Json) -> None:
        for attempt, wait in enumerate(_RETRIES, 1):
            await asyncio.sleep(wait / self.speed)
            try:
                await self.deliver("events_api", payload, attempt)
            except Unanswered:
                continue
            return

    def _later(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def _api(self, request: web.Request) -> web.Response:
        name = request.match_info["method"]
        try:
            body = (
                await request.json() if request.content_type == "application/json" else await request.post()
            )
        except ConnectionError:
            return web.Response(status=400)
        args = {**request.query, **body}
        self.calls[name] += 1
        fault = await self.faults.strike(name)
        if wait := 1 / self.speed if fault == "ratelimited" else self._over_limit(name, args):
            refusal = {"ok": False, "error": "ratelimited"}
            return web.json_response(refusal, status=429, headers={"Retry-After": f"{wait:g}"})
        if fault == "unavailable":
            return web.Response(status=503, text="<html>Unavailable</html>", content_type="text/html")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or args.get("token")
        answer = {} if fault == "dropped" else self._run(name, args, token)
        if fault in ("dropped", "lost") and request.transport:
            request.transport.abort()
        if fault == "internal_error":
            answer = {"ok": False, "error": "internal_error"}
        return web.json_response(answer, headers={"X-OAuth-Scopes": ",".join(sorted(self.workspace.scopes))})

    def _over_limit(self, name: str, args: Json) -> float:
        if name not in METHODS:
            return 0
        per_minute = METHODS[name].per_minute
        crowded = name == "chat.postMessage" and self.limits.wait(args.get("channel", ""), 60, 4)
        return crowded or self.limits.wait(name, per_minute, per_minute // 3)

    def _run(self, name: str, args: Json, token: str | None) -> Json:
        channel = self.workspace.channels.get(args.get("channel", ""))
        target = channel.by_ts.get(args.get("ts", "")) if channel else None
        try:
            if name not in METHODS:
                raise Refusal("unknown_method")
            if token != (APP_TOKEN if name == "apps.connections.open" else BOT_TOKEN):
                raise Refusal("invalid_auth")
            need(self.workspace, METHODS[name].scope)
            if name in self.workspace.refusals:
                raise Refusal(self.workspace.refusals[name])
            answer = {"ok": True, **METHODS[name].run(self.workspace, args)}
        except Refusal as refusal:
            answer = refusal.body
        except Invalid as problem:
            answer = Refusal("invalid_blocks", response_metadata={"messages": [str(problem)]}).body
        except (KeyError, TypeError, ValueError) as problem:
            answer = Refusal("invalid_arguments", detail=repr(problem)).body
        if answer.get("error") in Refusal.MISTAKES and FILE_NOT_READY not in str(answer):
            self.violations.append(f"{name}: {answer}")
        if answer["ok"] and name == "chat.postMessage":
            # An app hears its own posts.
            channel = self.workspace.channels[answer["channel"]]
            event = answer["message"] | {"channel": channel.id, "channel_type": channel.kind}
            self._later(self.emit(event, channel))
        if answer["ok"] and name == "chat.delete" and target:
            # It hears its own deletions too, and nothing says who made them.
            event = {"type": "message", "subtype": "message_deleted", "deleted_ts": target.ts, "hidden": True}
            event |= {"channel": target.channel.id, "previous_message": target.to_json()}
            self._later(self.emit(event | {"ts": self.workspace.new_ts()}, target.channel))
        return answer

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        if request.match_info["ticket"] not in self.workspace.tickets or not isinstance(
            self.transport, Sockets
        ):
            raise web.HTTPForbidden
        self.workspace.tickets.remove(request.match_info["ticket"])
        return await self.transport.accept(request)

    async def _download(self, request: web.Request) -> web.Response:
        if (
            request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}"
            or "files:read" not in self.workspace.scopes
        ):
            return web.Response(text="<html>Sign in to Slack</html>", content_type="text/html")
        file = self.workspace.files[request.match_info["file"]]
        return web.Response(body=file.data, content_type=file.info.get("mimetype"))

    async def _upload(self, request: web.Request) -> web.Response:
        file = self.workspace.files[request.match_info["file"]]
        file.data = await request.read()
        file.info["size"] = len(file.data)
        return web.Response(text="OK")

    async def _respond(self, request: web.Request) -> web.Response:
        reply, body = self.workspace.response_urls[request.match_info["id"]], await request.json()
        reply.uses += 1
        if reply.uses > 5 or time.monotonic() - reply.issued > 1_800 or reply.channel is None:
            return web.Response(status=404, text="expired_url")
        # After a button press, a response replaces the message for everyone unless it says otherwise.
        if body.get("response_type") != "ephemeral" or body.get("replace_original") is not False:
            self.violations.append(f"a response that may be public: {body}")
        try:
            message = draft(self.workspace, reply.channel, body)
        except (Refusal, Invalid) as problem:
            self.violations.append(f"response_url: {problem}")
            return web.Response(status=400, text=str(problem))
        message.ephemeral = True
        reply.user.whispers.append(message)
        return web.Response(text="ok")
