"""LLM Discussion (Lu et al. 2024): personas open alone, discuss in simultaneous rounds, then converge."""

from panelist import ROUNDS, WAIT, FollowUp, Result, Session, Turn, method
from panelist_plugins.shared import lists
from panelist_plugins.shared.echoes import EARLY, nothing_new

OPEN = (
    "Open the discussion with your own answers to the topic, drawn from your speciality. "
    "Make them varied, and ones that nobody else here would think of."
)
DISCUSS = (
    "Take one point that another panelist just made, and build on it or depart from it with something new "
    "from your speciality. Do not repeat or sum up what has been said."
)
FLOOR = "Anything to add before the panel hands in its final ideas? Reply here."
FINAL_LIST = "The discussion is over. Hand in the best of it, as you see it. {list}"
FINAL_ANSWER = (
    "The discussion is over. Using the best of it, give your own final answer to the topic, in full."
)


@method(
    panel=["environmentalist", "creative", "futurist", "technologist"],
    min_panel=2,
    options=[ROUNDS.but(5, minimum=2, small=3), lists.IDEAS.but(8), EARLY, WAIT.but(60)],
    calls=lambda size, options: size * options.rounds,
)
async def discuss(session: Session) -> Result:
    """Personas discuss in rounds, then hand in their best ideas."""
    session.phase("Initiation")
    said = await session.ask_all("round/1", session.panel, OPEN)

    session.phase("Discussion")
    for n in range(2, session.options.rounds):
        latest = await session.ask_all(f"round/{n}", session.panel, DISCUSS, seeing=said)
        remarks = await session.hear(f"remarks/{n}", seconds=0)
        spent = n + 1 < session.options.rounds and await nothing_new(session, f"new/{n}", latest, said)
        said = [*said, *latest]
        if spent and not remarks:
            if latest:
                await session.post("early", "Nothing new is being said, so the discussion ends early.")
            break

    session.phase("Your turn")
    await session.hear("floor", FLOOR)

    session.phase("Convergence")
    return await (_final_lists if session.options.ideas else _final_answers)(session, said)


async def _final_lists(session: Session, said: list[Turn]) -> Result:
    count = lists.share_of(session.options.ideas, len(session.panel))
    finals = await session.ask_all(
        "final",
        session.panel,
        FINAL_LIST.format(list=lists.LIST.format(count=count)),
        seeing=said,
        max_tokens=lists.TOKENS_AN_IDEA * count,
        audience="backstage",
        closing=True,
    )
    return lists.listed(await lists.merge(session, finals, session.options.ideas))


async def _final_answers(session: Session, said: list[Turn]) -> Result:
    finals = await session.ask_all("final", session.panel, FINAL_ANSWER, seeing=said, closing=True)
    if not finals:
        return Result("Nobody handed in a final answer.")
    lines = ["**Final answers**, in full above", *(f"- {turn.byline}: {turn.gist}" for turn in finals)]
    return Result("\n".join(lines), finals, follow_ups=[FollowUp("Make a plan", "synthesize")])
