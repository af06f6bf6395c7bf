"""Stay under a rate limit, serving callers in the order they came."""

import asyncio
import time


class Gate:
    """Lets `burst` calls through at once, and `per_second` after that.

    A session makes one call at a time, so first come, first served has the sessions take turns.
    """

    def __init__(self, per_second: float, burst: int) -> None:
        self._interval = 1 / per_second
        self._burst_seconds = (burst - 1) * self._interval
        self._due = 0.0
        self._held_until = 0.0
        self._queue = asyncio.Lock()

    async def enter(self) -> None:
        async with self._queue:
            while (wait := self._wait()) > 0:
                await asyncio.sleep(wait)
            self._spend()

    def try_enter(self) -> bool:
        """Enter only if that takes no waiting, for a call that can be skipped."""
        if self._queue.locked() or self._wait() > 0:
            return False
        self._spend()
        return True

    def hold(self, seconds: float) -> None:
        """Let nobody through for a while, and then without a burst."""
        self._held_until = max(self._held_until, time.monotonic() + seconds)
        self._due = max(self._due, self._held_until + self._burst_seconds)

    def _wait(self) -> float:
        return max(self._due - self._burst_seconds, self._held_until) - time.monotonic()

    def _spend(self) -> None:
        self._due = max(self._due, time.monotonic()) + self._interval
