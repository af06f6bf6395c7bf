"""A thread's board, read from one session's record and drawn as text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from panelist.archive.record import ANONYMOUS, Record, credit
from panelist.state import Kind
from panelist_storage.rows import TurnRow

BOARD = "/board"
"""The name of the live post that shows it."""
NOTES = (Kind.THEME, Kind.COMMENT, Kind.SCORE, Kind.OWNER, Kind.WARNING)


@dataclass
class Entry:
    """An item and the notes on it, as the numbers of their turns. Of all but comments, the latest counts."""

    turn: int
    notes: dict[str, int] = field(default_factory=dict)
    comments: list[int] = field(default_factory=list)


def role_of(row: TurnRow) -> str:
    """A turn's kind or, for a link, the kind of the turn that it stands for."""
    return str(row.data["kind"]) if row.source and row.data else row.kind


def entries(record: Record) -> list[Entry]:
    standing = [row for row in record.turns.values() if not row.removed]
    found = {row.number: Entry(row.number) for row in sorted(standing, key=lambda r: r.item or 0) if row.item}
    for row in sorted(standing, key=lambda row: row.created):
        if row.about in found and not row.key and (role := role_of(row)) in NOTES:
            if role == Kind.COMMENT:
                found[row.about].comments.append(row.number)
            else:
                found[row.about].notes[role] = row.number
    return list(found.values())


def draw(record: Record) -> str:
    """The items by theme, each theme where its first item falls. Those with none come last."""
    themes: dict[str, list[str]] = {}
    for entry in entries(record):
        theme = record.text(entry.notes[Kind.THEME]) if Kind.THEME in entry.notes else ""
        themes.setdefault(" ".join(theme.split()), []).extend(_lines(record, entry))
    loose = themes.pop("", [])
    groups = [[f"**{credit([theme])}**", *lines] for theme, lines in themes.items()]
    groups += [["**Others**"] * bool(groups) + loose] * bool(loose)
    return "\n\n".join("\n".join(group) for group in groups)


def _lines(record: Record, entry: Entry) -> Iterator[str]:
    row = record.turns[entry.turn]
    notes = {kind: record.text(number) for kind, number in entry.notes.items()}
    parents = [record.turns[parent].label for parent in row.parents if record.turns[parent].item]
    nameless = record.authors(entry.turn) == (ANONYMOUS,) or row.author_kind == "bot"
    remarks = [
        "" if nameless else credit(record.authors(entry.turn)),
        f"builds on {', '.join(parents)}" if parents else "",
        notes.get(Kind.SCORE, ""),
        f"owner: {credit(record.authors(entry.notes[Kind.OWNER]))}" if Kind.OWNER in notes else "",
    ]
    aside = "; ".join(filter(None, remarks))
    warning = f" ⚠ {notes[Kind.WARNING]}" if notes.get(Kind.WARNING) else ""
    words = " ".join(record.text(entry.turn).split())
    yield f"- **{row.label}** {words}{f' ({aside})' if aside else ''}{warning}"
    for comment in entry.comments:
        yield f"  - {credit(record.authors(comment))}: {' '.join(record.text(comment).split())}"
