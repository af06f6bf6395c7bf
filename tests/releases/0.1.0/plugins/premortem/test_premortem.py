from panelist.testing import check_resumable


async def test_the_cause_that_people_vote_for_gets_the_remedy(room, model):
    model.when("never happens", reply="Pair someone with her.")
    thread = await room.start("premortem", "Launch in May")
    await thread.enter("Our one engineer left", by="Ola")
    await thread.move_on()
    record = await thread.record()
    await thread.choose(next(turn.label for turn in record.transcript() if "engineer" in turn.text))

    result = (await thread.finish()).result()["text"]
    assert "cause:** Our one engineer left\n\n**This week:** Pair someone with her." in result
    assert "Ola" not in thread.text


async def test_it_survives_a_crash_at_any_step(room):
    assert await check_resumable(room, "premortem") > 0
