from datetime import date, timedelta

DUE = date.today() + timedelta(days=10)


async def test_the_planner_is_told_how_long_is_left(room, model):
    await room.run("ask", f"Can we ship by {DUE}?", panel="planner")
    assert model.prompts("You are Planner", f"{DUE} is 10 days away.")


async def test_the_timekeeper_answers_with_no_model(room, model):
    record = await room.run("ask", f"Can we ship by {DUE}?", panel="timekeeper")
    assert record.result()["text"] == f"{DUE} is 10 days away."
    assert model.requests == []
