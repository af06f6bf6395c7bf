"""What a channel has decided."""

from dataclasses import dataclass

from panelist.archive.lookup import partial
from panelist.events import Place
from panelist.state import Kind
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


def _of_session(db: Database, row: SessionRow) -> list[Decided]:
    """The latest decision on each idea, and the latest on none: a team may take up several ideas."""
    last = listings.decision(db, row.id)
    numbers = [*listings.shared_turns(db, row.id, [Kind.DECISION], [""]), last] if last else []
    record = partial(db, row, numbers)
    turns = (record.turns[number] for number in numbers)
    latest = {turn.about: turn for turn in turns if turn.kind == Kind.DECISION and not turn.removed}
    decided = [Decided(row, record.topic, record.text(one.number), one.created) for one in latest.values()]
    return decided or [Decided(row, record.topic, "", record.turns[0].created)]
