"""From what the methods wrote to scores, on equal terms."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from statistics import fmean

from panelist.archive.record import Usage
from panelist.errors import PanelistError, UsageError, nearest
from panelist.evaluation.tasks import Task
from panelist.metrics import Instruments, Kind, Metric, Sample
from panelist.models import Picture


@dataclass(frozen=True)
class Work:
    """What one method made of one task. With no `items`, `failure` says why."""

    method: str
    task: Task
    items: tuple[str, ...]
    usage: Usage
    model: str = ""
    sessions: tuple[str, ...] = ()
    failure: str = ""
    pictures: tuple[Picture, ...] = ()
    later: tuple[str, ...] = ()
    """The ideas that came of asking for more."""
    whole_usage: Usage | None = None
    """`usage`, and what asking for more cost."""
    no_more: str = ""
    """Why asking for more gave nothing, if it did."""


def total(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*map(astuple, usages), strict=True)))


@dataclass(frozen=True)
class Scored:
    work: Work
    items: tuple[str, ...] = ()
    """The items that were scored."""
    scores: Mapping[str, float] = field(default_factory=dict)
    failures: Mapping[str, int] = field(default_factory=dict)
    """For each metric, how many marks could not be had."""


def choose_metrics(
    known: Mapping[str, Metric], named: Sequence[str], kind: Kind, *, judge: bool, corpus: bool
) -> list[Metric]:
    for name in named:
        if name not in known:
            raise UsageError(f'There is no metric "{name}"{nearest(name, known)}')
        if known[name].needs == "corpus" and not corpus:
            raise UsageError(f'The metric "{name}" needs a reference corpus. Give one with --corpus.')
    available = {None: True, "judge": judge, "corpus": corpus}
    defaults = [metric for metric in known.values() if kind in metric.kinds and available[metric.needs]]
    return [known[name] for name in dict.fromkeys(named)] or defaults


def levelled(works: Sequence[Work], kind: Kind, most: int) -> list[Scored]:
    """Cut one task's works to the same number of items, since most measures grow with the number.

    So if one method gave nothing, the task is scored for none. To a problem, though, nothing is a wrong answer.
    """
    if kind == "problems":
        return [Scored(work, work.items[:1] or ("",)) for work in works]
    count = min(most, *(len(work.items) for work in works))
    return [Scored(work, work.items[:count]) for work in works]


def shortfall(entries: Sequence[Scored], kind: Kind, most: int) -> Iterator[str]:
    """A note if one method's short list set the length for all, since that lowers everyone's scores."""
    cut = {e.work.task: len(e.items) for e in entries if 0 < len(e.items) < min(most, len(e.work.items))}
    if cut and kind != "problems":
        yield (
            f"Tasks on which the metrics' lists were cut to match the shortest: {len(cut)}, to as few as "
            f"{min(cut.values())}. To lengthen a method's list, pool its sessions, as in solo[runs=3]."
        )


async def score(entry: Scored, metrics: Sequence[Metric], instruments: Instruments) -> Scored:
    if not entry.items:
        return entry
    sample = Sample(entry.work.task.text, entry.items, entry.work.task.key, entry.work.pictures)
    scores, failures = {}, {}
    for metric in metrics:  # In turn, so that the judge's calls share a rubric, which servers cache.
        marks = await _marks(metric, sample, instruments)
        if given := [mark for mark in marks if math.isfinite(mark)]:
            scores[metric.name] = fmean(given)
        if failed := len(marks) - len(given):
            failures[metric.name] = failed
    return replace(entry, scores=scores, failures=failures)


async def _marks(metric: Metric, sample: Sample, instruments: Instruments) -> list[float]:
    try:
        marks = await metric.score(sample, instruments)
        several = marks if isinstance(marks, Iterable) else [marks]
        return [math.nan if mark is None else float(mark) for mark in several]
    except PanelistError:
        raise
    except Exception as error:  # A plugin's metric can fail in any way.
        raise PanelistError(
            f'The metric "{metric.name}" failed ({type(error).__name__}: {error}). '
            "Leave it out with --metrics; the sessions will not be run again."
        ) from error
