"""How the fake reaches the bot: down a Socket Mode connection, or by a signed request."""

import asyncio
import hashlib
import hmac
import json
import socket
import time
from contextlib import suppress
from typing import Literal
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from panelist.testing.slack.blockkit import Json
from panelist.testing.slack.workspace import APP_TOKEN, SIGNING_SECRET

Envelope = Literal["events_api", "interactive", "slash_commands"]
_PATIENCE = 3


class Unanswered(Exception):
    """The bot was down, or did not acknowledge within three seconds."""


def signed(body: str, *, at: float, secret: str = SIGNING_SECRET) -> dict[str, str]:
    """The headers by which Slack vouches for a request."""
    digest = hmac.new(secret.encode(), f"v0:{int(at)}:{body}".encode(), hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": str(int(at)), "X-Slack-Signature": f"v0={digest}"}


class Sockets:
    def __init__(self) -> None:
        self.environ = {"SLACK_APP_TOKEN": APP_TOKEN}
        self._open: list[web.WebSocketResponse] = []
        self._waiting: dict[str, tuple[web.WebSocketResponse, asyncio.Future[Json | None]]] = {}
        self._sent = 0

    async def accept(self, request: web.Request) -> web.WebSocketResponse:
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        self._open.append(connection)
        try:
            await connection.send_json({"type": "hello", "num_connections": len(self._open)})
            async for frame in connection:
                if frame.type == aiohttp.WSMsgType.TEXT:
                    ack = frame.json()
                    self._settle(ack["envelope_id"], ack.get("payload") or {})
        finally:
            if connection in self._open:
                self._open.remove(connection)
            for envelope in [key for key, (used, _) in self._waiting.items() if used is connection]:
                self._settle(envelope, None)
        return connection

    async def reachable(self) -> bool:
        return bool(self._open)

    async def deliver(self, kind: Envelope, payload: Json, attempt: int = 0) -> Json:
        if not self._open:
            raise Unanswered("no socket is connected")
        self._sent += 1
        envelope, connection = f"envelope-{self._sent}", self._open[self._sent % len(self._open)]
        acked: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._waiting[envelope] = connection, acked
        frame = {"type": kind, "envelope_id": envelope, "payload": payload, "retry_attempt": attempt}
        try:
            await connection.send_json(frame | {"accepts_response_payload": kind != "events_api"})
            answer = await asyncio.wait_for(acked, _PATIENCE)
        except (TimeoutError, ConnectionError) as error:
            raise Unanswered(repr(error)) from None
        finally:
            self._waiting.pop(envelope, None)
        if answer is None:
            raise Unanswered("the socket closed")
        return answer

    async def refresh(self) -> None:
        """Ask the bot to reconnect, as Slack does every few hours."""
        while self._open:
            await self._open.pop().send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def close(self) -> None:
        for connection in list(self._open):
            await connection.close()

    def _settle(self, envelope: str, answer: Json | None) -> None:
        if (waiting := self._waiting.pop(envelope, None)) and not waiting[1].done():
            waiting[1].set_result(answer)


class Requests:
    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            address = f"127.0.0.1:{spare.getsockname()[1]}"
        self.environ = {"SLACK_SIGNING_SECRET": SIGNING_SECRET, "PANELIST_SLACK_LISTEN": address}
        self.url = f"http://{address}/slack/events"

    async def reachable(self) -> bool:
        with suppress(Unanswered):
            answer = await self.deliver("events_api", {"type": "url_verification", "challenge": "hello"})
            return answer.get("challenge") == "hello"
        return False

    async def deliver(self, kind: Envelope, payload: Json, attempt: int = 0) -> Json:
        if kind == "events_api":
            body, content = json.dumps(payload), "application/json"
        else:
            body = urlencode({"payload": json.dumps(payload)} if kind == "interactive" else payload)
            content = "application/x-www-form-urlencoded"
        headers = signed(body, at=time.time()) | {"Content-Type": content}
        if attempt:
            headers["X-Slack-Retry-Num"] = str(attempt)
        timeout = aiohttp.ClientTimeout(total=_PATIENCE)
        try:
            async with aiohttp.request(
                "POST", self.url, data=body, headers=headers, timeout=timeout
            ) as reply:
                reply.raise_for_status()
                text = await reply.text()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unanswered(repr(error)) from None
        return json.loads(text) if text.startswith("{") else {"text": text} if text else {}
