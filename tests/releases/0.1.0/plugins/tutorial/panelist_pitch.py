from panelist import Method, Option, Result, Session, hookimpl, method


@method(
    panel=["artist", "customer", "skeptic"],
    options=[Option("tone", "playful", "How the slogans should sound")],
)
async def pitch(session: Session) -> Result:
    """Pitch slogans blind, and vote for the best."""
    task = f"Write one {session.options.tone} slogan."
    session.phase("Pitching")
    slogans = await session.collect("people", task, button="Pitch privately", kind="slogan")
    slogans += await session.ask_all("panel", session.panel, task, audience="sealed", words=12)
    slogans = await session.publish("show", slogans, anonymous=True, label=lambda n: f"#{n + 1}")
    if not slogans:
        return Result("Nobody pitched.")

    session.phase("Vote")
    tally = await session.vote("vote", slogans, "Which slogan is best?")
    await session.reveal("reveal")
    best = tally.ranking[0]
    return Result(f"{best.byline} wins with: {best.ref}\n\n{tally}", tally.ranking)


@hookimpl
def register_methods() -> list[Method]:
    return [pitch]
