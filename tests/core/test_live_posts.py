"""Posts that a method or an action redraws in place."""

import asyncio

import pytest

from panelist import PlatformError, Turn, action, method
from panelist.events import Deleted
from panelist.testing import check_resumable
from panelist.testing.chat import MemoryChat
from tests.core.scenes import PANEL, archived


@action(button="Set")
async def banner(session, words: Turn | None = None):
    await session.live("live", "banner", words.ref if words else "")


@method(panel=PANEL, actions=[banner])
async def count(session):
    await session.live("start", "count", "Nobody yet", buttons=[banner])
    await session.live("other", "other", "Another post")
    entries = await session.collect("entries", "Join in.")
    await session.live("joined", "count", f"{len(entries)} joined: {', '.join(e.ref for e in entries)}")
    return "Counted."


@pytest.fixture
async def room(room):
    await room.install(count)
    return room


def texts(thread):
    return [post.text for post in thread.live]


async def test_each_name_is_one_post_that_changes_in_place(room, meanwhile):
    thread = await room.start("count")
    first, _ = thread.live
    assert (first.text, [button.label for button in first.buttons]) == ("Nobody yet", ["Set"])
    await thread.enter("A quokka", by="Bo")
    await meanwhile()
    await thread.finish()
    assert texts(thread) == ["1 joined: [sealed]", "Another post"]
    assert (thread.posts[0].key, thread.posts[0].buttons) == (first.key, ())
    kept = await archived(thread, searching="nobody")
    assert "1 joined" in kept
    assert "yet" not in kept


async def test_an_action_redraws_it_and_an_empty_one_is_not_shown(room, meanwhile):
    thread = await room.start("count", wait=0)
    for line, shown in [("", []), ("Up", ["Up"]), ("Higher", ["Higher"]), ("", []), ("Back", ["Back"])]:
        await meanwhile()
        await thread.say(f"!banner {line}")
        assert texts(thread)[2:] == shown


async def test_it_loses_words_that_are_taken_back(room):
    thread = await room.start("count", wait=0)
    said = thread.message("!banner A quokka", by="Bo")
    await room.send(said)
    await room.send(Deleted(said.id, thread.place))
    assert texts(thread)[2:] == ["[removed]"]


async def test_a_platform_that_cannot_edit_gets_each_version_once(room, monkeypatch):
    monkeypatch.setattr(type(room.chat), "revises", False)
    thread = await room.start("count")
    await thread.finish()
    await room.restart()
    assert texts(thread) == ["Nobody yet", "Another post", "0 joined: "]


async def test_a_change_that_was_not_drawn_is_drawn_after_a_restart(room, monkeypatch):
    async def refuse(*_):
        raise PlatformError("The platform is down.")

    thread = await room.start("count")
    with monkeypatch.context() as patch:
        patch.setattr(room.chat, "revise", refuse)
        patch.setattr("panelist.sessions.outbox.wait_exponential", lambda *_: lambda _: 0)
        await thread.finish()
    assert texts(thread)[0] == "Nobody yet"
    await room.restart()
    assert texts(thread)[0] == "0 joined: "


async def test_it_survives_a_crash_after_every_step(room):
    assert await check_resumable(room, "count", afterwards=["!banner Up", "!banner Higher"]) >= 6


async def test_a_post_that_keeps_changing_is_edited_seldom_and_holds_up_no_other(room, monkeypatch):
    @method(panel=["artist"])
    async def counting(session):
        for n in range(50):
            await session.live(f"count/{n}", "count", f"Count {n}")
        await session.post("end", "Counted.")
        await room_has("Counted.")
        return "Done."

    async def room_has(words):
        while not any(words in post.text for posts in room.chat.posts.values() for post in posts):
            await asyncio.sleep(0)
        counted.append(len(edits))
        room.chat.card_interval = 0.0

    async def revise(place, post, receipt):
        edits.append(post.text)
        await MemoryChat.revise(room.chat, place, post, receipt)

    edits, counted, room.chat.card_interval = [], [], 3600.0
    await room.install(counting)
    monkeypatch.setattr(room.chat, "revise", revise)
    thread = await room.start("counting")
    assert (counted, thread.live[0].text) == ([1], "Count 49")
