"""A Panelist plugin: one persona and one method."""

from panelist import Method, Persona, Result, Session, hookimpl, method

PERSONA = Persona(
    id="huddle",
    name="Huddle",
    emoji="🧩",
    prompt="You look for the smallest change that would make the biggest difference.",
)


@method(name="huddle", panel=["huddle", "skeptic"])
async def agenda(session: Session) -> Result:
    """Hear the room, go round the panel, and sum up."""
    session.phase("Views")
    said = await session.hear("floor", "Is there anything that the panel should know?")
    said += await session.ask_all("views", session.panel, "Give your view.", seeing=said)
    session.phase("Summary")
    summary = await session.ask(
        "summary", session.chair, "Say what to do next.", seeing=said, audience="backstage", closing=True
    )
    return Result(summary.ref, [summary])


@hookimpl
def register_personas() -> list[Persona]:
    return [PERSONA]


@hookimpl
def register_methods() -> list[Method]:
    return [agenda]
