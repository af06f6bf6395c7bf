"""Typed events for plugins: awaited, in order, and at least once."""

import asyncio
from collections import Counter

import pytest

from panelist import ActionFinished, DecisionRecorded, Listener, StatusChanged, TurnShown
from panelist.testing import check_resumable
from tests.archive.scenes import sql
from tests.core.scenes import walled


class Ear:
    def __init__(self):
        self.events = []
        self.tries = []
        self.refuses = lambda event: False

    async def __call__(self, event):
        self.tries.append(event)
        await asyncio.sleep(0)
        if self.refuses(event):
            raise ConnectionError
        self.events.append(event)

    def of(self, session):
        return [brief(event) for event in self.events if event.session == session]


def brief(event):
    match event:
        case StatusChanged():
            return event.status, event.result and event.result["text"]
        case TurnShown():
            return event.turn.speaker, event.turn.text
        case DecisionRecorded():
            return "decided", event.decision.text
        case ActionFinished():
            return event.action, event.request.speaker, event.request.text


@pytest.fixture
async def ear(room, model):
    model.when("Your view.", reply="I like it.")
    await room.install(Listener("ear", ear := Ear()))
    return ear


async def test_it_gets_what_the_room_saw_in_order(room, ear, meanwhile):
    thread = await room.start("wall")
    await thread.enter("Quiz night", by="Bo")
    for line in ("Hello", "!pause", "!resume", "!skip", "!add Film club", "!decide Both"):
        await meanwhile()
        await thread.say(line)
    assert ear.of(thread.id) == [
        ("running", None),
        ("Panelist", "Your ideas?"),
        ("Maya", "Hello"),
        ("paused", None),
        ("Panelist", "Paused by Maya."),
        ("running", None),
        ("Bo", "Quiz night"),
        ("Panelist", "**The board**"),
        ("Artist", "I like it."),
        ("Panelist", "1 on the board."),
        ("finished", "1 on the board."),
        ("Maya", "Film club"),
        ("add", "Maya", "!add Film club"),
        ("Panelist", "**Decision** (Maya): Both"),
        ("decided", "Both"),
    ]
    assert ear.events[-1].place == thread.place
    assert sql(room, "select * from delivery") == []


async def test_it_gets_nothing_sealed_and_no_unrevealed_name(room, ear):
    stopped = await room.start("wall")
    await stopped.enter("A quokka petting zoo", by="Wilhelmina")
    await stopped.say("!stop")
    blind = await walled(room, "Quiz night - Wilhelmina", name="masked", author="Wilhelmina", reveal="never")
    assert ("Anonymous", "Quiz night - [name]") in ear.of(blind.id)
    assert "quokka" not in repr(ear.events)
    assert "wilhelmina" not in repr(ear.events).lower()


async def test_a_failure_holds_up_only_that_sessions_events_until_the_retry(room, ear, caplog):
    await room.install(Listener("other", other := Ear()))
    ear.refuses = lambda event: brief(event) == ("Bo", "Quiz night")
    stuck, free = await walled(room, "Quiz night"), await walled(room, "Film club")
    assert ear.of(stuck.id) == other.of(stuck.id)[:2]
    assert ear.of(free.id) == other.of(free.id)
    assert "The listener ear failed" in caplog.text

    ear.refuses = lambda event: False
    await room.advance(3600)
    assert ear.of(stuck.id) == other.of(stuck.id)
    assert len({event.id for event in ear.tries if brief(event) == ("Bo", "Quiz night")}) == 1


async def test_retries_slow_down(room, ear):
    ear.refuses = lambda event: True
    await room.run("wall", wait=0)
    tries = []
    for _ in range(8):
        tries.append(len(ear.tries))
        await room.advance(5)
    assert tries == [1, 2, 2, 3, 3, 3, 3, 4]


async def test_what_it_missed_comes_after_a_restart_without_what_was_removed(room, ear):
    ear.refuses = lambda event: True
    thread = await walled(room, "A quokka petting zoo", "Film club")
    await thread.say("!remove #1")
    ear.refuses = lambda event: False
    await room.restart()
    assert {("Bo", "Film club"), ("finished", "2 on the board.")} <= set(ear.of(thread.id))
    assert "quokka" not in repr(ear.events)


async def test_an_event_that_was_being_handled_at_a_shutdown_comes_again(room, monkeypatch):
    monkeypatch.setattr("panelist.sessions.listeners._LAST_CHANCE", 0)
    seen, handling = [], asyncio.Event()

    async def slow(event):
        seen.append(event)
        if len(seen) == 1:
            handling.set()
            await asyncio.Event().wait()

    thread = await walled(room, "Quiz night")
    await room.install(Listener("slow", slow, (DecisionRecorded,)))
    await room.app.router.handle(thread.message("!decide Go"))
    await handling.wait()
    await room.restart()
    assert [(event.id, event.decision.text) for event in seen] == [(seen[0].id, "Go")] * 2


async def test_an_erased_sessions_events_are_dropped(room, ear):
    ear.refuses = lambda event: True
    thread = await walled(room, "Quiz night")
    await room.command("forget", f"confirmed:{thread.id}")
    ear.refuses = lambda event: False
    await room.advance(3600)
    assert (ear.events, sql(room, "select * from delivery")) == ([], [])


async def test_none_is_lost_or_made_twice_by_a_crash_after_every_step(room, ear):
    async def people(thread):
        await thread.enter("Quiz night", by="Bo")

    assert await check_resumable(room, "wall", people=people, afterwards=["!more #1", "!decide Go"]) >= 5
    once = {event.id: event for event in ear.events}.values()
    steady, shaken = ([brief(e) for e in once if e.place.channel == name] for name in ("steady", "shaken"))
    assert shaken == steady
    assert Counter(shaken)["more", "Maya", "!more #1"] == 1
