"""Grouping a session's ideas by what they say and by what built on what, with no model at hand.

The embeddings that the session saved are used if they cover its ideas. Otherwise shared words stand in.
"""

import base64
import math
import re
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from panelist.archive.record import Shown
from panelist_storage.rows import StepRow
from panelist_storage.words import located, words

_ALIKE_IN_WORDS = 0.07
_ALIKE_IN_MEANING = 0.02
_KINSHIP = 0.35
_STEM = 6
_MOST = 300
"""Clustering compares every pair again after each join, which a crowd's ideas are too many for."""
# In other languages, such words are discounted only for being frequent.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """about after again also allow allows allowing because been before being between both could each
        either every from give gives have help helps into just like make makes making more most much only
        other over same should some such than that their them then there these they this those through under
        using very what when where which while will with within without would your""",
    )
)


def vector_key(text: str) -> int:
    """What a saved vector is found by."""
    return zlib.crc32(" ".join(words(text)).encode())


def without_vectors(saved: dict[str, Any], texts: Iterable[str]) -> dict[str, Any]:
    """Saved embeddings in which each of these texts has a stand-in, which says nothing of it."""
    going, vectors, keys = set(map(vector_key, texts)), list(saved["vectors"]), list(saved["keys"])
    for place in (place for place, key in enumerate(saved["keys"]) if key in going):
        size = len(base64.b64decode(vectors[place])) // 2
        axis = struct.pack(f"<{size}e", *(n == place % size for n in range(size)))
        vectors[place], keys[place] = base64.b64encode(axis).decode(), 0
    return saved | {"vectors": vectors, "keys": keys}


def themes(ideas: Sequence[Shown], topic: str, steps: Iterable[StepRow] = ()) -> list[dict[str, Any]]:
    """Each group's `ideas`, by id, and as its `name` the words they share. Loners come last, with no name."""
    if not ideas:
        return []
    if len(ideas) > _MOST:
        return [{"name": "", "ideas": [idea.id for idea in ideas]}]
    import numpy as np

    given = _terms(topic)
    terms = [{stem: word for stem, word in _terms(idea.text).items() if stem not in given} for idea in ideas]
    spread = Counter(stem for own in terms for stem in own)
    weight = {stem: math.log((1 + len(ideas)) / count) for stem, count in spread.items()}

    saved = _saved_vectors(steps)
    keys = [vector_key(idea.text) for idea in ideas]
    known = {key: np.frombuffer(saved[key], "<f2").astype(float) for key in keys if key in saved}
    if 2 * len(known) > len(ideas) and len({len(vector) for vector in known.values()}) == 1:
        # What all the ideas have in common is the topic, and says nothing about which belong together.
        common = np.mean(list(known.values()), axis=0)
        vectors, least = np.array([known.get(key, common) - common for key in keys]), _ALIKE_IN_MEANING
    else:
        vectors = np.array([[weight[stem] * (stem in own) for stem in spread] for own in terms])
        least = _ALIKE_IN_WORDS
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    kin = np.array([[other.id in idea.parents for other in ideas] for idea in ideas])
    groups = _cluster(vectors @ vectors.T + _KINSHIP * (kin | kin.T), least)

    named = [
        (_name([terms[n] for n in group], spread) or f"Group {place}", group)
        for place, group in enumerate(groups, 1)
        if len(group) > 1
    ]
    named.append(("", [group[0] for group in groups if len(group) == 1]))
    return [{"name": name, "ideas": [ideas[n].id for n in group]} for name, group in named if group]


def _saved_vectors(steps: Iterable[StepRow]) -> dict[int, bytes]:
    batches = (step.result for step in steps if step.kind == "embed" and step.result["kind"] == "semantic")
    return {
        key: base64.b64decode(vector)
        for batch in batches
        for key, vector in zip(batch.get("keys", ()), batch["vectors"], strict=False)
    }


def _cluster(alike: Any, least: float) -> list[list[int]]:
    """Average linkage over a matrix of similarities, the largest group first."""
    groups = [[n] for n in range(len(alike))]
    alike[range(len(alike)), range(len(alike))] = -math.inf
    while alike.max() >= least:
        a, b = sorted(divmod(int(alike.argmax()), len(alike)))
        share = len(groups[a]) / len(groups[a] + groups[b])
        alike[a, :] = alike[:, a] = share * alike[a] + (1 - share) * alike[b]
        alike[b, :] = alike[:, b] = -math.inf
        groups[a], groups[b] = sorted(groups[a] + groups[b]), []
    return sorted(filter(None, groups), key=len, reverse=True)


def _name(terms: Sequence[Mapping[str, str]], spread: Mapping[str, int]) -> str:
    """The words that recur in a group, and are used mostly there."""
    shared = Counter(stem for own in terms for stem in own)
    best = [stem for stem, count in shared.most_common() if count > 1 and count > 0.6 * spread[stem]]
    spelt = {stem: word for own in reversed(terms) for stem, word in own.items()}
    return " · ".join(spelt[stem] for stem in best[:3])


def _terms(text: str) -> dict[str, str]:
    """Each telling word by its opening letters or, in a script without spaces, each pair of characters."""
    found = located(text)
    pairs = (text[a.start : b.stop] for a, b in pairwise(found) if a.stop == b.start)
    telling = (word for word in found if len(word.text) > 3 and word.text not in _FILLER)
    return {pair: pair for pair in pairs} | {
        word.text.removesuffix("s")[:_STEM]: text[word.start : word.stop].lower() for word in telling
    }
