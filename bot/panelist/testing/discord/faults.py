"""What goes wrong on the way to Discord: seeded failures, scripted ones, and rate limits."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Literal

Kind = Literal["unavailable", "throttled", "lost", "dropped"]
"""`unavailable` is a 503 and `throttled` a 429, and the call has no effect.

With `lost` (a 502) and `dropped` (the connection closes) it takes effect, but the reply never comes.
"""


@dataclass
class Faults:
    """Assign one to `Emulator.faults`, or change the one that is there."""

    rate: float = 0.0
    """The share of REST calls that fail."""
    seed: int = 0
    kinds: tuple[Kind, ...] = ("unavailable", "throttled", "lost", "dropped")
    retry_after: float = 0.1
    webhook_rate: tuple[int, float] | None = None
    """At most so many calls to a webhook in so many seconds. Discord's is about (5, 2.0)."""
    injected: Counter[Kind] = field(default_factory=Counter, init=False)

    def __post_init__(self) -> None:
        self._random = random.Random(self.seed)
        self._scripted: list[tuple[str, Kind]] = []
        self._windows: dict[str, tuple[float, int]] = {}

    def next(self, call: str, kind: Kind, times: int = 1) -> None:
        """Fail the next calls that match a pattern such as "POST /webhooks/*"."""
        self._scripted += [(call, kind)] * times

    def draw(self, call: str) -> Kind | None:
        if scripted := next((fault for fault in self._scripted if fnmatch(call, fault[0])), None):
            self._scripted.remove(scripted)
            kind = scripted[1]
        elif self._random.random() < self.rate:
            kind = self._random.choice(self.kinds)
        else:
            return None
        self.injected[kind] += 1
        return kind

    def spend(self, webhook: str) -> tuple[int, float] | None:
        """The calls left after this one, below zero if it is one too many, and the seconds until more."""
        if self.webhook_rate is None:
            return None
        now = time.monotonic()
        reset, left = self._windows.get(webhook, (now, 0))
        if reset <= now:
            reset, left = now + self.webhook_rate[1], self.webhook_rate[0]
        self._windows[webhook] = (reset, left - 1)
        return left - 1, reset - now
