"""Erasing from inside the process that may be running those sessions: on request, and by age."""

import asyncio

from panelist.archive.erasure import Erasure, sweep
from panelist.clock import Clock
from panelist.errors import PanelistError
from panelist.sessions.manager import Manager
from panelist.sessions.tasks import log
from panelist_storage import erasure
from panelist_storage.database import Database, StorageError
from panelist_storage.store import Store

_DAY = 86400


class Eraser:
    def __init__(self, manager: Manager, store: Store, clock: Clock, retention_days: int) -> None:
        self._manager, self._store, self._clock, self._days = manager, store, clock, retention_days

    async def erase(self, what: Erasure) -> None:
        touched = await self._store.aside(what.touches)
        await asyncio.gather(*(self._manager.evict(row.id) for row in touched))
        await self._store.aside(what.apply, self._clock.now())
        self._manager.outdate_links()

    async def expire(self) -> None:
        """Erase the sessions that ended more than `retention_days` ago, and finish any erasure cut short."""
        now = self._clock.now()
        if self._days:
            await self.erase(await self._store.aside(_due, now - self._days * _DAY))
        # A sweep rewrites the whole file, which is too much to do every hour.
        await self._store.aside(sweep, now, unless_since=now - _DAY)

    async def expire_hourly(self) -> None:
        while True:
            try:
                await self.expire()
            except (PanelistError, StorageError) as error:
                log.warning("Old sessions were not erased: %s", error)
            due = asyncio.Event()
            self._clock.call_at(self._clock.now() + 3600, due.set)
            await due.wait()


def _due(db: Database, cutoff: float) -> Erasure:
    """A session waits while a recent one that quotes it is open, which erasing it would stop."""

    def in_use(session: str) -> bool:
        return any(row.created > cutoff for row in Erasure([session]).stops(db))

    return Erasure([session for session in erasure.ended_before(db, cutoff) if not in_use(session)])
