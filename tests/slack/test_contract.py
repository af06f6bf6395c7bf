"""The conformance test, and what it cannot see of live posts: calls, restarts and Slack's own limits."""

import json
import time
from dataclasses import replace

import pytest

from panelist.errors import PlatformError
from panelist.events import Place
from panelist.testing.conformance import PLATFORM_CHECKS, ShownMessage, check_platform
from panelist.testing.slack.methods import METHODS, Refusal
from panelist.views import Card, Post

THREE_PARTS = "\n\n".join(letter * 3000 for letter in "abc")


class Reader:
    def __init__(self, office):
        self.office, self.by_ts = office, office.channel.by_ts
        self.person = office.maya.id

    async def pictures(self, place):
        return [
            data for m in self.by_ts[place.thread].replies for data in self.office.slack.workspace.pictures(m)
        ]

    async def inbox(self):
        return [ShownMessage(m.ts, m.text) for m in self.office.maya.direct.messages]

    async def messages(self, place):
        messages = self.by_ts[place.thread].replies if place.thread else self.office.channel.messages
        return [ShownMessage(m.ts, m.text, tuple(label for label, _ in m.all_buttons)) for m in messages]

    async def pings(self):
        return list(self.office.slack.pings)

    async def say(self, place, text):
        await self.office.maya.say(self.by_ts[place.thread], text)

    async def delete(self, place, message):
        await self.office.maya.delete(self.by_ts[message.id])


@pytest.fixture
def channel(office):
    return Place("slack", "T0HOME", office.channel.id)


@pytest.fixture
async def board(office, channel):
    """A live post that has been sent: its place, itself, its receipt, and its thread's messages."""
    card = Card("s", "Brainstorm", "lunch", "Maya", (), "paused", "", "", None, "", created=time.time())
    place = (await office.platform.open(channel, card, again=False)).place
    post = Post("board", "Empty", created=time.time(), live=True)
    receipt = await office.platform.send(place, post, again=False)
    return place, post, receipt, office.channel.messages[0].replies


async def test_slack_keeps_the_contract(office, channel):
    assert await check_platform(office.platform, channel, Reader(office)) == list(PLATFORM_CHECKS)


async def test_a_revision_of_one_message_is_one_call(office, board):
    place, post, receipt, _ = board
    before = office.slack.calls.copy()
    for text in "123":
        assert await office.platform.revise(place, replace(post, text=text), receipt) is None
    assert office.slack.calls - before == {"chat.update": 3}


@pytest.mark.parametrize(("text", "shown"), [(THREE_PARTS, "abc"), ("short", "s")], ids=["same", "shrunk"])
async def test_a_crash_while_a_live_post_grows_leaves_no_stray_part(office, board, text, shown):
    place, post, receipt, thread = board
    office.slack.faults.plan("chat.postMessage", "lost")
    with pytest.raises(PlatformError):
        await office.platform.revise(place, replace(post, text=THREE_PARTS), receipt)
    assert [message.text[0] for message in thread] == ["a"]
    await office.restart()
    receipt = await office.platform.revise(place, replace(post, text=text), receipt) or receipt
    before = office.slack.calls.copy()
    await office.platform.revise(place, replace(post, text=text), receipt)
    assert "".join(message.text[0] for message in thread) == shown
    assert office.slack.calls - before == {"chat.update": len(shown)}


async def test_a_receipt_of_the_first_release_names_only_the_first_part_and_still_retracts_all(office, board):
    place, _, _, thread = board
    post = Post("old", THREE_PARTS, created=time.time())
    await office.platform.send(place, post, again=False)
    await office.platform.retract(place, post, thread[1].ts)
    assert [message.text for message in thread] == ["Empty"]


async def test_a_button_of_the_first_release_still_works(office):
    card = await office.waiting()
    card.buttons["Host controls"]["value"] = json.dumps(["stop", office.session(card), False, ""])
    await office.maya.press(card, "Host controls")
    assert await office.until(lambda: "Stopped by Maya" in card.text)


async def test_the_fake_counts_an_edit_in_bytes(office, board):
    edit = {"channel": office.channel.id, "ts": board[2], "blocks": [{"type": "divider"}]}
    METHODS["chat.update"].run(office.slack.workspace, edit | {"text": "é" * 2000})
    with pytest.raises(Refusal, match="msg_too_long"):
        METHODS["chat.update"].run(office.slack.workspace, edit | {"text": "é" * 2001})


async def test_an_idea_leaves_a_board_of_two_dozen_in_japanese(office, board):
    place, post, receipt, thread = board
    ideas = [f"**#{n}** {'試用中の利用者が同僚を招待したくなる仕組みを作る。' * 4}" for n in range(1, 25)]
    for listed in (ideas, ideas[:6] + ideas[7:]):
        await office.platform.revise(place, replace(post, text="\n".join(listed)), receipt)
    [message] = thread
    assert len(message.text.encode()) > 4000
    assert [line.split()[0] for line in message.text.splitlines()] == [
        f"#{n}" for n in range(1, 25) if n != 7
    ]


@pytest.mark.parametrize("letter", ["語", "😀", "é", "&"])
@pytest.mark.parametrize("shape", ["{}", "| {} |\n|---|\n" + "| x |\n" * 20], ids=["prose", "table"])
async def test_posts_and_edits_fit_whatever_their_bytes(office, board, letter, shape):
    place, post, receipt, thread = board
    text, counted = (letter * 9000, letter) if shape == "{}" else (shape.format(letter * 300), "x")
    await office.platform.revise(place, replace(post, text=text), receipt)
    await office.platform.send(place, Post("long", text), again=False)
    assert sum(message.text.count(counted) for message in thread) == 2 * text.count(counted)
    card = Card("s", *[letter * 5000] * 3, (), "running", *[letter * 5000] * 2, None, "", outcome=text)
    await office.platform.show(place, place.thread, card)
    assert letter * 200 in office.channel.messages[0].text


async def test_the_host_removes_an_idea_from_a_japanese_board(office):
    card = await office.start()
    prompt = await office.prompt(card)
    for person in (office.maya, office.noor, office.omar):
        ideas = [
            f"{person.id}の案{n}、{chr(0x4E00 + n) * 20}{'試用中の利用者が同僚を招待する。' * 5}"
            for n in range(4)
        ]
        await office.fill(person, prompt, {"text": "\n".join(ideas)})
    await office.move_on(card, prompt)

    def board():
        return "\n".join(message.text for message in card.replies if "The board" in message.text)

    assert (len(board().encode()) > 4000, "#7 " in board()) == (True, True)
    await office.maya.say(card, "!remove #7")
    await office.until(lambda: "#7 " not in board())
    assert "#8 " in board()
