"""LLM Discussion (Lu et al. 2024): personas open alone, discuss in simultaneous rounds, then converge."""

from typing import Any

from panelist import ROUNDS, FollowUp, Result, Session, Turn, method
from panelist_plugins.shared import ideas
from panelist_plugins.shared.echoes import EARLY, no_copy_of, nothing_new
from panelist_plugins.shared.rounds import one_round

OPEN = (
    "Open the discussion with your own answers to the topic, drawn from your speciality. "
    "Make them varied, and ones that nobody else here would think of."
)
DISCUSS = (
    "Take one point that another panelist just made, and build on it or depart from it with something new "
    "from your speciality. Do not repeat or sum up what has been said."
)
FLOOR = "Anything to add before the panel hands in its final ideas? Reply here."
FINAL_LIST = "The discussion is over. Now hand in your own final ideas, using the best of it.\n{list}"
FINAL_ANSWER = (
    "The discussion is over. Using the best of it, give your own final answer to the topic, in full."
)


@method(
    panel=["environmentalist", "creative", "futurist", "technologist"],
    min_panel=2,
    options=[ROUNDS.but(5, minimum=2, small=3), ideas.IDEAS.but(8), EARLY],
    calls=lambda size, options: size * options.rounds,
    plain_words=True,
)
async def discuss(session: Session) -> Result:
    """Personas discuss in rounds, then hand in their best ideas."""
    session.phase("Initiation")
    said = await _round(session, "round/1", OPEN, [])

    session.phase("Discussion")
    for n in range(2, session.options.rounds):
        latest = await _round(session, f"round/{n}", DISCUSS, said, check=no_copy_of(said))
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


async def _round(session: Session, key: str, prompt: str, said: list[Turn], **how: Any) -> list[Turn]:
    """Each persona has its own history and the others' replies: between them, all of the earlier rounds."""
    return await one_round(
        session, (session.ask(f"{key}/{p.id}", p, prompt, seeing=said, **how) for p in session.panel)
    )


async def _final_lists(session: Session, said: list[Turn]) -> Result:
    count = ideas.share_of(session.options.ideas, len(session.panel))
    finals = await _round(
        session,
        "final",
        FINAL_LIST.format(list=ideas.list_prompt(session, count)),
        said,
        max_tokens=ideas.list_room(session, count),
        kind="list",
        audience="backstage",
        closing=True,
    )
    return ideas.as_result(await ideas.merge(session, finals, session.options.ideas))


async def _final_answers(session: Session, said: list[Turn]) -> Result:
    finals = await _round(session, "final", FINAL_ANSWER, said, closing=True)
    if not finals:
        return Result("Nobody handed in a final answer.")
    lines = ["**Final answers**, in full above", *(f"- {turn.byline}: {turn.gist}" for turn in finals)]
    return Result("\n".join(lines), finals, follow_ups=[FollowUp("Make a plan", "synthesize")])
