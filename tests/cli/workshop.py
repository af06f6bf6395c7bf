"""A plugin whose methods use every kind of wait, so that these tests do not lean on a built-in agenda."""

from panelist import FollowUp, Option, Result, hookimpl, method

PAIR = ["artist", "builder"]


@method(
    panel=PAIR,
    options=[
        Option("most_picks", 2, "How many a person may choose", minimum=1, maximum=5),
        Option("loud", False, "Shout the result"),
        Option("tone", "dry", "How to put it", choices=("dry", "warm")),
        Option("model", "clay", "What to sculpt in"),
    ],
)
async def jam(session):
    """Gather ideas and vote."""
    session.phase("Yours")
    theirs = await session.collect("ideas", "Give your ideas.", kind="idea", many=True)
    session.phase("Ours")
    ours = await session.ask_all("think", session.panel, "THINK", audience="backstage")
    board = await session.publish("board", [*theirs, *ours], label=lambda n: f"#{n + 1}")
    await session.ask_all("talk", session.panel, "TALK")
    session.phase("Vote")
    tally = await session.vote("vote", board, "Which is best?", picks=session.options.most_picks, judges=())
    chosen = sorted(entry.label for entry in board if tally.people.of(entry))
    print("A stray print.")
    return Result(
        f"Chosen: {' '.join(chosen) or 'none'}.",
        data={"chosen": chosen, "options": vars(session.options)},
        follow_ups=[FollowUp("Chat about it", "natter", board[0])],
    )


@method(panel=PAIR)
async def swap(session):
    """Write, review and answer a poll."""
    pieces = await session.collect("piece", "Enter a piece.", kind="piece")
    ours = await session.ask_all("write", session.panel, "WRITE", audience="backstage")
    entries = await session.publish("entries", [*pieces, *ours], label=lambda n: f"Entry {'ABC'[n]}")
    reviews = await session.collect("reviews", "Review the others.", kind="review", about=entries)
    poll = await session.poll("again", "Once more?", ["Yes, gladly", "No"])
    labels = {entry.number: entry.label for entry in entries}
    return Result(
        "Swapped.",
        data={
            "pieces": [piece.text for piece in pieces],
            "reviews": {labels[review.about]: review.text for review in reviews},
            "poll": [option for option, people in poll.chose.items() if people],
        },
    )


@method(panel=PAIR)
async def natter(session):
    """Hear the room three times."""
    heard = [[turn.text for turn in await session.hear(f"floor/{n}")] for n in range(3)]
    return Result("Nattered.", data={"heard": heard})


@method(panel=PAIR)
async def flop(session):
    """Fail."""
    raise ValueError("A bug.")


@hookimpl
def register_methods():
    return [jam, swap, natter, flop]
