"""Edits and deletions that were made while the bot was down, through the real core."""

import pytest

from tests.discord.test_sessions import TOPIC, Watcher, answer


@pytest.fixture
def session(discord, general):
    return Watcher(discord, general)


async def ticked(discord, session, *messages):
    await discord.until(lambda: {seen.id for seen in session.posts if seen.reactions} >= set(messages))


@pytest.mark.parametrize("live", [False, True], ids=["quiet", "someone speaks at once"])
async def test_edits_and_deletions_are_caught_up(discord, serving, model, general, maya, session, live):
    async with serving():
        await maya.slash(general, "panel brainstorm", topic=TOPIC)
        prompt = await session.prompt()
        said = [maya.say(session.thread, text) for text in ("Budget is ten", "It is hunter2", "Stay local")]
        await ticked(discord, session, *said)
    maya.edit(session.thread, said[0], "Budget is twenty")
    maya.delete(session.thread, said[1])
    last = None if live else maya.say(session.thread, "That is all")
    async with serving():
        await ticked(discord, session, last or maya.say(session.thread, "That is all"))
        await maya.press(prompt, "Move on")
        await session.finish(maya)
    assert model.prompts("Budget is twenty", "Stay local")
    assert not model.prompts("Budget is ten") + model.prompts("hunter2")


async def test_a_proxied_remark_outlasts_a_restart(discord, serving, model, general, maya, session):
    async with serving():
        await maya.slash(general, "panel brainstorm", topic=TOPIC)
        prompt, copies = await session.prompt(), []
        for text in ("No Sundays", "No owls"):
            own = maya.say(session.thread, f"w: {text}")
            copies.append(discord.webhook_post(session.thread, "Wren", text))
            maya.delete(session.thread, own)
        await ticked(discord, session, *copies)
    async with serving():
        await ticked(discord, session, maya.say(session.thread, "Back again"))
        maya.delete(session.thread, copies[1])
        await ticked(discord, session, maya.say(session.thread, "That is all"))
        await maya.press(prompt, "Move on")
        await session.finish(maya)
    assert model.prompts("No Sundays")
    assert not model.prompts("No owls") + model.prompts("w: No")


async def test_a_post_that_a_moderator_deleted_is_withdrawn(discord, serving, general, maya, session):
    async with serving():
        await maya.slash(general, "panel review", topic="A story about a lighthouse")
        await answer(discord.person("ana"), entering := await session.prompt(), "The lamp was lonely.")
        await maya.press(entering, "Move on")
        await session.prompt()
    maya.delete(session.thread, next(seen.id for seen in session.posts if "lonely" in seen.text))
    async with serving():
        await session.shows("was deleted, so that is withdrawn")
    assert session.text.count("withdrawn") == 1


async def test_a_thread_that_cannot_be_read_is_not_taken_for_deleted(discord, seam, general, maya, home):
    message = maya.say(home.thread, "Still here")
    await seam.heard()
    discord.deny(general, "read_message_history")
    await seam.platform.report_changes(home.place, {str(message): "Still here"})
    assert len(seam.events) == 1
