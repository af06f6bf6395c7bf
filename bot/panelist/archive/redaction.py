"""Finding literal copies of words that must go, such as a reply that quotes them.

A copy is blacked out character for character, because prompts and quotations point into wordings by offset.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any, Self

from panelist.archive.names import name_pattern
from panelist.archive.record import MASK
from panelist.turns import REFERENCE
from panelist_storage.words import located, words

_RUN_WORDS = 4
_RUN_BYTES = 20
_LEAST_BYTES = 6
"""Anything shorter, such as "yes", is everyone's."""
_ESCAPE = re.compile(r'(?:\\u[dD][89abAB][0-9a-fA-F]{2})?\\u[0-9a-fA-F]{4}|\\[nrt"\\/]')
_JSON_STRING = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?')
_IDENTIFIER = re.compile(r"(?<!\S)(?=[^\s\d@]*[\d@])\S+")

Run = tuple[str, ...]


class Redactor:
    """Blacks out names, and any run of a few words from the texts, whatever its case and punctuation."""

    def __init__(self, texts: Iterable[str], names: Iterable[str] = ()) -> None:
        self._names = _names(names)
        self._short_lines = True
        # Plain strings and numbers: a long file has so many runs that collecting tuples would stall the process.
        self._runs: dict[str, bool] = {}
        """Each run's words, and whether it is only a short line."""
        self._lengths: dict[str, int] = {}
        """By first word, a bit for the length of each run."""
        self.add(texts)

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            for run, short in _telling(text):
                self._runs[" ".join(run)] = short
                self._lengths[run[0]] = self._lengths.get(run[0], 0) | 1 << len(run)

    def keep_first(self, history: Sequence[tuple[bool, str]]) -> None:
        """Given texts in the order written, look only for what first came in one that is marked true."""
        theirs: set[str] = set()
        for own, text in reversed(history):
            found = (run for run, _ in self._found(text))
            if not own:
                theirs.update(found)
            elif theirs:
                theirs.difference_update(found)
        for run in theirs:
            del self._runs[run]

    def spare(self, texts: Iterable[str]) -> None:
        for run in {run for text in texts for run, _ in self._found(text)}:
            del self._runs[run]

    def naming(self, names: Iterable[str]) -> Self:
        other = copy(self)
        other._names = _names(names)
        return other

    def without_short_lines(self) -> Self:
        other = copy(self)
        other._short_lines = False
        return other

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
        return _still_json(text, characters) if _is_json(text) else "".join(characters)

    def json(self, value: Any) -> Any:
        """The same for every string in a value, apart from its keys."""
        if isinstance(value, dict):
            return {key: self.json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.json(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _copies(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in self._names.finditer(text) if match["name"])
        yield from (span for _, span in self._found(text))

    def _found(self, text: str) -> Iterator[tuple[str, tuple[int, int]]]:
        found = located(text) if self._runs else []
        folded = tuple(word.text for word in found)
        for start, word in enumerate(found):
            lengths = self._lengths.get(word.text, 0)
            for length in range(1, min(lengths.bit_length(), len(found) - start + 1)):
                run = " ".join(folded[start : start + length]) if lengths >> length & 1 else ""
                if run in self._runs and (self._short_lines or not self._runs[run]):
                    yield run, (word.start, found[start + length - 1].stop)


def _names(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"{REFERENCE.pattern}|(?P<name>{name_pattern(names)})")


def _telling(text: str) -> Iterator[tuple[Run, bool]]:
    """What would identify a text: each longish run, each address or number, and each short line, marked so."""
    identifiers = set(_IDENTIFIER.findall(text))
    for part in {text, *text.splitlines(), *identifiers}:
        found = tuple(words(part))
        yield from ((run, False) for run in _runs(found))
        if _size(found) >= _LEAST_BYTES and not any(_runs(found)):
            yield found, not _IDENTIFIER.search(part)


def _is_json(text: str) -> bool:
    try:
        return text.startswith("{") and bool(json.loads(text))
    except (ValueError, RecursionError):
        return False


def _still_json(text: str, masked: list[str]) -> str:
    """Only values are blacked out, and an escape whole, since a session that runs again reads its replies."""
    characters = list(text)
    for string in (string for string in _JSON_STRING.finditer(text) if not string[2]):
        characters[slice(*string.span(1))] = masked[slice(*string.span(1))]
    for escape in _ESCAPE.finditer(text):
        if MASK in characters[slice(*escape.span())]:
            characters[slice(*escape.span())] = MASK * len(escape[0])
    return "".join(characters)


def _runs(found: Run) -> Iterator[Run]:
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
