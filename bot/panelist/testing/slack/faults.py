"""What goes wrong on purpose, and Slack's rate limits."""

import asyncio
import math
import random
import time
from collections import Counter, defaultdict, deque
from typing import Literal, get_args

Fault = Literal["ratelimited", "unavailable", "dropped", "lost", "internal_error"]
"""The first three strike before a call takes effect. With the last two it does, and the caller cannot tell."""


class Faults:
    """Set `rate` to fail that share of calls at random, and `redeliver` to send that share of events twice."""

    def __init__(self, seed: int) -> None:
        self.rate = 0.0
        self.redeliver = 0.0
        self.injected: Counter[Fault] = Counter()
        self._random = random.Random(seed)
        self._planned: defaultdict[str, deque[Fault | None]] = defaultdict(deque)
        self._stalled: dict[str, asyncio.Event] = {}

    def plan(self, method: str, *faults: Fault | None) -> None:
        """What happens to the next calls of a method, in order. None lets one through."""
        self._planned[method] += faults

    def stall(self, method: str) -> None:
        """Leave calls of a method waiting until `release`."""
        self._stalled[method] = asyncio.Event()

    def release(self) -> None:
        while self._stalled:
            self._stalled.popitem()[1].set()

    async def strike(self, method: str) -> Fault | None:
        if method in self._stalled:
            await self._stalled[method].wait()
        fault: Fault | None = None
        if self._planned[method]:
            fault = self._planned[method].popleft()
        elif self._random.random() < self.rate:
            fault = self._random.choice(get_args(Fault))
        if fault:
            self.injected[fault] += 1
        return fault

    def sends_twice(self) -> bool:
        return self._random.random() < self.redeliver


class Limits:
    """Token buckets that allow a short burst, with time running `speed` times as fast."""

    def __init__(self, speed: float) -> None:
        self.refused = 0
        self._speed = speed
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait(self, key: str, per_minute: int, burst: int) -> float:
        """Zero if the call may go ahead, and otherwise its Retry-After."""
        now = time.monotonic() * self._speed
        tokens, then = self._buckets.get(key, (burst, now))
        tokens = min(burst, tokens + (now - then) * per_minute / 60)
        if tokens >= 1:
            self._buckets[key] = tokens - 1, now
            return 0
        self.refused += 1
        return math.ceil((1 - tokens) * 60 / per_minute) / self._speed
