"""The figures of an evaluation. The table, the JSON and the page all show this one value."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, Literal

from panelist.evaluation import statistics
from panelist.evaluation.agreement import Agreement
from panelist.evaluation.ngrams import words
from panelist.evaluation.scores import Scored
from panelist.evaluation.statistics import Estimate
from panelist.evaluation.tasks import Task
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
class Comparison:
    metric: str
    method: str
    against: str
    difference: Estimate
    ratio: Estimate | None
    wins: int
    losses: int
    verdict: Literal["better", "worse", "unclear"]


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

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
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
) -> Report:
    """If `paired`, every method had the same tasks, and the first is compared with each of the others."""
    by_method: dict[str, list[Scored]] = {}
    for entry in entries:
        by_method.setdefault(entry.work.method, []).append(entry)
    summaries = [_summary(rows, metrics) for rows in by_method.values()]
    groups = list(by_method.values()) if paired else []
    compared = (_compare(metric, groups[0], other) for other in groups[1:] for metric in metrics)
    cautions = _cautions(summaries, metrics, entries, agreement)
    return Report(
        title,
        settings,
        metrics,
        summaries,
        [c for c in compared if c],
        agreement,
        [*notes, *cautions],
        entries,
    )


def _summary(entries: Sequence[Scored], metrics: Sequence[Metric]) -> Summary:
    works = [entry.work for entry in entries]
    lengths = [len(words(item)) for entry in entries for item in entry.items]
    means = {
        m.name: statistics.mean([e.scores[m.name] for e in entries if m.name in e.scores]) for m in metrics
    }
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


def _compare(metric: Metric, ours: Sequence[Scored], theirs: Sequence[Scored]) -> Comparison | None:
    def scores(entries: Sequence[Scored]) -> dict[Task, float]:
        return {
            entry.work.task: entry.scores[metric.name] for entry in entries if metric.name in entry.scores
        }

    own, other = scores(ours), scores(theirs)
    a, b = ([side[task] for task in own if task in other] for side in (own, other))
    if not (difference := statistics.difference(a, b)):
        return None
    sign = 1 if metric.higher_is_better else -1
    gains = [sign * (x - y) for x, y in zip(a, b, strict=True)]
    ahead: Literal["better", "worse"] = "better" if sign * difference.value > 0 else "worse"
    return Comparison(
        metric=metric.name,
        method=ours[0].work.method,
        against=theirs[0].work.method,
        difference=difference,
        ratio=statistics.ratio(a, b) if min(*a, *b) >= 0 else None,
        wins=sum(gain > 1e-9 for gain in gains),
        losses=sum(gain < -1e-9 for gain in gains),
        verdict=ahead if difference.excludes_zero else "unclear",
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
        "method": work.method,
        "items": list(entry.items),
        "unscored": list(work.items[len(entry.items) :]),
        "scores": dict(entry.scores),
        "failures": dict(entry.failures),
        "failure": work.failure or None,
        "usage": work.usage.to_json(),
        "sessions": list(work.sessions),
    }
