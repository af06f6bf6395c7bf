"""A limit on calls in flight, shared fairly: a busy session cannot keep a quiet one waiting."""

import asyncio
from collections import OrderedDict, deque


class FairQueue:
    """A semaphore that serves lanes in turn, and each lane in order."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._busy = 0
        self._lanes: OrderedDict[str, deque[asyncio.Future[None]]] = OrderedDict()

    async def acquire(self, lane: str) -> None:
        if self._busy < self.limit:
            self._busy += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._lanes.setdefault(lane, deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # The place was granted just before the cancellation.
                self.release()
            raise

    def release(self) -> None:
        self._busy -= 1
        while self._lanes and self._busy < self.limit:
            lane, waiting = self._lanes.popitem(last=False)
            turn = waiting.popleft()
            if waiting:
                self._lanes[lane] = waiting
            if not turn.cancelled():
                self._busy += 1
                turn.set_result(None)
