"""Ending a debate: the judge's finding, the people's polls, and which of them decides."""

from collections.abc import Sequence

from panelist import FollowUp, Poll, Result, Session, Turn
from panelist_plugins.debate import prompts
from panelist_plugins.shared.choice import choose

_WORDS = 45


def option(side: Turn) -> str:
    """A side as it stands on a ballot."""
    return f"{side.label}: {side.ref}"


async def verdict(
    session: Session, sides: Sequence[Turn], said: Sequence[Turn], before: Poll, after: Poll
) -> Result:
    decision = session.options.decision
    judged = await _judge(session, sides, said) if said and decision != "people" else None
    votes = [len(after.chose[option(side)]) for side in sides]
    favoured = [side for side, count in zip(sides, votes, strict=True) if count and count == max(votes)]
    chosen = favoured[0] if len(favoured) == 1 else None
    by_people = chosen is not None and (decision != "panel" or not judged)
    winner = chosen if by_people else judged

    lines = [f"**{winner.label} wins:** {winner.ref}" if winner else "**No verdict**"]
    if by_people:
        lines.append("People decide." + (f" The judge found for {judged.label}." if judged else ""))
    elif winner:
        lines.append("The judge decides." if decision == "panel" else "The judge recommends it.")
    if len(favoured) > 1:
        lines.append("People are tied.")
    lines += await _explain(session, sides, said, judged, winner) if said else []
    lines += [
        f"{when}: {_count(poll, sides)}" for when, poll in (("Before", before), ("After", after)) if poll
    ]

    decided_by = "people" if by_people else "panel" if winner else "nobody"
    polls = {
        when: {side.label: len(poll.chose[option(side)]) for side in sides}
        for when, poll in (("before", before), ("after", after))
    }
    return Result(
        "\n".join(lines),
        sorted(sides, key=lambda side: side != winner),
        {"answer": winner.ref if winner else "", "judge": judged and judged.label, "decided_by": decided_by}
        | polls,
        [FollowUp("Make a plan", "synthesize", winner), FollowUp("Talk it over", "chat")],
    )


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
