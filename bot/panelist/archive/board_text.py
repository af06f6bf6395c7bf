"""A board as text: whole while it fits the reading budget, then shortened, and for a crowd a digest."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial

from panelist.archive.board import Entry, entries, note_on, owner_of, parents_of, wordings_of
from panelist.archive.record import ANONYMOUS, SHORT_NAME, Record, byline, credit, gist
from panelist.state import DROPPED, Kind

WORDS = 550
OTHERS = "Others"
_LENGTHS = (300, 130, 80, 45)
"""The characters of an item to try, in turn. With any limit, personas' names and scores are left out too."""
_MOST_LISTED = 40
_DIGEST_ITEMS, _DIGEST_LENGTH = 12, 160
_COMMENTS = 2


A_FEW = "These are a few of"


def reading(text: str) -> int:
    """About how many words, in any script."""
    return max(len(re.findall(r"[^\W\d]\S*", text)), len(text) // 8)


def spelt(day: str) -> str:
    when = date.fromisoformat(day)
    return f"{when.day} {when:%B %Y}"


def by_theme(record: Record, found: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Each theme is where its first item falls. Items with none come last, under ""."""
    themes: dict[str, list[Entry]] = {}
    for entry in found:
        themes.setdefault(note_on(record, entry, Kind.THEME), []).append(entry)
    return dict(sorted(themes.items(), key=lambda theme: not theme[0]))


def draw(record: Record) -> str:
    """A name alone reads better than half a sentence, so as few ideas as will do go by theirs before any is cut."""
    if len(found := entries(record)) > _MOST_LISTED:
        return _digest(record, found)
    if reading(whole := listed(record, found)) <= WORDS:
        return whole
    spare = _least_missed(record, found)

    def fits(length: int, named: int) -> bool:
        return reading(listed(record, found, length, spare[:named])) <= WORDS

    for length in _LENGTHS:
        if (named := bisect_left(range(len(spare) + 1), True, key=partial(fits, length))) <= len(spare):
            return f"{listed(record, found, length, spare[:named])}\n\nShortened to fit. `!board` has it all."
    return _digest(record, found)


def listed(
    record: Record, found: Sequence[Entry], length: int | None = None, by_name: Sequence[Entry] = ()
) -> str:
    themes = by_theme(record, found)
    groups = []
    for theme, own in themes.items():
        heading = [f"**{credit([theme or OTHERS])}**"] if theme or len(themes) > 1 else []
        lines = (line for one in own for line in _lines(record, one, length, by_name=one in by_name))
        groups.append("\n".join([*heading, *lines]))
    return "\n\n".join(groups)


def _least_missed(record: Record, found: Sequence[Entry]) -> list[Entry]:
    """The panel's ideas that have names: the ruled out, then the oldest, and last any that people have taken up."""
    taken_up = {number for entry in found for number in record.turns[entry.turn].parents}

    def worth(entry: Entry) -> tuple[bool, bool, bool]:
        wanted = bool(entry.comments or entry.turn in taken_up)
        return Kind.DECISION in entry.notes, Kind.WARNING not in entry.notes, wanted

    # To pass over a blind idea for being a person's would show that it is one.
    theirs = (one for one in found if (shown := record.show(one.turn)) and shown.speaker_kind != "person")
    return sorted((one for one in theirs if SHORT_NAME.match(record.text(one.turn))), key=worth)


def in_full(record: Record, entry: Entry) -> str:
    """One item, with every comment and every wording."""
    lines = [next(_lines(record, entry, None)).removeprefix("- "), *_comments(record, entry.comments)]
    if wordings := wordings_of(record, entry):
        lines += ["Also put as:", *(next(_lines(record, Entry(number), None)) for number in wordings)]
    return "\n".join(lines)


def _digest(record: Record, found: Sequence[Entry]) -> str:
    """The largest themes, each with what was chosen and what most people thought of."""

    def weight(entry: Entry) -> tuple[bool, int]:
        return Kind.DECISION in entry.notes, len(record.turns[entry.turn].merged)

    themes = sorted(by_theme(record, found).items(), key=lambda theme: (not theme[0], -len(theme[1])))
    shown, groups = themes[:_DIGEST_ITEMS], []
    for place, (theme, own) in enumerate(shown):
        share = _DIGEST_ITEMS // len(shown) + (place < _DIGEST_ITEMS % len(shown))
        best = sorted(own, key=weight, reverse=True)[:share]
        heading = [f"**{credit([theme or OTHERS])}** ({len(own)})"] if theme or len(themes) > 1 else []
        groups.append("\n".join([*heading, *(next(_lines(record, one, _DIGEST_LENGTH)) for one in best)]))
    return "\n\n".join([*groups, f"{A_FEW} {len(found):,}. `!board` has them all."])


def _lines(record: Record, entry: Entry, length: int | None, *, by_name: bool = False) -> Iterator[str]:
    row, authors = record.turns[entry.turn], record.authors(entry.turn)
    (owner, due), parents = owner_of(record, entry), parents_of(record, entry)
    same = [record.turns[number].label for number in wordings_of(record, entry)]
    kinds = {record.turns[number].author_kind for number in (row.number, *row.merged)}
    unnamed = authors == (ANONYMOUS,) or kinds == {"bot"} or (length and "person" not in kinds)
    remarks = [
        "" if unnamed else byline(authors),
        f"sent {len(same) + 1} times" if same[2:] else f"also {', '.join(same)}" if same else "",
        f"builds on {', '.join(parents)}" if parents else "",
        "" if length else note_on(record, entry, Kind.SCORE),
        f"💬 {len(entry.comments)}" if len(entry.comments) > _COMMENTS else "",
        DROPPED * (DROPPED in entry.notes),
        f"owner: {credit([owner])}" if owner else "",
        f"due {spelt(due)}" if due else "",
    ]
    aside = "; ".join(filter(None, remarks))
    warning = note_on(record, entry, Kind.WARNING)
    words = " ".join(record.text(entry.turn).split())
    if by_name and (name := SHORT_NAME.match(words)):
        words = name[0]
    elif length and len(words) > length:
        words = gist(words, length)
    mark = " ✅" if Kind.DECISION in entry.notes else ""
    yield f"- **{row.label}**{mark} {words}{f' ({aside})' if aside else ''}{f' ⚠ {warning}' if warning else ''}"
    yield from (
        f"  {gist(line, length)}" if length else line
        for line in _comments(record, entry.comments[-_COMMENTS:])
    )


def _comments(record: Record, comments: Iterable[int]) -> Iterator[str]:
    return (f"  - {credit(record.authors(n))}: {' '.join(record.text(n).split())}" for n in comments)
