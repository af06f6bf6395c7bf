"""Stay under a rate limit, serving callers in the order they came."""

import asyncio
import time


class Gate:
    """Lets `burst` calls through at once, and `per_second` after that.

    A session makes one call at a time, so first come, first served has the sessions take turns.
    """

    def __init__(self, per_second: float, burst: int) -> None:
        self._interval = 1 / per_second
        self._slack = (burst - 1) * self._interval
        self._due = 0.0
        self._held_until = 0.0
        self._queue = asyncio.Lock()

    async def enter(self) -> None:
        async with self._queue:
            while (wait := max(self._due - self._slack, self._held_until) - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._due = max(self._due, time.monotonic()) + self._interval

    def hold(self, seconds: float) -> None:
        """Let nobody through for a while, and then without a burst."""
        self._held_until = max(self._held_until, time.monotonic() + seconds)
        self._due = max(self._due, self._held_until + self._slack)
