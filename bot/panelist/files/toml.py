"""The one reader of TOML files. It forgives whatever has a single meaning, and names the line of the rest.

No message repeats a value, since the value may be a key pasted in the wrong place.
"""

import math
import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from panelist.errors import UsageError, nearest
from panelist.files.text import decode, read_bytes, unfenced
from panelist.files.toml_repair import repair
from panelist.turns import plain

_Address = tuple[str | int, ...]
_FLAGS = {"true": True, "yes": True, "on": True, "1": True} | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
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


def read_toml(path: Path) -> "Table":
    text = unfenced(decode(str(path), read_bytes(path)))
    if text.startswith("{\\rtf"):
        raise UsageError(
            f"{path} is Rich Text. Save it as plain text (in TextEdit: Format, Make Plain Text)."
        )
    try:
        return Table(path, text, _parse(path, text))
    except UsageError:
        text = repair(text)
        return Table(path, text, _parse(path, text))


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, position = str(error).partition(" (at ")
        lines = text.split("\n")
        found = re.match(r"line (\d+)", position)
        line = int(found[1]) if found else _whole_lines(lines, len(text.rstrip().split("\n")) - 1)[0] + 1
        advice = next((advice for start, advice in _ADVICE.items() if cause.startswith(start)), cause.lower())
        key = re.match(r"\s*([A-Za-z_]{1,24})\s*[=:]", lines[line - 1])
        raise UsageError(f"{path}, line {line}{f' ({key[1]})' if key else ''}: {advice}.") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}: a value is too long or nested too deeply.") from None


def _whole_lines(lines: list[str], most: int) -> tuple[int, dict[str, Any]]:
    """How many of the first `most` lines make whole statements, and what they say."""
    # A statement that is cut off began on a line with "=", so no other place is worth a parse.
    for count in (n for n in range(most, 0, -1) if n == most or "=" in lines[n]):
        try:
            return count, tomllib.loads("\n".join(lines[:count]))
        except tomllib.TOMLDecodeError:
            continue
    return 0, {}


def _holds(values: Any, address: _Address) -> bool:
    try:
        for step in address:
            values = values[step]
    except LookupError:
        return False
    return True


def _folded(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.casefold())


@dataclass(frozen=True)
class Table:
    """A table that knows where it came from. Call `expect` or `named` first, then ask for values by type."""

    path: Path
    source: str = field(repr=False)
    values: Mapping[str, Any] = field(repr=False)
    address: _Address = ()
    written: Mapping[str, str] = field(default_factory=dict)
    """Each key as the file spells it."""
    top_keys: tuple[str, ...] = ()
    """A line added at the end of a file falls in its last section, even if it was meant for the top."""

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def error(self, key: str, cause: str) -> UsageError:
        """An error at this key's line or, where the key is absent, at the table's."""
        address = self._inside(key) if key in self else self.address
        if not address:
            return UsageError(f"{self.path}: {cause}")
        # tomllib keeps no positions, so find the shortest beginning of the file that has the key.
        lines = self.source.split("\n")
        end = bisect_left(range(len(lines)), True, key=lambda n: _holds(_whole_lines(lines, n)[1], address))
        return UsageError(f"{self.path}, line {_whole_lines(lines, end - 1)[0] + 1}: {cause}")

    def expect(self, keys: Iterable[str], aliases: Mapping[str, str] | None = None) -> "Table":
        """This table with its keys in their proper spelling. Any other key is an error."""
        proper = list(keys)
        known = {_folded(key): key for key in proper}
        known |= {_folded(alias): key for alias, key in (aliases or {}).items()}
        for key in self.values:
            if _folded(key) in known:
                continue
            if _folded(key) in self.top_keys:
                raise self.error(key, f'"{key}" belongs at the top of the file, before any [section].')
            raise self.error(key, f'unknown key "{key[:40]}"{nearest(key, proper)}')
        table = self.named({key: known[_folded(key)] for key in self.values})
        return replace(table, top_keys=self.top_keys or tuple(known))

    def named(self, names: Mapping[str, str]) -> "Table":
        """This table with each key renamed. Two keys that come to one name are an error."""
        written: dict[str, str] = {}
        for key, name in names.items():
            if name in written:
                raise self.error(key, f'"{key}" and "{written[name]}" mean the same; keep one.')
            written[name] = key
        return replace(
            self, values={name: self.values[key] for name, key in written.items()}, written=written
        )

    def table(self, key: str) -> "Table":
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            heading = ".".join(map(str, self._inside(key)))
            raise self.error(key, f'"{key}" must be a section, headed [{heading}].')
        return replace(
            self, values=value, address=self._inside(key) if key in self else self.address, written={}
        )

    def tables(self, key: str) -> list["Table"]:
        values = self.values.get(key, [])
        if isinstance(values, dict):
            return [self.table(key)]
        if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
            raise self.error(key, f'"{key}" must be sections, each headed [[{key}]].')
        return [
            replace(self, values=v, address=(*self._inside(key), n), written={}) for n, v in enumerate(values)
        ]

    def text(self, key: str, default: str = "") -> str:
        return self._text(key, self.values.get(key, ""), "text in quotes") or default

    def texts(self, key: str, *, commas: bool = False) -> tuple[str, ...]:
        """A list. One value stands for a list of one or, with `commas`, for the items that they part."""
        value = self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        if commas and isinstance(value, str):
            items = re.split("[,\n]", value)
        return tuple(filter(None, (self._text(key, item, 'a list, like ["one", "two"]') for item in items)))

    def paths(self, key: str) -> tuple[str, ...]:
        r"""File names. In "notes\team.md" TOML sees a tab, which the writer cannot have meant."""
        value = self.values.get(key, [])
        meant = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r", "\b": r"\b", "\f": r"\f"})
        items = value if isinstance(value, list) else [value]
        names = [item.translate(meant) if isinstance(item, str) else item for item in items]
        return tuple(filter(None, (self._text(key, name, "a file name in quotes") for name in names)))

    def flag(self, key: str) -> bool | None:
        if key not in self:
            return None
        if (value := _FLAGS.get(str(self.values[key]).strip().casefold())) is None:
            raise self.error(key, f'"{key}" must be true or false.')
        return value

    def number(self, key: str, least: float = 0, most: float = math.inf) -> float | None:
        if key not in self:
            return None
        written = str(self.values[key]).strip().removeprefix("$")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
            raise self.error(key, f'the comma in "{key}" could mean two things; write 1500 or 1.5.')
        try:
            value = float(written.replace(",", "."))
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and least <= value <= most):
            span = f"of {least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
            raise self.error(key, f'"{key}" must be a number {span}.')
        return value

    def whole(self, key: str, least: int = 0) -> int | None:
        value = self.number(key, least)
        # 500.000 is half a million in much of the world, and five hundred to TOML.
        if value is not None and not re.fullmatch(r"\d+", str(self.values[key]).strip()):
            raise self.error(key, f'"{key}" must be a whole number with no point or comma, like 500000.')
        return None if value is None else int(value)

    def _inside(self, key: str) -> _Address:
        return (*self.address, self.written.get(key, key))

    def _text(self, key: str, value: object, kind: str) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise self.error(key, f'"{key}" must be {kind}.')
        return plain(str(value))
