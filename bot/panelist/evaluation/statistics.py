"""Percentile bootstrap intervals. The seed is fixed, so the same scores always give the same report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float64]
RESAMPLES = 10_000
FEWEST = 5
"""With fewer tasks than this, a bootstrap interval is far too narrow, so none is given."""


@dataclass(frozen=True)
class Estimate:
    """A value from `n` tasks, and its 95% interval if there are enough of them."""

    value: float
    n: int
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 1e-9 or self.high < -1e-9)


def mean(values: Sequence[float]) -> Estimate | None:
    return _bootstrap(lambda column: column.mean(axis=-1), values)


def difference(ours: Sequence[float], theirs: Sequence[float]) -> Estimate | None:
    """Paired: a task's two scores are drawn together, so that how hard it is cancels out."""
    return mean([a - b for a, b in zip(ours, theirs, strict=True)])


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> Estimate | None:
    """The paired ratio of the means."""
    return _bootstrap(lambda a, b: a.mean(axis=-1) / b.mean(axis=-1), ours, theirs)


def pearson(xs: Sequence[float], ys: Sequence[float]) -> Estimate | None:
    """None if either side never varies."""
    return _bootstrap(_correlation, xs, ys)


def spearman(xs: Sequence[float], ys: Sequence[float]) -> Estimate | None:
    return pearson(_ranks(xs), _ranks(ys))


def alpha(tasks: Sequence[Sequence[Sequence[float]]]) -> Estimate | None:
    """Krippendorff's alpha for interval data. A task is a list of units, each with two or more raters' marks.

    Whole tasks are resampled, since marks are relative to the others for a task. None if the marks never vary.
    """

    def sums(units: Sequence[Sequence[float]]) -> tuple[float, ...]:
        each = [(len(marks), sum(marks), sum(mark * mark for mark in marks)) for marks in units]
        within = sum((n * squares - total**2) / (n - 1) for n, total, squares in each)
        return within, *(sum(unit[column] for unit in each) for column in range(3))

    def statistic(*columns: Column) -> Column:
        within, n, total, squares = (column.sum(axis=-1) for column in columns)
        return np.asarray(1 - within * (n - 1) / (n * squares - total**2))

    return _bootstrap(statistic, *zip(*map(sums, tasks), strict=True))


def _ranks(values: Sequence[float]) -> list[float]:
    """Ties share the mean of their places."""
    ordered = np.sort(values)
    return [
        float(r) for r in (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2
    ]


def _correlation(xs: Column, ys: Column) -> Column:
    xs, ys = xs - xs.mean(axis=-1, keepdims=True), ys - ys.mean(axis=-1, keepdims=True)
    spread = np.sqrt((xs**2).sum(axis=-1) * (ys**2).sum(axis=-1))
    return np.where(spread > 1e-12, (xs * ys).sum(axis=-1) / spread, np.nan)


def _bootstrap(statistic: Callable[..., Column], *columns: Sequence[float]) -> Estimate | None:
    data, n = np.asarray(columns, dtype=float), len(columns[0])
    if not n:
        return None
    with np.errstate(all="ignore"):
        value = float(statistic(*data))
        if not np.isfinite(value):
            return None
        if n < FEWEST:
            return Estimate(value, n)
        random, batch = np.random.default_rng(0), 100  # In batches, to bound the memory for a large suite.
        draws = np.concatenate(
            [statistic(*data[:, random.integers(n, size=(batch, n))]) for _ in range(RESAMPLES // batch)]
        )
    low, high = np.percentile(draws[np.isfinite(draws)], [2.5, 97.5])
    return Estimate(value, n, float(low), float(high))
