"""A report as tables of text, which the terminal and the page both draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import fill

from panelist.evaluation.comparisons import Comparison
from panelist.evaluation.report import Report
from panelist.evaluation.statistics import Estimate
from panelist.evaluation.study import WHOLE, Study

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
    size = abs(estimate.value)
    form = f"{sign}z.{3 if 0 < size < 0.1 else 2 if size < 100 else 0}f"
    interval = "" if estimate.low is None else f" [{estimate.low:{form}}, {estimate.high:{form}}]"
    return f"{estimate.value:{form}}{interval}"


def tables(report: Report) -> Iterator[Table]:
    if report.study:
        yield from _study_tables(report.study)
    methods = report.methods
    if methods and (report.metrics or not (report.study and report.study.raters)):
        rows = [
            [m.name, *(figure(summary.scores.get(m.name)) for summary in methods)] for m in report.metrics
        ]
        rows += [[label, *(format(getattr(s, name), form) for s in methods)] for label, name, form in _COSTS]
        rows.append(["tasks done", *(f"{s.tasks - s.failed} of {s.tasks}" for s in methods)])
        title = "Metrics of the first list" if report.study else "Means"
        yield Table(f"{title}, with 95% intervals", ["", *(summary.method for summary in methods)], rows)
    for other in methods[1:]:
        if compared := [c for c in report.comparisons if c.against == other.method]:
            yield _comparison_table(compared, {})
    if agreement := report.agreement:
        rows = [
            ["Pearson", figure(agreement.pearson)],
            ["Spearman", figure(agreement.spearman)],
            ["rows marked", f"{agreement.rows - agreement.failures} of {agreement.rows}"],
            ["marks given", ", ".join(f"{mark} ({count} times)" for mark, count in agreement.marks.items())],
        ]
        yield Table("The judge's agreement with people", ["", "originality"], rows)


def _study_tables(study: Study) -> Iterator[Table]:
    if not (study.raters or any(measure.name.startswith(WHOLE) for measure in study.measures)):
        return
    methods = list(study.scores)
    rows = [
        [m.label, *(figure(study.scores[method].get(m.name)) for method in methods)] for m in study.measures
    ]
    title = "Keepers and marks" if study.raters else "The lists"
    yield Table(f"{title}: means a task, with 95% intervals", ["", *methods], rows)
    labels = {measure.name: measure.label for measure in study.measures}
    for _, compared in groupby(study.comparisons, lambda c: (c.method, c.against)):
        yield _comparison_table(list(compared), labels)
    if len(study.raters) > 1:
        rows = [
            [rater.name, *(f"{rater.keepers[m]:.2f}" if m in rater.keepers else "–" for m in methods)]
            for rater in study.raters
        ]
        yield Table("Keepers in the first list, by each rater alone", ["", *methods], rows)
    if study.agreement:
        rows = [[name, figure(alpha)] for name, alpha in study.agreement.items()]
        yield Table("Agreement between raters: 1 is perfect, 0 is chance", ["", "Krippendorff's alpha"], rows)


def _comparison_table(compared: Sequence[Comparison], labels: Mapping[str, str]) -> Table:
    rows = [
        [
            labels.get(c.metric, c.metric),
            figure(c.difference, "+"),
            figure(c.ratio),
            f"{c.wins}–{c.losses}",
            c.verdict,
        ]
        for c in compared
    ]
    headings = ["", "difference", "ratio", "won–lost", "verdict"]
    return Table(f"{compared[0].method} against {compared[0].against}, task by task", headings, rows)


def conditions(report: Report) -> list[str]:
    """What the figures were made with."""
    settings = " · ".join(f"{name}: {value}" for name, value in report.settings.items() if value)
    models = [f"{summary.method} ran on {summary.model}" for summary in report.methods if summary.model]
    judges = [f"{r.name} is {r.model}" for r in (report.study.raters if report.study else ()) if r.model]
    return list(filter(None, [settings, *models, *judges]))


def render_text(report: Report) -> str:
    blocks = [
        fill(report.study.headline, 110, break_long_words=False, break_on_hyphens=False)
        if report.study
        else "",
        "\n".join([report.title, *conditions(report)]),
    ]
    for table in tables(report):
        rows = [table.headings, *table.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        blocks.append("\n".join([table.title, *lines]))
    return "\n\n".join(filter(None, [*blocks, "\n".join(f"- {note}" for note in report.notes)]))
