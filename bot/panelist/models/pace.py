"""How many calls a server is sent at once. One that queues them itself is sent fewer."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from panelist.models.lanes import FairQueue

SLOW_SECONDS = 1800.0
"""How long a lowered limit holds. The server may only have had a bad moment."""


class Mark(NamedTuple):
    """How things stood when a call left the queue."""

    limit: int
    answered: int
    answered_late: int


class Pace:
    def __init__(self, most: int, timeout: float) -> None:
        self._most, self._timeout = most, timeout
        self._queue = FairQueue(most)
        self._answered = self._answered_late = 0
        self._slow_until = 0.0

    def never_above(self, most: int) -> None:
        self._most = min(self._most, most)

    @asynccontextmanager
    async def place(self, lane: str) -> AsyncIterator[Mark]:
        if time.monotonic() >= self._slow_until:
            self._queue.limit = self._most
        await self._queue.acquire(lane)
        try:
            yield Mark(self._queue.limit, self._answered, self._answered_late)
        finally:
            self._queue.release()

    def note_answer(self, seconds: float) -> None:
        self._answered += 1
        self._answered_late += seconds > self._timeout / 2

    def slow_down(self, mark: Mark) -> bool:
        """A call has run out of time. Says whether our other calls were to blame, so that it should queue again.

        They were if some only just made it meanwhile. Beside a call that simply hangs, others are quick.
        """
        if self._queue.limit < mark.limit:
            return True
        if mark.limit == 1 or self._answered_late == mark.answered_late:
            return False
        self._queue.limit = max(min(mark.limit, self._answered - mark.answered) // 2, 1)
        self._slow_until = time.monotonic() + SLOW_SECONDS
        return True
