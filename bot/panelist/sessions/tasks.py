"""Background work, which is logged if it fails and ends when Panelist closes."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

from panelist.errors import PanelistError, UsageError
from panelist_storage.database import Stale, StorageError

T = TypeVar("T")
log = logging.getLogger("panelist.sessions")


def session_log(session: str) -> "logging.LoggerAdapter[logging.Logger]":
    return logging.LoggerAdapter(log, {"session": session})


class Tasks:
    def __init__(self) -> None:
        self.closed = False
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._reap)
        if self.closed:
            task.cancel()
        return task

    async def close(self) -> None:
        self.closed = True
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _reap(self, task: "asyncio.Task[Any]") -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Stale | UsageError):  # Its session has been erased.
            log.debug("A background task has ended early (%s).", type(error).__name__)
        elif isinstance(error, StorageError | PanelistError):
            log.warning("%s", error)
        elif error:
            log.error("A background task failed.", exc_info=error)


async def together(*steps: Awaitable[T]) -> list[T]:
    """Unlike a task group, this raises the first error itself."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
