"""Time, behind a seam so that tests need not sleep."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Protocol


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock:
    def now(self) -> float:
        """Seconds since the epoch."""
        return time.time()

    def call_at(self, when: float, callback: Callable[[], object]) -> Timer:
        return asyncio.get_running_loop().call_later(max(0.0, when - self.now()), callback)


class Stopwatch:
    """Gives a block some seconds by the clock, and then raises `TimeoutError` in it."""

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock, self._seconds = clock, seconds
        self._limit = asyncio.timeout(None)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._limit:
            self._start()
            try:
                yield
            finally:
                self._timer.cancel()

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """After this, the time starts again in full."""
        self._timer.cancel()
        try:
            yield
        finally:
            self._start()

    def _start(self) -> None:
        self._timer = self._clock.call_at(
            self._clock.now() + self._seconds, lambda: self._limit.reschedule(0)
        )
