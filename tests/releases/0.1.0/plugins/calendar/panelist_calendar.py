"""Two personas with behaviour: one looks something up before it speaks, and one needs no model."""

import re
from contextlib import suppress
from datetime import date

from panelist import Cue, Persona, hookimpl


def countdown(text: str, today: date) -> str:
    """How far off each date written as YYYY-MM-DD is."""
    lines = []
    for written in dict.fromkeys(re.findall(r"\d{4}-\d\d-\d\d", text)):
        with suppress(ValueError):
            days = (date.fromisoformat(written) - today).days
            lines.append(f"{written} is {days} days away." if days >= 0 else f"{written} has passed.")
    return " ".join(lines)


async def plan(cue: Cue) -> str:
    today = date.today()
    return await cue.ask_model(f"Today is {today:%A, %Y-%m-%d}. {countdown(cue.prompt, today)}")


async def keep_time(cue: Cue) -> str:
    return countdown(cue.prompt, date.today()) or "Nobody has named a date yet. When is this due?"


@hookimpl
def register_personas() -> list[Persona]:
    return [
        Persona("planner", "Planner", "You work backwards from the deadline.", "🗓️", behaviour=plan),
        Persona("timekeeper", "Timekeeper", "You count the days.", "⏱️", behaviour=keep_time),
    ]
