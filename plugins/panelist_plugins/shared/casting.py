"""Casting a panel that suits the work, where the host has named none."""

from collections.abc import Sequence
from dataclasses import dataclass

from panelist import Options, Role, Session, Turn

_FAIRLY = "Name each by what they do, never by a personal name or a stereotype."


@dataclass
class Cast:
    panel: list[Role]


def casts(options: Options) -> bool:
    return bool(options.flow == "practical")


async def cast(session: Session, prompt: str, reading: Sequence[Turn] = ()) -> None:
    if casts(session.options):
        await cast_in_any_flow(session, prompt, reading)


async def cast_in_any_flow(session: Session, prompt: str, reading: Sequence[Turn] = ()) -> None:
    """The method's own panel stands if the chair finds too few."""
    if session.options.panel:
        return
    size = len(session.panel)
    prompt = f"{prompt.format(count=size)} {_FAIRLY}"
    found = await session.ask_for("cast/ask", session.chair, prompt, Cast, quoting=reading, blind=True)
    personas = {(one := role.persona()).id: one for role in (found.panel[:size] if found else ())}
    personas.pop(session.chair.id, None)
    await session.seat("cast", list(personas.values()) if len(personas) > 1 else session.panel)
