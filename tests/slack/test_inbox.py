"""What was acknowledged is not lost, though Slack never sends it again."""

import asyncio
import json
import shutil

import pytest

from panelist.platforms.slack.inbox import FOLDER, Inbox


async def killed_during(office, action):
    """Hold the core up until `action` is acknowledged, and restart from the inbox as it was at that moment."""
    folder, reached = office.config.home / FOLDER, asyncio.Event()

    async def never(_):
        reached.set()
        await asyncio.Event().wait()

    await office.until(lambda: not list(folder.glob("*")))
    office.app.router.handle = never
    await action
    at_the_kill = {path: path.read_bytes() for path in folder.glob("*")}
    await reached.wait()
    await office.down()
    shutil.rmtree(folder)
    folder.mkdir()
    for path, data in at_the_kill.items():
        path.write_bytes(data)
    await office.up()
    await office.until(lambda: not list(folder.glob("*")))
    return at_the_kill


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    monkeypatch.setattr("panelist.platforms.slack.platform._GRACE", 0)


def cards(office):
    return [message for message in office.channel.messages if message.key.startswith("card/")]


async def test_a_mention_is_kept_without_its_words(office):
    kept = await killed_during(office, office.maya.say(office.channel, "@Panelist brainstorm walruses"))
    [card] = cards(office)
    assert "walruses" in card.text
    assert not any(b"walruses" in data for data in kept.values())


async def test_a_press(office):
    card = await office.waiting()
    await killed_during(office, office.maya.press(await office.controls(office.maya, card), "Stop"))
    assert await office.until(lambda: "Stopped by Maya" in card.text)


async def test_a_form(office):
    card = await office.waiting()
    await office.noor.press(card, "Add ideas privately")
    await office.noor.form()
    await killed_during(office, office.noor.submit({"text": "A walrus"}))
    assert "sealed" in office.noor.modal.text
    await office.finish(card)
    assert "A walrus" in office.channel.text


@pytest.mark.parametrize("change", ["edit", "deletion"])
async def test_a_change_of_mind(office, change):
    card, noor = await office.waiting(), office.noor
    message = await noor.say(card, "It is hunter2")
    await office.until(lambda: message.reactions)
    await killed_during(
        office, noor.edit(message, "It is secret") if change == "edit" else noor.delete(message)
    )
    await office.finish(card)
    assert not office.model.prompts("hunter2")
    assert bool(office.model.prompts("It is secret")) is (change == "edit")


async def test_a_command_that_was_done_but_not_yet_struck_off_is_not_done_twice(office):
    kept = await killed_during(office, office.maya.slash(office.channel, "brainstorm lunch"))
    [(path, data)] = kept.items()
    assert "token" not in json.loads(data)["body"]
    await office.down()
    path.write_bytes(data)
    path.with_name("0-cut-off.json").write_bytes(data[:20])
    await office.up()
    await office.until(lambda: not list(path.parent.glob("*")))
    assert len(cards(office)) == 1


async def test_a_disk_that_takes_no_file_does_not_stop_the_request(office, caplog):
    office.config.home.mkdir(exist_ok=True)
    (office.config.home / FOLDER).write_text("in the way")
    await office.start()
    assert "could not be saved first" in caplog.text


async def test_what_is_being_saved_as_the_bot_stops_is_still_acknowledged(office, monkeypatch):
    saving, keep = asyncio.Event(), Inbox.keep

    async def slowly(*arguments):
        saving.set()
        await asyncio.sleep(0.1)
        await keep(*arguments)

    monkeypatch.setattr(Inbox, "keep", slowly)
    asking = asyncio.create_task(office.maya.slash(office.channel, "help"))
    await saving.wait()
    await office.restart()
    await asking  # It raises if it was not acknowledged.
    assert await office.until(lambda: office.maya.whispers)
