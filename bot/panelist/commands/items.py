"""Naming a board's items in a command or a form."""

import re
from collections.abc import Iterable

from panelist import limits
from panelist.archive.record import Record, gist
from panelist.errors import UsageError
from panelist.views import Choice, Field, Text

_CHOICES = 100


def named_items(record: Record, text: str, field: str = "", *, only_one: bool = False) -> list[int]:
    """The turns of the items whose numbers are in the text."""
    board = {str(row.item): row for row in record.turns.values() if row.item}
    named = list(dict.fromkeys(re.findall(r"\d+", text)))
    if not named or (named[1:] and only_one):
        raise UsageError("Name it by its number on the board, as in #4.", field)
    for number in named:
        if number not in board:
            raise UsageError(f"The board has no #{number}.", field)
        if board[number].removed:
            raise UsageError(f"#{number} has been removed.", field)
    return [board[number].number for number in named]


def few(labels: Iterable[str]) -> list[str]:
    """Each once. To find a label is to look at every turn."""
    if len(distinct := list(dict.fromkeys(filter(None, labels)))) > limits.NAMED_AT_ONCE:
        raise UsageError(
            f"That names {len(distinct):,} entries. Name at most {limits.NAMED_AT_ONCE} at a time."
        )
    return distinct


def items_field(record: Record, name: str, label: str, *, many: bool, required: bool = True) -> Field:
    board = tuple((item.label, gist(f"{item.label} {item.text}", 300)) for item in record.board())
    if required and not board:
        raise UsageError("There is nothing on the board yet.")
    if 0 < len(board) <= _CHOICES:
        return Choice(name, label, board, most=len(board) if many else 1, required=required)
    return Text(name, label, hint="By number, as in #4", required=required)
