"""Background work: end it cleanly, and keep related events in order."""

import asyncio
import logging
from collections.abc import Coroutine, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from panelist.errors import PlatformError

T = TypeVar("T")

log = logging.getLogger(__name__)


class Tasks:
    """Keeps tasks from being garbage-collected, logs their failures, and cancels them on `close`."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._add(task)
        return task

    def adopt_current(self) -> None:
        """Take charge of the calling task, for an SDK that starts handlers and never ends them."""
        if (task := asyncio.current_task()) and task not in self._running:
            self._add(task)

    async def close(self, grace: float = 0) -> None:
        """Cancel whatever has not finished within `grace` seconds, and wait for it to end."""
        if grace and self._running:
            await asyncio.wait(self._running, timeout=grace)
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _add(self, task: asyncio.Task[Any]) -> None:
        self._running.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            unexpected = None if isinstance(error, PlatformError) else error
            log.warning("A background task failed: %s", error, exc_info=unexpected)


class Locks:
    """A lock for each key, such as a thread's id, kept only while it is in use."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())
