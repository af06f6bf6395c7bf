import panelist_huddle
from panelist.testing import check_resumable


async def test_the_panel_hears_people_and_the_chair_sums_up(room, model):
    await room.install(panelist_huddle)
    model.when("Say what to do next", reply="Try it on Monday.")

    thread = await room.start("huddle", "Should we move the stand-up?")
    await thread.say("Half of us are in Lisbon.")

    assert model.prompts("You are Huddle", "Half of us are in Lisbon.")
    assert thread.posts[-1].text == "Try it on Monday."


async def test_it_survives_a_crash_at_any_step(room):
    await room.install(panelist_huddle)
    assert await check_resumable(room, "huddle") > 0
