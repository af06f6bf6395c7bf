"""The WebSocket gateway: IDENTIFY, shards, RESUME, and the events that a bot without privileges gets."""

import asyncio
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from aiohttp import WSMsgType, web
from simcord.backend import serializers
from simcord.backend.access import channel_accessible

from panelist.testing.discord.corrections import Corrected

_HEARTBEAT, _IDENTIFY, _RESUME, _INVALID_SESSION, _HELLO, _ACK = 1, 2, 6, 9, 10, 11
_MESSAGE_CONTENT = 1 << 15


@dataclass
class _Session:
    shard: int
    events: list[str] = field(default_factory=list)
    outbox: asyncio.Queue[str] | None = None


class Gateway:
    def __init__(self, world: Corrected, token: str, shards: int, encode: Callable[[Any], str]) -> None:
        self._world, self._backend = world, world.backend
        self._token, self._shards, self._encode = token, shards, encode
        self._sessions: dict[str, _Session] = {}
        self._sockets: set[web.WebSocketResponse] = set()
        self.identifies = 0
        self._backend.subscribers.append(self._publish)

    @property
    def connected(self) -> bool:
        return sum(session.outbox is not None for session in self._sessions.values()) == self._shards

    async def drop(self, *, resumable: bool = True) -> None:
        """Cut every connection. Unless it can resume, the bot never gets the events that it misses."""
        if not resumable:
            self._sessions.clear()
        await asyncio.gather(*(socket.close(code=4000) for socket in self._sockets))

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self._sockets.add(socket)
        outbox: asyncio.Queue[str] = asyncio.Queue()
        outbox.put_nowait(json.dumps({"op": _HELLO, "d": {"heartbeat_interval": 41250}}))
        writer = asyncio.create_task(_write(outbox, socket))
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT and (code := self._obey(frame.json(), outbox, request.host)):
                    await socket.close(code=code)
        finally:
            writer.cancel()
            self._sockets.discard(socket)
            for session in self._sessions.values():
                if session.outbox is outbox:
                    session.outbox = None
        return socket

    def _obey(self, frame: dict[str, Any], outbox: asyncio.Queue[str], host: str) -> int | None:
        """Returns a close code if the connection must end."""
        op, data = frame["op"], frame["d"]
        if op == _HEARTBEAT:
            outbox.put_nowait(json.dumps({"op": _ACK}))
        elif op == _RESUME:
            self._resume(data, outbox)
        elif op == _IDENTIFY:
            if data["token"] != self._token:
                return 4004
            if data["intents"] & _MESSAGE_CONTENT and not self._world.content_intent:
                return 4014
            shard, count = data.get("shard", (0, 1))
            if count < self._shards:
                return 4011
            self._identify(_Session(shard, outbox=outbox), host)
        return None

    def _resume(self, data: dict[str, Any], outbox: asyncio.Queue[str]) -> None:
        if (session := self._sessions.get(data["session_id"])) is None:
            outbox.put_nowait(json.dumps({"op": _INVALID_SESSION, "d": False}))
            return
        session.outbox = outbox
        for event in session.events[data["seq"] :]:
            outbox.put_nowait(event)
        self._send(session, "RESUMED", {})

    def _identify(self, session: _Session, host: str) -> None:
        self.identifies += 1
        name = f"session{self.identifies}"
        self._sessions = {key: old for key, old in self._sessions.items() if old.shard != session.shard}
        self._sessions[name] = session
        guilds = [guild for guild in self._backend.guilds.values() if self._shard(guild.id) == session.shard]
        ready = {
            "v": 10,
            "user": serializers.user_payload(self._backend.bot_user),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "session_id": name,
            "resume_gateway_url": f"ws://{host}",
            "shard": [session.shard, self._shards],
            "application": {"id": str(self._backend.application_id), "flags": 0},
        }
        self._send(session, "READY", ready)
        for guild in guilds:
            self._publish("GUILD_CREATE", serializers.guild_create_payload(self._backend, guild))

    def _publish(self, event: str, payload: Mapping[str, Any]) -> None:
        bot = self._backend.bot_user.id
        if event.startswith("GUILD_MEMBER_") and payload["user"]["id"] != str(bot):
            return
        if event == "TYPING_START":
            return
        if event.startswith("MESSAGE_") and not channel_accessible(
            self._backend, int(payload["channel_id"]), bot
        ):
            return
        if event in ("MESSAGE_CREATE", "MESSAGE_UPDATE"):
            payload = self._world.as_read(payload)
        if event == "GUILD_CREATE":
            payload = {
                **payload,
                "roles": [
                    r | {"tags": {"bot_id": str(bot)}} if r["managed"] else r for r in payload["roles"]
                ],
                "members": [member for member in payload["members"] if member["user"]["id"] == str(bot)],
                "threads": [one for one in payload["threads"] if not one["thread_metadata"]["archived"]],
            }
        whole_guild = event in ("GUILD_CREATE", "GUILD_UPDATE", "GUILD_DELETE")
        shard = self._shard(int(payload.get("id" if whole_guild else "guild_id") or 0))
        for session in self._sessions.values():
            if session.shard == shard:
                self._send(session, event, payload)

    def _shard(self, guild: int) -> int:
        return (guild >> 22) % self._shards

    def _send(self, session: _Session, event: str, payload: Mapping[str, Any]) -> None:
        session.events.append(self._encode({"op": 0, "t": event, "s": len(session.events) + 1, "d": payload}))
        if session.outbox:
            session.outbox.put_nowait(session.events[-1])


async def _write(outbox: asyncio.Queue[str], socket: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while True:
            await socket.send_str(await outbox.get())
