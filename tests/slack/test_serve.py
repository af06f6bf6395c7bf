"""`panelist serve` as a process of its own."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager

import pytest

from panelist.testing.model import improvise_for
from panelist.testing.model_server import ModelServer
from panelist_storage import tables
from panelist_storage.store import Store


@asynccontextmanager
async def serving(slack, model):
    """Leaving kills it."""
    environ = os.environ | slack.environ | {"OPENAI_BASE_URL": model.url, "PANELIST_MODEL": "test-model"}
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "panelist", "serve", env=environ)
    try:
        await slack.connected()
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_a_kill_between_a_post_and_its_receipt_loses_and_doubles_nothing(slack, tmp_path):
    maya = slack.person("Maya")
    channel = slack.channel("product", maya)
    async with ModelServer(improvise_for) as model:
        async with serving(slack, model):
            await maya.slash(channel, "brainstorm Better lunches wait=1h frame=no")
            (card,) = await slack.until(lambda: channel.messages)
            (entering,) = await slack.until(lambda: card.replies)
            slack.faults.stall("chat.postMessage")
            await maya.press(entering, "Move on")
            await slack.until(lambda: slack.calls["chat.postMessage"] == 3)
        # Slack takes the post only now, when nobody is left to hear of it.
        slack.faults.release()
        await slack.until(lambda: len(card.replies) == 2)
        remark = await maya.say(card, "No discounts.")

        async with serving(slack, model) as process:
            await slack.until(lambda: remark.reactions and "Vote" in card.replies[-1].buttons)
            await maya.press(card.replies[-1], "Move on")
            await slack.until(lambda: "Export" in card.replies[-1].buttons and "Finished" in card.text)
            process.terminate()
            assert await process.wait() == 0

    store = Store(tmp_path / "home/panelist.db")
    saved = await store.run(tables.load, card.key.removeprefix("card/"))
    await store.close()
    posted = [message.key for message in card.replies if message is not remark]
    assert posted == [f"{saved.session.id}-{post.number}/0" for post in saved.posts]
    assert any("No discounts." in str(request) for request in model.requests)
    assert channel.messages == [card]


async def test_a_command_that_was_acknowledged_just_before_a_kill_is_carried_out(slack):
    maya = slack.person("Maya")
    channel = slack.channel("product", maya)
    async with ModelServer(improvise_for) as model:
        async with serving(slack, model):
            slack.faults.stall("users.info")
            await maya.slash(channel, "brainstorm Better lunches")
        slack.faults.release()
        assert channel.messages == []
        async with serving(slack, model):
            await slack.until(lambda: maya.whispers)
    (card,) = channel.messages
    assert "Better lunches" in card.text
