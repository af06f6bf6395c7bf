"""The figures of the rating study: keepers first, then the other marks, the costs, and the raters' agreement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from panelist.archive.record import Usage
from panelist.evaluation import statistics
from panelist.evaluation.comparisons import Comparison, by_method, compare, mean_score
from panelist.evaluation.marks import Rater
from panelist.evaluation.ngrams import words
from panelist.evaluation.scores import Scored
from panelist.evaluation.sheet import Entry, Sheet
from panelist.evaluation.statistics import Estimate

WHOLE = "whole-"
"""Before a measure's name, it means the whole list and not only the first."""
DEFINITIONS = (
    "A keeper is marked 4 or more for useful and 3 or more for fresh. Distinct keepers count once for each "
    "group that the rater marked as the same idea. Usable is 2 or more for useful."
)
Groups = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    higher_is_better: bool = True


_LEADING = (Measure("keepers", "keepers"), Measure("distinct-keepers", "distinct keepers"))
_OTHERS = (
    Measure("useful", "useful"),
    Measure("fresh", "fresh"),
    Measure("usable", "usable share"),
    Measure("against-constraints", "against a constraint", higher_is_better=False),
    Measure("ideas", "ideas"),
    Measure("words", "words an idea", higher_is_better=False),
    Measure("tokens", "tokens", higher_is_better=False),
    Measure("calls", "calls", higher_is_better=False),
)
MEASURES = tuple(prefix + m.name for prefix in ("", WHOLE) for m in (*_LEADING, *_OTHERS))


@dataclass(frozen=True)
class RaterSummary:
    name: str
    model: str
    tasks: int
    repeats: int
    """How many ideas it marked as the same as another."""
    keepers: Mapping[str, float]
    """The mean keepers in each method's first list, by this rater alone."""


@dataclass(frozen=True)
class Study:
    headline: str
    """What the marks are, or how to get some."""
    measures: Sequence[Measure]
    scores: Mapping[str, Mapping[str, Estimate]]
    """By method, then by measure."""
    comparisons: Sequence[Comparison]
    raters: Sequence[RaterSummary]
    agreement: Mapping[str, Estimate | None]
    """Krippendorff's alpha for each kind of mark. Empty unless two raters marked the same task."""
    entries: Sequence[Scored]
    notes: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "headline": self.headline,
            "scores": {m: {name: asdict(e) for name, e in own.items()} for m, own in self.scores.items()},
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "raters": [asdict(rater) for rater in self.raters],
            "agreement": {name: alpha and asdict(alpha) for name, alpha in self.agreement.items()},
            "results": [
                {"task": e.work.task.text, "method": e.work.method, "ideas": e.items, "scores": e.scores}
                for e in self.entries
            ],
        }


def build_study(
    sheet: Sheet, raters: Sequence[Rater], pairs: Sequence[tuple[str, str]], how_to_rate: str
) -> Study:
    """Each rater's marks are scored alone, and a task's score is the mean over its raters."""
    grouped = [(rater, rater.groups()) for rater in raters if rater.marks]
    entries = [_scored(entry, sheet, grouped) for entry in sheet.key]
    methods = by_method(entries)
    measures = [m for m in _measures(sheet) if any(m.name in entry.scores for entry in entries)]
    compared = (
        compare(m.name, methods[ours], methods[theirs], higher_is_better=m.higher_is_better)
        for ours, theirs in pairs
        for m in measures
    )
    summaries = [_rater_summary(rater, sheet) for rater, _ in grouped]
    return Study(
        headline=_headline(summaries) if summaries else f"Nobody has rated these ideas yet. {how_to_rate}",
        measures=measures,
        scores={
            method: {m.name: mean for m in measures if (mean := mean_score(m.name, own))}
            for method, own in methods.items()
        },
        comparisons=[comparison for comparison in compared if comparison],
        raters=summaries,
        agreement=_agreement(sheet, grouped),
        entries=entries,
        notes=list(_cautions(sheet, summaries)),
    )


def _measures(sheet: Sheet) -> Iterator[Measure]:
    lists = {"": f"first {sheet.first_length}", WHOLE: f"all {sheet.whole_length}"}
    if sheet.whole_length == sheet.first_length:
        yield from (*_LEADING, *_OTHERS)
        return
    for measures in (_LEADING, _OTHERS):
        for prefix, which in lists.items():
            yield from (Measure(prefix + m.name, f"{m.label}, {which}", m.higher_is_better) for m in measures)


def _scored(entry: Entry, sheet: Sheet, raters: Sequence[tuple[Rater, Groups]]) -> Scored:
    work, texts = entry.work, sheet.ideas[entry.work.task]

    def of_list(ids: Sequence[str], usage: Usage) -> dict[str, float]:
        each = [_marked(ids, rater, groups) for rater, groups in raters if ids[0] in rater.marks]
        scores = {name: fmean(own[name] for own in each) for name in (each[0] if each else ())}
        if not work.task.constraints:
            scores.pop("against-constraints", None)
        length = fmean(len(words(texts[idea])) for idea in ids)
        return scores | {"ideas": len(ids), "words": length, "tokens": usage.tokens, "calls": usage.calls}

    scores = of_list(entry.first, work.usage)
    if sheet.whole_length > sheet.first_length:
        whole = of_list(entry.whole, work.whole_usage or work.usage)
        scores |= {WHOLE + name: value for name, value in whole.items()}
    return Scored(work, tuple(texts[idea] for idea in entry.whole), scores)


def _marked(ids: Sequence[str], rater: Rater, groups: Groups) -> dict[str, float]:
    marks = [rater.marks[idea] for idea in ids]
    keepers = [idea for idea in ids if rater.marks[idea].is_keeper]
    return {
        "keepers": len(set(keepers)),
        "distinct-keepers": len({groups[idea] for idea in keepers}),
        "useful": fmean(mark.useful for mark in marks),
        "fresh": fmean(mark.fresh for mark in marks),
        "usable": fmean(mark.is_usable for mark in marks),
        "against-constraints": sum(mark.breaks for mark in marks),
    }


def _rater_summary(rater: Rater, sheet: Sheet) -> RaterSummary:
    keepers: dict[str, list[int]] = {}
    for entry in sheet.key:
        if entry.first[0] in rater.marks:
            count = sum(rater.marks[idea].is_keeper for idea in set(entry.first))
            keepers.setdefault(entry.work.method, []).append(count)
    return RaterSummary(
        name=rater.name,
        model=rater.model,
        tasks=sum(ideas.keys() <= rater.marks.keys() for ideas in sheet.ideas.values()),
        repeats=sum(bool(mark.same_as) for mark in rater.marks.values()),
        keepers={method: fmean(counts) for method, counts in keepers.items()},
    )


def _agreement(sheet: Sheet, raters: Sequence[tuple[Rater, Groups]]) -> dict[str, Estimate | None]:
    tasks: dict[str, list[list[list[int]]]] = {}
    for ideas in sheet.ideas.values():
        present = [(rater, groups) for rater, groups in raters if ideas.keys() <= rater.marks.keys()]
        if len(present) < 2:
            continue
        marks = [[rater.marks[idea] for rater, _ in present] for idea in ideas]
        units = {
            "useful": [[mark.useful for mark in given] for given in marks],
            "fresh": [[mark.fresh for mark in given] for given in marks],
            "keeper": [[int(mark.is_keeper) for mark in given] for given in marks],
            "same idea": [[int(b in groups[a]) for _, groups in present] for a, b in combinations(ideas, 2)],
        }
        for name, values in units.items():
            tasks.setdefault(name, []).append(values)
    return {name: statistics.alpha(values) for name, values in tasks.items()}


def _headline(raters: Sequence[RaterSummary]) -> str:
    judges = sum(bool(rater.model) for rater in raters)
    who = f"Rated blind by {len(raters)} rater{'s' * (len(raters) > 1)}"
    labelled = "; model-labelled" if judges == len(raters) else f"; {judges} model-labelled" if judges else ""
    return f"{who}{labelled}. {DEFINITIONS}"


def _cautions(sheet: Sheet, raters: Sequence[RaterSummary]) -> Iterator[str]:
    for rater in raters:
        if rater.tasks < len(sheet.ideas):
            yield f"{rater.name} marked {rater.tasks} of {len(sheet.ideas)} tasks."
        if not rater.repeats:
            yield f"{rater.name} marked no two ideas as the same, so all of its keepers count as distinct."
    for method in dict.fromkeys(entry.work.method for entry in sheet.key):
        if stopped := [e.work.no_more for e in sheet.key if e.work.method == method and e.work.no_more]:
            yield (
                f"{method} gave no more when asked, on {len(stopped)} of {len(sheet.ideas)} tasks, "
                f"so its whole list is shorter. {stopped[0]}"
            )
