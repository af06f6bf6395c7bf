"""What a page's layout means: raised and stacked digits, a table's columns, and where a form's answers go.

A PDF stores none of this, only where each character is drawn. Distances are in multiples of the font's size.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from panelist.files.raised import shifted

UNKNOWN = "\ufffd"
_SMALLER = 0.9
_SHIFT = 0.05
_SPACE = 0.15
_LINE = 0.75
_TOUCHING = 0.3
_COLUMN_GAP = 1.0
_ROW_GAP = 3.5
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_LIST_MARKER = re.compile(r"[^\w\s-]|\(?\w{1,3}[.)]|[\d.]*\.\d+")


class Glyph(NamedTuple):
    """Spaces have no place. A character has no size if it is slanted, runs right to left or comes from OCR."""

    text: str
    left: float = 0
    right: float = 0
    baseline: float = 0
    size: float = 0


class _Cell(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float = 0
    size: float = 0


def lay_out(glyphs: Sequence[Glyph], answers: Sequence[Glyph] = ()) -> str:
    lines = list(_lines(glyphs))
    for answer in answers:
        _place(answer, lines)
    rows = [list(_cells(line)) for line in lines]
    written = [line for block in _blocks(rows) for line in _table(block)]
    # PDFium may give a character beyond the basic plane in two halves.
    return "\n".join(written).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _lines(glyphs: Sequence[Glyph]) -> Iterator[list[Glyph]]:
    """No line starts or ends with a space. PDFium's own breaks split at an exponent, and join short rows."""
    line: list[Glyph] = []
    gap, largest = "", Glyph("")
    for glyph in glyphs:
        if glyph.text.isspace():
            gap += glyph.text
            continue
        if line and _breaks(largest, line[-1], glyph, suggested="\n" in gap):
            yield line
            line = []
        elif line and gap and ("\n" not in gap or glyph.left - line[-1].right > glyph.size * _SPACE):
            line.append(Glyph(" "))
        largest = glyph if not line or glyph.size >= largest.size * _SMALLER else largest
        line.append(glyph)
        gap = ""
    if line:
        yield line


def _breaks(largest: Glyph, last: Glyph, glyph: Glyph, *, suggested: bool) -> bool:
    """Whether a character starts a new line. `largest` is the latest one of full size."""
    if last.text.endswith("\n") or not (last.size and glyph.size):
        return suggested or last.text.endswith("\n")
    size = max(largest.size, glyph.size)
    goes_back = glyph.left < largest.right - size * _TOUCHING
    return abs(glyph.baseline - largest.baseline) > size * _LINE or (suggested and goes_back)


def _place(answer: Glyph, lines: list[list[Glyph]]) -> None:
    """On the line that it is level with, or else under the nearest line above it."""
    heights = [max(line, key=lambda glyph: glyph.size).baseline - answer.baseline for line in lines]
    if level := [n for n, height in enumerate(heights) if abs(height) < 7]:
        line = min(
            (lines[n] for n in level), key=lambda o: max(o[0].left - answer.right, answer.left - o[-1].right)
        )
        words = [
            n for n, glyph in enumerate(line) if glyph.text != " " and (not n or line[n - 1].text == " ")
        ]
        at = next((n for n in words if line[n].left > answer.left), len(line))
        line[at:at] = [answer, Glyph(" ")] if at < len(line) else [Glyph(" "), answer]
    else:
        above = min(((height, n) for n, height in enumerate(heights) if height > 0), default=(0, -1))
        lines.insert(above[1] + 1, [answer])


def _cells(line: list[Glyph]) -> Iterator[_Cell]:
    """The parts of a line that stand well apart."""
    drawn = [n for n, glyph in enumerate(line) if glyph.text != " "]
    starts = [
        after
        for before, after in pairwise(drawn)
        if line[before].size and line[after].size
        if line[after].left - line[before].right > _COLUMN_GAP * max(line[before].size, line[after].size)
    ]
    if len(starts) == 1 and _LIST_MARKER.fullmatch(_written(line[: starts[0]]).strip()):
        starts = []
    for start, stop in pairwise([0, *starts, len(line)]):
        placed = [glyph for glyph in line[start:stop] if glyph.text != " "]
        left, right = min(glyph.left for glyph in placed), max(glyph.right for glyph in placed)
        largest = max(placed, key=lambda glyph: glyph.size)
        yield _Cell(_written(line[start:stop]).strip(), left, right, largest.baseline, largest.size)


def _written(glyphs: Sequence[Glyph]) -> str:
    """Smaller characters above or below the line of those before them are superscripts or subscripts."""
    base, heights = glyphs[0], []
    for glyph in glyphs:
        rise = glyph.baseline - base.baseline
        if 0 < glyph.size < base.size * _SMALLER and _SHIFT < abs(rise) / base.size < 1:
            heights.append(1 if rise > 0 else -1)
        else:
            heights.append(0)
            base = glyph if glyph.size else base
    pieces = []
    for height, run in groupby(zip(heights, glyphs, strict=True), key=lambda pair: pair[0]):
        text = _apart([glyph for _, glyph in run])
        pieces.append(shifted(text, up=height > 0) if height else text)
    return "".join(pieces)


def _apart(glyphs: Sequence[Glyph]) -> str:
    """Digits that are not on one line are not one number."""
    text = glyphs[0].text
    for last, glyph in pairwise(glyphs):
        is_off = last.size and glyph.size and abs(glyph.baseline - last.baseline) > glyph.size * _TOUCHING
        text += f" {glyph.text}" if is_off and (last.text + glyph.text).isdigit() else glyph.text
    return text


def _blocks(rows: Sequence[list[_Cell]]) -> Iterator[list[list[_Cell]]]:
    """Each table, and each other line by itself. A lone cell may be a table's subheading, or a wrapped line."""
    block: list[list[_Cell]] = []
    for row in rows:
        if block:
            above, cell, columns = block[-1][0], row[0], max(block, key=len)
            is_near = 0 < above.baseline - cell.baseline < _ROW_GAP * cell.size
            is_prose = len(row) == 1 and sum(_overlap(cell, column) > 0 for column in columns) > 1
            if len(columns) == 1 or is_prose or not is_near:
                yield block
                block = []
        block.append(row)
    if block:
        yield block


def _table(rows: list[list[_Cell]]) -> Iterator[str]:
    """The fullest rows give the columns. The others are lined up with them, so that an empty cell is seen."""
    width = max(map(len, rows))
    columns = [
        _Cell("", min(cell.left for cell in column), max(cell.right for cell in column))
        for column in zip(*(row for row in rows if len(row) == width), strict=True)
    ]
    for row in rows:
        texts = [cell.text for cell in row]
        overlaps = [[_overlap(cell, column) for column in columns] for cell in row]
        places = [each.index(max(each)) for each in overlaps]
        if len(row) == width or places == [0]:
            yield (" " if len(rows) == 1 and width == 2 else " | ").join(texts)
        elif places == sorted(set(places)) and all(max(each) > 0 for each in overlaps):
            placed = dict(zip(places, texts, strict=True))
            yield " | ".join(placed.get(n, "") for n in range(width)).strip()
        else:
            yield " | ".join(texts) + (" [columns unclear]" if any(map(_FIGURE.fullmatch, texts)) else "")


def _overlap(one: _Cell, other: _Cell) -> float:
    return min(one.right, other.right) - max(one.left, other.left)
