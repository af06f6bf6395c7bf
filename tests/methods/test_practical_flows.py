"""The flows that are made for real work. The published ones have a file each."""

import json
import re

import pytest

from panelist.events import Said
from panelist.testing import check_resumable
from panelist.views import Heard

ROLES = json.dumps(
    {"panel": [{"role": role, "knows": "stories"} for role in ("Crime editor", "Librarian", "Poet")]}
)


async def until(thread, key):
    while (await thread.record()).row.wait["key"] != key:
        await thread.move_on()


def ruling(model, choice, compromise=""):
    model.when(
        "what these people should do",
        reply=json.dumps({"weighing": "WEIGHED", "compromise": compromise, "choice": choice}),
    )


async def test_a_debates_judge_reads_all_of_the_floor_as_it_was_said(room, model):
    model.when("A person asks you", reply="About four years.")
    ruling(model, "Side B.")
    thread = await room.start("debate", "Rent or buy?", sides="Rent | Buy", rounds=2)
    for name in ("Ola", "Pia"):
        await thread.choose("Side A", by=name)
    await until(thread, "floor/2")
    await thread.say("Rates are 6%.", by="Ola")
    await thread.say("We may move.", by="Pia")
    await thread.say("Economist, when does it pay?", by="Quin")
    assert (await thread.record()).row.wait["key"] == "floor/2"
    result = (await thread.finish()).result()

    [judging] = model.prompts("what these people should do")
    assert judging.count("From the floor (who joined Side A): ") == 2
    assert "In answer: About four years." in judging
    assert not model.prompts("An opponent just said")
    assert result["data"]["answer"] == "Buy"
    assert model.prompts("You found that they should do this: Buy", "WEIGHED")


async def test_a_compromise_joins_the_ballot_and_can_win(room, model):
    ruling(model, "compromise", "Rent for a year, then buy.")
    thread = await room.start("debate", sides="Rent | Buy")
    await until(thread, "after")
    await thread.choose("Middle way")
    result = (await thread.finish()).result()
    assert result["text"].startswith("**Middle way:** Rent for a year, then buy.\nPeople decide.")
    assert result["data"]["after"] == {"Side A": 0, "Side B": 0, "Middle way": 1}


async def test_advice_is_frank_when_people_overrule_the_judge(room, model):
    ruling(model, "A")
    thread = await room.start("debate", sides="Rent | Buy")
    await until(thread, "after")
    await thread.choose("Side B")
    await thread.finish()
    assert model.prompts("People have chosen this: Buy", "be frank about the risk: Rent")


async def test_a_debate_with_a_compromise_survives_a_crash_at_any_step(room, model):
    ruling(model, "compromise", "Both.")
    assert await check_resumable(room, "debate", sides="Rent | Buy")


@pytest.mark.parametrize(("words", "most"), [(60, 170), (3300, 400)])
async def test_a_critique_is_as_long_as_the_piece_deserves_and_from_readers_who_suit_it(
    room, model, words, most
):
    model.when("Choose the 3 readers", "story", reply=ROLES)
    record = await room.run("critique", "Does the ending work?", files=[("a.txt", b"story " * words)])
    reviews = model.prompts("answer that first", "Does the ending work?", f"at most {most} words")
    assert sorted(re.findall(r"You are (Crime editor|Librarian|Poet)", "".join(reviews))) == [
        "Crime editor",
        "Librarian",
        "Poet",
    ]
    assert model.prompts("the one letter", 'id="the piece"', 'id="Review 3"')
    assert record.usage.calls == 5


@pytest.mark.parametrize("method", ["critique", "review", "synthesize"])
async def test_a_panel_that_the_host_named_is_not_recast(room, model, method):
    record = await room.run(method, panel="artist,skeptic", files=[("a.txt", b"A piece.")])
    assert [persona.id for persona in record.panel] == ["artist", "skeptic"]
    assert not model.prompts("Choose the")


async def test_a_plan_hears_everyone_and_is_checked_against_the_constraints(room, model):
    thread = await room.start("synthesize", constraints="no new hires")
    await thread.say("The budget is 4,000.", by="Ola")
    await thread.say("It must open by May.", by="Pia")
    await thread.finish()
    assert model.prompts("**First step:**", "**Risks:**", "its owner", "no new hires", "4,000", "by May")


async def test_cocreate_takes_a_call_a_message_and_ends_when_they_say_so(room, model):
    model.when("They just said: That is it", reply="DONE.")
    model.when("Give the thing that the person has made", reply="To Ann, who waited.")
    thread = await room.start("cocreate", "A toast for my sister")
    await thread.say("She waited for me at every bus stop")
    await thread.say("That is it")
    record = await thread.record()
    assert (record.result()["text"], record.usage.calls) == ("To Ann, who waited.", 4)
    assert "DONE" not in thread.text


async def test_a_chat_answers_the_question_that_starts_it_at_the_length_that_it_needs(room, model):
    await room.start("chat", "How do we migrate?")
    assert model.prompts("answer it directly", "as short as a whole answer can be", "at most 400 words")
    model.small = True
    await room.start("chat", "How do we begin?")
    assert model.prompts("How do we begin?", "answer it directly", "at most 50 words")


@pytest.mark.parametrize("small", [False, True])
async def test_solves_evaluator_works_alone_and_code_compares(room, model, small):
    model.small = small
    model.queue("EXPERT 3 * 4\nAnswer: $12.00", "Answer: 12 dollars")
    record = await room.run("solve", "Three at four dollars?")
    assert "EXPERT" not in model.requests[1].user
    assert (record.result()["data"]["agreed"], record.usage.calls) == (True, 2)


@pytest.mark.parametrize(
    ("replies", "answer", "attempts"),
    [(["Answer: 12"], "12", 1), (["Answer: 14", "Answer: 14"], "14", 2)],
    ids=["the evaluator was wrong", "the expert was wrong"],
)
async def test_answers_that_differ_are_talked_through(room, model, replies, answer, attempts):
    model.queue("Answer: 12", "Answer: 14", *replies)
    data = (await room.run("solve")).result()["data"]
    assert (data["answer"], data["attempts"], data["agreed"]) == (answer, attempts, True)


async def test_answers_in_words_are_compared_by_the_chair(room, model):
    model.queue("Answer: the butler", "Answer: Jeeves", '{"choice": 1}')
    assert (await room.run("solve")).result()["data"]["agreed"]
    assert model.prompts("One: the butler", "The other: Jeeves")


async def test_the_last_lines_of_a_story_count_though_they_come_with_the_request_to_end(room, model):
    ending = (
        "Maureen put the sock in the dryer and paid for it herself. The end! Can you put it all together?"
    )
    model.means(ending, "command", "wrapup")
    thread = await room.start("cocreate", "A ghost story")
    offer = await thread.say(ending)
    await thread._invoke(offer.buttons[0], "Maya")
    assert (await thread.record()).status == "finished"
    assert model.prompts("The conversation is over", "Maureen put the sock")


@pytest.mark.parametrize(
    ("line", "kept"), [("The ferry left at dawn.", True), ("Words that nobody said.", False)]
)
async def test_a_story_may_credit_people_with_what_they_really_wrote(room, model, line, kept):
    model.when("The conversation is over", reply=f"**Partner:** It was cold.\n**Maya:** {line}")
    thread = await room.start("cocreate", "A ghost story")
    await thread.say("The ferry left at dawn.")
    assert (line in (await thread.finish()).result()["text"]) == kept


async def test_a_guest_who_ends_the_story_is_heard_and_not_refused(room, model):
    model.means("She left. THE END", "remark", also=["wrapup"])
    model.when("They just said", reply="DONE")
    thread = await room.start("cocreate", "A ghost story")
    assert await thread.say("She left. THE END", by="Ines") == Heard()
    assert model.prompts("The conversation is over", "She left.")


async def test_more_personas_than_a_method_seats_start_it_with_the_first(room, model):
    model.means("write with both", "start", "cocreate", "A ghost story", panel=["artist", "skeptic"])
    reply = await room.send(Said("1", room.place, room.person("Colm"), "write with both", mentioned=True))
    assert "started without skeptic" in reply.text
    assert model.prompts("You are Artist", "A ghost story")
