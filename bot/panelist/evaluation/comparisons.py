"""One method against another, task by task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from panelist.evaluation import statistics
from panelist.evaluation.scores import Scored
from panelist.evaluation.statistics import Estimate
from panelist.evaluation.tasks import Task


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


def by_method(entries: Sequence[Scored]) -> dict[str, list[Scored]]:
    grouped: dict[str, list[Scored]] = {}
    for entry in entries:
        grouped.setdefault(entry.work.method, []).append(entry)
    return grouped


def mean_score(name: str, entries: Sequence[Scored]) -> Estimate | None:
    return statistics.mean([entry.scores[name] for entry in entries if name in entry.scores])


def compare(
    name: str, ours: Sequence[Scored], theirs: Sequence[Scored], *, higher_is_better: bool
) -> Comparison | None:
    def scores(entries: Sequence[Scored]) -> dict[Task, float]:
        return {entry.work.task: entry.scores[name] for entry in entries if name in entry.scores}

    own, other = scores(ours), scores(theirs)
    a, b = ([side[task] for task in own if task in other] for side in (own, other))
    if not (difference := statistics.difference(a, b)):
        return None
    sign = 1 if higher_is_better else -1
    gains = [sign * (x - y) for x, y in zip(a, b, strict=True)]
    ahead: Literal["better", "worse"] = "better" if sign * difference.value > 0 else "worse"
    return Comparison(
        metric=name,
        method=ours[0].work.method,
        against=theirs[0].work.method,
        difference=difference,
        ratio=statistics.ratio(a, b) if min(*a, *b) >= 0 else None,
        wins=sum(gain > 1e-9 for gain in gains),
        losses=sum(gain < -1e-9 for gain in gains),
        verdict=ahead if difference.excludes_zero else "unclear",
    )
