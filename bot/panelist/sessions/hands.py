"""Ranking more entries than anyone can read: each person marks a short hand, dealt by Thompson sampling.

An entry's chance of being dealt follows its chance of being among the best, so marks go where they decide
something. The constants were chosen by replaying real votes, with benchmarks/quality/hands.py.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

HAND = 10
RUN_OFF = 10
_PRIOR = 6
"""Until it has about this many marks, an entry is taken to be nearer the average than its marks say."""
_LENIENCY_PRIOR = 5
_SHARPNESS = 4
"""Plain Thompson sampling explores as if the vote would never end. This counts the evidence several times."""

Marks = Mapping[int, bool]
"""One person's: for each entry that they saw, whether they backed it."""


def estimate(entries: Iterable[int], people: Sequence[Marks]) -> dict[int, float]:
    """The share of people who would back each entry, allowing for those who back nearly all or nearly none."""
    shown = Counter(entry for marks in people for entry in marks)
    usual = (sum(sum(marks.values()) for marks in people) + 1) / (shown.total() + 2)
    shares = dict.fromkeys([*entries, *shown], usual)
    for fitted in (False, True, True):
        backing = dict.fromkeys(shares, _PRIOR * usual)
        for marks in people:
            surplus = sum(backed - shares[entry] for entry, backed in marks.items()) if fitted else 0.0
            for entry, backed in marks.items():
                backing[entry] += backed - surplus / (len(marks) + _LENIENCY_PRIOR)
        shares = {
            entry: min(max(sum_ / (shown[entry] + _PRIOR), 0.01), 0.99) for entry, sum_ in backing.items()
        }
    return shares


def deal(among: Sequence[int], people: Sequence[Marks], random: Random) -> list[int]:
    """A hand of these entries, in an order that says nothing of how they stand."""
    shares, shown = estimate(among, people), Counter(entry for marks in people for entry in marks)

    def draw(entry: int) -> float:
        weight = _SHARPNESS * (shown[entry] + _PRIOR)
        return random.betavariate(shares[entry] * weight, (1 - shares[entry]) * weight)

    hand = sorted(among, key=draw, reverse=True)[:HAND]
    return random.sample(hand, len(hand))
