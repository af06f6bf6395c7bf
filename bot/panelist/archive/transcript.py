"""A session's turns as the Markdown and HTML exports show them. The JSON and CSV exports have them as stored."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from typing import Any

from panelist.archive.outline import LONG, Part, fold
from panelist.state import Kind

Turn = Mapping[str, Any]

_ON_THE_BOARD = (Kind.THEME, Kind.SCORE)
_NAMES = {"id": "entry", "ids": "entries"}
_READ_WHOLE = 150
"""A transcript of up to this many turns has no folds."""


def readable(turns: Sequence[Turn]) -> list[Turn]:
    """Without the notes that make sense only on the board, and with a model's JSON as a list."""
    return [
        {**turn, "text": _spelt(turn["text"])} if is_backstage(turn) else turn
        for turn, after in zip_longest(turns, turns[1:])
        if turn["posted"] or not (_is_note(turn) or _is_argument(turn, after))
    ]


def phases(turns: Sequence[Turn]) -> Iterator[tuple[str, Part]]:
    for phase, group in groupby(turns, lambda turn: turn["phase"]):
        own = list(group)
        long = len(turns) > _READ_WHOLE and len(own) > LONG
        yield phase, fold(f"{len(own):,} turns", own) if long else Part("", own, False)


def is_backstage(turn: Turn) -> bool:
    """The bot does not post a person's brief, constraint or command, but the person did."""
    return not turn["posted"] and turn["speaker_kind"] != "person"


def runs(turns: Sequence[Turn]) -> list[tuple[bool, list[Turn]]]:
    """Stretches of turns, each with whether it was backstage."""
    return [(backstage, list(run)) for backstage, run in groupby(turns, is_backstage)]


def _is_note(turn: Turn) -> bool:
    # A method may file a persona's turn under "theme" too. A note with no words takes an earlier one away.
    return turn["speaker_kind"] == "bot" and (turn["kind"] in _ON_THE_BOARD or not turn["text"])


def _is_argument(turn: Turn, after: Turn | None) -> bool:
    """An action keeps its words as a turn of their own, just before the command that repeats them."""
    if not after or after["kind"] != Kind.ACTION or turn["kind"] == Kind.ACTION:
        return False
    return bool(turn["speaker"] == after["speaker"] and after["text"].endswith(f" {turn['text']}"))


def _spelt(text: str) -> str:
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return "\n".join(_bullets(json.loads(text))) or "Nothing."
    except (ValueError, RecursionError):
        return text


def _bullets(value: Any) -> Iterator[str]:
    """A list or an object as a Markdown list, without its empty fields or the model's scratch thinking."""
    if isinstance(value, dict):
        for key, inner in value.items():
            name = _NAMES.get(key) or " ".join(key.replace("_", " ").split())
            if inner in (None, "", [], {}) or key == "thinking":
                continue
            if _is_flat(inner):
                yield f"- **{name[:1].upper()}{name[1:]}:** {_words(inner)}"
            else:
                yield f"- **{name[:1].upper()}{name[1:]}:**"
                yield from (f"  {line}" for line in _bullets(inner))
        return
    for inner in value:
        if _is_flat(inner):
            yield f"- {_words(inner)}"
        elif lines := list(_bullets(inner)):
            # A record's first field heads it, and its others hang beneath.
            yield lines[0]
            yield from (f"  {line}" for line in lines[1:])


def _is_flat(value: Any) -> bool:
    """Whether it fits on a line: one value, or a list of numbers."""
    if isinstance(value, list):
        return all(isinstance(inner, int | float) for inner in value)
    return not isinstance(value, dict)


def _words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else " ".join(str(value).split())
