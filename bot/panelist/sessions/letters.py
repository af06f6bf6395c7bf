"""Sealed words for one person's eyes.

A letter is a sealed turn of references, about a turn that its reader wrote. So it stores neither words nor a
person's id, and nobody can open it once that person is erased.
"""

import re
from collections.abc import Mapping

from panelist.archive.record import HIDDEN_NAME, Record, signature_pattern
from panelist.sessions.state import SessionState
from panelist.state import Alert, Kind
from panelist.turns import BOT, REFERENCE, Turn
from panelist.views import Button

COMMAND = "inbox"


def send(
    state: SessionState, letters: Mapping[Turn, str], notice: str, button: str, *, on_request: bool
) -> None:
    transcript = state.transcript
    posted = transcript.add(Kind.NOTICE, BOT, notice, "room")
    state.post([posted], [Button(button, COMMAND, f"{state.id}:{transcript.rows[posted].position}")])
    for turn, text in letters.items():
        row = transcript.rows[turn.number]
        if row.author_kind == "person" and row.author_id:
            data = {"on_request": on_request}
            letter = transcript.add(
                Kind.LETTER, BOT, text, "sealed", about=turn.number, parents=[posted], data=data
            )
            state.alert([] if on_request else [row.author_id], Alert.LETTER, letter)


def letters_to(record: Record, person: str, notice: str) -> list[str]:
    """Those under the notice with this place in the transcript or, with none, all that were sent unasked."""
    rows = record.turns
    return [
        opened(record, row.number)
        for row in rows.values()
        if row.kind == Kind.LETTER and not (row.key or row.source or row.removed)
        if rows[row.about or 0].author_id == person
        if (
            str(rows[row.parents[0]].position) == notice if notice else not (row.data or {}).get("on_request")
        )
    ]


def opened(record: Record, number: int) -> str:
    """A turn's words, through its seal and the seals of those that it quotes. No sealed turn names its author."""
    row = record.turns[number]
    if row.removed or row.audience != "sealed":
        return record.text(number)

    def words(match: re.Match[str]) -> str:
        whole = match[1] == "text" and not match[3] and int(match[2]) in record.turns
        return opened(record, int(match[2])) if whole else record.resolve(match[0])

    text = record.wordings[number][-1]
    if row.author_kind == "person":
        text = re.sub(signature_pattern([row.author_name]), HIDDEN_NAME, text)
    return REFERENCE.sub(words, text)
