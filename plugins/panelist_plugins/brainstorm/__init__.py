"""Brainstorm: frame the question, think alone, choose on merit, build, and vote."""

from typing import Any

from panelist import DECISION, ROUNDS, Option, Options, Result, Session, Turn, method
from panelist_plugins.brainstorm import people, plain, prompts
from panelist_plugins.brainstorm.actions import combine, more, others, recheck, runoff, score
from panelist_plugins.brainstorm.editor import edit
from panelist_plugins.brainstorm.frame import corrections, first_frame, nudge, reframe
from panelist_plugins.brainstorm.result import MOST_RECALLED, PICKS, at_the_board, conclude, weigh_together
from panelist_plugins.brainstorm.seats import build_on, think_alone
from panelist_plugins.shared.sketching import sketch_idea


def _calls(size: int, options: Options) -> int:
    building: int = options.rounds if options.build_on == "all" else 0
    if not options.ideas:
        return size + 3
    if options.frame:
        return size + 2 + building * (size + 1) + (size + 1 if options.top else 0)
    return size + building * size + (size + 2 * (options.top + 1) if options.top else 0)


@method(
    panel=["ecologist", "artist", "economist", "builder"],
    options=[
        Option("ideas", 12, "How many of the panel's ideas join the board at a time", minimum=0, maximum=40),
        ROUNDS.but(1, help="How many rounds of building on ideas", minimum=0),
        Option("build_on", "people", "Whose ideas the panel builds on", choices=("all", "people")),
        Option("top", 3, "How many ideas the result names; 0 ends at the board", minimum=0, maximum=10),
        Option("frame", True, "Frame the question, and have an editor choose", small=False, before=False),
        Option("merge", True, "Make one idea of people's duplicates", before=False),
        Option(
            "screen",
            "auto",
            "Hold spam and abuse for the host; preview holds every idea",
            choices=("auto", "preview", "off"),
            before="off",
        ),
        Option(
            "authors",
            "shown",
            "Whether the board names authors before the result",
            choices=("shown", "hidden"),
        ),
        DECISION,
    ],
    calls=_calls,
    casts=lambda options: options.frame,
    actions=[
        people.idea,
        more,
        combine,
        people.comment,
        score,
        runoff,
        nudge,
        reframe,
        others,
        recheck,
        sketch_idea,
    ],
    role="default",
    menu="Brainstorm on this",
)
async def brainstorm(session: Session) -> Result:
    """Gather ideas from people and the panel, then vote."""
    options = session.options
    if not options.frame:
        return await plain.agenda(session)

    session.phase("Your ideas")
    earlier = await session.board.items("earlier")
    sent: list[Turn]
    sent, _ = await session.together(people.invite(session), first_frame(session))

    session.phase("Ideas")
    await session.seated("seated/ideas")
    await session.look_up("look", prompts.LOOK_UP)
    work: list[Any] = [people.screen(session, sent)]
    work += [think_alone(session, earlier)] if options.ideas else []
    sifted, *pools = await session.together(*work)
    theirs, pool = await people.put_up(session, "theirs", sifted), pools[0] if pools else []
    ideas = [*theirs, *await edit(session, "board", pool, options.ideas, by_people=theirs)]
    if not ideas:
        return Result(prompts.NOTHING)
    await session.recall("recall", ideas[:MOST_RECALLED])

    session.phase("Building")
    for n in range(options.rounds if options.ideas else 0):
        built = await build_on(session, f"build/{n}", earlier)
        if not (built and await edit(session, f"built/{n}", built, len(built))):
            break

    old = {item.label for item in earlier}
    items = [item for item in await session.board.items("all") if item.label not in old]
    if not options.top:
        return await at_the_board(session, items)

    session.phase("Vote")
    await session.seated("seated/vote")
    question = prompts.ballot(items, await corrections(session, "vote/corrections"))
    tally = await session.vote("vote", items, question, picks=PICKS, grows=True, aloud=True)

    session.phase("Result")
    return await conclude(session, tally, weigh_together)
