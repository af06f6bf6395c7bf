"""How far the judge's marks for originality agree with people's."""

import asyncio
import math
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from panelist.errors import UsageError
from panelist.evaluation import rubrics, statistics
from panelist.evaluation.rows import Row, read_rows
from panelist.evaluation.statistics import Estimate
from panelist.metrics import Instruments

GOOD_ENOUGH = 0.5
"""A correlation below this explains under a quarter of the variance in people's ratings."""
_OCSAI = re.compile(r"AUT Prompt:(.+)\nResponse:(.+)\nScore:\s*", re.DOTALL)


@dataclass(frozen=True)
class Rating:
    task: str
    idea: str
    rating: float


@dataclass(frozen=True)
class Agreement:
    rows: int
    failures: int
    pearson: Estimate | None
    spearman: Estimate | None
    marks: dict[int, int]
    """How often the judge gave each mark."""

    @property
    def is_poor(self) -> bool:
        return not (self.pearson and self.pearson.excludes_zero and self.pearson.value >= GOOD_ENOUGH)


def read_ratings(path: Path, most: int) -> list[Rating]:
    """A fixed random sample, since such files are often sorted."""
    ratings = [_rating(row) for row in read_rows(path, ("task", "prompt"))]
    if not ratings:
        raise UsageError(f"{path} has no ratings in it.")
    return random.Random(0).sample(ratings, min(most, len(ratings)))


async def agreement(
    ratings: Sequence[Rating], instruments: Instruments, step: Callable[[str], None]
) -> Agreement:
    rubric = rubrics.ORIGINALITY

    async def mark(rating: Rating) -> int | None:
        work = rubrics.quoted(rating.task, rating.idea)
        given = await instruments.rate(rubric.text, work, rubric.lowest, rubric.highest)
        step("")
        return given

    marks = await asyncio.gather(*map(mark, ratings))
    judge = [mark for mark in marks if mark is not None]
    people = [row.rating for row, mark in zip(ratings, marks, strict=True) if mark is not None]
    return Agreement(
        rows=len(ratings),
        failures=len(ratings) - len(judge),
        pearson=statistics.pearson(judge, people),
        spearman=statistics.spearman(judge, people),
        marks=dict(sorted(Counter(judge).items())),
    )


def _rating(row: Row) -> Rating:
    task, idea = row.first(("task", "prompt")), row.first(("idea", "response"))
    if found := _OCSAI.fullmatch(str(task)):
        task, idea = f"What unusual uses are there for this object: {found[1]}?", found[2]
    if not isinstance(task, str) or not isinstance(idea, str):
        raise row.error("a rating needs a task and an idea, both as text.")
    try:
        rating = float(str(row.first(("rating", "score", "completion"))).replace(",", "."))
    except ValueError:
        rating = math.nan
    if not math.isfinite(rating):
        raise row.error("the rating must be a number.")
    return Rating(task, idea, rating)
