"""Pictures, a card's outcome, and deletions of the bot's own posts."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from panelist.errors import PlatformError
from panelist.events import Deleted, Place
from panelist.views import Button, Card, File, Post, Speaker

CHART = File("chart.png", b"\x89PNG chart")
CARD = Card("s", "Brainstorm", "lunch", "Maya", (), "running", "", "", None, "")
POST = Post("chart", "Scores", picture=CHART, buttons=(Button("Score", "score"),))
LONG = "\n\n".join(letter * 3000 for letter in "abc")


@pytest.fixture
async def home(office):
    channel = Place("slack", "T0HOME", office.channel.id)
    place = (await office.platform.open(channel, replace(CARD, created=time.time()), again=False)).place
    [card] = office.channel.messages
    return SimpleNamespace(
        place=place,
        card=card,
        shown=lambda: [(m.text, office.slack.workspace.pictures(m)) for m in card.replies],
    )


@pytest.mark.parametrize("fault", ["lost", "dropped"])
@pytest.mark.parametrize("live", [False, True])
async def test_a_picture_is_shown_once_and_kept_across_restarts_until_it_is_retracted(
    office, home, fault, live
):
    post = replace(POST, live=live)
    office.slack.faults.plan("chat.postMessage", None, fault)  # The first finds the upload unprocessed.
    with pytest.raises(PlatformError):
        await office.platform.send(home.place, post, again=False)
    await office.restart()
    receipt = await office.platform.send(home.place, post, again=True)
    await office.restart()
    for text in ("Newer", "Newest"):
        await office.platform.revise(home.place, post := replace(post, text=text, picture=None), receipt)
        assert home.shown() == [(text, [CHART.data])]
    file = home.card.replies[0].blocks[1]["slack_file"]["id"]
    await office.restart()
    await office.platform.retract(home.place, post, receipt)
    assert (home.shown(), file in office.slack.workspace.files) == ([], False)


async def test_an_upload_that_fails_once_is_tried_again(office, home):
    office.slack.faults.plan("files.completeUploadExternal", "lost")
    await office.platform.send(home.place, POST, again=False)
    assert home.shown() == [("Scores", [CHART.data])]


@pytest.mark.parametrize("why", ["no scope", "not a picture", "outage"])
async def test_the_words_are_posted_when_the_picture_cannot_be(office, home, why):
    if why == "no scope":
        office.slack.workspace.scopes.remove("files:write")
    office.slack.faults.plan("files.getUploadURLExternal", *["unavailable"] * 50 * (why == "outage"))
    post = replace(POST, picture=File("a.png", b"words")) if why == "not a picture" else POST
    await office.platform.send(home.place, post, again=False)
    assert home.shown() == [("Scores", [])]
    assert [block["type"] for block in home.card.replies[0].blocks] == ["rich_text", "actions"]


async def test_a_post_can_be_revised_after_an_admin_deleted_its_file(office, home):
    receipt = await office.platform.send(home.place, POST, again=False)
    office.slack.workspace.files.clear()
    await office.platform.revise(home.place, replace(POST, text="Newer", picture=None), receipt)
    assert home.shown() == [("Newer", [])]


async def test_the_outcome_is_bold_under_the_topic(office, home):
    await office.platform.show(home.place, home.card.ts, replace(CARD, outcome="Chosen: 2*3\nsoups"))
    assert home.card.text.startswith("Brainstorm\nlunch\n\nChosen: 2*3 soups\n")
    assert home.card.blocks[0]["elements"][0]["elements"][-1]["style"] == {"bold": True}


@pytest.mark.parametrize("speaker", [None, Speaker("ada", "Ada")])
async def test_an_admins_deletion_is_reported_and_the_bots_own_is_not(office, monkeypatch, speaker):
    card, events, platform = await office.waiting(), [], office.platform
    place = Place("slack", "T0HOME", office.channel.id, card.ts)

    async def handle(event):
        events.append(event)

    monkeypatch.setattr(office.app.router, "handle", handle)
    board = Post("board", LONG, live=True)
    receipt = await platform.send(place, board, again=False)
    receipt = await platform.revise(place, replace(board, text="short"), receipt)
    await platform.retract(place, board, receipt)
    second = (await platform.send(place, Post("turn", LONG, speaker), again=False)).split(",")[1]
    await office.maya.delete(office.channel.by_ts[second])
    await office.until(lambda: Deleted(second, place) in events)
    assert events == [Deleted(second, place)]
