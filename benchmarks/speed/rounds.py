"""The workload as a Panelist plugin."""

from workload import INSTRUCTION, PERSONAS, ROUNDS

from panelist import Method, Session, Turn, hookimpl, method


@method(panel=list(PERSONAS))
async def rounds(session: Session) -> str:
    """Talk for three rounds."""
    said: list[Turn] = []
    for n in range(ROUNDS):
        session.phase(f"Round {n + 1}")
        said += await session.ask_all(f"round/{n}", session.panel, INSTRUCTION, seeing=said)
    return f"{len(said)} points were made."


@hookimpl
def register_methods() -> list[Method]:
    return [rounds]
