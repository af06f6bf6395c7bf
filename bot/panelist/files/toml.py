"""Parsing a TOML file, and finding the line of a key for an error message.

No message repeats a value, since the value may be an API key pasted in the wrong place.
"""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from panelist.errors import UsageError
from panelist.files.names import slug
from panelist.files.text import decode, read_bytes, strip_code_fence
from panelist.files.toml_repair import repair

_Location = tuple[str | int, ...]
_ADVICE = {
    "Cannot overwrite": "this key is set twice; keep one",
    "Cannot declare": "this section appears twice; join the two",
    "Duplicate": "this key is set twice; keep one",
    "Invalid value": 'the value is missing or has no quotes; write it as key = "some text"',
    "Expected '='": 'expected key = "value"; a key has no spaces, and text of several lines goes in """',
    "Illegal character '\\n'": 'the closing quote is missing; text of several lines goes between """ and """',
    "Invalid statement": 'expected key = "value", a [section], or a comment that starts with #',
    "Unterminated": "a closing quote is missing",
    "Unclosed array": "a list needs commas between its items and ] at its end",
    "Expected newline": "there is more after the value; put text in quotes, and write numbers as 1000 or 0.5",
}


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str = field(repr=False)
    values: dict[str, Any] = field(repr=False)
    synonyms: Mapping[str, str]
    """Other words for keys. Both sides are in lower case, without separators."""

    def normalize(self, key: str) -> str:
        """What all spellings of a key share: "Base-URL" and "base_url" are both "baseurl"."""
        folded = re.sub(r"[\s_-]", "", key.casefold())
        return self.synonyms.get(folded, folded)

    def locate(self, location: _Location) -> _Location:
        """As much of a path of keys and list positions as exists, spelt as the file spells it."""
        values: Any = self.values
        found: _Location = ()
        for step in location:
            if isinstance(step, str):
                keys = values if isinstance(values, dict) else ()
                alike = [
                    key for key in keys if step == slug(key) or self.normalize(step) == self.normalize(key)
                ]
                if not alike:
                    break
                step = step if step in alike else alike[0]
            elif not isinstance(values, list):  # One value may stand for a list of one.
                continue
            values, found = values[step], (*found, step)
        return found

    def error(self, cause: str, *location: str | int) -> UsageError:
        """An error at the line of this nested key or, if the key is missing, at that of its section."""
        if not (found := self.locate(location)):
            return UsageError(f"{self.path}: {cause}")
        # tomllib keeps no positions, so find the shortest beginning of the file that has the key.
        lines = self.text.split("\n")
        end = bisect_left(range(len(lines)), True, key=lambda n: _contains(_parse_prefix(lines, n)[1], found))
        return UsageError(f"{self.path}, line {_parse_prefix(lines, end - 1)[0] + 1}: {cause}")


def read_toml(path: Path, synonyms: Mapping[str, str] | None = None) -> TomlFile:
    return parse_toml(path, read_bytes(path), synonyms)


def parse_toml(path: Path, data: bytes, synonyms: Mapping[str, str] | None = None) -> TomlFile:
    """`path` only names the file in messages."""
    text = strip_code_fence(decode(str(path), data))
    if text.startswith("{\\rtf"):
        raise UsageError(
            f"{path} is Rich Text. Save it as plain text (in TextEdit: Format, Make Plain Text)."
        )
    try:
        return TomlFile(path, text, _parse(path, text), synonyms or {})
    except UsageError:
        text = repair(text)
        return TomlFile(path, text, _parse(path, text), synonyms or {})


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, position = str(error).partition(" (at ")
        lines = text.split("\n")
        found = re.match(r"line (\d+)", position)
        line = int(found[1]) if found else _parse_prefix(lines, len(text.rstrip().split("\n")) - 1)[0] + 1
        advice = next((advice for start, advice in _ADVICE.items() if cause.startswith(start)), cause.lower())
        key = re.match(r"\s*([A-Za-z_]{1,24})\s*[=:]", lines[line - 1])
        raise UsageError(f"{path}, line {line}{f' ({key[1]})' if key else ''}: {advice}.") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}: a value is too long or nested too deeply.") from None


def _parse_prefix(lines: list[str], most: int) -> tuple[int, dict[str, Any]]:
    """How many of the first `most` lines make whole statements, and the values of those."""
    # A statement that is cut off began on a line with "=", so no other place is worth a parse.
    for count in (n for n in range(most, 0, -1) if n == most or "=" in lines[n]):
        try:
            return count, tomllib.loads("\n".join(lines[:count]))
        except tomllib.TOMLDecodeError:
            continue
    return 0, {}


def _contains(values: Any, location: _Location) -> bool:
    try:
        reduce(getitem, location, values)
    except LookupError:
        return False
    return True
