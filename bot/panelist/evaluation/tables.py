"""A report as tables of text, which the terminal and the page both draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from panelist.evaluation.report import Report
from panelist.evaluation.statistics import Estimate

_COSTS = (
    ("items a task", "items", ".1f"),
    ("words an item", "words", ".1f"),
    ("tokens a task", "tokens", ",.0f"),
    ("calls a task", "calls", ".1f"),
    ("seconds in calls", "seconds", ".1f"),
)


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def figure(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return "–"
    form = f"{sign}z.{3 if abs(estimate.value) < 0.1 else 2}f"
    interval = "" if estimate.low is None else f" [{estimate.low:{form}}, {estimate.high:{form}}]"
    return f"{estimate.value:{form}}{interval}"


def tables(report: Report) -> Iterator[Table]:
    if methods := report.methods:
        rows = [
            [m.name, *(figure(summary.scores.get(m.name)) for summary in methods)] for m in report.metrics
        ]
        rows += [[label, *(format(getattr(s, name), form) for s in methods)] for label, name, form in _COSTS]
        rows.append(["tasks done", *(f"{s.tasks - s.failed} of {s.tasks}" for s in methods)])
        yield Table("Means, with 95% intervals", ["", *(summary.method for summary in methods)], rows)
    for other in methods[1:]:
        rows = [
            [c.metric, figure(c.difference, "+"), figure(c.ratio), f"{c.wins}–{c.losses}", c.verdict]
            for c in report.comparisons
            if c.against == other.method
        ]
        if rows:
            headings = ["", "difference", "ratio", "won–lost", "verdict"]
            yield Table(f"{methods[0].method} against {other.method}, task by task", headings, rows)
    if agreement := report.agreement:
        rows = [
            ["Pearson", figure(agreement.pearson)],
            ["Spearman", figure(agreement.spearman)],
            ["rows marked", f"{agreement.rows - agreement.failures} of {agreement.rows}"],
            ["marks given", ", ".join(f"{mark} ({count} times)" for mark, count in agreement.marks.items())],
        ]
        yield Table("The judge's agreement with people", ["", "originality"], rows)


def conditions(report: Report) -> list[str]:
    """What the figures were made with."""
    settings = " · ".join(f"{name}: {value}" for name, value in report.settings.items() if value)
    models = [f"{summary.method} ran on {summary.model}" for summary in report.methods if summary.model]
    return [settings, *models] if settings else models


def render_text(report: Report) -> str:
    blocks = ["\n".join([report.title, *conditions(report)])]
    for table in tables(report):
        rows = [table.headings, *table.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        blocks.append("\n".join([table.title, *lines]))
    return "\n\n".join(filter(None, [*blocks, "\n".join(f"- {note}" for note in report.notes)]))
