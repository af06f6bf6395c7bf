"""Counting votes. Code counts, never a model, and people and personas are counted apart."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from panelist.turns import Author, Turn


@dataclass(frozen=True)
class Count:
    votes: Mapping[int, int]
    """By turn number."""
    voters: int
    abstentions: int

    def of(self, entry: Turn) -> int:
        return self.votes.get(entry.number, 0)

    def __str__(self) -> str:
        abstained = f", {self.abstentions} abstained" if self.abstentions else ""
        return f"{self.voters or 'none'} voted{abstained}"


@dataclass(frozen=True)
class Tally:
    ranking: tuple[Turn, ...]
    """Every entry, best first. Ties go by the other group's votes, and then by lot."""
    people: Count
    panel: Count
    decided_by: Literal["people", "panel", "nobody"]
    binding: bool
    """False when the panel only recommends."""
    too_close: bool = False
    """People decided, by a lead that a few other voters could well have reversed."""
    rounds: str = ""
    """How a vote of hands came to its last ten, in a sentence."""
    finalists: int = 0
    """If there was such a vote, how many of `ranking` the counts are for."""

    @property
    def winners(self) -> tuple[Turn, ...]:
        """Those with the most deciding votes: several in a tie, and none if nobody voted."""
        count = self.people if self.decided_by == "people" else self.panel
        most = max(count.votes.values(), default=0)
        return tuple(entry for entry in self.ranking if most and count.of(entry) == most)

    def level_with(self, entry: Turn) -> list[Turn]:
        """The entries ranked below this one that have as many deciding votes, if it has any."""
        count = self.people if self.decided_by == "people" else self.panel
        below = self.ranking[self.ranking.index(entry) + 1 :]
        return [other for other in below if count.of(other) == count.of(entry) > 0]

    def votes_for(self, entry: Turn) -> str:
        """Such as "people 3 · panel 2"."""
        if self.finalists and entry not in self.ranking[: self.finalists]:
            return "not in the run-off"
        counts = (("people", self.people), ("panel", self.panel))
        return " · ".join(f"{name} {count.of(entry)}" for name, count in counts if count.voters) or "no votes"

    def __str__(self) -> str:
        """Who voted, who decided, and any tie, in a line."""
        outcome = {
            "people": "People decide.",
            "panel": "The panel decides." if self.binding else "The panel recommends.",
            "nobody": "With no votes, the order is by lot.",
        }[self.decided_by]
        tied = [entry.label or entry.gist for entry in self.winners]
        tie = f" Tied for first: {', '.join(tied)}." if len(tied) > 1 else ""
        if self.too_close and not tie:
            first, second = (entry.label or entry.gist for entry in self.ranking[:2])
            tie = f" The lead of {first} over {second} is too close to call."
        panel = f" · Panel: {self.panel}" * bool(self.panel.voters or self.panel.abstentions)
        return f"{self.rounds} People: {self.people}{panel}. {outcome}{tie}".lstrip()


@dataclass(frozen=True)
class Poll:
    chose: Mapping[str, tuple[Author, ...]]
    """The people who chose each option, in the options' order."""

    def __bool__(self) -> bool:
        return any(self.chose.values())

    def __str__(self) -> str:
        return " · ".join(f"{option}: {len(people)}" for option, people in self.chose.items())


def tally(
    entries: Sequence[Turn], people: Iterable[Sequence[int]], panel: Iterable[Sequence[int]], decision: str
) -> Tally:
    """Count approval ballots of turn numbers. `entries` come in the order that settles what votes cannot."""
    standing = {entry.number for entry in entries}

    def count(ballots: Iterable[Sequence[int]]) -> Count:
        valid = [standing.intersection(ballot) for ballot in ballots]
        cast = sum(map(bool, valid))
        return Count(Counter(pick for ballot in valid for pick in ballot), cast, len(valid) - cast)

    people = list(people)
    by_people, by_panel = count(people), count(panel)
    decided_by: Literal["people", "panel", "nobody"] = "panel" if by_panel.voters else "nobody"
    if by_people.voters and (decision != "panel" or not by_panel.voters):
        decided_by = "people"
    first, second = (by_people, by_panel) if decided_by == "people" else (by_panel, by_people)
    ranking = sorted(entries, key=lambda entry: (-first.of(entry), -second.of(entry)))
    binding = decided_by == "people" or decision == "panel"
    close = decided_by == "people" and len(ranking) > 1 and _too_close(people, *ranking[:2])
    return Tally(tuple(ranking), by_people, by_panel, decided_by, binding, close)


def _too_close(ballots: Iterable[Sequence[int]], first: Turn, second: Turn) -> bool:
    """A sign test, one-sided at 90%, on the ballots that tell the two apart. Two voters are no sample."""
    leanings = [lean for ballot in ballots if (lean := (first.number in ballot) - (second.number in ballot))]
    return len(leanings) > 2 and sum(leanings) < 1.28 * len(leanings) ** 0.5
