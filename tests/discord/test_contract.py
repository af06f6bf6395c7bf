"""The conformance test, and what it cannot see of live posts: calls, restarts and Discord's own refusals."""

from dataclasses import replace

import pytest

from panelist.errors import PlatformError
from panelist.testing.conformance import PLATFORM_CHECKS, ShownMessage, check_platform
from panelist.views import Button

THREE_PARTS = "\n\n".join(letter * 1500 for letter in "abc")


class Reader:
    def __init__(self, discord, person):
        self.discord, self.human, self.person = discord, person, str(person.id)

    async def pictures(self, place):
        return [data for message in self.discord.read(int(place.thread)) for data in message.files.values()]

    async def inbox(self):
        return [ShownMessage(str(m.id), m.text) for m in self.discord.read(self.human.dm)]

    async def messages(self, place):
        seen = self.discord.read(int(place.thread or place.channel))
        return [ShownMessage(str(message.id), message.text, message.buttons) for message in seen]

    async def pings(self):
        return [violation for violation in self.discord.violations if "ping" in violation]

    async def say(self, place, text):
        self.human.say(int(place.thread), text)

    async def delete(self, place, message):
        self.human.delete(int(place.thread), int(message.id))


@pytest.mark.parametrize("where", ["channel", "dm"])
async def test_discord_keeps_the_contract(discord, seam, general, maya, where):
    place = seam.place(general if where == "channel" else maya.dm)
    reader = Reader(discord, maya)
    # In a DM, the thread is the inbox.
    checks = [name for name in PLATFORM_CHECKS if where == "channel" or name != "alert"]
    assert await check_platform(seam.platform, place, reader, checks=checks) == checks


async def test_a_revision_of_one_message_is_one_call(discord, seam, home):
    board = seam.post("0", live=True)
    receipt = await seam.platform.send(home.place, board, again=False)
    before = len(discord.calls)
    for text in "123":
        assert await seam.platform.revise(home.place, replace(board, text=text), receipt) is None
    assert [call.route for call in discord.calls[before:]] == [
        f"PATCH /channels/{home.thread}/messages/{receipt}"
    ] * 3


@pytest.mark.parametrize(("text", "shown"), [(THREE_PARTS, "abc"), ("short", "s")], ids=["same", "shrunk"])
async def test_a_crash_while_a_live_post_grows_leaves_no_stray_part(discord, idle_seam, general, text, shown):
    thread = discord.thread(general, "T")
    place, board = idle_seam.place(thread), idle_seam.post("Empty", live=True)
    async with idle_seam.running() as seam:
        receipt = await seam.platform.send(place, board, again=False)
        discord.faults.next("POST /channels/*/messages", "dropped")
        with pytest.raises(PlatformError):
            await seam.platform.revise(place, replace(board, text=THREE_PARTS), receipt)
    assert [message.text[0] for message in discord.read(thread)] == ["a"]
    async with idle_seam.running() as seam:
        receipt = await seam.platform.revise(place, replace(board, text=text), receipt) or receipt
        before = len(discord.calls)
        await seam.platform.revise(place, replace(board, text=text), receipt)
    assert "".join(message.text[0] for message in discord.read(thread)) == shown
    assert len(discord.calls) - before == len(shown)


async def test_a_live_post_outlasts_automod_and_an_archived_thread(discord, seam, home):
    board = seam.post("A dog", live=True, buttons=(Button("Remove", "remove"),))
    receipt = await seam.platform.send(home.place, board, again=False)
    discord.world.blocked_words.add("cat")
    discord.set_thread(home.thread, archived=True)
    await seam.platform.revise(home.place, replace(board, text="A cat"), receipt)
    [blocked] = discord.read(home.thread)
    assert ("AutoMod" in blocked.text, blocked.buttons) == (True, ("Remove",))
    await seam.platform.revise(home.place, board, receipt)
    assert [message.text for message in discord.read(home.thread)] == ["A dog"]
