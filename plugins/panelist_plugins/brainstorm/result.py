"""The result: the winners and a wild card, each with its strongest objection and its cheapest test."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from panelist import FollowUp, Result, Session, Tally, Turn
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.frame import corrections

PICKS = 3
MOST_RECALLED = 60
"""How many ideas are looked for in the channel's past."""
_RUNNERS_UP = 12
"""How many of the other ideas the wild card is chosen from."""


@dataclass(frozen=True)
class Weighed:
    idea: Turn
    notes: Mapping[str, Turn]
    """Its "objection" and its "test", less any that the chair did not give."""


Weigh = Callable[[Session, Tally, Sequence[Turn]], Awaitable[list[Weighed]]]
"""Gives the winners in order, and then any wild card."""


class _Note(BaseModel):
    id: int
    objection: str = Field(description="at most 20 words")
    test: str = Field(description="at most 25 words")


class _Notes(BaseModel):
    thinking: str = Field(
        default="", description="what about this asker's situation matters most, in at most 50 words"
    )
    notes: list[_Note]


async def at_the_board(session: Session, ideas: Sequence[Turn]) -> Result:
    await _name_authors(session)
    return Result(_count(ideas), ideas, {"merged": _merged(ideas)})


async def conclude(session: Session, tally: Tally, weigh: Weigh) -> Result:
    if not (top := tally.ranking[: session.options.top]):
        return Result("Every idea was removed.")
    # Whichever of a tie the lot puts first has not won, so its rivals are weighed too.
    tied = tally.winners if tally.winners[1:] else ()
    if len(top) < len(tied) <= PICKS:
        top = tied
    weighed = await weigh(session, tally, top)
    await _name_authors(session)
    warnings = {item.number: item.warning for item in await session.board.items("warnings")}
    paragraphs, picks = [], []
    for place, one in enumerate(weighed):
        won = tally.decided_by == "people" and tally.winners == (one.idea,)
        idea, heading = (
            one.idea,
            "Winner: " if won else "Wild card: " * (place >= len(top) and one.idea not in tied),
        )
        lines = [f"**{heading}{idea.label}** {idea.ref} ({idea.byline}; {tally.votes_for(idea)})"]
        if warning := warnings.get(idea.number):
            lines.append(f"- ⚠ {warning}")
        lines += [f"- {name.capitalize()}: {turn.ref}" for name, turn in one.notes.items()]
        paragraphs.append("\n".join(lines))
        picks.append({"label": idea.label, "idea": idea.ref} | {name: t.ref for name, t in one.notes.items()})
    written_up = {one.idea.number for one in weighed}
    if level := [idea for idea in tally.level_with(top[-1]) if idea.number not in written_up]:
        named = [f"**{idea.label}** {idea.gist}" for idea in level[:3]] + [idea.label for idea in level[3:]]
        paragraphs.insert(len(top), f"Tied with {top[-1].label}: {' · '.join(named)}")
    if tied and tally.decided_by == "people":
        paragraphs.insert(0, prompts.TIE.format(tied=" ".join(idea.label for idea in tied)))
    wild = next(iter(picks[len(top) :]), None)
    return Result(
        "\n\n".join(
            [
                *paragraphs,
                f"{_count(tally.ranking)} {tally} {prompts.FULL_COUNT * (tally.people.voters > 1)}".strip(),
            ]
        ),
        tally.ranking,
        {"top": picks[: len(top)], "wild_card": wild, "merged": _merged(tally.ranking)},
        [FollowUp(f"Debate {top[0].label}", "debate", top[0]), FollowUp("Make a plan", "synthesize", top[0])],
    )


async def weigh_together(session: Session, tally: Tally, top: Sequence[Turn]) -> list[Weighed]:
    """One call weighs the winners, and picks the wild card from the runners-up."""
    marked = {item.number for item in await session.board.items("marked") if item.warning}
    rest = [idea for idea in tally.ranking[len(top) :] if idea.number not in marked]
    ideas = dict(enumerate([*top, *rest[:_RUNNERS_UP]], 1))
    wild = prompts.WILD_CARD if rest else ""
    reply = await session.ask_for(
        "weigh",
        session.chair,
        prompts.WEIGH.format(winners=", ".join(map(str, range(1, len(top) + 1))), wild=wild),
        _Notes,
        seeing=await corrections(session, "weigh/corrections"),
        quoting=[idea.labelled(str(n)) for n, idea in ideas.items()],
        blind=True,
        closing=True,
        max_tokens=400 + 250 * (len(top) + 1),
    )
    notes = {note.id: note for note in (reply.notes if reply else ()) if note.id in ideas}
    weighed = []
    for n in [*range(1, len(top) + 1), *[n for n in notes if n > len(top)][:1]]:
        written = notes[n].model_dump(exclude={"id"}) if n in notes else {}
        turns = {
            name: await session.note(f"{name}/{n}", text, by=session.chair.author, kind=name, about=ideas[n])
            for name, text in written.items()
            if text
        }
        weighed.append(Weighed(ideas[n], turns))
    return weighed


async def _name_authors(session: Session) -> None:
    if session.options.authors == "hidden":
        await session.reveal("reveal")


def _merged(ideas: Sequence[Turn]) -> int:
    return sum(len(idea.merged) for idea in ideas)


def _count(ideas: Sequence[Turn]) -> str:
    merged = _merged(ideas)
    duplicates = f", {merged} duplicate{'s' * (merged > 1)} merged" if merged else ""
    return f"{len(ideas):,} idea{'s' * (len(ideas) > 1)}{duplicates}."
