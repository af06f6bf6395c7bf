"""Briefs, entries and knowledge, from the files that people bring.

A file of a few kilobytes can take minutes or gigabytes to read, or crash a native library. So each is read by
a process of its own, `worker.py`, which ends when it passes the limits.
"""

import asyncio
import base64
import json
import subprocess
import sys
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from panelist import limits
from panelist.errors import UsageError
from panelist.files.formats import Document as Document
from panelist.files.formats import extract, format_of
from panelist.files.text import check_size
from panelist.files.worker import OUT_OF_MEMORY, OUT_OF_TIME
from panelist.models import Picture

_AT_ONCE = 4
_SHORT_TEXT_BYTES = 32_000
"""Plain text up to this size is decoded sooner than a process starts."""
_GRACE_SECONDS = 5
"""How long after its time a worker that has not ended itself is killed."""


def read_document(name: str, data: bytes) -> Document:
    """One of the operator's own files. Raises `UsageError`, and blocks: call it off the event loop."""
    check_size(name, data)
    if format_of(name, data) in ("text", "picture"):
        return extract(name, data)
    try:
        done = subprocess.run(
            _command(),
            input=_request(name, data),
            capture_output=True,
            timeout=limits.READING_SECONDS + _GRACE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return _result(name, OUT_OF_TIME, b"")
    return _result(name, done.returncode, done.stdout)


class Readers:
    """Reads what people send. Each person has one worker at most, so a pile of files delays only its sender."""

    def __init__(self) -> None:
        self._workers = asyncio.Semaphore(_AT_ONCE)
        self._senders: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def read(self, name: str, data: bytes, sender: str, *, served_as: str | None = None) -> Document:
        """Raises `UsageError`. Cancelling it ends the worker. `extract` explains `served_as`."""
        check_size(name, data)
        async with self._senders.setdefault(sender, asyncio.Lock()):
            if len(data) <= _SHORT_TEXT_BYTES and format_of(name, data) == "text":
                return await asyncio.to_thread(extract, name, data)
            async with self._workers:
                return _result(name, *await _run_worker(_command(), _request(name, data, served_as)))

    async def read_with(self, module: str, name: str, data: bytes, sender: str) -> dict[str, Any]:
        """What another worker makes of a file, under the same limits. `module` runs `worker.main`."""
        check_size(name, data)
        async with self._senders.setdefault(sender, asyncio.Lock()), self._workers:
            return _reply(name, *await _run_worker(_command(module), _request(name, data)))


async def _run_worker(command: list[str], request: bytes) -> tuple[int, bytes]:
    worker = await asyncio.create_subprocess_exec(
        *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    try:
        async with asyncio.timeout(limits.READING_SECONDS + _GRACE_SECONDS):
            output, _ = await worker.communicate(request)
        return await worker.wait(), output
    except TimeoutError:
        return OUT_OF_TIME, b""
    finally:
        if worker.returncode is None:
            with suppress(ProcessLookupError):
                worker.kill()
            await worker.communicate()


def _command(module: str = "panelist.files.worker") -> list[str]:
    # Without -P, a stray json.py in the current folder would be imported.
    allowed = (limits.READING_SECONDS, limits.READING_BYTES)
    return [sys.executable, "-P", "-m", module, *map(str, allowed)]


def _request(name: str, data: bytes, served_as: str | None = None) -> bytes:
    """The name goes by the pipe too, since anyone on the machine can see a command line."""
    return json.dumps([name, served_as]).encode() + b"\n" + data


def _reply(name: str, status: int, output: bytes) -> dict[str, Any]:
    if status in (OUT_OF_TIME, OUT_OF_MEMORY):
        seconds, memory = f"{limits.READING_SECONDS} seconds", f"{limits.READING_BYTES // 2**20} MB of memory"
        raise UsageError(
            f"{name} is too large or intricate to read in {seconds if status == OUT_OF_TIME else memory}. "
            "Send a part of it."
        )
    if status:
        raise UsageError(f"{name} made the reader crash (status {status}). Save it again, or as plain text.")
    reply: dict[str, Any] = json.loads(output)
    if "error" in reply:
        raise UsageError(reply["error"])
    return reply


def _result(name: str, status: int, output: bytes) -> Document:
    match _reply(name, status, output):
        case {"media_type": media_type, "picture": picture}:
            return Document("", Picture(media_type, base64.b64decode(picture)))
        case reply:
            return Document(reply["text"], title=reply["title"])
