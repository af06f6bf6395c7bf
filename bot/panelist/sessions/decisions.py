"""Recording a decision, and marking one as dropped or done. Nothing is removed: the later turn stands."""

import re
from collections.abc import Sequence
from typing import Any

from panelist import limits
from panelist.archive.board_text import spelt
from panelist.archive.record import credit
from panelist.sessions.state import SessionState
from panelist.state import SHORTLIST, SUBJECT, Kind
from panelist.turns import Author, reference
from panelist.views import Button
from panelist_storage.rows import TurnRow

_SHORTLIST = re.compile(r"shortlist\b", re.IGNORECASE)


def record_decision(
    state: SessionState,
    by: Author,
    item: int | None,
    words: str,
    owner: str,
    due: str,
    buttons: Sequence[Button],
) -> None:
    """One that only changes an owner or a date keeps the other."""
    turns, words = state.record.turns, _with_titles(state, words)
    standing = turns.undropped_decisions()

    def is_same(row: TurnRow) -> bool:
        return row.about == item and (
            item is not None or f"{state.record.text(row.number)} · ".startswith(f"{words} · ")
        )

    data: dict[str, Any] = {}
    if same := next(filter(is_same, standing), None):
        owner, due = owner or (same.data or {}).get("owner", ""), due or (same.data or {}).get("due", "")
        data = _replacing(state, same)
    duty = ", ".join(filter(None, (owner and f"owner: {credit([owner])}", due and f"due {spelt(due)}")))
    for_later = item is None and bool(_SHORTLIST.match(words))
    data |= ({"owner": owner, "due": due} if duty else {}) | ({SHORTLIST: True} if for_later else {})
    text = " · ".join(filter(None, ("" if item is None else _titled(state, item), words, duty)))
    number = state.transcript.add(Kind.DECISION, by, text, about=item, data=data or None)
    lines = [
        f"**{'Kept for later' if for_later else 'Decision'}** ({reference('by', number)}): {reference('text', number)}"
    ]
    lines += [
        f"It replaces: {reference('gist', row.number)}"
        for row in standing
        if not same and turns.subject(row) == turns.subject(turns[number])
    ]
    state.announce("\n".join(lines), buttons)
    state.notify("decision", number)
    state.amended([number])


def close_decision(state: SessionState, by: Author, decision: TurnRow, how: str, why: str) -> None:
    """`how` is `DROPPED` or `DONE`."""
    what = reference("gist", decision.number) if decision.about is None else _titled(state, decision.about)
    text = " · ".join(filter(None, (f"{how.capitalize()}: {what}", why)))
    data = {"owner": (decision.data or {}).get("owner", ""), **_replacing(state, decision), how: True}
    number = state.transcript.add(Kind.DECISION, by, text, about=decision.about, data=data)
    state.announce(f"{reference('text', number)} ({reference('by', number)})")
    state.amended([number])


def _replacing(state: SessionState, decision: TurnRow) -> dict[str, Any]:
    return {SUBJECT: list(state.record.turns.subject(decision))} if decision.about is None else {}


def _titled(state: SessionState, item: int) -> str:
    return f"{state.transcript.rows[item].label} {state.transcript.title(item)}"


def _with_titles(state: SessionState, words: str) -> str:
    """A number means nothing outside its thread, and a decision is remembered by the whole channel."""
    items = {row.label: row.number for row in state.record.turns.on_board() if not row.removed}

    def titled(label: re.Match[str]) -> str:
        return f"{label[0]} ({state.transcript.title(items[label[0]])})" if label[0] in items else label[0]

    return re.sub(r"#\d+", titled, words, count=limits.BALLOT)
