"""Values kept in memory for a while, such as a form that waits for a person's press."""

import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Held(Generic[K, V]):
    """Each value lasts `seconds`. Past `most` values, the oldest goes.

    Put the person's id in the key of a private value, so that nobody else's press can fetch it.
    """

    def __init__(self, seconds: float = 3600, most: int = 10_000) -> None:
        self._seconds, self._most = seconds, most
        self._values: OrderedDict[K, tuple[float, V]] = OrderedDict()

    def __contains__(self, key: K) -> bool:
        return key in self._values and self._values[key][0] > time.monotonic()

    def get(self, key: K) -> V | None:
        return self._values[key][1] if key in self else None

    def put(self, key: K, value: V) -> None:
        self.drop(key)
        while self._values and (len(self._values) >= self._most or next(iter(self._values)) not in self):
            self._values.popitem(last=False)
        self._values[key] = (time.monotonic() + self._seconds, value)

    def drop(self, key: K) -> None:
        self._values.pop(key, None)
