"""Running the bot from chat, and talking to one persona, through real slack-bolt."""

import pytest

from panelist import Grants
from panelist.events import Place
from panelist.platforms.slack import layout
from panelist.views import Post, Speaker
from tests.platforms.plugins import install


@pytest.fixture
def ada(office):
    admin = office.slack.person("Ada", admin=True)
    office.channel.members.add(admin.id)
    return admin


async def save(office, admin, page, entered):
    settings = await office.told(admin, admin.slash(office.channel, "settings"))
    return await office.fill(admin, settings, entered, page)


async def answers(office, asked, count):
    def found():
        return [message for message in asked.replies if "username" in message.extra]

    return await office.until(lambda: found()[count - 1 :] and found())


async def test_an_admin_limits_it_to_two_channels_sets_a_budget_and_reads_usage(office, ada):
    slack, maya, noor = office.slack, office.maya, office.noor
    ideas, random = slack.channel("ideas", maya, noor, ada, private=True), slack.channel("random", maya)
    await save(office, ada, "Who and where", {"Only in these channels": [office.channel, ideas]})
    # What is set is shown, and stays when the form is saved again.
    saved = await save(office, ada, "Who and where", {"Or for these people": [maya]})
    assert "#product, #ideas" in saved.text
    assert "Maya" in saved.text
    await save(office, ada, "Budgets", {"Budget a day": "$5"})

    assert "off in this channel" in (await office.told(maya, maya.slash(random, "debate Tabs?"))).text
    assert "certain roles" in (await office.told(noor, noor.slash(ideas, "debate Tabs?"))).text
    await answers(office, await maya.say(ideas, "@Panelist Skeptic, is this wise?"), 1)
    usage = await office.told(ada, ada.slash(office.channel, "usage"))
    assert "of $5.00" in usage.text
    assert "#ideas: 1 session, 1 person" in usage.text


async def test_the_cards_controls_are_behind_one_button_and_a_moderator_gets_theirs(office, ada):
    mod = office.slack.person("Mod", groups=("SMODS",))
    office.channel.members.add(mod.id)
    assert "smods" in (await save(office, ada, "Moderators", {"Moderators' roles": ["smods"]})).text
    card = await office.waiting()
    assert list(card.buttons) == ["Add ideas privately", "Host controls"]
    assert "write in the thread" in card.text

    assert "Only the host" in (await office.controls(office.noor, card)).text
    assert list((await office.controls(office.maya, card)).buttons) == ["Move on", "Pause", "Wrap up", "Stop"]
    theirs = await office.controls(mod, card)
    assert list(theirs.buttons) == ["Pause", "Stop"]
    await mod.press(theirs, "Stop")
    await office.until(lambda: "Stopped by Mod" in card.text)


async def test_groups_that_cannot_be_listed_admit_nobody_and_lock_no_admin_out(office, ada):
    crew = office.slack.person("Crew", groups=("SCREW",))
    office.channel.members.add(crew.id)
    await save(office, ada, "Who and where", {"Only for these roles": ["screw"]})

    office.slack.workspace.refusals["usergroups.list"] = "service_unavailable"
    await office.restart()
    assert "did not answer" in (await office.told(crew, crew.slash(office.channel, "debate Tabs?"))).text
    office.slack.workspace.refusals["usergroups.list"] = "access_denied"
    assert "certain roles" in (await office.told(crew, crew.slash(office.channel, "debate Tabs?"))).text
    assert "Nothing changed" in (await save(office, ada, "Who and where", {})).text


async def test_a_member_uses_a_dm_once_the_admin_allows_it(office, ada):
    maya = office.maya
    await save(office, ada, "Who and where", {"Only in these channels": [office.channel]})
    assert "off in direct" in (await office.told(maya, maya.say(maya.direct, "Skeptic, why?"))).text
    await save(office, ada, "Who and where", {"In direct messages": "Members may"})
    [answer] = await answers(office, await maya.say(maya.direct, "Skeptic, why?"), 1)
    assert answer.speaker == "Skeptic"
    assert (
        "in direct messages: 1 session" in (await office.told(ada, ada.slash(office.channel, "usage"))).text
    )


async def test_whoever_first_invites_it_is_welcomed_once(office, ada):
    first, second = (office.slack.channel(name, ada, invited=False) for name in ("one", "two"))
    welcome = await office.told(ada, ada.invite_bot(first))
    assert "Thanks for adding" in welcome.text
    await ada.invite_bot(second)
    assert "the whole server" in (await office.told(ada, ada.press(welcome, "Settings"))).text
    assert len(ada.whispers) == 2


async def test_a_member_is_looked_up_as_they_are_now(office):
    await office.start()
    here, find = Place("slack", "T0HOME", office.channel.id), office.platform.member
    await office.noor.leave(office.channel)
    outsider = office.slack.person("Guest", outsider=True)
    assert (await find(here, office.maya.id)).name == "Maya"
    assert [await find(here, one) for one in (office.noor.id, "U0NOBODY")] == [None, None]
    assert await find(Place("slack", "T0HOME"), office.noor.id)
    assert await find(Place("slack", "T0HOME"), outsider.id) is None
    assert await find(Place("slack", "T0OTHER"), office.maya.id) is None


async def test_the_host_files_a_decided_idea_through_a_tools_form(office):
    install(office.config.home, "")
    await office.restart(tools=Grants(spaces={"T0HOME": ("ticket",)}))
    maya, card = office.maya, await office.waiting()
    await office.fill(maya, await office.prompt(card), {"text": "Open late"})
    await office.finish(card)
    await maya.say(card, "!decide #1")
    await office.until(lambda: any("File it" in post.buttons for post in card.replies))
    await maya.press(await office.told(maya, maya.say(card, "!use #1")), "Open the form")
    await maya.submit({"points": "3"})
    await office.until(lambda: "Maya used “File it” for #1. Filed OPEN LATE at 4" in office.channel.text)


async def test_a_persona_answers_under_the_message_and_carries_on_through_restarts(office, model):
    install(office.config.home, ":harbour_hat:")
    await office.restart()
    maya, model.plain_words = office.maya, True
    await office.told(maya, maya.slash(office.channel, "remember The pier is shut"))
    release = model.hang()
    asked = await maya.say(office.channel, "@Panelist Wren, when is the ferry?")
    await office.until(lambda: model.waiting)
    await office.down()
    release.set()
    model.queue("Before seven.")
    await office.up()
    [first] = await answers(office, asked, 1)
    assert (first.speaker, first.text, first.extra["icons"]) == (
        "Wren",
        "Before seven.",
        {"emoji": ":harbour_hat:"},
    )
    assert len(model.requests) == len(model.prompts("6:40", "The pier is shut")) == 2

    await office.restart()
    await maya.say(asked, "And what do I wear?")
    await office.noor.say(asked, "Skeptic, do you agree?")
    assert sorted(one.speaker for one in await answers(office, asked, 3)) == ["Skeptic", "Wren", "Wren"]
    assert len(model.requests) == 4
    assert model.prompts("You keep the harbour", "when is the ferry", "Before seven.", "what do I wear")
    assert office.channel.messages == [asked]
    assert len(asked.replies) == 5


def test_an_emoji_or_a_picture_that_slack_cannot_draw_leaves_a_clean_name():
    [message] = layout.post(Post("k", "Hello", Speaker("wren", "Wren", "<:hat:123>", "/pictures/wren.png")))
    assert message["username"] == "Wren"
    assert not {"icon_emoji", "icon_url"} & set(message)
