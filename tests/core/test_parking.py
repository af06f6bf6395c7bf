"""Parked sessions that stay in memory."""

import pytest

from panelist import method
from panelist.archive.erasure import Erasure
from panelist_storage.database import opened
from tests.core.scenes import PANEL, park

runs = []


@method(panel=PANEL, conversational=True)
async def echo(session):
    """Answer each message."""
    runs.append(session.id)
    for n in range(5):
        if not (heard := await session.hear(f"hear/{n}", seconds=3600)):
            break
        await session.ask(f"say/{n}", session.panel[0], f"Answer {n}.", seeing=heard)
    return "Done."


@pytest.fixture
async def room(room):
    await room.install(echo)
    await room.restart(cache_megabytes=1)
    runs.clear()
    return room


async def test_it_goes_on_without_running_again(room, model):
    thread = await room.start("echo")
    for words in ("One", "Two", "Three"):
        await park(room)
        assert (await thread.record()).row.deadline
        await thread.say(words)

    assert runs == [thread.id]
    assert len(model.prompts("Answer 2.", "Three")) == 1
    assert (await thread.record()).row.deadline is None


@pytest.mark.parametrize("restarts", [False, True])
async def test_its_deadline_fires_once(room, restarts):
    thread = await room.start("echo")
    await park(room)
    if restarts:
        await room.restart()
    await room.advance(3000)
    assert thread.card.status == "running"
    await room.advance(700)
    assert [post.kind for post in thread.posts] == ["result"]


async def test_the_longest_idle_makes_room_and_is_replayed(room):
    text = "Plain words. " * 30_000
    threads = []
    for n in range(3):
        threads.append(await room.start("echo", files=[("notes.txt", f"{n} {text}".encode())]))
        await park(room)
    runs.clear()
    for thread in reversed(threads):
        await thread.say("Still there?")
        assert thread.posts[-1].speaker.name == "Artist"

    assert runs == [threads[0].id]


@pytest.mark.parametrize("woken_by", ["a message", "its deadline"])
async def test_words_that_another_process_erased_reach_no_model(room, model, woken_by):
    thread = await room.start("chat", wait="1h")
    await thread.say("Builder, the vault code is heron marmalade quince", by="Bo")
    await park(room)
    with opened(room.config.archive) as db:
        Erasure.of_person(db, room.chat.name, "id-bo", "Bo").apply(db, room.clock.now())
    model.requests.clear()

    await (thread.say("Builder, go on") if woken_by == "a message" else room.advance(3600))

    assert model.requests
    assert not model.prompts("heron marmalade")


async def test_an_action_that_is_done_keeps_no_copy_of_the_board(room):
    thread = await room.start("brainstorm")
    await thread.finish()
    for _ in range(3):
        await thread.say("!more #1")

    async with room.app.manager.hold(thread.id) as run:
        steps = list(run.state.steps.values())
    assert not any(step.result for step in steps if step.kind == "board" and step.key.startswith("@"))
    keys = [key for step in steps if step.kind == "embed" for key in set(step.result["keys"])]
    assert len(keys) == len(set(keys)) > 30
