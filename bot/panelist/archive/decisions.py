"""What a channel has decided."""

from collections.abc import Iterable
from dataclasses import dataclass

from panelist.archive.lookup import partial
from panelist.archive.record import Record
from panelist.events import Place
from panelist_storage import listings
from panelist_storage.database import Database
from panelist_storage.rows import SessionRow, TurnRow
from panelist_storage.words import words

_SESSIONS = 200


@dataclass(frozen=True)
class Decided:
    session: SessionRow
    topic: str
    text: str
    """Empty if none was recorded."""
    when: float
    fit: int = 0
    """How many of the words asked about it has."""


def in_channel(db: Database, place: Place, about: str, questions: str) -> list[Decided]:
    """The decisions of recent sessions that all here could read, the newest first, or those that `about` names.

    Sessions of the method `questions` decide nothing, and are left out.
    """
    with listings.snapshot(db):
        rows = listings.in_channel(db, place.platform, place.channel, questions, _SESSIONS)
        read = [
            recorded_in(db, row) for row in rows if row.thread == place.thread or not row.setup.get("private")
        ]
    current = standing((record, turn) for record, turns in reversed(read) for turn in turns)
    wanted = {word[:5] for word in words(about) if len(word) > 2 or not word.isascii()}
    topics: dict[str, str] = {}  # A follow-up goes by the topic that its thread began with.
    for record, _ in reversed(read):
        topics[record.row.id] = topics.get(record.row.parent or "", record.topic)

    def decided(record: Record, text: str, when: float) -> Decided:
        return Decided(
            record.row, topics[record.row.id], text, when, len(wanted & {w[:5] for w in words(text)})
        )

    found = [decided(one, one.text(turn.number), turn.created) for one, turn in reversed(current)]
    found += [decided(one, "", one.turns[0].created) for one, turns in read if not turns]
    texts = {
        one.row.id: " ".join([one.topic, *(one.text(turn.number) for turn in turns)]) for one, turns in read
    }
    named = {session for session, text in texts.items() if wanted & {word[:5] for word in words(text)}}
    # A follow-up may overturn a decision without naming its subject again.
    for record, _ in reversed(read):
        if record.row.parent in named:
            named.add(record.row.id)
    return sorted(
        (one for one in found if one.session.id in named or not named), key=lambda one: (-one.fit, -one.when)
    )


def standing(decisions: Iterable[tuple[Record, TurnRow]]) -> list[tuple[Record, TurnRow]]:
    """Those that no other has replaced, oldest first."""
    in_order = sorted(decisions, key=lambda one: one[1].created)
    latest = {record.turns.subject(turn): turn for record, turn in in_order}
    return [(record, turn) for record, turn in in_order if latest[record.turns.subject(turn)] is turn]


def recorded_in(db: Database, row: SessionRow) -> tuple[Record, list[TurnRow]]:
    numbers = listings.decisions(db, row.id)
    record = partial(db, row, numbers)
    return record, [record.turns[number] for number in numbers]
