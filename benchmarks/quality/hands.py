"""How well hands find a crowd's best ten, replayed on real votes.

    python benchmarks/quality/hands.py FOLDER

FOLDER holds comments.csv and participants-votes.csv of a Polis conversation. Each trial draws 100 accepted
statements that 100 or more people voted on, and voters who saw half of those. A voter is dealt only what they
really voted on, and backs what they agreed with. The ten that come out are judged by everyone else's votes.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean, stdev

from panelist.sessions import hands

CROWDS = ((10, 1), (30, 1), (30, 2), (100, 1))
"""People, and the hands that each marks."""
FIRST_SEED = 10_000
"""The constants in hands.py were chosen on other draws."""


def read(folder: Path) -> list[dict[int, bool]]:
    with (folder / "comments.csv").open(encoding="utf-8") as file:
        accepted = [row["comment-id"] for row in csv.DictReader(file) if row["moderated"] == "1"]
    with (folder / "participants-votes.csv").open(encoding="utf-8") as file:
        return [{int(n): row[n] == "1" for n in accepted if row[n]} for row in csv.DictReader(file)]


class Evenly(hands.Dealer):
    def deal(
        self, among: Sequence[int], people: Callable[[], Sequence[hands.Marks]], random: Random
    ) -> list[int]:
        shown = Counter(entry for marks in people() for entry in marks)
        return sorted(among, key=lambda entry: shown[entry] + random.random())[: hands.HAND]


def gain(
    voters: list[dict[int, bool]], size: int, each: int, kind: type[hands.Dealer], trials: int
) -> list[float]:
    """For each trial, the share of the possible gain over a random ten."""
    seen = Counter(entry for votes in voters for entry in votes)
    agreed = Counter(entry for votes in voters for entry, yes in votes.items() if yes)
    gains = []
    for random in map(Random, range(FIRST_SEED, FIRST_SEED + trials)):
        entries = random.sample(sorted(entry for entry, count in seen.items() if count >= 100), 100)
        crowd = random.sample([votes for votes in voters if len(votes.keys() & entries) >= 50], size)
        people: list[dict[int, bool]] = []
        dealer = kind()
        for votes in crowd:
            people.append(marks := {})
            for _ in range(each):
                hand = dealer.deal([n for n in entries if n in votes and n not in marks], people.copy, random)
                dealer.note(len(hand))
                marks |= {entry: votes[entry] for entry in hand}
        truth = {
            n: (agreed[n] - sum(v.get(n, 0) for v in crowd)) / (seen[n] - sum(n in v for v in crowd))
            for n in entries
        }
        best = sorted(entries, key=hands.estimate(entries, people).__getitem__)[-10:]
        usual = fmean(truth.values())
        gains.append(
            (fmean(map(truth.__getitem__, best)) - usual) / (fmean(sorted(truth.values())[-10:]) - usual)
        )
    return gains


def main(folder: Path, trials: int) -> None:
    voters = read(folder)
    for size, each in CROWDS:
        found = (gain(voters, size, each, kind, trials) for kind in (Evenly, hands.Dealer))
        even, dealt = (f"{fmean(one):.1%} ± {1.96 * stdev(one) / trials**0.5:.1%}" for one in found)
        print(f"{size} people x {each * hands.HAND} marks: evenly {even}, in hands {dealt}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=400)
    main(**vars(parser.parse_args()))
