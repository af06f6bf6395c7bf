"""A pre-mortem: imagine that the plan has failed, and find out why while there is still time."""

from panelist import DECISION, Method, Result, Session, hookimpl, method

FAILED = "It is a year from now, and this has failed. What was the one cause?"
PREVENT = "Say what to do this week so that the failure in the entry never happens."


@method(panel=["skeptic", "customer", "builder"], options=[DECISION], calls=lambda size, _: 2 * size + 1)
async def premortem(session: Session) -> Result:
    """Imagine that it failed, vote on why, and head that off."""
    session.phase("Causes")
    causes = await session.collect("people", FAILED, button="Name a cause", kind="cause", many=True)
    causes += await session.ask_all("panel", session.panel, FAILED, audience="sealed", kind="cause", words=40)
    causes = await session.publish("causes", causes, anonymous=True, label=lambda n: f"#{n + 1}")
    if not causes:
        return Result("Nobody named a cause.")

    session.phase("Vote")
    tally = await session.vote("vote", causes, "Which cause is the most likely?")
    worst = tally.ranking[0]

    session.phase("Remedy")
    remedy = await session.ask(
        "remedy", session.chair, PREVENT, quoting=[worst], audience="backstage", closing=True
    )
    return Result(
        f"**Likeliest cause:** {worst.ref}\n\n**This week:** {remedy.ref}\n\n{tally}", tally.ranking
    )


@hookimpl
def register_methods() -> list[Method]:
    return [premortem]
