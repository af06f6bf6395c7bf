"""The rows of a text, CSV, JSON or JSON Lines file, each with the line that it starts on."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from panelist.errors import UsageError
from panelist.files.text import decode, read_bytes, without_control_codes

_DELIMITERS = ",;\t|"
_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson")
_TITLE_ROWS = 10
_GROUPS = ("tasks", "questions", "topics", "prompts", "problems", "examples", "example")
"""What a category's list of rows may be called."""


@dataclass(frozen=True)
class Row:
    """Names of `fields` are in lower case, without spaces or punctuation. A bare text has the first name."""

    source: str
    line: int
    fields: Mapping[str, Any]
    indent: int | None = None
    """How far a line of a text file is indented. None for a row of any other file."""

    def first(self, names: Collection[str]) -> Any:
        return next((self.fields[name] for name in names if self.fields.get(name) not in (None, "")), None)

    def error(self, problem: str) -> UsageError:
        return _error(self.source, self.line, problem)


def read_rows(path: Path, names: tuple[str, ...]) -> list[Row]:
    """`names` are what the one column that every row needs may be called."""
    source, suffix = str(path), path.suffix.casefold()
    text = _unfenced(decode(source, read_bytes(path)))
    if suffix in _JSON or re.match(r'\s*(\{\s*"|\[\s*[{"])', text):
        return [_from_json(source, line, value, names) for line, value in _json_values(source, text, names)]
    if suffix in _TABLES:
        return list(_table(source, text, names))
    return [
        Row(source, n, {names[0]: line.strip()}, len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip()))
        for n, line in enumerate(text.split("\n"), 1)
        if not re.match(r"\s*(#\s|#?$)", line)
    ]


def read_table(path: Path, names: tuple[str, ...]) -> list[Row]:
    """A table whatever the file is called, since Excel saves "Unicode Text" as .txt. `names` find the headings."""
    return list(_table(str(path), _unfenced(decode(str(path), read_bytes(path))), names))


def _unfenced(text: str) -> str:
    """Without the code fence that comes with a copy from a chat. Every line keeps its number."""
    found = re.fullmatch(r"(\s*)```\w*(.*\n)```\s*", text, re.DOTALL)
    return found[1] + found[2] if found else text


def _error(source: str, line: int, problem: str) -> UsageError:
    return UsageError(f"{source}, line {line}: {problem}")


def heading_name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _from_json(source: str, line: int, value: Any, names: tuple[str, ...]) -> Row:
    if isinstance(value, str):
        value = {names[0]: value}
    if not isinstance(value, dict):
        raise _error(source, line, f"expected a text or an object, not {json.dumps(value)[:40]}.")
    # JSON keeps a terminal's colour codes as escapes, which decoding the file did not see.
    cleaned = {
        key: without_control_codes(item) if isinstance(item, str) else item for key, item in value.items()
    }
    return Row(source, line, {heading_name(key): item for key, item in cleaned.items()})


def _json_values(source: str, text: str, names: tuple[str, ...]) -> Iterator[tuple[int, Any]]:
    """Values one after another, or in a list, or in the lists of an object that is not itself a row."""
    line, counted = 1, 0
    outermost = list(_sequence(source, text, 0))
    for start, value in outermost:
        for at, item in _rows_in(source, text, start, value, names, is_whole_file=len(outermost) == 1):
            line, counted = line + text.count("\n", counted, at), at
            yield line, item


def _rows_in(
    source: str, text: str, start: int, value: Any, names: tuple[str, ...], *, is_whole_file: bool
) -> Iterator[tuple[int, Any]]:
    def lists(at: int) -> dict[str, int]:
        """Where each list of the object at this offset starts, by its key."""
        members = list(_sequence(source, text, at + 1))
        pairs = zip(members[::2], members[1::2], strict=True)
        return {key: offset for (_, key), (offset, item) in pairs if isinstance(item, list)}

    starts = [start] if isinstance(value, list) else []
    if isinstance(value, dict) and (template := _template(value)):
        for at, example in _sequence(source, text, lists(start)["Examples"] + 1):
            yield at, _filled(template, example) or example
        return
    if isinstance(value, dict) and not _is_row(value, names):
        found = lists(start)
        # With a list of tasks among them, the others are its columns or its tags, and no categories.
        are_categories = is_whole_file and not any(heading_name(key) in names for key in found)
        starts = list(found.values()) if len(found) == 1 or are_categories else []
    if not starts:
        yield start, value
    for at, item in (pair for offset in starts for pair in _sequence(source, text, offset + 1)):
        is_group = isinstance(item, dict) and not _is_row(item, names)
        groups = [n for key, n in lists(at).items() if heading_name(key) in _GROUPS] if is_group else []
        yield from _sequence(source, text, groups[0] + 1) if len(groups) == 1 else [(at, item)]


def _template(value: Mapping[str, Any]) -> str:
    """LLM-Discussion lists wordings of one task, of which it uses the first, and the objects to put in it."""
    match value:
        case {"Task": [{"Problem": [*lines]}, *_], "Examples": [*_]}:
            return " ".join(map(str, lines))
    return ""


def _filled(template: str, example: Any) -> str:
    thing = example.get("object") if isinstance(example, dict) else None
    return template.replace("{object}", thing) if isinstance(thing, str) and thing.strip() else ""


def _is_row(value: Mapping[str, Any], names: tuple[str, ...]) -> bool:
    return any(heading_name(key) in names and not isinstance(item, list) for key, item in value.items())


def _sequence(source: str, text: str, position: int) -> Iterator[tuple[int, Any]]:
    """Each value and its offset: to the end of the text or, from inside brackets, to the closing one."""
    inside, decoder = position > 0, json.JSONDecoder()
    gap = re.compile(r"[\s,:]*" if inside else r"[\s,]*")
    while True:
        position += len(found[0]) if (found := gap.match(text, position)) else 0
        if position == len(text) or (inside and text[position] in "]}"):
            return
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise _not_json(source, text, position, error) from None
        yield position, value
        position = end


def _not_json(source: str, text: str, start: int, error: Exception) -> UsageError:
    line = text.count("\n", 0, start) + 1
    if not isinstance(error, json.JSONDecodeError):
        return _error(source, line, "this JSON is nested too deeply, or holds too long a number.")
    # A row of JSON Lines that is left open is only noticed where the next row begins.
    left_open = text[start] == "{" and error.colno == 1 and text[error.pos : error.pos + 1] in ("{", "")
    return _error(source, line if left_open else error.lineno, f"this is not valid JSON ({error.msg}).")


def _table(source: str, text: str, names: tuple[str, ...]) -> Iterator[Row]:
    delimiter, first, header = _header(source, text, names)
    lines = text.split("\n")
    for line, cells in _records(source, text, delimiter, first):
        if line == first or not any(cells) or [heading_name(cell) for cell in cells] == header:
            continue
        if len(header) == 1 and any(cells[1:]):  # With one column, a comma can only be part of the text.
            cells = [lines[line - 1].strip().rstrip(delimiter)]
        if any(cells[len(header) :]):
            problem = f'there are more cells than headings. Put quotes round a text that holds "{delimiter}".'
            raise _error(source, line, problem)
        yield Row(source, line, dict(zip(header, cells, strict=False)))


def _header(source: str, text: str, names: tuple[str, ...]) -> tuple[str, int, list[str]]:
    """The delimiter, the line and the headings. Spreadsheets often have a title above them."""
    for number, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS], 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            headings = [heading_name(cell) for cell in line.split(delimiter)]
            if wanted := [heading for heading in headings if heading in names]:
                if len(set(wanted)) < len(wanted):
                    raise _error(source, number, f'two columns are headed "{max(wanted, key=wanted.count)}".')
                while not headings[-1]:
                    headings.pop()
                return delimiter, number, headings
    raise _error(source, 1, f"no column is headed {' or '.join(names[:4])}. Add a heading.")


def _records(source: str, text: str, delimiter: str, first: int) -> Iterator[tuple[int, list[str]]]:
    rest = re.sub(r'"[ ]+$', '"', text.split("\n", first - 1)[-1], flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(rest), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first + reader.line_num
    except csv.Error as error:
        raise _error(source, line, f"this row cannot be read ({error}). Check its quotation marks.") from None
