"""Finding a session, and loading as little of it as a reader needs."""

import json
from collections.abc import Iterable
from dataclasses import replace

from panelist.archive.record import ANONYMOUS, REMOVED, TOPIC, Record
from panelist.errors import UsageError
from panelist.turns import REFERENCE, plain
from panelist_storage import listings, tables
from panelist_storage.database import Database
from panelist_storage.rows import SessionRow, TurnRow, WordingRow
from panelist_storage.tables import Saved

_DEEPEST = 8
"""How many sessions deep a quotation of a quotation is followed."""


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
    """All of a session, with its links followed."""
    with listings.snapshot(db):
        if saved := tables.load(db, session):
            return _follow_links(db, saved)
    raise UsageError(f'There is no session "{session}". It may have been erased.')


def partial(db: Database, session: SessionRow, numbers: Iterable[int] = (), depth: int = 0) -> Record:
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
    return Record(_follow_links(db, saved, depth))


def _follow_links(db: Database, saved: Saved, depth: int = 0) -> Saved:
    """Give each link the words that its source shows now. They are for reading, and are never saved."""
    wanted: dict[str, list[int]] = {}
    for turn in saved.turns:
        if turn.source and turn.source_turn is not None:
            wanted.setdefault(turn.source, []).append(turn.source_turn)
    if not wanted:
        return saved
    found = listings.sessions(db, wanted) if depth < _DEEPEST else {}
    sources = {key: partial(db, row, wanted[key], depth + 1) for key, row in found.items()}
    pictures = {(key, p.turn): p for key in sources if not depth for p in listings.pictures(db, key)}
    for index, turn in enumerate(saved.turns):
        if turn.source and turn.source_turn is not None:
            saved.turns[index], text = as_it_stands(turn, sources.get(turn.source))
            saved.wordings.append(WordingRow(turn.session, turn.number, 0, text))
            if picture := pictures.get((turn.source, turn.source_turn)):
                saved.pictures.append(replace(picture, session=turn.session, turn=turn.number))
    return saved


def as_it_stands(link: TurnRow, source: Record | None) -> tuple[TurnRow, str]:
    """A link and its words, through the read path of the session that it points into."""
    original = source.turns.get(link.source_turn or 0) if source else None
    if not (source and original) or original.removed or link.removed:
        return replace(link, removed=True), REMOVED
    nameless = source.authors(original.number) == (ANONYMOUS,) and original.anonymous
    name = ANONYMOUS if nameless else original.author_name
    return replace(link, author_name=name, anonymous=nameless), source.text(original.number)
