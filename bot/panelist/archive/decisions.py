"""What a channel has decided."""

from dataclasses import dataclass

from panelist.archive.lookup import partial
from panelist.events import Place
from panelist_storage import listings
from panelist_storage.database import Database
from panelist_storage.rows import SessionRow
from panelist_storage.words import words

_SESSIONS = 200


@dataclass(frozen=True)
class Decided:
    session: SessionRow
    topic: str
    text: str
    """Empty if none was recorded."""
    when: float


def in_channel(db: Database, place: Place, about: str, questions: str) -> list[Decided]:
    """Each recent session that all here could read, the newest first. Any that `about` names come alone.

    Sessions of the method `questions` decide nothing, and are left out.
    """
    found = []
    with listings.snapshot(db):
        for row in listings.in_channel(db, place.platform, place.channel, questions, _SESSIONS):
            if row.thread == place.thread or not row.setup.get("private"):
                number = listings.decision(db, row.id)
                record = partial(db, row, [number or 0])
                when = record.turns[number or 0].created
                found.append(Decided(row, record.topic, record.text(number) if number else "", when))
    wanted = {word[:5] for word in words(about) if len(word) > 2 or not word.isascii()}
    named = [one for one in found if wanted & {word[:5] for word in words(f"{one.topic} {one.text}")}]
    return sorted(named or found, key=lambda one: -one.when)
