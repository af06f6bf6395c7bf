"""Finding literal copies of words that must go, such as a reply that quotes them.

A copy is blacked out character for character, because prompts and quotations point into wordings by offset.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from panelist.archive.record import name_pattern
from panelist.turns import REFERENCE
from panelist_storage.words import located, words

MASK = "█"
_RUN_WORDS = 4
_RUN_BYTES = 20
_LEAST_BYTES = 6
"""Anything shorter, such as "yes", is everyone's."""
_ESCAPE = re.compile(r'(?:\\u[dD][89abAB][0-9a-fA-F]{2})?\\u[0-9a-fA-F]{4}|\\[nrt"\\/]')
_IDENTIFIER = re.compile(r"(?<!\S)(?=[^\s\d@]*[\d@])\S+")


class Redactor:
    """Blacks out names, and any run of a few words from the texts, whatever its case and punctuation."""

    def __init__(self, texts: Iterable[str], names: Iterable[str] = ()) -> None:
        self._names = re.compile(f"{REFERENCE.pattern}|(?P<name>{name_pattern(names)})")
        self._runs = {run for text in texts for run in _telling(text)}
        self._lengths = sorted({len(run) for run in self._runs})
        self._openings = {run[0] for run in self._runs}

    def text(self, text: str) -> str:
        spans = list(self._copies(text))
        if _ESCAPE.search(text):  # A raw reply may be JSON.
            decoded, offsets = _unescape(text)
            spans += [(offsets[start], offsets[stop]) for start, stop in self._copies(decoded)]
        if not spans:
            return text
        characters = list(text)
        for start, stop in spans:
            characters[start:stop] = MASK * (stop - start)
        for reference in REFERENCE.finditer(text):
            characters[reference.start() : reference.end()] = reference[0]
        return "".join(characters)

    def json(self, value: Any) -> Any:
        """The same for every string in a value, apart from its keys."""
        if isinstance(value, dict):
            return {key: self.json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.json(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _copies(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in self._names.finditer(text) if match["name"])
        found = located(text)
        folded = tuple(word.text for word in found)
        for start, word in enumerate(found):
            if word.text in self._openings:
                runs = (folded[start : start + length] for length in self._lengths)
                yield from (
                    (word.start, found[start + len(run) - 1].stop) for run in runs if run in self._runs
                )


def _telling(text: str) -> Iterator[tuple[str, ...]]:
    """What would identify a text: each longish run, each short line, and each address or number."""
    for part in {text, *text.splitlines(), *_IDENTIFIER.findall(text)}:
        found = tuple(words(part))
        runs = list(_runs(found))
        yield from runs or ([found] if _size(found) >= _LEAST_BYTES else [])


def _runs(found: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The shortest telling run that starts at each word, and the one that ends the text."""
    for start in range(len(found)):
        stops = range(start + _RUN_WORDS, len(found) + 1)
        if not (stop := next((s for s in stops if _size(found[start:s]) >= _RUN_BYTES), 0)):
            if start:
                yield found[start - 1 :]
            return
        yield found[start:stop]


def _size(run: Sequence[str]) -> int:
    return len("".join(run).encode())


def _unescape(text: str) -> tuple[str, list[int]]:
    """Text with JSON's escapes undone, and where each character began, with one more for the end."""
    decoded: list[str] = []
    offsets: list[int] = []
    for match in re.finditer(f"{_ESCAPE.pattern}|.", text, re.DOTALL):
        decoded.append(json.loads(f'"{match[0]}"') if len(match[0]) > 1 else match[0])
        offsets += [match.start()] * len(decoded[-1])
    return "".join(decoded), [*offsets, len(text)]
