"""A clock that moves only when told to."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from panelist.clock import Clock, Timer


@dataclass(order=True)
class _Alarm:
    when: float
    order: int
    callback: Callable[[], object] | None = field(compare=False)

    def cancel(self) -> None:
        self.callback = None


class FakeClock(Clock):
    def __init__(self, now: float = 1_800_000_000.0) -> None:
        self._now = now
        self._alarms: list[_Alarm] = []
        self._order = count()

    def now(self) -> float:
        return self._now

    def call_at(self, when: float, callback: Callable[[], object]) -> Timer:
        alarm = _Alarm(when, next(self._order), callback)
        heapq.heappush(self._alarms, alarm)
        return alarm

    def advance(self, seconds: float) -> None:
        """Jump ahead, and ring every alarm that is then due, in order."""
        self._now += seconds
        while self._alarms and self._alarms[0].when <= self._now:
            if callback := heapq.heappop(self._alarms).callback:
                callback()
