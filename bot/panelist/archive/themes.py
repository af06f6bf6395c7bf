"""Grouping ideas by their words and their lineage, with no model at hand."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from panelist_storage.words import located

Idea = Mapping[str, Any]

_ALIKE = 0.07
_KINSHIP = 0.35
_STEM = 5
# In other languages, such words are discounted only for being frequent.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """about after again also allow allows because been before being between both could each either every
        from give gives have help helps into just like make makes more most much only other over same should
        some such than that their them then there these they this those through under using very what when
        where which while will with within without would your""",
    )
)


@dataclass(frozen=True)
class Theme:
    name: str
    """The words that its ideas share. Empty for the ideas that are like no other."""
    ideas: list[Idea]


def themes(ideas: Sequence[Idea], topic: str) -> list[Theme]:
    given = _terms(topic)
    terms = [
        {stem: word for stem, word in _terms(idea["text"]).items() if stem not in given} for idea in ideas
    ]
    spread = Counter(stem for own in terms for stem in own)
    weight = {stem: math.log((1 + len(ideas)) / count) for stem, count in spread.items()}
    vectors = np.array([[weight[stem] * (stem in own) for stem in spread] for own in terms])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    kin = np.array([[other["id"] in idea["parents"] for other in ideas] for idea in ideas])
    groups = _cluster(vectors @ vectors.T + _KINSHIP * (kin | kin.T))

    def name(group: list[int]) -> str:
        shared = Counter(stem for n in group for stem in terms[n])
        best = sorted((s for s in shared if shared[s] > 1), key=lambda s: -(shared[s] ** 2) * weight[s])
        spelt = {stem: word for n in reversed(group) for stem, word in terms[n].items()}
        return " · ".join(spelt[stem] for stem in best[:3]) or "Built on each other"

    found = [Theme(name(group), [ideas[n] for n in group]) for group in groups if len(group) > 1]
    alone = [ideas[group[0]] for group in groups if len(group) == 1]
    return [*found, Theme("", alone)] if alone else found


def _cluster(alike: Any) -> list[list[int]]:
    """Average linkage, the largest group first."""
    groups = [[n] for n in range(len(alike))]
    np.fill_diagonal(alike, -np.inf)
    while alike.max() >= _ALIKE:
        a, b = sorted(divmod(int(alike.argmax()), len(alike)))
        alike[a, :] = alike[:, a] = np.average(
            alike[[a, b]], axis=0, weights=[len(groups[a]), len(groups[b])]
        )
        alike[b, :] = alike[:, b] = -np.inf
        groups[a], groups[b] = sorted(groups[a] + groups[b]), []
    return sorted(filter(None, groups), key=len, reverse=True)


def _terms(text: str) -> dict[str, str]:
    """Each telling word by its opening letters or, in a script without spaces, each pair of characters."""
    found = located(text)
    pairs = (text[a.start : b.stop] for a, b in pairwise(found) if a.stop == b.start)
    telling = (word for word in found if len(word.text) > 3 and word.text not in _FILLER)
    return {pair: pair for pair in pairs} | {
        word.text.removesuffix("s")[:_STEM]: text[word.start : word.stop].lower() for word in telling
    }
