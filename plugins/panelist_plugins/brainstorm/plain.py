"""The brainstorm with no frame and no editor, which a small model cannot be.

Sessions that release 0.1.0 left open finish here too, so its steps must keep their keys.
"""

from collections.abc import Sequence

from panelist import Result, Session, Tally, Turn
from panelist_plugins.brainstorm import people, prompts
from panelist_plugins.brainstorm.plain_board import Board, build_on, think_alone
from panelist_plugins.brainstorm.pool import FEW, variety_of
from panelist_plugins.brainstorm.result import MOST_RECALLED, PICKS, Weighed, at_the_board, conclude
from panelist_plugins.brainstorm.sifter import Sifted

SENTENCE_WORDS = 25
_MOST_COMPARED = 200
"""Choosing for variety costs the cube of the number of ideas, so the rest of a crowd's go straight up."""


async def agenda(session: Session) -> Result:
    options, board = session.options, Board(session)

    session.phase("Your ideas")
    theirs = await people.invite(session)

    session.phase("Ideas")
    theirs = (await people.screen(session, theirs)).ideas
    found = await think_alone(session) if options.ideas else []
    await board.add("board", found, options.ideas, theirs[:_MOST_COMPARED])
    crowd = await people.put_up(session, "crowd", Sifted(theirs[_MOST_COMPARED:]))
    if not board.ideas:
        return Result(prompts.NOTHING)
    await session.recall("recall", board.ideas[:MOST_RECALLED])

    session.phase("Building")
    for n in range(options.rounds if options.ideas else 0):
        dealt = await board.deal(f"deal/{n}", people_only=options.build_on == "people")
        built = await build_on(session, f"build/{n}", dealt)
        if not (built and await board.add(f"built/{n}", built, len(built))):
            break

    if not options.top:
        return await at_the_board(session, [*board.ideas, *crowd])

    session.phase("Vote")
    tally = await session.vote("vote", [*board.ideas, *crowd], prompts.QUESTION, picks=PICKS, grows=True)

    session.phase("Result")
    return await conclude(session, tally, _weigh_apart)


async def add_more(
    session: Session, items: Sequence[Turn], like: Turn | None, wish: Turn | None
) -> list[Turn]:
    board = Board(session, items[-_MOST_COMPARED:])
    if like:
        found = await build_on(session, "build", [(persona, like) for persona in session.panel], wish)
    else:
        found = await think_alone(session, wish)
    return await board.add("board", found, session.options.ideas or FEW, post=True)


async def _weigh_apart(session: Session, tally: Tally, top: Sequence[Turn]) -> list[Weighed]:
    ideas = [*top, *await _wild_card(session, tally, top)]
    return await session.together(*(_weigh(session, idea) for idea in ideas))


async def _wild_card(session: Session, tally: Tally, top: Sequence[Turn]) -> list[Turn]:
    """The idea least like the winners. A vote from anyone is some sign that it is odd and not just nonsense."""
    ranking = tally.ranking[: 2 * _MOST_COMPARED]
    if not (rest := range(len(top), len(ranking))):
        return []
    backed = [i for i in rest if tally.people.of(ranking[i]) or tally.panel.of(ranking[i])]
    variety = await variety_of(session, "wild", ranking)
    return [ranking[variety.furthest(backed or rest, range(len(top)))]]


async def _weigh(session: Session, idea: Turn) -> Weighed:
    asks = {"objection": prompts.OBJECT, "test": prompts.TEST}
    replies = await session.together(
        *(
            session.ask(
                f"{name}/{idea.label}",
                session.chair,
                prompt,
                quoting=[idea.labelled("")],
                audience="backstage",
                closing=True,
                words=SENTENCE_WORDS,
                kind=name,
                about=idea,
            )
            for name, prompt in asks.items()
        )
    )
    return Weighed(idea, {name: reply for name, reply in zip(asks, replies, strict=True) if reply})
