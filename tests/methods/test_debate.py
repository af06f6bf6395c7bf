import json
import re

import pytest

from panelist_plugins.debate.prompts import AGAINST, FOR

pytestmark = pytest.mark.usefixtures("paper")

OPENING, REBUTTING, JUDGING = (
    "give your strongest argument",
    "Rebut the strongest",
    "Which side argued better",
)
TOPIC = "Should we rent or buy?"


@pytest.fixture(autouse=True)
def _sides(model, marking, choosing):
    model.when("What are the sides", reply='```json\n{"sides": ["Rent.", "Buy."]}\n```')
    marking(OPENING, "OPEN")
    marking(REBUTTING, "REBUT")
    choosing("another round", "Yes")


async def until(thread, key):
    while (await thread.record()).row.wait["key"] != key:
        await thread.move_on()


async def test_openings_are_independent_and_each_persona_keeps_its_side(room, model):
    record = await room.run("debate", TOPIC)

    assert not any("OPEN_" in prompt for prompt in model.prompts(OPENING))
    assert [len(set(re.findall(r"OPEN_\w+", prompt))) for prompt in model.prompts(REBUTTING)] == [2] * 4
    spoken = {(turn.speaker, turn.label) for turn in record.transcript() if turn.speaker_kind == "persona"}
    assert sorted(label for _, label in spoken) == ["Side A", "Side B"]
    for heading in ("The judge's reasons", "Best point for", "What would change it", "recommends"):
        assert heading in record.result()["text"]


async def test_a_person_joins_a_side_opens_privately_and_is_judged_without_a_name(room, model):
    model.when(REBUTTING, reply="Skeptic and Economist are both wrong, and so is Zoltan.")
    thread = await room.start("debate", TOPIC, rounds=2)
    await thread.choose("Side B", by="Zoltan")
    await until(thread, "open")
    await thread.enter("Bricks last.", by="Zoltan")
    await thread.say("And rents rise.", by="Zoltan")
    await until(thread, "after")
    await thread.choose("Side A", by="Zoltan")
    text = (await thread.finish()).result()["text"]

    assert not model.prompts(OPENING, "Bricks last.")
    assert len(model.prompts(REBUTTING, "Side B Zoltan: Bricks last.")) == 2
    assert model.prompts(JUDGING, "Side B: Bricks last.", "(who joined Side B): And rents rise.")
    assert not any(re.search(r"Zoltan|\b(Skeptic|Economist)\b", p) for p in model.prompts("You are Chair"))
    assert "Before: Side A 0 · Side B 1" in text
    assert "After: Side A 1 · Side B 0" in text


@pytest.mark.parametrize(
    ("decision", "votes", "answer", "says"),
    [
        ("people", ["Side A"], "Rent.", "People decide."),
        ("people", [], "", "No verdict"),
        ("recommend", ["Side A"], "Rent.", "The judge found for Side B."),
        ("recommend", ["Side B"], "Buy.", "People decide. The judge agrees."),
        ("recommend", ["Side A", "Side B"], "Buy.", "People are tied."),
        ("recommend", ["Undecided"], "Buy.", "The judge recommends it."),
        ("panel", ["Side A"], "Buy.", "The judge decides."),
    ],
)
async def test_who_decides(room, model, choosing, decision, votes, answer, says):
    choosing(JUDGING, "Buy.")
    thread = await room.start("debate", TOPIC, rounds=1, decision=decision)
    await until(thread, "after")
    for n, vote in enumerate(votes):
        await thread.choose(vote, by=f"Voter{n}")
    result = (await thread.finish()).result()

    assert result["data"]["answer"] == answer
    assert says in result["text"]
    assert bool(model.prompts(JUDGING)) == (decision != "people")


async def test_a_judge_that_always_picks_the_first_gives_no_fixed_winner(room, model):
    model.when(JUDGING, reply='{"choice": 1}')
    records = [await room.run("debate", TOPIC, rounds=1, seed=seed) for seed in range(1, 7)]

    assert {record.result()["data"]["answer"] for record in records} == {"Rent.", "Buy."}


@pytest.mark.parametrize("reply", ["Both 1 and 2 did well.", '{"choice": 7}', "Hard to say."])
async def test_an_unreadable_finding_is_no_verdict_rather_than_an_invented_one(room, model, reply):
    model.when(JUDGING, reply=reply)
    thread = await room.start("debate", TOPIC, rounds=1)
    text = (await thread.finish()).result()["text"]

    assert len(model.prompts(JUDGING)) == 2
    assert "Chair passes" in thread.text
    assert "No verdict" in text
    assert text.count("Best point for") == 2


async def test_the_judge_may_end_it_early(room, model, choosing):
    choosing("another round", "No")
    thread = await room.start("debate", TOPIC, rounds=6)
    await thread.finish()

    assert len(model.prompts(REBUTTING)) == 2
    assert "ends the debate early" in thread.text


async def test_named_sides_are_used_as_typed_and_each_gets_a_speaker(room, model):
    await room.run("debate", TOPIC, sides="Rent {it} | Buy | Squat", rounds=1)

    assert not model.prompts("What are the sides")
    assert all(model.prompts(OPENING, side) for side in ("Rent {it}", "Buy", "Squat"))


@pytest.mark.parametrize(
    ("offered", "sides"),
    [
        (["Rent the hall", "Buy the hall"], ["Rent the hall", "Buy the hall"]),
        (["Pro: lower costs", "Con: more freedom"], [FOR, AGAINST]),
        (["Buy the hall", "Do not buy the hall"], [FOR, AGAINST]),
    ],
)
async def test_a_small_models_sides_stand_only_if_the_topic_names_them(room, model, offered, sides):
    model.small = True
    model.when("What are the sides", reply=json.dumps({"sides": offered}))
    record = await room.run("debate", "Should we rent or buy the hall?")
    assert sorted(item["text"] for item in record.result()["items"]) == sorted(sides)


async def test_a_rebuttal_that_copies_its_opponent_is_not_posted(room, model):
    model.when("strongest argument", reply=lambda request: f"Rents only rise, {len(request.user)}.")
    model.when("Rebut the strongest", reply='"Rents only rise"')
    record = await room.run("debate", rounds=2)
    assert [turn.kind for turn in record.transcript() if turn.phase == "Rebuttals"] == ["pass", "pass"]


@pytest.mark.parametrize("reply", ["No idea.", '{"sides": ["Same", "Same", ""]}'])
async def test_sides_that_cannot_be_found_fall_back_on_for_and_against(room, model, reply):
    model.when("What are the sides", reply=reply)
    record = await room.run("debate", TOPIC, rounds=1)

    assert len(record.result()["items"]) == 2
    assert model.prompts(OPENING, AGAINST)


async def test_the_baseline_answers_alone_then_revises_and_code_takes_the_majority(room, model):
    model.queue("Thus.\nAnswer: 1200", "So.\nAnswer: 7", "Hence.\nAnswer: 9")
    model.queue("Odpowiedź: $1,200.00", "**Answer:** 1200 dollars", "Answer: 9")
    record = await room.run(
        "debate", "How much?", style="majority", rounds=2, panel="expert,builder,economist"
    )

    assert ["Hence." in prompt for prompt in model.prompts()] == [False] * 3 + [True] * 3
    assert record.result()["data"] == {"answer": "$1,200.00", "majority": True}
    assert "2 of 3 agree" in record.result()["text"]


async def test_the_baseline_stops_at_agreement_and_admits_a_split(room, model):
    model.when(reply="Answer: yes")
    assert (await room.run("debate", TOPIC, style="majority")).usage.calls == 2

    model.when("You are Skeptic", reply="Answer: no")
    assert "No majority" in (await room.run("debate", TOPIC, style="majority")).result()["text"]


async def test_someone_who_missed_the_first_poll_is_told_how_to_be_heard_and_is(room, model):
    thread = await room.start("debate", TOPIC, rounds=2)
    assert "If you come too late for that, reply here" in thread.posts[-1].text
    await until(thread, "after")
    await thread.say("And rents rise.", by="Zoltan")
    await thread.finish()
    assert model.prompts(JUDGING, "And rents rise.")
