"""Editing or deleting a message that was a question, an idea or part of a request."""

import asyncio

import pytest

from panelist.events import Deleted, Edited
from panelist.views import Heard


def change(said, text):
    return Edited(said.id, said.place, text) if text else Deleted(said.id, said.place)


async def sent(room, thread, text):
    await room.send(said := thread.message(text, by="Kim"))
    return said


def told(room):
    return [post.text for person, post, _ in room.chat.alerts if person == "id-kim" and "edit" in post.text]


async def board(thread):
    return [item.text for item in (await thread.record()).board()]


@pytest.mark.parametrize("now", ["Builder, what of JENGA?", None])
async def test_a_question_that_waits_is_answered_as_it_reads_by_then(room, model, now):
    thread = await room.start("contest")
    await thread.finish()
    written = model.hang("are you sure")
    await thread.say("Skeptic, are you sure?")
    waiting = asyncio.create_task(room.app.router.handle(said := thread.message("Builder, what of ATLAS?")))
    await room.settle()
    await room.app.router.handle(change(said, now))
    written.set()

    assert await waiting == (Heard() if now else None)
    await room.settle()
    assert (len(model.prompts("ATLAS")), len(model.prompts("JENGA"))) == (0, bool(now))


@pytest.mark.parametrize("now", ["Builder, what of JENGA?", None])
async def test_the_report_follows_a_question_that_has_been_answered(room, model, now):
    model.when("The topic is a question", reply="MYANSWER")
    thread = await room.start("contest")
    await thread.finish()
    await room.send(change(await sent(room, thread, "Builder, what of ATLAS?"), now))
    await thread.say("Skeptic, anything?")

    page = (await thread.say("!export")).files[0].data.decode()
    assert ("ATLAS" in page, "JENGA" in page, page.count("MYANSWER")) == (False, bool(now), 1 + bool(now))
    assert ("JENGA? (edited since" in page, "ATLAS" in model.prompts("anything?")[0]) == (bool(now), False)


async def test_deleting_a_question_stops_its_answer(room, model):
    thread = await room.start("contest")
    await thread.finish()
    written, before = model.hang("ATLAS"), thread.text
    await room.send(change(await sent(room, thread, "Builder, what of ATLAS?"), None))
    written.set()
    await room.settle()
    assert thread.text == before


@pytest.mark.parametrize("typed", ["my idea: {}", "!idea {}"])
async def test_an_idea_follows_an_edit_until_its_round_is_over(room, typed):
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    said = await sent(room, thread, typed.format("Cold Feat"))
    await room.send(change(said, typed.format("Cold Feet")))
    await thread.move_on()
    assert ("Cold Feet" in await board(thread), told(room)) == (True, [])

    for words in ("Cold Feet", "Cold Feet smell", "Other words"):
        await room.send(change(said, typed.format(words)))
        assert len(told(room)) == (words != "Cold Feet")
    assert "Cold Feet" in await board(thread)


async def test_an_idea_among_other_words_stands_and_its_author_is_told_only_if_they_changed_it(room, model):
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    model.means("what about Snowed In?", "command", "idea", "Snowed In")
    said = await sent(room, thread, "what about Snowed In?")
    await room.send(change(said, "ooh, what about Snowed In?"))
    assert told(room) == []
    await room.send(change(said, "what about Snowed Under?"))
    assert ["did not change your idea" in text for text in told(room)] == [True]


async def test_deleting_a_message_withdraws_every_request_in_it(room, model):
    thread = await room.start("brainstorm", ideas=3, wait="0")
    await thread.finish()
    words = "no walruses, add Chess, and what does the chair think?"
    model.means(words, "constraint", text="no walruses", also=["idea Chess", "ask chair"])
    said = await sent(room, thread, words)
    assert ("Chess" in await board(thread), len(model.prompts("The topic is a question"))) == (True, 1)
    await room.send(change(said, f"well, {words}"))
    assert (await thread.say("!constraint")).text.endswith(" no walruses")

    await thread.say("!debate #1 wait=0")
    await room.send(change(said, None))
    assert "Chess" not in await board(thread)
    assert "no constraints" in (await thread.say("!constraint")).text


async def test_a_first_word_that_names_a_command_survives_an_edit(room, model):
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    model.means("Forget anything outdoors", "constraint")
    await room.send(change(await sent(room, thread, "Forget anything outdoors"), "Forget anything outdoors!"))
    assert (await thread.say("!constraint")).text.endswith(" Forget anything outdoors!")


async def test_a_line_that_an_edit_adds_is_another_idea(room):
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    await room.send(change(await sent(room, thread, "!idea Chess"), "!idea Chess\nKaraoke"))
    await thread.move_on()
    assert {"Chess", "Karaoke"} <= set(await board(thread))


async def test_an_edit_to_the_figure_in_a_rule_is_not_passed_over(room, model):
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    model.means("please, under $50", "constraint", text="under $50")
    await room.send(change(await sent(room, thread, "please, under $50"), "please, under $50,000"))
    assert ["did not change your constraint" in text for text in told(room)] == [True]
