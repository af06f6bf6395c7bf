"""Keep what Slack has sent from before it is acknowledged until it has been dealt with.

Slack never repeats what was acknowledged, so without this a kill would lose it. Each payload is a file of its
own, and not a row: the archive may be locked for longer than Slack's three seconds, and a sealed entry that is
only passing through should reach neither its log nor its backups.
"""

import asyncio
import json
import logging
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from panelist.platforms.slack.api import Json

log = logging.getLogger(__name__)

FOLDER = "slack-inbox"
Kind = Literal["slash", "press", "submit", "event"]

_PATIENCE = 1.0
"""A slow disk must not cost the acknowledgement."""
_WRITERS = 4
_NEEDED = (
    *("channel_id", "user_id", "text", "trigger_id", "response_url"),
    *("channel", "user", "actions", "view", "event"),
)
_IDS = ("type", "subtype", "channel", "ts", "thread_ts", "user", "bot_id")


@dataclass(frozen=True)
class Left:
    """What an earlier process acknowledged, and did not finish."""

    path: Path
    kind: Kind
    body: Json


class Inbox:
    def __init__(self, home: Path) -> None:
        self._folder = home / FOLDER
        # Threads of its own, since the shared ones may all be reading someone's documents.
        self._disk = ThreadPoolExecutor(_WRITERS, "slack-inbox")
        self._last = 0

    async def keep(self, kind: Kind, body: Json, work: asyncio.Task[Any]) -> None:
        """Save a payload until `work` has ended. If that is cancelled, it stays for the next start."""
        self._last = max(self._last + 1, time.time_ns())
        sender = body.get("user_id") or body.get("user", {}).get("id", "")
        path = self._folder / f"{self._last:020d}-{sender if sender.isalnum() else 'event'}.json"
        written = self._disk.submit(self._write, path, {"kind": kind, "body": _least(body)}, work)
        self.drop_after(work, path, written)
        await asyncio.wait([asyncio.wrap_future(written)], timeout=_PATIENCE)

    def drop_after(self, work: asyncio.Task[Any], path: Path, written: Future[None] | None = None) -> None:
        def ended(_: object) -> None:
            if not work.cancelled():
                self._disk.submit(_remove, path, written)

        work.add_done_callback(ended)

    async def left(self) -> list[Left]:
        """Oldest first."""
        return await asyncio.wrap_future(self._disk.submit(self._read))

    async def close(self) -> None:
        await asyncio.to_thread(self._disk.shutdown)

    def _write(self, path: Path, saved: Json, work: asyncio.Task[Any]) -> None:
        if work.done() and not work.cancelled():
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            with path.open("w", encoding="utf-8") as file:
                json.dump(saved, file)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            log.warning("A request could not be saved first, so a crash would lose it: %s", error)

    def _read(self) -> list[Left]:
        found = []
        for path in sorted(self._folder.glob("*.json")):
            try:
                found.append(Left(path, **json.loads(path.read_bytes())))
            except (OSError, ValueError, TypeError):
                _remove(path)  # It was cut off, and so was never acknowledged.
        return found


def _least(body: Json) -> Json:
    """No token, and none of a message's words: those are read from Slack again."""
    kept = {key: body[key] for key in _NEEDED if key in body}
    if "message" in body:
        kept["message"] = _ids(body["message"])
    if event := kept.get("event"):
        inside = {key: _ids(event[key]) for key in ("message", "previous_message") if key in event}
        kept["event"] = _ids(event) | inside
    return kept


def _ids(message: Json) -> Json:
    return {key: message[key] for key in _IDS if key in message}


def _remove(path: Path, written: Future[None] | None = None) -> None:
    if written:
        written.result()
    with suppress(FileNotFoundError, NotADirectoryError):
        path.unlink()
