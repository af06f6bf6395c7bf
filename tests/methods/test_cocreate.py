import base64

import pytest

from panelist_plugins.cocreate.strategies import STRATEGIES

pytestmark = pytest.mark.usefixtures("paper")

ARGUING, PICKING, SPEAKING = "argue why", "Which way to reply", "Speak to them now"
DOT = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


async def test_a_message_costs_ten_calls_and_the_archive_keeps_the_arguments_and_the_pick(
    room, model, marking, choosing
):
    marking(ARGUING, "CASE")
    choosing(PICKING, "grounding")
    thread = await room.start("cocreate", "A circle with two triangles on top")
    model.requests.clear()
    await thread.say("A cat behind a ball?")

    assert len(model.requests) == 10
    assert all(len(model.prompts(ARGUING, text)) == 1 for text in STRATEGIES.values())
    assert [prompt.count("CASE_") for prompt in model.prompts()] == [0] * 8 + [8, 0]
    assert model.prompts(SPEAKING, STRATEGIES["grounding"], "A cat behind a ball?")
    backstage = [t for t in (await thread.record()).transcript(backstage=True) if not t.posted]
    assert [turn.label or turn.text for turn in backstage] == [*STRATEGIES, "grounding"]
    assert "CASE_" not in thread.text


async def test_quick_mode_picks_in_one_call_and_an_unreadable_pick_keeps_the_strategy(room, model, choosing):
    choosing(PICKING, "stimulation")
    thread = await room.start("cocreate", mode="quick")
    await thread.say("A cat.")
    assert len(model.requests) == 3
    model.when(PICKING, reply="Whichever.")
    await thread.say("A big cat.")

    assert (await thread.finish()).result()["data"]["strategies"] == ["play", "stimulation", "stimulation"]


async def test_no_caption_is_proposed_before_captioning_and_the_captions_are_the_result(
    room, model, choosing
):
    choosing(PICKING, "aiding", "captioning")
    model.when("one-line captions", reply="Here you go:\n1. Cat at the beach\n2. Shy\n3. Ears\n4. Spare")
    thread = await room.start("cocreate", mode="quick")
    for text in ("No idea.", "Partner, a cat?", "wrap up"):
        await thread.say(text)

    assert ["Do not propose a caption" in prompt for prompt in model.prompts(SPEAKING)] == [True, True, False]
    assert [item["text"] for item in (await thread.record()).result()["items"]] == [
        "Cat at the beach",
        "Shy",
        "Ears",
    ]


async def test_a_picture_goes_with_every_call_to_a_model_that_can_see(room, model):
    model.vision = True
    thread = await room.start("cocreate", "", files=[("droodle.png", DOT)])
    await thread.say("A dot.")

    assert all(request.pictures for request in model.requests)
    assert "cannot see" not in thread.text


async def test_a_model_that_cannot_see_says_so(room, model):
    thread = await room.start("cocreate", "", files=[("droodle.png", DOT)])

    assert "cannot see pictures" in thread.text
    assert not any(request.pictures for request in model.requests)
