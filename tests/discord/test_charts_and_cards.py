"""Pictures, a card's outcome and host, and deletions of the bot's own posts."""

from dataclasses import replace

import pytest

from panelist.errors import PlatformError
from panelist.events import Deleted
from panelist.views import File, Speaker

CHART = File("chart.png", b"\x89PNG chart")
LONG = "\n\n".join(letter * 1500 for letter in "abc")


def shown(discord, home):
    return [(message.text, message.files) for message in discord.read(home.thread)]


@pytest.mark.parametrize("fault", ["dropped", "unavailable"])
@pytest.mark.parametrize("live", [False, True])
async def test_a_picture_is_shown_once_whatever_became_of_the_first_attempt(discord, seam, home, fault, live):
    post = seam.post("Scores", picture=CHART, live=live)
    discord.faults.next("POST /channels/*/messages", fault)
    with pytest.raises(PlatformError):
        await seam.platform.send(home.place, post, again=False)
    receipt = await seam.platform.send(home.place, post, again=True)
    await seam.platform.revise(home.place, replace(post, text="New scores", picture=None), receipt)
    assert shown(discord, home) == [("New scores", {"chart.png": CHART.data})]


async def test_without_attach_files_the_words_are_posted(discord, seam, home, general):
    discord.deny(general, "attach_files")
    await seam.platform.send(home.place, seam.post("Scores", picture=CHART), again=False)
    assert shown(discord, home) == [("Scores", {})]


async def test_a_picture_that_is_too_large_leaves_the_words(discord, seam, home):
    await seam.platform.send(
        home.place, seam.post("Scores", picture=File("a.png", bytes(11 * 2**20))), again=False
    )
    assert shown(discord, home) == [("Scores", {})]
    assert "too large" in discord.violations.pop()


async def test_words_that_automod_blocks_do_not_get_through_as_a_picture(discord, seam, home):
    discord.world.blocked_words.add("Scores")
    await seam.platform.send(home.place, seam.post("Scores", picture=CHART), again=False)
    [(text, files)] = shown(discord, home)
    assert ("AutoMod" in text, files) == (True, {})


async def test_the_outcome_comes_first_on_the_card_and_is_not_markup(discord, seam, home, general):
    await seam.platform.show(home.place, home.card, seam.card(outcome="Chosen: 2*3\nsoups"))
    assert discord.read(general)[0].text.splitlines()[2] == r"Outcome: **Chosen: 2\*3 soups**"


async def test_the_host_joins_the_thread_that_the_bot_opens_and_no_other(discord, seam, general, maya):
    card, theirs = seam.card(host_id=str(maya.id)), discord.thread(general, "Theirs")
    ours = await seam.platform.open(seam.place(general), card, again=False)
    await seam.platform.open(seam.place(theirs), replace(card, session="s2"), again=False)
    members = [discord.backend.channels[one].thread_members for one in (int(ours.place.thread), theirs)]
    assert [maya.id in one for one in members] == [True, False]


@pytest.mark.parametrize("host", ["outage", "404404404404404404", "maya"])
async def test_a_host_who_cannot_be_added_is_no_error(discord, seam, general, maya, host):
    if host == "outage":
        discord.faults.next("PUT /channels/*/thread-members/*", "unavailable", times=3)
    card = seam.card(host_id=str(maya.id) if host == "outage" else host)
    thread = int((await seam.platform.open(seam.place(general), card, again=False)).place.thread)
    assert discord.threads(general) == [thread]
    assert maya.id not in discord.backend.channels[thread].thread_members


@pytest.mark.parametrize("speaker", [None, Speaker("ada", "Ada")])
async def test_a_moderators_deletion_is_reported_and_the_bots_own_is_not(discord, seam, home, maya, speaker):
    board = seam.post(LONG, live=True)
    receipt = await seam.platform.send(home.place, board, again=False)
    await seam.platform.revise(home.place, replace(board, text="short"), receipt)
    gone, post = seam.post(LONG, speaker), seam.post(LONG, speaker)
    await seam.platform.retract(home.place, gone, await seam.platform.send(home.place, gone, again=False))
    second = (await seam.platform.send(home.place, post, again=False)).split(",")[1]
    maya.delete(home.thread, int(second))
    await seam.settled()
    assert seam.events == [Deleted(second, home.place)]
