import pytest

pytestmark = pytest.mark.usefixtures("paper")

WRITING = "Your part of the plan"


async def test_a_lead_splits_specialists_write_apart_and_an_editor_joins(room, model, marking):
    model.when("Split the work", reply='{"parts": ["Which {tools}?", "What price?"]}')
    marking(WRITING, "PART")
    model.when("Join the specialists", reply="1. Borrow tools.")
    model.when("conflict", reply="Free, or paid?")
    thread = await room.start("synthesize", "Run a repair cafe", panel="builder,economist")
    await thread.say("It must be in May.")
    result = (await thread.finish()).result()

    assert model.prompts(WRITING, "You are Builder", "Which {tools}?", "in May")
    assert model.prompts(WRITING, "You are Economist", "What price?")
    assert not model.prompts(WRITING, "PART_")
    assert len(model.prompts("You are Chair", "PART_xBuilder", "PART_xEconomist")) == 2
    assert result["data"] == {"plan": "1. Borrow tools.", "conflicts": "Free, or paid?"}


@pytest.mark.parametrize(("split", "unassigned"), [('{"parts": ["Tools?"]}', 3), ("No.", 4)])
async def test_a_specialist_that_the_lead_leaves_out_writes_from_its_speciality(
    room, model, split, unassigned
):
    model.when("Split the work", reply=split)
    await room.run("synthesize")

    assert len(model.prompts(WRITING, "calls for your speciality")) == unassigned


async def test_if_the_editor_passes_the_parts_are_the_result(room, model):
    model.when("Join the specialists", reply="")
    result = (await room.run("synthesize")).result()

    assert len(result["items"]) == 4
