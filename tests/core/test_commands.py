"""A plugin's commands."""

from dataclasses import replace

import pytest

from panelist import Command, UsageError
from panelist.config import Who
from panelist.events import Answers, Invoked, Person, Said, Start
from panelist.views import Form, Text
from tests.core.scenes import follow, walled


async def tell(context, event):
    record = await context.record(event.place)
    board = [item.text for item in record.board()] if record else None
    return f"{event.argument} {board} {context.is_admin(event.person)}"


async def order(context, event):
    if not event.answers:
        return Form("Order", "order", "tea", (Text("size", "Size"),))
    return f"{event.answers.texts['size']} {event.argument}"


async def standup(context, event):
    return await context.start(Start(event.id, event.place, event.person, "wall", "What is in the way?"))


async def fail(context, event):
    raise UsageError("Not today.") if event.argument else KeyError("a secret")


@pytest.fixture
async def room(room):
    await room.install(
        Command("a-tell", tell, "Say what is here", "any words"),
        Command("order", order, opens_form=True),
        Command("standup", standup, "Start the day", slash=True),
        Command("fail", fail, open_to_all=True),
    )
    return room


async def test_it_is_reached_by_slash_mention_or_typing_and_reads_its_thread(room, meanwhile):
    assert (await room.command("a-tell", "hello")).text == "hello None False"
    mention = Said("m", room.place, Person("di", "Di", admin=True, trusted=True), "a-tell me", mentioned=True)
    assert (await room.send(mention)).text == "me None True"
    thread = await walled(room, "Quiz night")
    await follow(thread, "!wall", "Film club")
    await meanwhile()
    said = thread.message("!A-Tell all")
    assert (await room.send(said)).text == "all ['Quiz night', 'Film club'] False"
    await meanwhile()
    assert await room.send(said) is None


async def test_its_form_comes_back_to_it(room):
    form = await room.command("order")
    sent = Invoked(
        "s", room.place, room.person("Bo"), form.command, form.argument, Answers({"size": "Large"})
    )
    assert (await room.send(sent)).text == "Large tea"


async def test_it_can_start_a_session_once(room):
    event = Invoked("once", room.place, room.person("Bo"), "standup")
    assert await room.send(event) == await room.send(event)
    assert [cards[-1].topic for cards in room.chat.cards.values()] == ["What is in the way?"]


async def test_access_is_checked_unless_it_is_open_to_all(room):
    await room.restart(access=replace(room.config.access, allow=Who(people=("id-maya",))))
    stranger = Person("eve", "Eve")
    assert (await room.command("a-tell", by=stranger)).error
    assert (await room.command("fail", "politely", by=stranger)).text == "Not today."


async def test_its_fault_goes_to_the_log_and_not_the_chat(room, caplog):
    reply = await room.command("fail")
    assert reply.error
    assert "a secret" in caplog.text
    assert "a secret" not in reply.text


async def test_built_in_commands_come_first_and_keep_their_names(room, caplog):
    await room.install(Command("stop", tell), Command("wall", tell), Command("Two Words", tell))
    commands = room.app.router.commands
    assert list(commands)[-4:] == ["a-tell", "order", "standup", "fail"]
    assert commands["stop"].run is not tell
    assert caplog.text.count("to the commands") == 3
    assert (await room.command("help", "commands")).text.splitlines()[-2:] == [
        "- `!a-tell` *any words*: Say what is here",
        "- `!standup`: Start the day",
    ]
