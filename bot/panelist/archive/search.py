"""Search. The index only nominates: what a hit says, and whether it is one, comes through the read path."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from panelist.archive.lookup import partial
from panelist.archive.record import gist
from panelist.turns import plain
from panelist_storage import index, listings
from panelist_storage.database import Database
from panelist_storage.index import Match, Scope
from panelist_storage.rows import OPEN, SessionRow
from panelist_storage.store import Store

_WINDOW = 500
_MOST_WINDOWS = 20
_SNIPPET = 160
_BEST_KINDS = ("topic", "decision", "idea", "result")


@dataclass(frozen=True)
class Hit:
    session: SessionRow
    topic: str
    turn: int
    """Its place in the transcript."""
    kind: str
    speaker: str
    label: str
    snippet: tuple[str, ...]
    """Stretches of one line of text, of which every second one matched."""
    number: int

    @property
    def byline(self) -> str:
        return (
            self.kind.capitalize()
            if self.kind in ("topic", "result")
            else f"{self.speaker} {self.label}".strip()
        )

    def to_json(self) -> dict[str, Any]:
        row = self.session
        return {
            "id": row.id,
            "method": row.method,
            "topic": self.topic,
            "created": row.created,
            "url": row.url,
            "turn": self.turn,
            "kind": self.kind,
            "speaker": self.speaker,
            "label": self.label,
            "snippet": "".join(self.snippet),
        }


def search(db: Database, query: str, most: int) -> list[Hit]:
    """Search the whole archive. Hits come session by session, the newest first."""
    with listings.snapshot(db):
        return _hits(db, query, index.matches(db, query, None, max(_WINDOW, most * 2)), most)


async def search_within(
    store: Store, query: str, most: int, scope: Scope, may_read: Callable[[SessionRow], Awaitable[bool]]
) -> list[Hit]:
    """Search the sessions of a space that someone may read, asking about no more of them than it must.

    Work done backstage is left out until its session is over, since the room may be meant not to see it yet.
    """
    allowed: dict[str, bool] = {}
    found: list[Match] = []
    before = None
    for _ in range(_MOST_WINDOWS):
        matches, sessions = await store.aside(_window, query, scope, before)
        for session in dict.fromkeys(match.session for match in matches):
            if session not in allowed and sum(allowed.values()) < most:
                allowed[session] = await may_read(sessions[session])
        found += [
            match
            for match in matches
            if allowed.get(match.session)
            and (match.posted or match.kind == "topic" or sessions[match.session].status not in OPEN)
        ]
        if len(matches) < _WINDOW or len(found) >= most:
            break
        before = matches[-1].id
    return await store.aside(_hits, query, found, most)


def _window(
    db: Database, query: str, scope: Scope, before: int | None
) -> tuple[list[Match], dict[str, SessionRow]]:
    with listings.snapshot(db):
        matches = index.matches(db, query, scope, _WINDOW, before)
        return matches, listings.sessions(db, {match.session for match in matches})


def _hits(db: Database, query: str, matches: Sequence[Match], most: int) -> list[Hit]:
    chosen = _spread(matches, most)
    with listings.snapshot(db):
        rows = listings.sessions(db, chosen).values()
        records = [partial(db, row, chosen[row.id]) for row in sorted(rows, key=lambda row: -row.created)]
    shown = [
        (record, number, turn)
        for record in records
        for number in chosen[record.row.id]
        if number in record.turns and (turn := record.show(number))
    ]
    spans = index.highlights(query, [plain(turn.text) for *_, turn in shown])
    return [
        Hit(
            r.row,
            gist(r.topic),
            turn.id,
            turn.kind,
            turn.speaker,
            turn.label,
            _snippet(plain(turn.text), marks),
            number,
        )
        for (r, number, turn), marks in zip(shown, spans, strict=True)
        if marks
    ]


def _spread(matches: Sequence[Match], most: int) -> dict[str, list[int]]:
    """Each session's best turn before any session's second, so that one cannot crowd out the rest."""
    taken: Counter[str] = Counter()
    ranked = []
    for match in sorted(matches, key=lambda match: (*_BEST_KINDS, match.kind).index(match.kind)):
        ranked.append((taken[match.session], -match.id, match))
        taken[match.session] += 1
    chosen: dict[str, list[int]] = {}
    for *_, match in sorted(ranked)[:most]:
        chosen.setdefault(match.session, []).append(match.turn)
    return chosen


def _snippet(text: str, marks: Sequence[tuple[int, int]]) -> tuple[str, ...]:
    first, first_end = marks[0]
    start = max(0, min(first - _SNIPPET // 3, len(text) - _SNIPPET))
    stop = max(first_end, start + _SNIPPET)
    if start:
        start = text.find(" ", start, first) + 1 or start
    if stop < len(text):
        stop = max(text.rfind(" ", first_end, stop), first_end) if " " in text[first_end:stop] else stop
    cuts = [start, *(edge for mark in marks if mark[1] <= stop for edge in mark), stop]
    parts = [re.sub(r"\s+", " ", re.sub(r"\*\*|`", "", text[a:b])) for a, b in pairwise(cuts)]
    parts[0] = "…" * bool(start) + parts[0]
    parts[-1] += "…" * (stop < len(text))
    return tuple(parts)
