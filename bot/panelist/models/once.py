"""Slow set-up that many callers need at the same moment."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


class Once(Generic[T]):
    """Callers share one run, which none of them can cancel. After a failure the next caller starts anew."""

    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        self._work = work
        self._run: asyncio.Future[T] | None = None

    async def get(self) -> T:
        if self._run is None:
            self._run = asyncio.ensure_future(self._work())
            self._run.add_done_callback(self._forget_failure)
        return await asyncio.shield(self._run)

    async def close(self) -> T | None:
        """Stop a run in progress, or hand back what a finished one made."""
        run, self._run = self._run, None
        if run is None:
            return None
        run.cancel()
        await asyncio.wait([run])
        return None if run.cancelled() or run.exception() else run.result()

    def _forget_failure(self, run: asyncio.Future[T]) -> None:
        if (run.cancelled() or run.exception()) and run is self._run:
            self._run = None


async def in_background(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but a download in progress does not keep the program from ending."""
    result: Future[T] = Future()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
