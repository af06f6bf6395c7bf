from panelist.testing import check_resumable


async def test_people_decide(room, model):
    thread = await room.start("pitch", "A bakery", tone="solemn")
    await thread.enter("We rise early", by="Ola")
    await thread.move_on()

    turns = (await thread.record()).transcript()
    await thread.choose(next(turn.label for turn in turns if turn.text == "We rise early"))
    await thread.finish()

    assert "Ola wins with: We rise early" in thread.text
    assert not model.prompts("solemn slogan", "We rise early")


async def test_it_survives_a_crash_at_any_step(room):
    assert await check_resumable(room, "pitch") > 0
