"""Ideas that a channel has seen before."""

from collections.abc import Sequence
from dataclasses import dataclass

from panelist.archive.lookup import partial
from panelist.events import Place
from panelist_storage import index, listings
from panelist_storage.database import Database
from panelist_storage.store import Store

_CANDIDATES = 3


@dataclass(frozen=True)
class Earlier:
    session: str
    turn: int
    text: str
    label: str
    created: float
    """When its session began."""
    url: str
    decision: str
    """What that session's host recorded, if anything."""


async def earlier(store: Store, place: Place, session: str, texts: Sequence[str]) -> list[list[Earlier]]:
    """For each text, a few ideas from this channel's earlier sessions that share words with it."""
    return await store.aside(_earlier, place, session, texts)


def _earlier(db: Database, place: Place, session: str, texts: Sequence[str]) -> list[list[Earlier]]:
    scope = index.Scope(place.platform, place.space, place.channel)
    with listings.snapshot(db):
        candidates = index.similar_ideas(db, scope, session, texts, _CANDIDATES)
        wanted = {idea for ideas in candidates for idea in ideas}
        known = {}
        for row in listings.sessions(db, {source for source, _ in wanted}).values():
            if row.setup.get("private") and row.thread != place.thread:
                continue
            numbers = [number for source, number in wanted if source == row.id]
            latest = listings.decisions(db, row.id)[-1:]
            record = partial(db, row, [*numbers, *latest])
            decision = "".join(map(record.text, latest))
            for number in numbers:
                if shown := record.show(number):
                    idea = Earlier(row.id, number, shown.text, shown.label, row.created, row.url, decision)
                    known[row.id, number] = idea
    return [[known[idea] for idea in ideas if idea in known] for ideas in candidates]
