"""Measures of embeddings. Every function takes unit vectors, one a row."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from panelist.metrics import Vectors

RIDGE = 1e-3


def without(vectors: Vectors, direction: Sequence[float]) -> Vectors:
    """The vectors with one direction projected out, at unit length again.

    With the task's direction left in, ideas that repeat its words look alike, and ideas that ignore it
    look varied. An item that only restates the task has nothing left, and stays zero.
    """
    rows, axis = np.asarray(vectors, dtype=float), np.asarray(direction, dtype=float)
    rest = rows - np.outer(rows @ axis, axis)
    lengths = np.linalg.norm(rest, axis=1, keepdims=True)
    unit: Vectors = np.divide(rest, lengths, out=np.zeros_like(rest), where=lengths > 1e-4).tolist()
    return unit


def vendi(vectors: Vectors) -> float:
    """The effective number of different items: exp of the entropy of the eigenvalues of K/n."""
    shares = np.linalg.eigvalsh(_similarities(vectors) / len(vectors))
    shares = shares[shares > 1e-12]
    return float(np.exp(-(shares * np.log(shares)).sum()))


def mean_distance(vectors: Vectors) -> float:
    """The mean cosine distance over all pairs, of which there must be one."""
    return float(1 - _similarities(vectors)[np.triu_indices(len(vectors), 1)].mean())


def distances_from(vectors: Vectors, corpus: Vectors) -> list[float]:
    """For each vector, 1 − its highest cosine to the corpus."""
    return [float(1 - nearest) for nearest in (np.asarray(vectors) @ np.asarray(corpus).T).max(axis=1)]


def volume_gain(vectors: Vectors, corpus: Vectors) -> float:
    """How much the log determinant of the corpus's covariance grows when the vectors join it."""
    return _log_volume(np.vstack([corpus, vectors])) - _log_volume(np.asarray(corpus, dtype=float))


def _similarities(vectors: Vectors) -> NDArray[np.float64]:
    rows = np.asarray(vectors, dtype=float)
    empty = ~rows.any(axis=1)
    # Items with nothing left are all the same item.
    similarities: NDArray[np.float64] = rows @ rows.T + np.outer(empty, empty)
    return similarities


def _log_volume(rows: NDArray[np.float64]) -> float:
    centred = rows - rows.mean(axis=0)
    # With fewer rows than dimensions the covariance is singular, so a ridge keeps the logarithm finite.
    covariance = centred.T @ centred / len(rows) + RIDGE * np.eye(rows.shape[1])
    return float(np.linalg.slogdet(covariance).logabsdet)
