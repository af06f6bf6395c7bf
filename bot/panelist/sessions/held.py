"""Sealed entries that wait for the host. This is the one place where a person reads another's sealed words."""

from collections.abc import Mapping
from typing import NamedTuple

from panelist.archive.record import credit
from panelist.sessions.state import SessionState
from panelist.state import Kind
from panelist.turns import BOT, Turn
from panelist.views import Button

CAN_ERR = "The screen is automatic, by a model where there is one, and can be wrong."
_POST = "/held"


class Held(NamedTuple):
    label: str
    turn: Turn
    why: str
    """Empty if it is only there to be previewed."""


def hold(state: SessionState, reasons: Mapping[Turn, str]) -> None:
    for turn, why in reasons.items():
        if state.transcript.rows[turn.number].audience != "sealed":
            raise ValueError("Only a sealed turn can be held.")
        state.transcript.add(Kind.HELD, BOT, why, held=True, about=turn.number)
    # Whoever has only just sent theirs is answered by the action that took it.
    flagged = {turn.author.id for turn, why in reasons.items() if why and not _by_action(state, turn)}
    if flagged:
        state.tell(flagged, f"Something that you sent is held for the host to check. {CAN_ERR}")
    if any(reasons.values()) and not any(post.live == _POST for post in state.posts):
        state.tell(
            state.followers & {state.row.host_id},
            "Entries are held for you to check. Type `!held` in the thread.",
        )
    redraw(state, post=bool(reasons))


def waiting(state: SessionState) -> list[Held]:
    """Labels follow the order in which they were held, which is not that of arrival, and never change."""
    rows = state.transcript.rows
    notes = [row for row in rows.values() if row.kind == Kind.HELD and not row.key]
    return [
        Held(f"H{place}", state.transcript.current(about), state.record.text(note.number))
        for place, note in enumerate(notes, 1)
        if rows[about := note.about or 0].audience == "sealed" and not rows[about].removed
    ]


def redraw(state: SessionState, *, post: bool = False) -> None:
    """Keep the room's count up to date. It says nothing of whose they are."""
    if post or any(one.live == _POST for one in state.posts):
        left, host = waiting(state), credit([state.row.host_name])
        count = (
            f"{len(left):,} {'entry is' if len(left) == 1 else 'entries are'}" if left else "Nothing more is"
        )
        text = f"{count} held for {host} to check. {CAN_ERR * any(one.why for one in left)}".strip()
        state.put_live(_POST, text, [Button("See what is held", "held", state.id)] if left else [])


def _by_action(state: SessionState, turn: Turn) -> bool:
    return any(turn.number in request.values.values() for request in state.requests)
