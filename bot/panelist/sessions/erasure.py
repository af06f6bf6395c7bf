"""Erasing from inside the process that may be running those sessions: on request, and by age."""

import asyncio

from panelist import limits
from panelist.archive.erasure import Erasure, sweep
from panelist.clock import Clock
from panelist.errors import PanelistError, UsageError
from panelist.sessions.manager import Manager
from panelist.sessions.tasks import log
from panelist_storage import erasure
from panelist_storage.database import Database, StorageError
from panelist_storage.rows import OPEN
from panelist_storage.store import Store

_HOUR, _DAY = 3600, 86400
QUICK_SWEEP_BYTES = 25 * 2**20
"""A sweep keeps every session waiting, so only an archive this small is swept whenever someone asks."""


class Eraser:
    def __init__(self, manager: Manager, store: Store, clock: Clock, retention_days: int) -> None:
        self._manager, self._store, self._clock, self._days = manager, store, clock, retention_days
        self._interruptions: list[tuple[float, str]] = []

    async def erase(self, what: Erasure, asker: str = "") -> None:
        touched = await self._store.aside(what.touches)
        if asker and any(carries_on for _, carries_on in touched):
            self._allow_interruption(asker)
        await asyncio.gather(*(self._manager.evict(row.id) for row, carries_on in touched if not carries_on))
        async with self._manager.set_aside({row.id for row, _ in touched}):
            await self._store.aside(what.apply, self._clock.now())
        for row, _ in touched:
            if (what.person or row.id not in what.sessions) and row.platform in self._manager.platforms:
                async with self._manager.hold(row.id) as run:
                    run.outbox.deliver()
                    run.outbox.redraw_card()

    async def sweep_if_quick(self) -> bool:
        """False if it is left to `expire`."""
        if quick := await self._store.aside(erasure.size) <= QUICK_SWEEP_BYTES:
            await self._store.aside(sweep, self._clock.now())
        return quick

    async def expire(self) -> None:
        """Erase the sessions that ended more than `retention_days` ago, and finish any other erasure."""
        now = self._clock.now()
        if self._days:
            await self.erase(await self._store.aside(_due, now - self._days * _DAY))
        # A sweep rewrites the whole file, which is too much to do every hour.
        await self._store.aside(sweep, now, unless_since=now - _DAY + _HOUR)

    async def expire_hourly(self) -> None:
        while True:
            try:
                await self.expire()
            except (PanelistError, StorageError) as error:
                log.warning("Old sessions were not erased: %s", error)
            except Exception:
                log.exception("Old sessions were not erased.")
            due = asyncio.Event()
            self._clock.call_at(self._clock.now() + _HOUR, due.set)
            await due.wait()

    def _allow_interruption(self, asker: str) -> None:
        """A session that carries on loses its calls in flight, and its host pays for them again."""
        now = self._clock.now()
        self._interruptions = [(when, who) for when, who in self._interruptions if when > now - _HOUR]
        if sum(who == asker for _, who in self._interruptions) >= limits.ERASURES_AN_HOUR:
            raise UsageError(
                f"You have erased from open sessions {limits.ERASURES_AN_HOUR} times in an hour. Try again later."
            )
        self._interruptions.append((now, asker))


def _due(db: Database, cutoff: float) -> Erasure:
    """A session waits while a recent one that quotes it is open."""

    def in_use(session: str) -> bool:
        return any(row.status in OPEN and row.created > cutoff for row, _ in Erasure([session]).touches(db))

    return Erasure([session for session in erasure.ended_before(db, cutoff) if not in_use(session)])
