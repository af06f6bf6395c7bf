"""Ending a debate: the judge's finding, the people's polls, and which of them decides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from panelist import FollowUp, Poll, Result, Session, Turn
from panelist_plugins.debate import prompts
from panelist_plugins.shared.choice import choose

_WORDS = 45


def option(side: Turn) -> str:
    """A side as it stands on a ballot."""
    return f"{side.label}: {side.ref}"


@dataclass(frozen=True)
class Outcome:
    sides: Sequence[Turn]
    judged: Turn | None
    winner: Turn | None
    by_people: bool
    notes: Sequence[str]
    """Who decided."""
    polls: Mapping[str, Poll]

    @classmethod
    def of(
        cls, session: Session, sides: Sequence[Turn], judged: Turn | None, before: Poll, after: Poll
    ) -> Self:
        decision, votes = session.options.decision, [len(after.chose[option(side)]) for side in sides]
        favoured = [side for side, count in zip(sides, votes, strict=True) if count and count == max(votes)]
        by_people = len(favoured) == 1 and (decision != "panel" or not judged)
        notes = []
        if by_people:
            notes.append("People decide.")
            if judged:
                notes[0] += (
                    " The judge agrees." if judged in favoured else f" The judge found for {judged.label}."
                )
        elif judged:
            notes.append("The judge decides." if decision == "panel" else "The judge recommends it.")
        notes += ["People are tied."] * (len(favoured) > 1)
        winner = favoured[0] if by_people else judged
        return cls(sides, judged, winner, by_people, notes, {"before": before, "after": after})

    def result(self, heading: str, reasons: Sequence[str]) -> Result:
        sides, winner, polls = self.sides, self.winner, self.polls
        counts = [f"{when.capitalize()}: {_count(poll, sides)}" for when, poll in polls.items() if poll]
        data = {
            "answer": winner.ref if winner else "",
            "judge": self.judged and self.judged.label,
            "decided_by": "people" if self.by_people else "panel" if winner else "nobody",
            **{
                when: {side.label: len(poll.chose.get(option(side), ())) for side in sides}
                for when, poll in polls.items()
            },
        }
        return Result(
            "\n".join([heading, *self.notes, *reasons, *counts]).strip(),
            sorted(sides, key=lambda side: side != winner),
            data,
            [FollowUp("Make a plan", "synthesize", winner), FollowUp("Talk it over", "chat")],
        )


async def verdict(session: Session, sides: Sequence[Turn], said: Sequence[Turn], before: Poll) -> Result:
    """As in the papers: which side argued better."""
    after = await session.poll(
        "after", prompts.AFTER, [*map(option, sides), prompts.UNDECIDED], button="Vote"
    )
    judged = await _judge(session, sides, said) if said and session.options.decision != "people" else None
    outcome = Outcome.of(session, sides, judged, before, after)
    winner = outcome.winner
    reasons = await _explain(session, sides, said, judged, winner) if said else []
    return outcome.result(f"**{winner.label} wins:** {winner.ref}" if winner else "**No verdict**", reasons)


async def _judge(session: Session, sides: Sequence[Turn], said: Sequence[Turn]) -> Turn | None:
    order = {side.label: side for side in await session.shuffle("verdict/order", sides)}
    options = {label: option(side) for label, side in order.items()}
    pick = await choose(
        session, "verdict", session.chair, prompts.WINNER, options, seeing=said, blind=True, closing=True
    )
    return order.get(pick or "")


async def _explain(
    session: Session, sides: Sequence[Turn], said: Sequence[Turn], judged: Turn | None, winner: Turn | None
) -> list[str]:
    """With no winner, each side's best point is what the room has to go on."""
    questions = (
        {"The judge's reasons": prompts.REASONS.format(side=judged.label, position=judged.ref)}
        if judged
        else {}
    )
    for side in sides:
        if side != winner:
            questions[f"Best point for {side.label}"] = prompts.BEST_POINT.format(position=side.ref)
    if winner:
        questions["What would change it"] = prompts.WOULD_CHANGE.format(position=winner.ref)
    lines = []
    for n, (heading, prompt) in enumerate(questions.items()):
        turn = await session.ask(
            f"verdict/{n}",
            session.chair,
            prompt,
            seeing=said,
            blind=True,
            words=_WORDS,
            kind="verdict",
            audience="backstage",
            closing=True,
        )
        lines += [f"- **{heading}:** {turn.ref}"] if turn else []
    return lines


def _count(poll: Poll, sides: Sequence[Turn]) -> str:
    names = {option(side): side.label for side in sides}
    return " · ".join(f"{names.get(chosen, chosen)} {len(people)}" for chosen, people in poll.chose.items())
