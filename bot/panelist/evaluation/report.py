"""The figures of an evaluation. The table, the JSON and the page all show this one value."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from panelist.evaluation import statistics
from panelist.evaluation.agreement import Agreement
from panelist.evaluation.comparisons import Comparison, by_method, compare, mean_score
from panelist.evaluation.ngrams import words
from panelist.evaluation.scores import Scored
from panelist.evaluation.statistics import Estimate
from panelist.evaluation.study import Study
from panelist.metrics import Metric


@dataclass(frozen=True)
class Summary:
    """One method's scores, and what they cost. Costs are means over its tasks."""

    method: str
    model: str
    tasks: int
    failed: int
    items: float
    words: float
    """The mean length of a scored item."""
    tokens: float
    calls: float
    seconds: float
    """Time spent in model calls, added up even where they overlap."""
    scores: Mapping[str, Estimate]
    failures: Mapping[str, int]


@dataclass(frozen=True)
class Report:
    title: str
    settings: Mapping[str, Any]
    metrics: Sequence[Metric]
    methods: Sequence[Summary]
    comparisons: Sequence[Comparison]
    agreement: Agreement | None
    notes: Sequence[str]
    entries: Sequence[Scored]
    study: Study | None = None
    """For ideas, the keepers and the other marks, which come before all else."""

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "study": self.study.to_json() if self.study else None,
            "settings": dict(self.settings),
            "metrics": {metric.name: metric.help for metric in self.metrics},
            "methods": [asdict(summary) for summary in self.methods],
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "agreement": asdict(self.agreement) if self.agreement else None,
            "notes": list(self.notes),
            "results": [_result(entry) for entry in self.entries],
        }


def build_report(
    title: str,
    settings: Mapping[str, Any],
    metrics: Sequence[Metric],
    entries: Sequence[Scored],
    agreement: Agreement | None = None,
    notes: Sequence[str] = (),
    *,
    paired: bool = True,
    study: Study | None = None,
) -> Report:
    """If `paired`, every method had the same tasks, and the first is compared with each of the others."""
    groups = list(by_method(entries).values())
    summaries = [_summary(rows, metrics) for rows in groups]
    compared = (
        compare(metric.name, groups[0], other, higher_is_better=metric.higher_is_better)
        for other in (groups[1:] if paired else [])
        for metric in metrics
    )
    cautions = _cautions(summaries, metrics, entries, agreement)
    return Report(
        title,
        settings,
        metrics,
        summaries,
        [c for c in compared if c],
        agreement,
        [*(study.notes if study else ()), *notes, *cautions],
        entries,
        study,
    )


def _summary(entries: Sequence[Scored], metrics: Sequence[Metric]) -> Summary:
    works = [entry.work for entry in entries]
    lengths = [len(words(item)) for entry in entries for item in entry.items]
    means = {metric.name: mean_score(metric.name, entries) for metric in metrics}
    return Summary(
        method=works[0].method,
        model=", ".join(dict.fromkeys(work.model for work in works if work.model)),
        tasks=len(works),
        failed=sum(not work.items for work in works),
        items=fmean([len(entry.items) for entry in entries if entry.items] or [0]),
        words=fmean(lengths or [0]),
        tokens=fmean(work.usage.tokens for work in works),
        calls=fmean(work.usage.calls for work in works),
        seconds=fmean(work.usage.seconds for work in works),
        scores={name: mean for name, mean in means.items() if mean},
        failures=dict(sum((Counter(entry.failures) for entry in entries), Counter[str]())),
    )


def _cautions(
    summaries: Sequence[Summary],
    metrics: Sequence[Metric],
    entries: Sequence[Scored],
    agreement: Agreement | None,
) -> Iterator[str]:
    for summary in summaries:
        if summary.failed:
            why = next(
                e.work.failure for e in entries if e.work.method == summary.method and not e.work.items
            )
            yield f"{summary.method} gave nothing on {summary.failed} of {summary.tasks} tasks. {why}".strip()
        if summary.failures:
            counts = ", ".join(f"{name} {count}" for name, count in summary.failures.items())
            yield f"Marks that could not be had for {summary.method}, and are left out: {counts}."
    if left_out := {entry.work.task for entry in entries if entry.work.items and not entry.items}:
        yield f"Tasks scored for no method, because one gave nothing: {len(left_out)}."
    if any(0 < mean.n < statistics.FEWEST for summary in summaries for mean in summary.scores.values()):
        yield f"Fewer than {statistics.FEWEST} tasks give no interval, and so no verdict."
    if agreement and agreement.is_poor:
        yield "The judge is not shown to agree well with people. Claim nothing from its marks."
    if not agreement and any(metric.needs == "judge" for metric in metrics):
        yield "The judge has not been checked against people. Do that with --ratings."


def _result(entry: Scored) -> dict[str, Any]:
    work = entry.work
    return {
        "task": work.task.text,
        "key": work.task.key or None,
        "brief": work.task.brief or None,
        "constraints": list(work.task.constraints),
        "method": work.method,
        "items": list(entry.items),
        "unscored": list(work.items[len(entry.items) :]),
        "later": list(work.later),
        "scores": dict(entry.scores),
        "failures": dict(entry.failures),
        "failure": work.failure or None,
        "usage": work.usage.to_json(),
        "sessions": list(work.sessions),
    }
