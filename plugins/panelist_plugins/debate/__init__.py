"""Debate (Du et al. 2023; Liang et al. 2023): assigned sides, independent openings, rebuttals, a blind judge."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from panelist import (
    DECISION,
    ROUNDS,
    Option,
    Options,
    Persona,
    Result,
    Session,
    Turn,
    UsageError,
    method,
)
from panelist_plugins.debate import prompts
from panelist_plugins.debate.advice import advise
from panelist_plugins.debate.majority import by_majority
from panelist_plugins.debate.verdict import option, verdict
from panelist_plugins.shared.choice import choose
from panelist_plugins.shared.echoes import EARLY, no_copy_of
from panelist_plugins.shared.entries import letters
from panelist_plugins.shared.flow import FLOW, is_practical
from panelist_plugins.shared.rounds import one_round

_MOST_SIDES = 4


@dataclass
class Positions:
    sides: list[str]


def _named_sides(options: Options) -> list[str]:
    return list(dict.fromkeys(side.strip() for side in options.sides.split("|") if side.strip()))


def _check(options: Options, briefs: Sequence[Turn]) -> None:
    if options.sides and options.style == "majority":
        raise UsageError("style=majority has no sides. Leave out one of the two options.", "sides")
    if options.sides and not 2 <= len(_named_sides(options)) <= _MOST_SIDES:
        raise UsageError(f'Name 2 to {_MOST_SIDES} different sides, as in sides="rent | buy".', "sides")


def _calls(size: int, options: Options) -> int:
    if options.style == "majority":
        return int(size * options.rounds)
    sides = len(_named_sides(options)) or 2
    judged = options.decision != "people"
    judging = (sides + 2 * judged if options.flow == "paper" else 2 + judged) + max(
        options.rounds - 2, 0
    ) * options.early
    return int((not options.sides) + max(size, sides) * options.rounds + judging)


@method(
    panel=["economist", "skeptic"],
    min_panel=2,
    options=[
        ROUNDS.but(3, help="How many rounds, counting the openings", small=2),
        Option("sides", "", "The positions, with | between; by default they are taken from the question"),
        Option(
            "style", "sides", "Argue assigned sides, or answer and take the majority", ("sides", "majority")
        ),
        FLOW,
        EARLY,
        DECISION,
    ],
    check=_check,
    calls=_calls,
    plain_words=True,
)
async def debate(session: Session) -> Result:
    """Sides argue a question, people join in, and a blind judge says what to do."""
    if session.options.style == "majority":
        return await by_majority(session)

    session.phase("Sides")
    sides = await _sides(session)
    seats = await _seats(session, sides)
    choices = [*map(option, sides), prompts.UNDECIDED]
    before = await session.poll("before", prompts.JOIN, choices, button="Join a side")
    joined = {person: side for side in sides for person in before.chose[option(side)]}

    labels = {person.id: side.label for person, side in joined.items()}
    practical = is_practical(session)

    session.phase("Openings")
    theirs = await session.collect(
        "open", prompts.INVITE, button="Open privately", kind="opening", among=joined
    )
    said = await _argue(session, 1, seats, prompts.MAKE_THE_CASE if practical else prompts.OPEN, [])
    said += await session.publish(
        "openings", [turn.labelled(labels.get(turn.author.id, "")) for turn in theirs]
    )

    async def hear_floor(key: str, prompt: str = "", seconds: float | None = 0) -> None:
        """A remark may be a neutral fact, so it is not filed under a side. Personas' answers belong too."""
        remarks = await session.hear(key, prompt, seconds=seconds, lasts=True)
        known = {turn.number for turn in said}
        answers = [
            turn for turn in await session.find(f"{key}/answers", "answer") if turn.number not in known
        ]
        for turn in sorted((*remarks, *answers), key=lambda turn: turn.number):
            side = f" (who joined {labels[turn.author.id]})" if turn.author.id in labels else ""
            said.append(
                turn.labelled(prompts.FROM_THE_FLOOR + side if turn.author.is_person else "In answer")
            )

    session.phase("Rebuttals")
    for n in range(2, session.options.rounds + 1 if said else 0):
        if n > 2 and session.options.early and await _settled(session, n, said):
            await session.post("early", "The judge has heard enough, and ends the debate early.")
            break
        said += await _argue(session, n, seats, prompts.MEET_THE_CASE if practical else prompts.REBUT, said)
        await hear_floor(f"floor/{n}", prompts.FLOOR, None if joined else 0)

    session.phase("Verdict")
    await hear_floor("floor/last")
    return await (advise if practical else verdict)(session, sides, said, before)


async def _sides(session: Session) -> list[Turn]:
    named, by = _named_sides(session.options), session.host
    if not named:
        named, by = await _positions(session), session.chair.author
    notes = [await session.note(f"side/{n}", text, by=by, kind="position") for n, text in enumerate(named)]
    return await session.publish("sides", notes, label=lambda n: f"Side {letters(n)}", post=False)


async def _positions(session: Session) -> list[str]:
    prompt = prompts.NAMED_OPTIONS if session.small else prompts.POSITIONS
    found = await session.ask_for("positions", session.chair, prompt, Positions, max_tokens=160)
    named = list(dict.fromkeys(filter(None, found.sides)))[:_MOST_SIDES] if found else []
    if session.small and not _are_named_in(session.topic.text, named):
        named = []
    return named if named[1:] else [prompts.FOR, prompts.AGAINST]


def _are_named_in(topic: str, sides: Sequence[str]) -> bool:
    """Whether each side has a word of the topic that no other has, and the topic has most of its words."""
    asked, *worded = (set(re.findall(r"\w+", text.casefold())) for text in (topic, *sides))
    uses = Counter(word for words in worded for word in words)
    return all(
        len(words & asked) * 2 > len(words) and any(uses[word] == 1 for word in words & asked)
        for words in worded
    )


async def _seats(session: Session, sides: Sequence[Turn]) -> list[tuple[Turn, Persona]]:
    """Deal the personas to the sides. With fewer personas than sides, one argues for several."""
    personas = await session.shuffle("seats", session.panel)
    seats = list(zip(cycle(sides), cycle(personas), range(max(len(sides), len(personas)))))
    lines = (
        f"**{side.label}** {side.ref} ({', '.join(str(p.speaker) for s, p, _ in seats if s == side)})"
        for side in sides
    )
    await session.post("line-up", "\n".join(lines))
    return [(side, persona) for side, persona, _ in seats]


async def _argue(
    session: Session, n: int, seats: Sequence[tuple[Turn, Persona]], prompt: str, said: Sequence[Turn]
) -> list[Turn]:
    return await one_round(
        session,
        (
            session.ask(
                f"round/{n}/{seat}",
                persona,
                prompt.format(side=side.label, position=side.ref, target=_target(side, said)),
                seeing=said,
                label=side.label,
                about=side,
                kind="opening" if n == 1 else "rebuttal",
                closing=n == 1,
                words=session.options.length * (3 if is_practical(session) else 2) // 2,
                check=no_copy_of(said),
            )
            for seat, (side, persona) in enumerate(seats)
        ),
    )


def _target(side: Turn, said: Sequence[Turn]) -> str:
    """Unless it is pointed at an opponent's words, a small model restates its own."""
    opposed = [turn for turn in said if turn.label.startswith("Side") and turn.label != side.label]
    return prompts.TARGET.format(turn=opposed[-1].gist) if opposed else ""


async def _settled(session: Session, n: int, said: Sequence[Turn]) -> bool:
    key = f"settled/{n}"
    return (
        await choose(session, key, session.chair, prompts.SETTLED, prompts.GO_ON, seeing=said, blind=True)
        == "settled"
    )
