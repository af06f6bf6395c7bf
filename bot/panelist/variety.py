"""Finding duplicates among ideas, and choosing the most varied where no model can judge their merit."""

from collections.abc import Sequence

from panelist.models import Embeddings

SAME = 0.7
"""From this similarity up, two ideas are one."""
OFF_TOPIC = 0.5
"""An idea is dropped if it is less near the topic than this share of the median. Embedders differ in scale."""
DRIFT_PENALTY = 0.5
"""Variety alone would reward nonsense, so an idea further from the topic than the median counts for less."""
_NEIGHBOURS = 8
_WORTH_THREADS = 500
"""For fewer ideas, BLAS's threads spin for far longer after the product than it takes."""


class Variety:
    """Made from the embeddings of a topic and then of its ideas. An idea goes by its index among the ideas."""

    def __init__(self, embeddings: Embeddings) -> None:
        import numpy as np

        vectors = np.asarray(embeddings.vectors, dtype=float)
        topic, ideas = vectors[0], vectors[1:]
        nearness = np.einsum("ik,k->i", ideas, topic)
        # All ideas share the topic's direction, which says nothing of how they differ.
        rest = ideas - np.outer(nearness, topic)
        lengths = np.linalg.norm(rest, axis=1, keepdims=True)
        says_more = lengths > 0.05
        rest = np.where(says_more, rest / np.maximum(lengths, 0.05), topic)
        self._similarity = np.einsum("ik,jk->ij", rest, rest, optimize=len(rest) > _WORTH_THREADS)
        # Shared letters say little about whether an idea is on the point.
        usual = float(np.median(nearness)) if embeddings.kind == "semantic" and len(ideas) else 0.0
        fit = np.minimum(nearness / usual, 1) if usual > 0 else np.ones(len(ideas))
        # The topic said again is unlike every idea, and would otherwise be picked for that.
        self._fit = fit * says_more[:, 0]

    def choose(self, count: int, *, kept: int = 0) -> dict[int, list[int]]:
        """The first `kept` ideas and up to `count` more, most valuable first, each with its duplicates.

        Each pick is the idea that those before it explain least: the greedy way to the largest determinant.
        """
        similarity, size = self._similarity, len(self._fit)
        unexplained = similarity.copy()
        chosen: list[int] = []
        while len(chosen) < kept + count:
            if len(chosen) < kept:
                pick = len(chosen)
            else:
                taken = similarity[chosen].max(axis=0, initial=0) >= SAME
                left = [i for i in range(size) if not taken[i] and self._fit[i] >= OFF_TOPIC]
                if not left:
                    break
                worth = unexplained.diagonal() * (1 - DRIFT_PENALTY * (1 - self._fit))
                pick = max(left, key=lambda i: (round(float(worth[i]), 2), -similarity[i].sum()))
            chosen.append(pick)
            if unexplained[pick, pick] > 1e-6:
                unexplained -= unexplained[:, [pick]] * unexplained[pick] / unexplained[pick, pick]
        duplicates: dict[int, list[int]] = {pick: [] for pick in chosen}
        for index in range(size):
            if chosen and index not in duplicates and similarity[index, chosen].max() >= SAME:
                duplicates[chosen[similarity[index, chosen].argmax()]].append(index)
        return duplicates

    def twin(self, idea: int, among: Sequence[int], least: float = SAME) -> int | None:
        """The one of these that is the same idea, if any is."""
        nearest = self.nearest(idea, among, 1)
        return nearest[0] if nearest and self._similarity[idea, nearest[0]] >= least else None

    def nearest(self, idea: int, among: Sequence[int], count: int) -> list[int]:
        order = (-self._similarity[idea, list(among)]).argsort(kind="stable")
        return [among[place] for place in order[:count]]

    def neighbourhoods(self, size: int) -> list[list[int]]:
        """All of the ideas in groups of at most `size`, so that each is with its likeliest duplicates.

        The closest pairs are joined first, while their groups fit. The groups are then packed together.
        """
        import numpy as np

        similarity = self._similarity
        nearest = np.argsort(-similarity, axis=1)[:, 1 : _NEIGHBOURS + 1].tolist()
        pairs = sorted((-similarity[a, b], a, b) for a, others in enumerate(nearest) for b in others)
        group = {index: [index] for index in range(len(nearest))}
        for _, a, b in pairs:
            if group[a] is not group[b] and len(group[a]) + len(group[b]) <= size:
                group[a] += group[b]
                group |= dict.fromkeys(group[b], group[a])
        packed: list[list[int]] = []
        for members in sorted(
            (own for index, own in group.items() if own[0] == index), key=len, reverse=True
        ):
            if (room := next((one for one in packed if len(one) + len(members) <= size), None)) is None:
                packed.append(room := [])
            room += members
        return packed

    def furthest(self, among: Sequence[int], away_from: Sequence[int]) -> int:
        """The idea that is least like its nearest in `away_from`."""
        return min(among, key=lambda i: self._similarity[i, list(away_from)].max(initial=-1))
