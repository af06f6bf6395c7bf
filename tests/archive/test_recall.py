from dataclasses import replace

from panelist.archive.recall import earlier
from tests.archive.scenes import pitched

IDEA = "Lend telescopes from the rooftop on clear nights"


async def test_an_idea_is_recalled_with_what_was_decided(room):
    first = await pitched(room, "Free pizza", IDEA)
    await first.say("!decide Too dear this year")
    await room.advance(86400)
    second = await pitched(room, IDEA)
    [notice] = (post.text for post in second.posts if "came up" in post.text)
    assert "as #2" in notice
    assert "Too dear this year" in notice


async def test_the_closest_idea_comes_first_in_any_script(room):
    await pitched(room, "Lend board games", "在屋顶借望远镜看星星", IDEA, "Rooftop garden")
    found = await earlier(
        room.app.store, room.place, "new", ["A rooftop telescope to lend", "借望远镜", "zzz"]
    )
    assert [[old.text for old in olds[:1]] for olds in found] == [[IDEA], ["在屋顶借望远镜看星星"], []]


async def test_nothing_is_recalled_from_another_channel_a_seal_a_removal_or_the_same_session(room):
    await pitched(room, IDEA, place=replace(room.place, channel="board"))
    await (await room.start("pitch", wait="1d")).enter(IDEA)
    await (await pitched(room, IDEA)).say("!remove #1")
    own = await pitched(room, IDEA)
    assert await earlier(room.app.store, room.place, own.id, [IDEA]) == [[]]


async def test_a_private_threads_ideas_are_not_recalled_outside_it(room, monkeypatch):
    public = room.chat.open

    async def private(*args, **kwargs):
        return replace(await public(*args, **kwargs), private=True)

    monkeypatch.setattr(room.chat, "open", private)
    thread = await pitched(room, IDEA)
    assert await earlier(room.app.store, room.place, "new", [IDEA]) == [[]]
    assert await earlier(room.app.store, thread.place, "new", [IDEA]) != [[]]
