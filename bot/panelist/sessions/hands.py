"""Ranking more entries than anyone can read: each person marks a short hand, dealt by Thompson sampling.

An entry's chance of being dealt follows its chance of being among the best, so marks go where they decide
something. The constants were chosen by replaying real votes, with benchmarks/quality/hands.py.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random

HAND = 10
RUN_OFF = 10
_PRIOR = 6
"""Until it has about this many marks, an entry is taken to be nearer the average than its marks say."""
_LENIENCY_PRIOR = 5
_SHARPNESS = 4
"""Plain Thompson sampling explores as if the vote would never end. This counts the evidence several times."""
_STALE = 1.05
"""The estimate is made again once the marks have grown by this much."""
_SMALL_BOARD, _FAIR_HEARING = 50, 5
"""On a small board the least seen go first, until each has had this many marks. A small group makes few."""
_UNSEEN = -1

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


class Dealer:
    """Deals one vote's hands. To estimate anew for each would cost the square of the crowd."""

    def __init__(self) -> None:
        self._marked = self._stale_at = 0.0
        self._shares: dict[int, float] = {}
        self._shown: Counter[int] = Counter()

    def note(self, marks: int) -> None:
        """That many more marks have been made."""
        self._marked += marks

    def deal(self, among: Sequence[int], people: Callable[[], Sequence[Marks]], random: Random) -> list[int]:
        """A hand of these entries, in an order that says nothing of how they stand."""
        if self._marked >= self._stale_at:
            everyone = people()
            self._shares = estimate([_UNSEEN], everyone)
            self._shown = Counter(entry for marks in everyone for entry in marks)
            self._marked = self._shown.total()
            self._stale_at = self._marked * _STALE

        def draw(entry: int) -> float:
            share = self._shares.get(entry, self._shares[_UNSEEN])
            weight = _SHARPNESS * (self._shown[entry] + _PRIOR)
            return random.betavariate(share * weight, (1 - share) * weight)

        fair = _FAIR_HEARING * (len(self._shown.keys() | among) <= _SMALL_BOARD)
        hand = sorted(among, key=lambda entry: (min(self._shown[entry], fair), -draw(entry)))[:HAND]
        return random.sample(hand, len(hand))
