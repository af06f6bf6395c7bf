"""A chart's marks, summed up and ranked, for the picture and the exports to draw alike.

People's marks and the panel's are never averaged together.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from panelist.archive.record import REMOVED
from panelist.state import Kind

_APART = 0.25
"""The share of the scale by which the panel's mean must differ from people's to be pointed out."""
_COSTS = re.compile(
    r"""(?: (?:build|delivery|dev|development|engineering|implementation|legal|running|tech|technical)\s )?
    (?: efforts? | costs? | risks? | complexity | difficulty | expense | price | time | time\sto\s(?:build|ship)
      | aufwand | kosten | risiko | coûts? | risques? | esfuerzo | costes? | costos? | riesgos? | esforço
      | custos? | riscos? | затраты | стоимость | риск | сложность
      | 工数 | 労力 | 費用 | コスト | リスク | 難易度 | 成本 | 工作量 | 风险 | 难度 | 비용 | 노력 | 위험 )""",
    re.VERBOSE | re.IGNORECASE,
)
"""Matched against a whole name, since more is better of "cost savings" and of "low risk"."""


@dataclass(frozen=True)
class Cell:
    """One idea on one criterion."""

    people: float | None
    panel: float | None
    marks: Mapping[int, int]
    """How many people gave each mark."""
    disputed: bool
    apart: bool
    """Whether the panel's mean is far from people's."""


@dataclass(frozen=True)
class Row:
    place: int
    """Its place among the data's entries, from 1."""
    label: str
    text: str
    cells: tuple[Cell, ...]
    merit: float | None
    """From 0 to 1 over all criteria, by the side that ranks the chart. None if that side did not score it."""


@dataclass(frozen=True)
class Standings:
    criteria: tuple[str, ...]
    scale: int
    rows: tuple[Row, ...]
    """The best first."""
    by_people: bool
    """False if no person scored anything, so that the panel's marks rank the rows."""

    @property
    def title(self) -> str:
        if not self.rows:
            return "No ideas are left to show"
        if self.rows[0].merit is None:
            return "Nobody gave a score"
        return "Best first, by people's scores" if self.by_people else "Best first, by the panel's scores"

    @property
    def has_panel(self) -> bool:
        return any(cell.panel for row in self.rows for cell in row.cells)

    def leads(self, row: Row) -> bool:
        """Whether nothing beats it, and it beats something."""
        return row.merit == self.rows[0].merit != self.rows[-1].merit

    def along(self, mark: float) -> float:
        """How far up the scale a mark is, from 0 to 1."""
        return (mark - 1) / (self.scale - 1)


def _is_cost(criterion: str) -> bool:
    """Whether a low mark is the better one."""
    return bool(_COSTS.fullmatch(" ".join(criterion.split())))


def direction(criterion: str) -> str:
    """Shown under each criterion, since the ranking rests on a guess from its name."""
    return "low is best" if _is_cost(criterion) else "high is best"


def figure(mean: float | None) -> str:
    return "" if mean is None else f"{mean:.1f}"


def charts(session: Mapping[str, Any]) -> dict[int, Standings]:
    """By the id of their turn, the oldest first. A method may file other turns under "chart" too."""
    return {
        turn["id"]: standings(turn["data"])
        for turn in session["turns"]
        if turn["kind"] == Kind.CHART and {"criteria", "scale", "entries"} <= set(turn["data"] or ())
    }


def standings(data: Mapping[str, Any]) -> Standings:
    criteria, scale = tuple(data["criteria"]), data["scale"]
    entries = {n: entry for n, entry in enumerate(data["entries"], 1) if entry["text"] != REMOVED}
    by_people = any(marks for entry in entries.values() for marks in entry["people"])

    def merit(side: Sequence[Sequence[int]]) -> float | None:
        # A criterion left blank counts as the middle of the scale, so that skipping it neither helps nor hurts.
        shares = [(fmean(marks) - 1) / (scale - 1) if marks else 0.5 for marks in side]
        worth = [1 - share if _is_cost(name) else share for name, share in zip(criteria, shares, strict=True)]
        return round(fmean(worth), 9) if any(side) else None

    def order(row: Row) -> list[float]:
        return [1 if found is None else -found for found in (row.merit, merit(entries[row.place]["panel"]))]

    side = "people" if by_people else "panel"
    rows = (
        Row(place, entry["label"], entry["text"], tuple(_cells(entry, criteria, scale)), merit(entry[side]))
        for place, entry in entries.items()
    )
    return Standings(criteria, scale, tuple(sorted(rows, key=order)), by_people)


def _cells(entry: Mapping[str, Any], criteria: Sequence[str], scale: int) -> Iterator[Cell]:
    for name, people, panel in zip(criteria, entry["people"], entry["panel"], strict=True):
        apart = bool(people and panel) and round(abs(fmean(people) - fmean(panel)), 9) >= _APART * (scale - 1)
        ours, theirs = (fmean(marks) if marks else None for marks in (people, panel))
        yield Cell(ours, theirs, Counter(people), name in entry["disputed"], apart)
