"""What each question and session in a thread ended with."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from panelist.archive import lookup
from panelist.archive.record import TOPIC, Record
from panelist_storage import listings
from panelist_storage.database import Database
from panelist_storage.rows import SessionRow


class Answer(NamedTuple):
    session: str
    topic: str
    text: str


def answers_in(db: Database, session: SessionRow, most: int | None = None) -> list[Answer]:
    """Those of this session's thread, the newest first."""

    def each() -> Iterator[Answer]:
        for row in reversed(listings.in_thread(db, session)):
            if (number := listings.result(db, row.id)) is not None:
                record = lookup.partial(db, row, [number])
                if not is_taken_back(record):
                    yield Answer(row.id, record.topic, record.text(number))

    return list(islice(each(), most))


def is_taken_back(record: Record) -> bool:
    """Whether it is a question whose message was deleted."""
    return record.turns[TOPIC].removed and bool(record.turns[TOPIC].message_id)
