"""Erasure by age."""

from typing import TYPE_CHECKING

from panelist.archive.erasure import Erasure, erase, sweep
from panelist_storage import erasure
from panelist_storage.database import Database

if TYPE_CHECKING:
    from panelist.app import Panelist

_DAY = 86400


async def expire(app: "Panelist") -> None:
    """Erase the sessions that ended more than `retention_days` ago, and finish any erasure cut short."""
    now = app.clock.now()
    if days := app.config.retention_days:
        await erase(app, await app.store.aside(_due, now - days * _DAY))
    # A sweep rewrites the whole file, which is too much to do every hour.
    await app.store.aside(sweep, now, unless_since=now - _DAY)


def _due(db: Database, cutoff: float) -> Erasure:
    """A session waits while a recent one that quotes it is open, which erasing it would stop."""

    def in_use(session: str) -> bool:
        return any(row.created > cutoff for row in Erasure([session]).stops(db))

    return Erasure([session for session in erasure.ended_before(db, cutoff) if not in_use(session)])
