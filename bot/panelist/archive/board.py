"""A thread's board, as it is read from one session's record."""

from dataclasses import dataclass, field

from panelist.archive.record import REMOVED, Record
from panelist.archive.turn_table import is_dropped, role_of
from panelist.state import DROPPED, Kind

BOARD = "/board"
"""The name of the live post that shows it."""
NOTES = (Kind.THEME, Kind.COMMENT, Kind.SCORE, Kind.OWNER, Kind.WARNING, Kind.DECISION)


@dataclass
class Entry:
    """An item and the notes on it, as the numbers of their turns. Of all but comments, the latest counts."""

    turn: int
    notes: dict[str, int] = field(default_factory=dict)
    comments: list[int] = field(default_factory=list)


def entries(record: Record) -> list[Entry]:
    """In order of number. A merged duplicate is not one, and its comments go with the item that it joined."""
    folded = record.folded()
    items = (row for row in record.turns.on_board() if not row.removed and row.number not in folded)
    found = {row.number: Entry(row.number) for row in sorted(items, key=lambda row: row.item or 0)}
    for row in sorted(record.turns.of(*NOTES), key=lambda row: row.created):
        if row.about is not None and not (row.key or row.removed):
            if (role := role_of(row)) == Kind.COMMENT and (
                entry := found.get(folded.get(row.about, row.about))
            ):
                entry.comments.append(row.number)
            elif row.about in found and not (role == Kind.WARNING and REMOVED in record.text(row.number)):
                notes = found[row.about].notes
                if role == Kind.DECISION:
                    notes.pop(Kind.DECISION if is_dropped(row) else DROPPED, None)
                notes[DROPPED if is_dropped(row) else role] = row.number
    return list(found.values())


def note_on(record: Record, entry: Entry, kind: str) -> str:
    return " ".join(record.text(entry.notes[kind]).split()) if kind in entry.notes else ""


def owner_of(record: Record, entry: Entry) -> tuple[str, str]:
    """A name and an ISO date, either of which may be empty."""
    decided = (record.turns[entry.notes[Kind.DECISION]].data if Kind.DECISION in entry.notes else None) or {}
    assigned = record.authors(entry.notes[Kind.OWNER])[0] if Kind.OWNER in entry.notes else ""
    return decided.get("owner") or assigned, decided.get("due", "")


def parents_of(record: Record, entry: Entry) -> list[str]:
    parents = (record.turns[number] for number in record.turns[entry.turn].parents)
    return [row.label for row in parents if row.item and not row.removed]


def wordings_of(record: Record, entry: Entry) -> list[int]:
    """The items that have been merged into it."""
    merged = (record.turns[number] for number in record.turns[entry.turn].merged)
    return [row.number for row in merged if row.item and not row.removed]
