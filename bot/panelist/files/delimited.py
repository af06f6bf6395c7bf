"""CSV and its kin, as a brief."""

import csv
import io
import re
from collections import Counter


def comma_separated(text: str) -> str:
    """The same comma-separated text, whichever way a spreadsheet wrote it. No cell is reinterpreted."""
    delimiters = "\t;,|"
    if hint := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        delimiters, text = hint[1], text[hint.end() :]
    readings = [rows for delimiter in delimiters if (rows := _rows(text, delimiter))]
    rows = max(readings, key=_commonest_width, default=[])
    if _commonest_width(rows)[0] * 2 <= len(rows):  # One column, in which a semicolon is only punctuation.
        return text
    written = io.StringIO()
    for row in rows:
        while not row[-1]:
            row.pop()
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue()


def _rows(text: str, delimiter: str) -> list[list[str]]:
    try:
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        return [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    except (csv.Error, ValueError):
        return []


def _commonest_width(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
