"""A report as one HTML file, with its plots in SVG and no script."""

from collections.abc import Iterator
from dataclasses import dataclass

from panelist.evaluation.report import Report, Summary
from panelist.evaluation.scores import Scored
from panelist.evaluation.tables import conditions, figure, tables
from panelist.evaluation.tasks import Task
from panelist.evaluation.templates import render
from panelist.metrics import Metric


@dataclass(frozen=True)
class Plot:
    """A dot for each task's score and a bar for the mean's interval, one row a method."""

    metric: Metric
    rows: list[tuple[Summary, list[float]]]
    low: float
    high: float

    def place(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return f"{2 + 96 * share:.1f}%"


def render_page(report: Report) -> str:
    by_task: dict[Task, list[Scored]] = {}
    for entry in report.entries:
        by_task.setdefault(entry.work.task, []).append(entry)
    return render(
        "page.html",
        report=report,
        conditions=conditions(report),
        tables=tables(report),
        plots=list(_plots(report)),
        tasks=by_task,
        figure=figure,
    )


def _plots(report: Report) -> Iterator[Plot]:
    for metric in report.metrics:
        scored = [entry for entry in report.entries if metric.name in entry.scores]
        if values := [entry.scores[metric.name] for entry in scored]:
            rows = [
                (summary, [e.scores[metric.name] for e in scored if e.work.method == summary.method])
                for summary in report.methods
                if metric.name in summary.scores
            ]
            yield Plot(metric, rows, min(values), max(values))
