"""Brainstorm: think alone, pool, build on each other, vote."""

import re

from panelist import DECISION, FollowUp, Option, Result, Session, Turn, method

INVITE = "Add your own ideas privately, before you see the panel's."
LIST = "List {count} short ideas, one a line, each drawn from a different tool or trick of your trade."
BUILD = "Build on the entry with one new idea of your own, in a sentence or two."
QUESTION = "Which ideas are most worth trying?"
OBJECT = "Give the strongest objection to the entry, in one sentence."
TEST = "Give the cheapest way to test the entry, in one sentence."


@method(
    panel=["ecologist", "artist", "economist", "builder"],
    options=[
        Option("ideas", 12, "How many of the panel's ideas go on the board", minimum=3, maximum=40),
        DECISION,
    ],
    calls=lambda size, options: 3 * size + 6,
)
async def brainstorm(session: Session) -> Result:
    """Gather varied ideas from people and the panel, then vote."""
    session.phase("Your ideas")
    theirs = await session.collect("people", INVITE, button="Add ideas privately", kind="idea", many=True)

    session.phase("Ideas")
    count = -(-session.options.ideas // len(session.panel))
    lists = await session.ask_all(
        "list", session.panel, LIST.format(count=count), audience="backstage", max_tokens=60 * count
    )
    ours = [
        await session.note(
            f"idea/{turn.author.id}/{n}", re.sub(r"^\W*\d+\W*", "", line), by=turn.author, kind="idea"
        )
        for turn in lists
        for n, line in enumerate([line for line in turn.text.splitlines() if line.strip()][:count])
    ]
    board = await session.publish("board", [*theirs, *ours], label=lambda n: f"#{n + 1}")
    if not board:
        return Result("No ideas came of this session.")
    await session.recall("recall", board)

    session.phase("Building")
    pairs = zip(session.panel, board, strict=False)
    built = await session.together(
        *(
            session.ask(
                f"build/{p.id}", p, BUILD, quoting=[i], parents=[i], kind="idea", audience="backstage"
            )
            for p, i in pairs
        )
    )
    board += await session.publish("built", built, label=lambda n: f"#{len(board) + n + 1}")

    session.phase("Vote")
    tally = await session.vote("vote", board, QUESTION, picks=3)

    session.phase("Result")

    async def weigh(idea: Turn) -> str:
        objection, test = await session.together(
            *(
                session.ask(
                    f"{key}/{idea.label}",
                    session.chair,
                    ask,
                    quoting=[idea],
                    audience="backstage",
                    closing=True,
                )
                for key, ask in (("objection", OBJECT), ("test", TEST))
            )
        )
        return f"**{idea.label}** {idea.ref} ({idea.byline}; {tally.votes_for(idea)})\n- Objection: {objection.ref}\n- Test: {test.ref}"

    top = tally.ranking[:3]
    follow_ups = [
        FollowUp(f"Debate {top[0].label}", "debate", top[0]),
        FollowUp("Make a plan", "synthesize", top[0]),
    ]
    return Result(
        "\n\n".join([*await session.together(*map(weigh, top)), str(tally)]),
        tally.ranking,
        follow_ups=follow_ups,
    )
