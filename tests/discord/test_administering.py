"""Running the bot from chat, through real discord.py."""

import pytest

from panelist import Grants
from panelist.events import Place
from panelist.views import Form, Pick, Text
from tests.discord.test_sessions import TOPIC, Watcher
from tests.platforms.plugins import install


@pytest.fixture
def ada(discord):
    return discord.person("ada", manage_guild=True)


async def page(admin, channel, title):
    return await admin.press((await admin.slash(channel, "panel settings")).messages[0], title)


async def test_an_admin_limits_it_to_two_channels_sets_a_budget_and_reads_usage(
    discord, serving, general, maya, ada
):
    ideas, random, staff = discord.channel("ideas"), discord.channel("random"), discord.role("crew", maya)
    async with serving():
        assert "Only an admin" in (await maya.slash(general, "panel settings")).text
        picked = {"Only in these channels": [general, ideas], "Only for these roles": [staff]}
        await ada.submit(await page(ada, random, "Who and where"), picked)
        # What is set is shown, and stays when the form is saved again.
        saved = await ada.submit(await page(ada, random, "Who and where"), {"Or for these people": [ada.id]})
        assert all(name in saved.text for name in ("#general, #ideas", "@crew", "@ada")), saved.text
        await ada.submit(await page(ada, random, "Budgets"), {"Budget a day": "$5"})

        assert "off in this channel" in (await maya.slash(random, "panel debate", topic=TOPIC)).text
        assert "certain roles" in (await discord.person("tom").slash(ideas, "panel debate", topic=TOPIC)).text
        maya.say(ideas, f"{discord.mention} Skeptic, is this wise?")
        await discord.until(
            lambda: any(m.text.startswith("**") and "writing" not in m.text for m in discord.read(ideas))
        )
        usage = await ada.slash(random, "panel usage")
        assert usage.private
        assert "of $5.00" in usage.text
        assert "#ideas: 1 session, 1 person" in usage.text


async def test_the_cards_controls_are_behind_one_button_and_a_moderator_gets_theirs(
    discord, app, general, maya
):
    session, mod = Watcher(discord, general), discord.person("mod", manage_messages=True)
    await maya.slash(general, "panel brainstorm", topic=TOPIC)
    await session.shows("Take part: Press “Add ideas privately”")
    assert session.card.buttons == ("Add ideas privately", "Host controls")

    assert "Only the host" in (await discord.person("tom").press(session.card, "Host controls")).text
    hosts, theirs = [await one.press(session.card, "Host controls") for one in (maya, mod)]
    assert hosts.private
    assert hosts.messages[0].buttons == ("Move on", "Pause", "Wrap up", "Stop")
    assert theirs.messages[0].buttons == ("Pause", "Stop")

    discord.deny(general, "manage_messages", who=mod)
    await discord.until(lambda: app.manager.platform("discord")._client.get_channel(general).overwrites)
    assert "Only the host" in (await mod.press(theirs.messages[0], "Stop")).text
    discord.deny(general, who=mod)
    await mod.press(theirs.messages[0], "Stop")
    await session.shows("Stopped by mod")


async def test_a_member_uses_a_dm_on_the_servers_budget_across_a_restart(
    discord, serving, general, maya, ada
):
    session = Watcher(discord, maya.dm)
    async with serving() as app:
        assert (
            "cannot talk in direct messages"
            in (await maya.slash(maya.dm, "panel brainstorm", topic=TOPIC)).text
        )
        allowed = {"In direct messages": ["Members may, on this budget"]}
        await ada.submit(await page(ada, general, "Who and where"), allowed)
        await maya.slash(maya.dm, "panel brainstorm", topic=TOPIC)
        prompt = await session.prompt()
        place = Place("discord", "", str(maya.dm), str(maya.dm), direct=True)
        row = (await app.record(started := await app.router.latest(place))).row
        assert (row.space, row.url) == (str(discord.guild), f"https://discord.com/channels/@me/{maya.dm}")
    missed = maya.say(maya.dm, "We close at five")
    async with serving() as app:
        await discord.until(lambda: any(m.id == missed and m.reactions for m in session.posts))
        maya.edit(maya.dm, missed, "We close at nine")
        await maya.press(prompt, "Move on")
        await session.finish(maya)
        said = [turn.text for turn in (await app.record(started)).transcript()]
        assert "We close at nine" in said
        assert "We close at five" not in said
        assert "in direct messages: 1 session, 1 person" in (await ada.slash(general, "panel usage")).text


async def test_a_new_server_is_welcomed_only_if_it_may_use_the_bot(discord, app, general, maya):
    await maya.slash(general, "panel help")
    strangers, ours = discord.invite("Strangers"), discord.invite("Club", discord.owner)
    [welcome] = await discord.until(lambda: discord.read(ours))
    assert "Thanks for adding" in welcome.text
    assert "Only an admin" in (await discord.owner.press(welcome, "Settings")).text
    assert discord.read(strangers) == []


async def test_a_member_is_looked_up_as_they_are_now(discord, seam, general, maya):
    here, find = seam.place(general), seam.platform.member
    assert (await find(here, str(maya.id))).name == "maya"
    elsewhere = discord.person("tom", guild=discord.server("Other"))
    discord.deny(general, "view_channel", who=maya)
    await seam.settled()
    assert [await find(here, one) for one in (str(maya.id), str(elsewhere.id), "nobody")] == [None] * 3
    assert await find(Place("discord", here.space), str(maya.id))
    assert await seam.platform.names(here.space, [str(general), str(elsewhere.id), "x"]) == {
        str(general): "#general"
    }


async def test_a_pick_on_a_page_that_is_not_shown_again_keeps_its_value(discord, seam, general, maya):
    texts = [Text(f"t{n}", f"T{n}", "x", error="No." * (n == 4)) for n in range(5)]
    seam.reply = Form("F", "f", "", (Pick("where", "Where", "channels", (str(general),)), *texts))
    form = await maya.slash(general, "panel persona")
    assert list(form.fields) == ["T4"]
    await maya.submit(form, {})
    assert seam.events[-1].answers.choices == {"where": (str(general),)}


async def test_the_host_files_a_decided_idea_through_a_tools_form(discord, serving, general, maya, tmp_path):
    install(tmp_path / "home", "")
    session = Watcher(discord, general)
    async with serving(tools=Grants(spaces={str(discord.guild): ("ticket",)})):
        await maya.slash(general, "panel brainstorm", topic=TOPIC)
        form = await maya.press(prompt := await session.prompt(), "Add ideas privately")
        await maya.submit(form, {next(iter(form.fields)): "Open late"})
        await maya.press(prompt, "Move on")
        await session.finish(maya)
        maya.say(session.thread, "!decide #1")
        await discord.until(lambda: any("File it" in post.buttons for post in session.posts))
        maya.say(session.thread, "!use #1")
        [offer] = await discord.until(lambda: [m for m in session.posts if "Open the form" in m.buttons])
        assert "Only the host" in (await discord.person("tom").press(offer, "Open the form")).text
        await maya.submit(await maya.press(offer, "Open the form"), {"Points": "3"})
        await session.shows("maya used “File it” for #1. Filed OPEN LATE at 4")


async def test_an_erased_hosts_topic_leaves_the_threads_name(discord, serving, general, maya):
    async with serving():
        await maya.slash(general, "panel debate", topic=TOPIC)
        session = Watcher(discord, general)
        await discord.until(lambda: discord.threads(general) and session.posts)
        assert discord.backend.channels[session.thread].name in TOPIC
        await maya.press((await maya.slash(general, "panel forget")).messages[0], "Erase my words")
        await discord.until(lambda: discord.backend.channels[session.thread].name == "Debate")
