"""Send, revise and retract a post of several messages, so that none is lost or doubled.

Any call may take effect and lose its reply, and the process may die before a receipt is saved. So a live
post's receipt is trusted only if this process issued it, and has neither posted nor deleted any of that post
since. Otherwise the thread is read first.
"""

import math
from collections.abc import Iterable
from typing import Protocol

from panelist.platforms.kit.held import Held
from panelist.platforms.kit.tasks import Locks


class Parts(Protocol):
    """One post as a platform's messages, numbered from 0. A message's id holds no comma."""

    key: str
    """Tells this post from every other on the platform."""
    count: int
    """How many messages the post now needs."""
    live: bool

    async def find(self) -> Iterable[tuple[int, str]]:
        """Read the thread for the number and id of every message of this post, oldest first."""

    async def create(self, number: int) -> str:
        """Post a message, marked so that `find` will know it, and return its id."""

    async def edit(self, number: int, message: str) -> bool:
        """False if the message has been deleted."""

    async def delete(self, message: str) -> None:
        """It is no error if the message is gone already."""


class Delivery:
    """A platform keeps one. A receipt is the ids of a post's messages, with commas between."""

    def __init__(self, *, partial_receipts: bool = False) -> None:
        """With `partial_receipts`, any stored receipt may name only the first of its messages."""
        self._partial_receipts = partial_receipts
        self._trusted: Held[str, str] = Held(seconds=math.inf)
        self._locks = Locks()

    async def send(self, parts: Parts, *, again: bool) -> str:
        async with self._locks[parts.key]:
            self._trusted.drop(parts.key)
            ids = await _find(parts) if again else {}
            if parts.live:  # It may have changed since the earlier attempt.
                return await self._redraw(parts, ids)
            return self._receipt(parts, [ids.get(n) or await parts.create(n) for n in range(parts.count)])

    async def revise(self, parts: Parts, receipt: str) -> str | None:
        """Only a live post gains messages, so any other stays down once a moderator has deleted it."""
        async with self._locks[parts.key]:
            ids = await self._ids(parts, receipt)
            if parts.live:
                revised = await self._redraw(parts, ids)
                return None if revised == receipt else revised
            for number, message in ids.items():
                await (parts.edit(number, message) if number < parts.count else parts.delete(message))
            return None

    async def retract(self, parts: Parts, receipt: str) -> None:
        async with self._locks[parts.key]:
            for message in (await self._ids(parts, receipt)).values():
                await parts.delete(message)
            self._trusted.drop(parts.key)

    async def _ids(self, parts: Parts, receipt: str) -> dict[int, str]:
        ids = dict(enumerate(receipt.split(","))) if receipt else {}
        if self._trusted.get(parts.key) == receipt or not (parts.live or self._partial_receipts):
            return ids
        self._trusted.drop(parts.key)
        return ids | await _find(parts)

    async def _redraw(self, parts: Parts, ids: dict[int, str]) -> str:
        """A new message lands at the end of the thread, so a post that needs one moves there whole."""
        kept = [ids[number] for number in range(parts.count) if number in ids]
        if len(kept) < parts.count or not await _edit_all(parts, kept):
            kept = []
        self._trusted.drop(parts.key)
        # Deleting comes first, so that a crash never leaves the parts out of order.
        for message in ids.values():
            if message not in kept:
                await parts.delete(message)
        return self._receipt(parts, kept or [await parts.create(n) for n in range(parts.count)])

    def _receipt(self, parts: Parts, ids: list[str]) -> str:
        receipt = ",".join(ids)
        self._trusted.put(parts.key, receipt)
        return receipt


async def _edit_all(parts: Parts, messages: list[str]) -> bool:
    """False as soon as one turns out to have been deleted."""
    for number, message in enumerate(messages):
        if not await parts.edit(number, message):
            return False
    return True


async def _find(parts: Parts) -> dict[int, str]:
    """The post's messages by number. Any second copy is deleted."""
    ids: dict[int, str] = {}
    for number, message in await parts.find():
        if ids.setdefault(number, message) != message:
            await parts.delete(message)
    return ids
