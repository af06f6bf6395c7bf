"""What the Markdown and HTML exports both say of a board and a vote, and where they fold a long list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Item = Mapping[str, Any]

LONG = 40
"""A list of more than this is folded."""
HANDS = "First round: each person was dealt a hand. A count is of the people who were shown that option."
_FOLD = 100
_LEADERS = 10
_NAMES = 4


@dataclass(frozen=True)
class Part:
    """A stretch of a list, under a title."""

    title: str
    items: Sequence[Item]
    folded: bool


def board_parts(session: Mapping[str, Any]) -> list[Part]:
    """The board by theme, with the items that have none last."""
    board = session.get("board", ())
    themes: dict[str, list[Item]] = {}
    for item in sorted(board, key=lambda item: not item["theme"].strip()):
        themes.setdefault(" ".join(item["theme"].split()), []).append(item)
    loose = "Others" if any(themes) else ""
    if len(board) <= LONG:
        return [Part(name or loose, items, False) for name, items in themes.items()]
    parts = []
    for name, items in themes.items():
        for _, own in _stretches(items):
            span = f"{own[0]['label']} to {own[-1]['label']}" if len(items) > _FOLD else ""
            title = ", ".join(filter(None, (name or loose, span))) or "All ideas"
            parts.append(Part(f"{title} ({len(own)})", own, True))
    return parts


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
    rest = folds(options[_LEADERS:], "Options", _LEADERS + 1)
    return [Part("", options[:_LEADERS], False), *rest]


def folds(items: Sequence[Item], noun: str, first: int = 1) -> list[Part]:
    return [
        Part(f"{noun} {first + start:,} to {first + start + len(own) - 1:,}", own, True)
        for start, own in _stretches(items)
    ]


def in_hands(vote: Mapping[str, Any]) -> bool:
    """Whether each person saw only some of the options, so that a count means little without `shown`."""
    return any("shown" in option for option in vote["options"])


def backing(option: Item) -> str:
    return f"{option['people']} of {option['shown']}" if "shown" in option else str(option["people"])


def commitment(item: Item) -> list[str]:
    parts = {"decision:": item["decision"], "owner:": item["owner"], "due": item["due"]}
    return [f"{name} {value}" for name, value in parts.items() if value]


def few(names: Sequence[str]) -> str:
    """The first names of what may be hundreds."""
    if not many(names):
        return ", ".join(names)
    return f"{', '.join(names[: _NAMES - 1])} and {len(names) - _NAMES + 1} others"


def many(names: Sequence[str]) -> bool:
    return len(names) > _NAMES


def _stretches(items: Sequence[Item]) -> Iterator[tuple[int, Sequence[Item]]]:
    return ((start, items[start : start + _FOLD]) for start in range(0, len(items), _FOLD))
