"""Sealed words for one person's eyes.

A letter is a sealed turn of references, about a turn that its reader wrote. So it stores neither words nor a
person's id, and nobody can open it once that person is erased.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from panelist.actions import Action
from panelist.archive.names import unsigned
from panelist.archive.record import Record
from panelist.sessions.state import SessionState
from panelist.state import Alert, Kind
from panelist.turns import BOT, REFERENCE, Turn
from panelist.views import Button
from panelist_storage.rows import TurnRow

COMMAND = "inbox"
_UNSEEN = (
    "People were sent notes in private. You cannot see those here, even your own, so never guess at them."
)
_ASK_THERE = (
    " If you are asked about one, say in a line that the “{button}” button asks with the notes to hand."
)


def send(
    state: SessionState,
    letters: Mapping[Turn, str],
    notice: str,
    buttons: Sequence[Button],
    *,
    label: str,
    on_request: bool,
) -> None:
    """With no `notice`, nothing is posted, and each letter is filed with the last one about the same turn."""
    transcript = state.transcript
    under = {row.about: row.parents for row in _letters(state.record) if not _is_on_request(row)}
    if notice:
        posted = transcript.add(Kind.NOTICE, BOT, notice, "room")
        inbox = Button(label, COMMAND, f"{state.id}:{transcript.rows[posted].position}")
        state.post([posted], [inbox, *buttons])
        under = {turn.number: [posted] for turn in letters}
    for turn, text in letters.items():
        row = transcript.rows[turn.number]
        if row.author_kind == "person" and row.author_id:
            parents, data = under.get(turn.number, []), {"on_request": on_request}
            letter = transcript.add(
                Kind.LETTER, BOT, text, "sealed", about=turn.number, parents=parents, data=data
            )
            state.alert([] if on_request else [row.author_id], Alert.LETTER, letter)


def sent_to(record: Record, person: str, notice: str = "") -> list[int]:
    """Those under the notice with this place in the transcript or, with none, all that were sent unasked."""
    rows = record.turns

    def is_wanted(row: TurnRow) -> bool:
        return notice in (str(rows[n].position) for n in row.parents) if notice else not _is_on_request(row)

    return [
        row.number for row in _letters(record) if rows[row.about or 0].author_id == person and is_wanted(row)
    ]


def unseen(record: Record, actions: Iterable[Action]) -> str:
    """What a persona that answers in the open must know, if letters have been sent."""
    if not _letters(record):
        return ""
    ask = next((one.button for one in actions if one.private and one.button), "")
    return _UNSEEN + _ASK_THERE.format(button=ask) * bool(ask)


def _letters(record: Record) -> list[TurnRow]:
    return [row for row in record.turns.of(Kind.LETTER) if not (row.key or row.source or row.removed)]


def _is_on_request(row: TurnRow) -> bool:
    return bool((row.data or {}).get("on_request"))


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
        text = unsigned(text, row.author_name)
    return REFERENCE.sub(words, text)
