"""Brainstorm: think alone, pool, build on each other, vote."""

from collections.abc import Sequence

from panelist import DECISION, ROUNDS, FollowUp, Option, Options, Result, Session, Tally, Turn, method
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.board import Board, build_on, think_alone

PICKS = 3
SENTENCE_WORDS = 25


def _calls(size: int, options: Options) -> int:
    building: int = size * options.rounds if options.build_on == "all" else 0
    return size + building + (size + 2 * (options.top + 1) if options.top else 0)


@method(
    panel=["ecologist", "artist", "economist", "builder"],
    options=[
        Option("ideas", 12, "How many of the panel's first ideas go on the board", minimum=3, maximum=40),
        ROUNDS.but(1, help="How many rounds of building on ideas", minimum=0),
        Option(
            "build_on", "all", "Whose ideas the panel builds on", choices=("all", "people"), small="people"
        ),
        Option("top", 3, "How many ideas the result names; 0 ends at the board", minimum=0, maximum=10),
        DECISION,
    ],
    calls=_calls,
    role="default",
    menu="Brainstorm on this",
)
async def brainstorm(session: Session) -> Result:
    """Gather varied ideas from people and the panel, then vote."""
    options, board = session.options, Board(session)

    session.phase("Your ideas")
    theirs = await session.collect(
        "people", prompts.INVITE, button="Add ideas privately", kind="idea", many=True
    )

    session.phase("Ideas")
    await board.add("board", await think_alone(session), options.ideas, theirs)
    if not board.ideas:
        return Result("No ideas came of this session.")
    await session.recall("recall", board.ideas)

    session.phase("Building")
    for n in range(options.rounds):
        dealt = await board.deal(f"deal/{n}", people_only=options.build_on == "people")
        built = await build_on(session, f"build/{n}", dealt)
        if not (built and await board.add(f"built/{n}", built, len(built))):
            break

    if not options.top:
        return Result(str(board), board.ideas, {"merged": board.merged})

    session.phase("Vote")
    tally = await session.vote("vote", board.ideas, prompts.QUESTION, picks=PICKS)

    session.phase("Result")
    return await _conclude(session, board, tally)


async def _conclude(session: Session, board: Board, tally: Tally) -> Result:
    if not (top := tally.ranking[: session.options.top]):
        return Result("Every idea was removed.")
    wild = await _wild_card(board, tally, top)
    named = [*(("", idea) for idea in top), *(("Wild card: ", idea) for idea in wild)]
    weighed = await session.together(*(_weigh(session, idea) for _, idea in named))
    paragraphs = [
        "\n".join(
            [
                f"**{heading}{idea.label}** {idea.ref} ({idea.byline}; {tally.votes_for(idea)})",
                *(f"- {name.capitalize()}: {turn.ref}" for name, turn in notes.items()),
            ]
        )
        for (heading, idea), notes in zip(named, weighed, strict=True)
    ]
    picks = [
        {"label": idea.label, "idea": idea.ref} | {name: turn.ref for name, turn in notes.items()}
        for (_, idea), notes in zip(named, weighed, strict=True)
    ]
    return Result(
        "\n\n".join([*paragraphs, f"{board} {tally}"]),
        tally.ranking,
        {"top": picks[: len(top)], "wild_card": picks[-1] if wild else None, "merged": board.merged},
        [FollowUp(f"Debate {top[0].label}", "debate", top[0]), FollowUp("Make a plan", "synthesize", top[0])],
    )


async def _wild_card(board: Board, tally: Tally, top: Sequence[Turn]) -> list[Turn]:
    """The idea least like the winners. A vote from anyone is some sign that it is odd and not just nonsense."""
    ranking = tally.ranking
    if not (rest := range(len(top), len(ranking))):
        return []
    backed = [i for i in rest if tally.people.of(ranking[i]) or tally.panel.of(ranking[i])]
    variety = await board.variety("wild", ranking)
    return [ranking[variety.furthest(backed or rest, range(len(top)))]]


async def _weigh(session: Session, idea: Turn) -> dict[str, Turn]:
    """The idea's strongest objection and its cheapest test, less any that the chair passed on."""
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
    return {name: reply for name, reply in zip(asks, replies, strict=True) if reply}
