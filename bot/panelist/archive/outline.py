"""What the Markdown and HTML exports both say of a board and a vote, and where they fold a long list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from panelist.archive.board_text import spelt
from panelist.archive.unmarking import unmarked

Item = Mapping[str, Any]

LONG = 40
"""A list of more than this is folded."""
HANDS = "First round: each person was dealt a hand. A count is of the people who were shown that option."
_FOLD = 100
_LEADERS = 10
_NAMES = 3
_MANY_NAMES = 8


@dataclass(frozen=True)
class Part:
    """A stretch of a list, under a title."""

    title: str
    items: Sequence[Item]
    folded: bool
    pages: Sequence["Part"] = ()
    """The same items as folds within this one, if they are too many to open at once."""


def board_parts(session: Mapping[str, Any]) -> list[Part]:
    """The board by theme, with the items that have none last."""
    board = session.get("board", ())
    themes: dict[str, list[Item]] = {}
    for item in sorted(board, key=lambda item: not item["theme"].strip()):
        themes.setdefault(" ".join(item["theme"].split()), []).append(item)
    loose = "Others" if any(themes) else ""
    if len(board) <= LONG:
        return [Part(name or loose, items, False) for name, items in themes.items()]
    return [fold(f"{name or loose or 'All ideas'} ({len(items):,})", items) for name, items in themes.items()]


def leaders(session: Mapping[str, Any]) -> list[Item]:
    """What stays in view when the board is folded: the decided, the result's, and the latest vote's best."""
    board = {item["id"]: item for item in session.get("board", ())}
    if len(board) <= LONG:
        return []
    ids = [number for number, item in board.items() if item["decision"]]
    ids += [item["id"] for item in session["result"]["items"]] if session["result"] else []
    options = (option for vote in reversed(session["votes"]) for option in vote["options"])
    ids += [option["turn"] for option in options if option["people"] or option["panel"]]
    return [board[number] for number in dict.fromkeys(ids) if number in board][:_LEADERS]


def vote_parts(vote: Mapping[str, Any]) -> list[Part]:
    options = vote["options"]
    if len(options) <= LONG:
        return [Part("", options, False)]
    rest = options[_LEADERS:]
    return [Part("", options[:_LEADERS], False), fold(f"The other {len(rest):,} options", rest)]


def fold(title: str, items: Sequence[Item]) -> Part:
    if len(items) <= _FOLD:
        return Part(title, items, True)
    pages = [(start, items[start : start + _FOLD]) for start in range(0, len(items), _FOLD)]
    # A page goes by its items' numbers where those are in order, so that a reader can look one up.
    numbers = [int(n) for item in items if (n := item["label"].removeprefix("#")).isdecimal()]
    if len(numbers) == len(items) and numbers == sorted(numbers):
        titles = [f"{own[0]['label']} to {own[-1]['label']}" for _, own in pages]
    else:
        titles = [f"{start + 1:,} to {start + len(own):,}" for start, own in pages]
    return Part(title, items, True, [Part(t, own, True) for t, (_, own) in zip(titles, pages, strict=True)])


def in_hands(vote: Mapping[str, Any]) -> bool:
    """Whether each person saw only some of the options, so that a count means little without `shown`."""
    return any("shown" in option for option in vote["options"])


def question(vote: Item) -> str:
    """As plain text, and without any list of its options, which follow with their counts."""
    return unmarked(vote["question"].partition("\n- ")[0])


def backing(option: Item) -> str:
    return f"{option['people']} of {option['shown']}" if "shown" in option else str(option["people"])


def commitment(item: Item) -> list[str]:
    """An item's decision, owner and date, each said once: a recorded decision spells out the other two."""
    said = item["decision"]
    owner = "" if f"owner: {item['owner']}" in said else item["owner"]
    due = "" if item["due"] and f"due {spelt(item['due'])}" in said else item["due"]
    parts = {"decision:": said, "owner:": owner, "due": due}
    return [f"{name} {value}" for name, value in parts.items() if value]


def few(names: Sequence[str]) -> str:
    """The first names of what may be hundreds."""
    if not many(names):
        return ", ".join(names)
    return f"{', '.join(names[:_NAMES])} and {len(names) - _NAMES} others"


def many(names: Sequence[str]) -> bool:
    return len(names) > _MANY_NAMES


def listed(decisions: str) -> str:
    """Several, which come one a line, as a Markdown list."""
    lines = [line for line in decisions.splitlines() if line.strip()]
    return "\n".join(f"- {line.removeprefix('- ')}" for line in lines) if lines[1:] else decisions
