"""Scores as a picture for a phone: a row for each idea, the best first, and a column for each criterion.

It holds labels and none of an idea's words, which a removal could not take back out of a posted picture.
Measures are in points.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from panelist.archive.standings import Cell, Row, Standings, direction, figure, standings

if TYPE_CHECKING:
    from panelist.archive.canvas import Canvas

_WIDTH = 390
_MARGIN = 10
_LABELS = 50
_HEAD = 76
_ROW = 34
_KEY = 50

# The paper is opaque, so that the picture reads the same in a dark chat and a light one.
_PAPER, _INK, _SOFT, _RULE = "#ffffff", "#1e2126", "#5b616b", "#d9dce1"
_BEST, _BEST_TINT = "#1b7340", "#e1f4e7"
_PEOPLE, _PEOPLE_BARS = "#1d56c4", "#a9c3f2"
_SPLIT, _SPLIT_BARS, _SPLIT_TINT = "#a34400", "#f39a45", "#fff1df"
_PANEL = "#b3267e"


def as_png(data: Mapping[str, Any]) -> bytes:
    """The picture of a chart turn's data. It is slow enough to belong in a thread."""
    from panelist.archive.canvas import Canvas  # Pillow is slow to import.

    chart = standings(data)
    bottom = _HEAD + _ROW * len(chart.rows)
    canvas = Canvas(_WIDTH, bottom + _KEY, _PAPER)
    _head(canvas, chart)
    for n, row in enumerate(chart.rows):
        _row(canvas, chart, row, _HEAD + _ROW * n)
    _key(canvas, chart, bottom)
    return canvas.png()


def _column(chart: Standings, n: int) -> tuple[float, float]:
    width = (_WIDTH - 2 * _MARGIN - _LABELS) / len(chart.criteria)
    left = _MARGIN + _LABELS + width * n
    return left, left + width


def _track(chart: Standings, n: int) -> tuple[float, float]:
    """Where the lowest and highest marks fall, clear of the figures and with room for half a bar."""
    left, right = _column(chart, n)
    inset = 3 + _bar(chart) / 2
    return left + (33 if chart.scale > 9 else 26) + inset, right - _gutter(chart) - inset


def _gutter(chart: Standings) -> float:
    """Keeps a track's end from seeming to belong to the next column's figures, where there is room."""
    return 12 if len(chart.criteria) < 3 else 3


def _bar(chart: Standings) -> float:
    left, right = _column(chart, 0)
    return min(14, 0.75 * (right - left - 36) / chart.scale)


def _head(canvas: "Canvas", chart: Standings) -> None:
    canvas.text(_MARGIN, 17, chart.title, 14, _INK, bold=True)
    canvas.text(_MARGIN, 55, "overall", 10, _BEST)
    for n, name in enumerate(chart.criteria):
        (left, right), (low, high) = _column(chart, n), _track(chart, n)
        ordinal = f"{n + 1}{('st', 'nd', 'rd')[n] if n < 3 else 'th'} criterion"
        canvas.text(left + 4, 41, name, 13, _INK, bold=True, within=right - left - 6, otherwise=ordinal)
        canvas.text(left + 4, 55, direction(name), 10, _SOFT)
        canvas.text(low, 69, "1", 10, _SOFT, anchor="mm")
        canvas.text(high, 69, str(chart.scale), 10, _SOFT, anchor="mm")


def _row(canvas: "Canvas", chart: Standings, row: Row, top: float) -> None:
    leads = chart.leads(row)
    if leads:
        canvas.box(0, top, _WIDTH, top + _ROW, _BEST_TINT)
    canvas.line(0, _WIDTH, top, _RULE, 0.5)
    ink, room = _BEST if leads else _INK, _LABELS - 6
    canvas.text(_MARGIN, top + 13, row.label, 14, ink, bold=True, within=room, otherwise=f"({row.place})")
    if row.merit is not None:
        canvas.line(_MARGIN, _MARGIN + room, top + 26, _RULE, 4)
        canvas.line(_MARGIN, _MARGIN + room * row.merit, top + 26, _BEST, 4)
    for n, cell in enumerate(row.cells):
        _cell(canvas, chart, cell, n, top)


def _cell(canvas: "Canvas", chart: Standings, cell: Cell, n: int, top: float) -> None:
    """People stand on the line and the panel hangs below it, so that neither can hide the other."""
    (left, right), (low, high), base = _column(chart, n), _track(chart, n), top + 19

    def at(mark: float) -> float:
        return low + (high - low) * chart.along(mark)

    ink, bars = (_SPLIT, _SPLIT_BARS) if cell.disputed else (_PEOPLE, _PEOPLE_BARS)
    if cell.disputed:
        canvas.box(left + 1, top + 1.5, right - 1, top + _ROW - 1, _SPLIT_TINT, outline=_SPLIT_BARS, radius=4)
    half, most = _bar(chart) / 2, max(cell.marks.values(), default=0)
    for mark, count in cell.marks.items():
        canvas.box(at(mark) - half, base - max(1, 14 * count / most), at(mark) + half, base, bars)
    canvas.line(low - half, high + half, base, "#b4b9c2", 0.75)
    if cell.panel is not None and not chart.by_people:
        canvas.diamond(at(cell.panel), base, 6, _PANEL, _PAPER)
        canvas.text(left + 4, top + _ROW / 2, figure(cell.panel), 13, _PANEL, bold=True)
    elif cell.panel is not None:
        if cell.apart and cell.people is not None:
            canvas.line(at(cell.people), at(cell.panel), base + 8, _PANEL, 2)
        canvas.diamond(at(cell.panel), base + 8, 4.2, _PANEL, _PANEL if cell.apart else _PAPER)
        canvas.text(left + 4, top + 26, figure(cell.panel), 10.5, _PANEL, bold=cell.apart)
    if cell.people is not None:
        canvas.dot(at(cell.people), base, 4.2, ink, _PAPER)
        canvas.text(left + 4, top + 12, figure(cell.people), 13, ink, bold=True)


def _key(canvas: "Canvas", chart: Standings, top: float) -> None:
    canvas.line(0, _WIDTH, top, _RULE, 0.5)
    first, second, left = top + 16, top + 35, _MARGIN
    if chart.by_people:
        for n, height in enumerate((5, 11, 7)):
            canvas.box(left + 7 * n, first + 4 - height, left + 7 * n + 5.5, first + 4, _PEOPLE_BARS)
        canvas.dot(left + 10, first + 4, 3.5, _PEOPLE, _PAPER)
        canvas.text(left + 25, first, "people's marks and mean", 11, _PEOPLE)
        canvas.box(left, second - 6, left + 20, second + 6, _SPLIT_TINT, outline=_SPLIT_BARS, radius=3)
        canvas.text(left + 25, second, "people disagree", 11, _SPLIT)
        left = _WIDTH // 2
    if chart.has_panel:
        canvas.diamond(left + 15, first, 4.2, _PANEL, _PAPER)
        canvas.text(left + 25, first, "the panel's mean", 11, _PANEL)
    if chart.has_panel and chart.by_people:
        canvas.line(left, left + 15, second, _PANEL, 2)
        canvas.diamond(left + 15, second, 4.2, _PANEL, _PANEL)
        canvas.text(left + 25, second, "the panel differs from people", 11, _PANEL)
