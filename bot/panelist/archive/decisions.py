"""What a channel has decided."""

from collections.abc import Iterable
from dataclasses import dataclass

from panelist.archive.lookup import partial
from panelist.archive.record import Record
from panelist.events import Place
from panelist.state import SHORTLIST, Kind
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


def in_channel(db: Database, place: Place, about: str, questions: str) -> list[Decided]:
    """The decisions of recent sessions that all here could read, the newest first, or those that `about` names.

    Sessions of the method `questions` decide nothing, and are left out.
    """
    found = []
    with listings.snapshot(db):
        for row in listings.in_channel(db, place.platform, place.channel, questions, _SESSIONS):
            if row.thread == place.thread or not row.setup.get("private"):
                found += _of_session(db, row)
    wanted = {word[:5] for word in words(about) if len(word) > 2 or not word.isascii()}
    named = {
        one.session.id for one in found if wanted & {word[:5] for word in words(f"{one.topic} {one.text}")}
    }
    # A follow-up may overturn a decision without naming its subject again.
    for one in reversed(found):
        if one.session.parent in named:
            named.add(one.session.id)
    return sorted((one for one in found if one.session.id in named or not named), key=lambda one: -one.when)


def is_shortlist(turn: TurnRow) -> bool:
    return SHORTLIST in (turn.data or ())


def standing(turns: Iterable[TurnRow]) -> list[TurnRow]:
    """The latest decision on each idea, the latest on none, and the latest shortlist, oldest first."""
    latest = {(turn.about, is_shortlist(turn)): turn for turn in turns if not turn.removed}
    return sorted(latest.values(), key=lambda turn: turn.number)


def standing_in(db: Database, row: SessionRow) -> tuple[Record, list[TurnRow]]:
    last = listings.decision(db, row.id)
    numbers = [*listings.shared_turns(db, row.id, [Kind.DECISION], [""]), last] if last else []
    record = partial(db, row, numbers)
    return record, standing(turn for n in numbers if (turn := record.turns[n]).kind == Kind.DECISION)


def _of_session(db: Database, row: SessionRow) -> list[Decided]:
    record, turns = standing_in(db, row)
    decided = [Decided(row, record.topic, record.text(one.number), one.created) for one in turns]
    return decided or [Decided(row, record.topic, "", record.turns[0].created)]
