"""The HTTP server: REST calls into simcord, the gateway, and downloads."""

import io
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any

from aiohttp import web
from simcord.backend.cdn import CDN_BASE
from simcord.backend.errors import BackendError
from simcord.http.router import RequestContext

from panelist.testing.discord.corrections import Corrected
from panelist.testing.discord.faults import Faults
from panelist.testing.discord.gateway import Gateway
from panelist.testing.discord.schema import Schema

TOKEN = "MTIzNDU2Nzg5.emulated.token"
_BOTS_OWN_FAULT = (50006, 50024, 50035, 40005, 220001)


@dataclass(frozen=True)
class Call:
    """A REST call that reached Discord, such as "POST /channels/1/messages", and when by `time.time`."""

    route: str
    body: Any
    status: int
    at: float


class Bridge:
    def __init__(
        self, world: Corrected, schema: Schema | None, shards: int, changed: Callable[[], None]
    ) -> None:
        self._world, self._schema, self._shards, self._changed = world, schema, shards, changed
        self.gateway = Gateway(world, TOKEN, shards, self._encode)
        self.faults = Faults()
        self.calls: list[Call] = []
        self.violations: list[str] = []
        self.url = ""
        app = web.Application(client_max_size=200 * 2**20)
        app.router.add_get("/", self.gateway.serve)
        app.router.add_get("/cdn/{path:.+}", self._download)
        app.router.add_route("*", "/api/v10/{path:.+}", self._rest)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)

    async def start(self) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop(self) -> None:
        await self.gateway.drop(resumable=False)
        await self._runner.cleanup()

    def _encode(self, payload: Any) -> str:
        return json.dumps(payload).replace(CDN_BASE, f"{self.url}/cdn")

    async def _download(self, request: web.Request) -> web.Response:
        path = request.match_info["path"]
        data = self._world.backend.cdn.get(f"{CDN_BASE}/{path}")
        if path.startswith("emojis/"):
            data = self._world.emoji_images.get(PurePosixPath(path).stem)
        return web.Response(status=404 if data is None else 200, body=data)

    async def _rest(self, request: web.Request) -> web.Response:
        try:
            call = await self._read(request)
        except ConnectionError:
            return web.Response(status=400)  # The bot was killed halfway through sending.
        route = f"{call.method} {call.path}"
        if not call.path.startswith(("/webhooks/", "/interactions/")) and (
            request.headers.get("Authorization") != f"Bot {TOKEN}"
        ):
            return self._reply(401, {"code": 0, "message": "401: Unauthorized"})
        fault = self.faults.draw(route)
        if fault == "unavailable":
            return web.Response(status=503, text="upstream connect error")
        if fault == "throttled":
            return self._throttle(self.faults.retry_after)
        headers = {}
        if "/simcord_webhook_" in route and (bucket := self.faults.spend(call.path.split("/")[2])):
            if bucket[0] < 0:
                return self._throttle(bucket[1])
            headers = {"X-RateLimit-Remaining": str(bucket[0]), "X-RateLimit-Reset-After": f"{bucket[1]:.3f}"}
        status, payload = self._answer(route, call)
        self.calls.append(Call(route, call.json, status, time.time()))
        self._changed()
        if fault == "dropped" and request.transport:
            request.transport.abort()
        if fault:
            return web.Response(status=502, text="Bad Gateway")
        return self._reply(status, payload, headers)

    async def _read(self, request: web.Request) -> RequestContext:
        body, files = None, []
        if request.content_type == "multipart/form-data":
            for part in (await request.post()).values():
                if isinstance(part, web.FileField):
                    with part.file:
                        data = io.BytesIO(part.file.read())
                    files.append(SimpleNamespace(fp=data, filename=part.filename, description=None))
                else:
                    body = json.loads(part)
        elif request.can_read_body:
            body = await request.json()
        path = f"/{request.match_info['path']}"
        return RequestContext(
            self._world.backend, {}, body, dict(request.query), files, method=request.method, path=path
        )

    def _answer(self, route: str, call: RequestContext) -> tuple[int, Any]:
        if route == "GET /gateway/bot":
            limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
            return 200, {"url": f"ws{self.url[4:]}", "shards": self._shards, "session_start_limit": limit}
        if call.json is not None:
            self._inspect(route, call.json)
        try:
            payload = self._world.handle(call)
        except BackendError as error:
            if error.status == 501 or (error.code in _BOTS_OWN_FAULT and "already" not in error.message):
                self.violations.append(f"{route}: {error.message}")
            return error.status, error.to_json()
        return 204 if payload is None else 200, payload

    def _inspect(self, route: str, body: Any) -> None:
        if self._schema and (problem := self._schema.problem(route, body)):
            self.violations.append(f"{route}: {problem}")
        message = body.get("data", body) if isinstance(body, dict) else {}
        draws = any(message.get(part) for part in ("content", "embeds", "components"))
        if draws and "title" not in message and message.get("allowed_mentions") != {"parse": []}:
            self.violations.append(f"{route}: this could ping someone")

    def _throttle(self, seconds: float) -> web.Response:
        body = {"message": "You are being rate limited.", "retry_after": seconds, "global": False}
        return self._reply(429, body, {"Retry-After": str(seconds), "Via": "1.1 google"})

    def _reply(self, status: int, payload: Any, headers: dict[str, str] | None = None) -> web.Response:
        if payload is None:
            return web.Response(status=status, headers=headers)
        # discord.py reads JSON only from exactly this content type, with no charset.
        headers = {"Content-Type": "application/json", **(headers or {})}
        return web.Response(status=status, body=self._encode(payload).encode(), headers=headers)
