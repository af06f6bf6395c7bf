"""Whose words a copy is a copy of.

Words belong to whoever wrote them first in a thread, so repeating someone gives no right to have their words
taken out. An entry that stays keeps its words too, since two people can think of the same thing apart.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from panelist.archive.redaction import Redactor
from panelist.archive.sketches import drawn_from
from panelist.state import Kind
from panelist_storage import erasure, listings, tables
from panelist_storage.database import Database
from panelist_storage.rows import TurnRow
from panelist_storage.tables import Saved

Chosen = Callable[[TurnRow], bool]


class Edit(NamedTuple):
    turn: int
    before: str
    after: str


@dataclass(frozen=True)
class Circle:
    """A thread's sessions and any that link to them, which is as far as a copy can have gone."""

    family: list[str]
    sessions: dict[str, Saved]
    written: list[tuple[TurnRow, str]]
    """Every wording, the oldest first."""
    reminded: dict[str, Saved]
    """The sessions with a notice that recalls one of these."""

    @classmethod
    def round(cls, db: Database, session: str) -> "Circle":
        def load(ids: Collection[str]) -> dict[str, Saved]:
            return {key: saved for key in ids if (saved := tables.load(db, key))}

        with listings.snapshot(db):
            family = [row.id for row in listings.family(db, session)]
            sessions = load(
                dict.fromkeys([*family, *(one for key in family for one in erasure.linking(db, key))])
            )
            reminded = load({one for key in family for one in erasure.recalling(db, key)} - sessions.keys())
            order = erasure.order_written(db, sessions)
        turns = {(t.session, t.number): t for saved in sessions.values() for t in saved.turns}
        texts = {
            (w.session, w.turn, w.version): w.text for saved in sessions.values() for w in saved.wordings
        }
        return cls(family, sessions, [(turns[key[:2]], texts[key]) for key in order], reminded)

    def words_of(self, going: Chosen, stays: Chosen, source: Chosen = lambda _: False) -> Redactor:
        """Finds copies of the turns that are `going`. A `source` may have had their words first."""
        redactor = Redactor(text for turn, text in self.written if going(turn))
        redactor.keep_first([(going(turn) or source(turn), text) for turn, text in self.written])
        redactor.spare(
            text for turn, text in self.written if is_entry(turn) and not going(turn) and stays(turn)
        )
        return redactor


def is_entry(turn: TurnRow) -> bool:
    offered = turn.item or (turn.about is None and (turn.label or turn.audience == "sealed"))
    return bool(offered) and not turn.removed


def is_withdrawn(turn: TurnRow) -> bool:
    """A constraint is removed because it no longer holds, and not because it should not be read."""
    return turn.removed and not turn.source and turn.kind != Kind.CONSTRAINT


def blacked_out(db: Database, session: str, numbers: Collection[int]) -> dict[str, list[Edit]]:
    """By session, the edits that take out every copy of these removed turns."""
    circle = Circle.round(db, session)
    turns = {(t.session, t.number): t for saved in circle.sessions.values() for t in saved.turns}
    # What goes only because its sketch does is nobody's entry, and shares its wording with other sketches.
    own = [turn for turn in turns.values() if turn.session == session]
    numbers = set(numbers) - drawn_from(own, (turn.number for turn in own if turn.removed))
    gone = {key: t for key, t in turns.items() if key[0] == session and key[1] in numbers and is_withdrawn(t)}
    authors = {(turn.author_kind, turn.author_id) for turn in gone.values()}

    def builds_on_it(turn: TurnRow) -> bool:
        parents = (turns[turn.session, number] for number in turn.parents)
        return any(
            ((p.source, p.source_turn) if p.source else (p.session, p.number)) in gone for p in parents
        )

    def is_its_list(turn: TurnRow) -> bool:
        return turn.author_kind == "persona" and ("persona", turn.author_id) in authors

    redactor = circle.words_of(
        going=lambda turn: (turn.session, turn.number) in gone,
        stays=lambda turn: turn.author_kind == "person" or not builds_on_it(turn),
        source=lambda turn: turn.removed or is_its_list(turn),
    )
    gentle = redactor.without_short_lines()

    edits: dict[str, list[Edit]] = {}
    for key, saved in (circle.sessions | circle.reminded).items():
        latest = {wording.turn: wording.text for wording in saved.wordings}
        for turn in saved.turns:
            if turn.removed or not (key in circle.sessions or turn.kind == Kind.RECALL):
                continue
            anothers = turn.author_kind == "person" and ("person", turn.author_id) not in authors
            text = latest.get(turn.number, "")
            if (left := (gentle if anothers else redactor).text(text)) != text:
                edits.setdefault(key, []).append(Edit(turn.number, text, left))
    return edits
