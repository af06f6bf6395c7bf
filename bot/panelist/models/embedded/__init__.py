"""The embedded model: a llama.cpp server in a child process, reached like any other provider."""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from panelist.config import EMBEDDED, Config, Provider
from panelist.errors import PanelistError, UsageError
from panelist.models import Completion, Outage, Profile, Request
from panelist.models.endpoint import Endpoint
from panelist.models.once import Once, in_background

CALL_SECONDS = 1800.0
"""Two cores take ten minutes to read a full context."""
START_SECONDS = 300.0

_PACKAGES = ("xllamacpp", "huggingface_hub", "gguf", "ml_dtypes", "safetensors")
_CHILD = Path(__file__).with_name("child.py")


@dataclass(frozen=True)
class _Server:
    process: asyncio.subprocess.Process
    endpoint: Endpoint
    log: "asyncio.Task[str]"

    async def stop(self) -> None:
        await self.endpoint.close()
        await _end(self.process)
        await self.log


class EmbeddedModels:
    """Starts a server for each model on first use, and again if it dies.

    Why one cannot start is a matter of the operator's files, so `in_chat` tells that only to `notify`.
    """

    def __init__(self, config: Config, notify: Callable[[str], None], *, in_chat: bool = False) -> None:
        self._settings, self._in_chat = config.local, in_chat
        self._notify = notify
        self._files: dict[str, Once[Path]] = {}
        self._servers: dict[Path, Once[_Server]] = {}

    async def profile(self, name: str) -> Profile:
        profile = await (await self._server(name)).endpoint.profile("")
        return replace(profile, input_price=0.0, output_price=0.0)

    async def complete(
        self, name: str, request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        server = await self._server(name)
        try:
            return replace(await server.endpoint.complete("", request, on_text), cost=0.0)
        except Outage:
            if server.process.returncode is None:
                raise
            raise Outage(
                "The embedded model stopped, perhaps for lack of memory. It starts again when you resume; "
                "--model smollm2-360m needs less."
            ) from None

    async def close(self) -> None:
        for file in self._files.values():
            await file.close()
        for start in self._servers.values():
            if server := await start.close():
                await server.stop()

    async def _server(self, name: str) -> _Server:
        try:
            return await self._running(name)
        except PanelistError as error:
            if not self._in_chat:
                raise
            self._notify(str(error))
            raise type(error)(
                "The model could not be started. The bot's operator will find why in the log."
            ) from None

    async def _running(self, name: str) -> _Server:
        name = name or self._settings.model
        path = await self._files.setdefault(name, Once(partial(self._locate, name))).get()
        while True:
            start = self._servers.setdefault(path, Once(partial(self._start, path)))
            server = await start.get()
            if server.process.returncode is None:
                return server
            if self._servers.get(path) is start:
                del self._servers[path]
                await server.stop()

    async def _locate(self, name: str) -> Path:
        path, notice = await in_background(partial(_locate, name))
        if notice:
            self._notify(notice)
        self._notify(
            f"Running {path.stem} on this machine. A small model gives modest ideas; "
            "for better ones, set OPENAI_API_KEY or OPENAI_BASE_URL."
        )
        return path

    async def _start(self, path: Path) -> _Server:
        key = secrets.token_urlsafe(24)
        threads = self._settings.threads or _threads()
        settings = {"path": str(path), "key": key, "context": self._settings.context, "threads": threads}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", _CHILD),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Out of the terminal's reach, so that Ctrl-C leaves the model to finish what the session asks.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        log = asyncio.create_task(_first_error(process.stderr))
        address = ""
        try:
            process.stdin.write(json.dumps(settings).encode() + b"\n")
            with suppress(TimeoutError):
                address = (await asyncio.wait_for(process.stdout.readline(), START_SECONDS)).decode().strip()
        finally:
            if not address:
                await _end(process)
        if not address:
            why = await log or "it gave no reason, so memory may be short"
            raise Outage(f"The embedded model could not load {path} ({why}).")
        provider = Provider(
            f"{address}/v1", model=path.stem, concurrency=1, timeout=CALL_SECONDS, vision=False, small=True
        )
        return _Server(process, Endpoint(EMBEDDED, provider, key), log)


def _locate(name: str) -> tuple[Path, str]:
    if not all(map(find_spec, _PACKAGES)):
        raise UsageError(
            "No model is set up. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own; or install "
            'Panelist with its "local" extra to run a small model here: pip install ".[local]" in its folder.'
        )
    from panelist.models.embedded.weights import locate

    return locate(name)


def _threads() -> int:
    """Beyond four, half are usually hyperthreads or efficiency cores, which slow llama.cpp down."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, max(4, cores // 2), 16)


async def _first_error(log: asyncio.StreamReader) -> str:
    """Read the log to its end, so that the pipe never fills. The first error is the cause of the rest."""
    head = b""
    while chunk := await log.read(65536):
        head = (head + chunk)[:8192]
    lines = head.decode(errors="replace").strip().splitlines()
    line = next(
        (line for line in lines if re.search(r"error|fail", line, re.IGNORECASE)), "".join(lines[-1:])
    )
    return re.sub(r"^[\d.]+ [A-Z] ", "", line).strip()[:300]


async def _end(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    if process.stdin:
        process.stdin.close()
    await process.wait()
