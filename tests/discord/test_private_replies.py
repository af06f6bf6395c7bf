"""A plugin's private notices and forms, through the whole of Panelist."""

import asyncio
from types import SimpleNamespace

import pytest

from panelist.events import Place
from tests.platforms import desk as plugin


@pytest.fixture
async def desk(discord, serving, general, maya, tmp_path):
    plugin.install(tmp_path / "home")
    thread = discord.thread(general, "Ideas")
    async with serving() as app:
        place = Place("discord", str(discord.guild), str(general), str(thread))
        yield SimpleNamespace(plugin=app.router.commands["desk"].run.__self__, thread=thread, place=place)


async def tools(maya, desk):
    return (await maya.slash(desk.thread, "panel desk")).messages[-1]


async def after_twenty_seconds(discord, desk, action):
    """The plugin answers only once the bot has acknowledged, and Discord's clock has moved on."""
    desk.plugin.ready.clear()
    before, task = len(discord.calls), asyncio.create_task(action)
    await discord.until(
        lambda: [c for c in discord.calls[before:] if "callback" in c.route and c.status < 300]
    )
    discord.backend.advance_clock(20)
    desk.plugin.ready.set()
    return await task


@pytest.mark.parametrize("typed", [False, True], ids=["slash", "typed"])
async def test_a_notice_has_twelve_buttons_and_a_file_and_its_presses_know_the_thread(
    discord, maya, desk, typed
):
    if typed:
        maya.say(desk.thread, f"{discord.mention} desk")
        [offer] = await discord.until(lambda: [m for m in discord.read(desk.thread) if m.buttons])
        answer = await maya.press(offer, "Show me")
    else:
        answer = await maya.slash(desk.thread, "panel desk")
    [notice] = answer.messages
    assert (answer.private, list(notice.buttons)) == (True, plugin.LABELS)
    assert notice.files == {"held.txt": b"Two entries are held."}
    assert (await maya.press(notice, "Tool 11")).text == "Pressed 11."
    assert (await maya.submit(await maya.press(notice, "Tool 12"), {"Note 12": "soup"})).text == "Noted soup."
    assert {event.place for event in desk.plugin.events} == {desk.place}


async def test_a_forms_answer_leads_to_another_form(maya, desk):
    first = await maya.submit(await maya.press(await tools(maya, desk), "Tool 2"), {"Note 2": "soup"})
    second = await maya.submit(await maya.press(first.messages[0], "Another"), {"Note 102": "hats"})
    assert (second.text, second.private, desk.plugin.events[-1].place) == ("Noted hats.", True, desk.place)


async def test_slow_answers_still_arrive_in_private(discord, maya, desk):
    notice = await tools(maya, desk)
    pressed = await after_twenty_seconds(discord, desk, maya.press(notice, "Tool 1"))
    offered = await after_twenty_seconds(discord, desk, maya.press(notice, "Tool 2"))
    form = await maya.press(offered.messages[0], "Open the form")
    noted = await after_twenty_seconds(discord, desk, maya.submit(form, {"Note 2": "soup"}))
    assert [(one.text, one.private) for one in (pressed, noted)] == [
        ("Pressed 1.", True),
        ("Noted soup.", True),
    ]
    assert discord.read(desk.thread) == []


@pytest.mark.parametrize(("count", "length", "most"), [(10, 300, 10), (25, 150, 3), (25, 60, 3)])
async def test_a_ballot_is_written_out_whole_and_in_order(maya, desk, count, length, most):
    form = await maya.slash(desk.thread, "panel desk", text=f"ballot {count} {length} {most}")
    ideas, select = plugin.ideas(count, length), form.fields["Best"]
    assert form.reading.replace("\\", "").split("\n\n") == ideas
    assert [option["label"].split()[0] for option in select["options"]] == [i.split()[0] for i in ideas]
    assert select["max_values"] == most
    chosen = await maya.submit(form, {"Best": [option["label"] for option in select["options"][:most]]})
    assert chosen.text == f"Chose {' '.join(idea.split()[0] for idea in ideas[:most])}."


async def test_a_ballot_too_long_for_a_modal_shares_out_all_the_room(maya, desk):
    form = await maya.slash(desk.thread, "panel desk", text="ballot 25 300 3")
    assert 3900 < len(form.reading) <= 4000
    shown = form.reading.replace("\\", "").split("\n\n")
    assert [line[:150] for line in shown] == [idea[:150] for idea in plugin.ideas(25, 300)]
