"""Finding a session, and loading as little of it as a reader needs."""

import json
from collections.abc import Iterable

from panelist.archive.record import TOPIC, Record
from panelist.errors import UsageError
from panelist.turns import REFERENCE, plain
from panelist_storage import listings, tables
from panelist_storage.database import Database
from panelist_storage.rows import SessionRow
from panelist_storage.tables import Saved


def identify(db: Database, typed: str) -> str:
    """The session with this id, or the only one whose id begins so."""
    prefix = plain(typed).lower()
    found = listings.starting_with(db, prefix) if prefix else []
    if prefix in found or len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f'More than one session begins with "{prefix}": {", ".join(found)}.')
    raise UsageError(f'There is no session "{plain(typed)}". `panelist sessions` lists them.')


def whole(db: Database, session: str) -> Saved:
    with listings.snapshot(db):
        saved = tables.load(db, session)
    if not saved:
        raise UsageError(f"Session {session} has been erased.")
    return saved


def partial(db: Database, session: SessionRow, numbers: Iterable[int] = ()) -> Record:
    """A record that can show the topic and these turns, however long the session is."""
    saved = Saved(session)
    asked: set[int] = set()
    wanted = {TOPIC, *numbers}
    while wanted := wanted - asked:
        asked |= wanted
        turns, wordings = listings.turns(db, session.id, wanted)
        saved.turns.extend(turns)
        saved.wordings.extend(wordings)
        texts = [wording.text for wording in wordings]
        texts += [json.dumps(turn.data, ensure_ascii=False) for turn in turns if turn.data]
        wanted = {int(match[2]) for text in texts for match in REFERENCE.finditer(text)}
        wanted |= {n for turn in turns for n in (turn.about, *turn.parents, *turn.merged) if n is not None}
    return Record(saved)
