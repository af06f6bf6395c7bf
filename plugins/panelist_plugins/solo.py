"""The baseline: one persona, one call."""

from panelist import LENGTH, FollowUp, Result, Session, method
from panelist_plugins.shared import ideas

RESPOND = "Do what the topic asks, or answer it."


@method(
    panel=["assistant"],
    max_panel=1,
    options=[ideas.IDEAS, LENGTH.but(200, small=100)],
    calls=lambda size, options: 1,
    plain_words=True,
)
async def solo(session: Session) -> Result:
    """One persona answers in one call: the baseline."""
    session.phase("Answer")
    [persona], count = session.panel, session.options.ideas
    if count:
        reply = await session.ask(
            "list",
            persona,
            ideas.list_prompt(session, count),
            max_tokens=ideas.list_room(session, count),
            kind="list",
            audience="backstage",
            closing=True,
        )
        return ideas.as_result(await ideas.split(session, reply, count), signed=False)

    answer = await session.ask("answer", persona, RESPOND, kind="answer", audience="backstage", closing=True)
    if not answer:
        return Result("There is no answer this time.")
    follow_ups = [FollowUp("Critique it", "critique", answer), FollowUp("Ask a panel", "discuss")]
    return Result(answer.ref, [answer], follow_ups=follow_ups)
