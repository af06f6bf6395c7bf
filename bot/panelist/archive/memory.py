"""What a channel remembers: the facts that people asked it to keep, and its latest decisions.

A fact is the only turn of a session of its own, which never runs. So it is stored once, other sessions link to
it, and erasure and retention reach it as they reach any words.
"""

from dataclasses import dataclass

from panelist.archive.decisions import recorded_in, standing
from panelist.archive.lookup import partial
from panelist.archive.record import TOPIC, Record
from panelist.events import Place
from panelist_storage import listings
from panelist_storage.database import Database

_DECIDING_SESSIONS, _MOST_DECISIONS = 5, 10
_SESSIONS = 200
"""How far back to look for decisions."""


@dataclass(frozen=True)
class Kept:
    record: Record
    turn: int

    @property
    def is_fact(self) -> bool:
        return self.turn == TOPIC


def kept_in(db: Database, place: Place, since: float) -> list[Kept]:
    """Facts, then decisions, the newest first: those that all here could read, and that date from `since`."""
    where = (place.platform, place.channel, place.thread, since)
    with listings.snapshot(db):
        facts = [Kept(partial(db, row, [TOPIC]), TOPIC) for row in listings.facts(db, *where)]
        read = [
            recorded_in(db, row) for row in listings.with_decisions(db, *where, _SESSIONS, _DECIDING_SESSIONS)
        ]
    current = standing((record, turn) for record, turns in reversed(read) for turn in turns)
    return facts + [Kept(record, turn.number) for record, turn in reversed(current)][:_MOST_DECISIONS]
