"""A plugin whose methods use every kind of wait, so that these tests do not lean on a built-in agenda."""

from panelist import FollowUp, Item, Option, Result, action, hookimpl, method
from panelist.views import Choice, Text

PAIR = ["artist", "builder"]


@action()
async def cheer(session, words: str):
    """Put up a banner."""
    await session.live("banner", "banner", f"**Banner**\n{words}")


@method(
    panel=PAIR,
    actions=[cheer],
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


@action(button="More")
async def more(session, like: Item):
    """Add one like it."""
    idea = await session.ask("idea", session.chair, "MORE", parents=[like], audience="backstage")
    await session.board.add("add", [idea])


@action(button="Rate")
async def rate(session):
    """Score the board."""
    items = await session.board.items("items")
    await session.score("scores", items, ["fun", "cost"], "Rate them.", judges=())
    return "Rated."


@method(panel=PAIR, actions=[more, rate])
async def wall(session):
    """Build a board in many steps, and then take a piece."""
    ideas = [await session.note(text, text) for text in ("Sell soup", "Lend hats", "Dance")]
    soup, hats, dance = await session.board.add("add", ideas)
    await session.board.group("trade", [soup, hats], "Trade")
    await session.board.group("joy", [dance], "Joy")
    await session.board.warn("warn", hats, "too dear")
    pieces = await session.collect("piece", "Enter a piece.", kind="piece")
    return Result("Walled.", data={"pieces": [piece.text for piece in pieces]})


@method(panel=PAIR, actions=[more])
async def floor(session):
    """Hear the room beside a board."""
    await session.board.add("add", [await session.note("soup", "Sell soup")])
    return f"Heard {len(await session.hear('floor'))}."


@method(panel=PAIR)
async def survey(session):
    """Seat another panel, and open three waits at once."""
    await session.seat("seat", [session.chair])
    fields = [
        Text("name", "Your street"),
        Choice(
            "days",
            "Which days could you come, if it were to rain?",
            (("mo", "Monday"), ("tu", "Tuesday")),
            most=2,
        ),
        Choice("keen", "How keen?", tuple((f"k{n}", str(n)) for n in range(11))),
        Text("note", "Anything else?", required=False),
    ]
    forms, poll, ideas = await session.together(
        session.form("form", "Tell us about you.", fields, button="About you"),
        session.poll("poll", "Once more?", ["Yes", "No"], button="Again"),
        session.collect("ideas", "Give your ideas.", kind="idea", many=True),
    )
    return Result(
        "Surveyed.",
        data={
            "form": [{name: turn.text for name, turn in one.texts.items()} | one.choices for one in forms],
            "poll": [option for option, people in poll.chose.items() if people],
            "ideas": [idea.text for idea in ideas],
        },
    )


@hookimpl
def register_methods():
    return [jam, swap, natter, flop, wall, floor, survey]
