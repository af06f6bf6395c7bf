import pytest

from panelist import DECISION, REVEAL, ROUNDS, Result, method
from tests.core import scenes


@method(panel=["artist", "builder", "skeptic"], options=[ROUNDS])
async def talk(session):
    """Hear people, talk for some rounds, and sum up."""
    session.phase("Floor")
    said = await session.hear("floor", "Anything first?")
    for n in range(session.options.rounds):
        session.phase(f"Round {n + 1}")
        said += await session.ask_all(f"round/{n}", session.panel, f"Speak in round {n + 1}.", seeing=said)
    session.phase("Summary")
    summary = await session.ask(
        "summary", session.chair, "Sum up.", seeing=said, closing=True, audience="backstage"
    )
    return Result(summary.ref, [summary])


@method(panel=["artist", "builder", "skeptic"], options=[DECISION, REVEAL])
async def contest(session):
    """Enter blind, and vote."""
    session.phase("Entries")
    entries = await session.collect("people", "Enter a piece.")
    entries += await session.ask_all(
        "write", session.panel, "Write a piece.", audience="sealed", kind="entry"
    )
    entries = await session.publish("open", entries, anonymous=True, label=lambda n: f"Entry {n + 1}")
    session.phase("Vote")
    tally = await session.vote("vote", entries, "Which is best?")
    await session.reveal("reveal")
    best = tally.ranking[0]
    return Result(f"{best.label} by {best.byline}: {best.gist}\n{tally}", tally.ranking)


@pytest.fixture
async def room(room):
    await room.install(talk, contest, scenes.wall, scenes.masked, scenes.recap)
    return room


@pytest.fixture(scope="session")
def contest_method():
    return contest


@pytest.fixture(params=[scenes.stay, scenes.park, scenes.restart], ids=lambda one: one.__name__)
def meanwhile(request, room):
    """What may happen to a session between two things that people do."""
    return lambda: request.param(room)
