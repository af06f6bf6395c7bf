from panelist.testing import check_resumable


async def test_people_extend_the_list_and_their_scores_decide(room, model):
    model.when("but simpler", reply="Put up one poster.")
    thread = await room.start("shortlist", "Bring in teenagers")
    await thread.fill("Simpler", {"item": "#2"})
    await thread.enter("Lend consoles", by="Ola")
    await room.restart()
    await thread.move_on()
    [board] = thread.live
    assert "**#3** Put up one poster. (Chair; builds on #2)\n- **#4** Lend consoles (Ola)" in board.text

    await thread.fill("Score", {"#3 impact": 4, "#3 ease": 5, "#4 impact": 5, "#4 ease": 2})
    assert (await thread.finish()).result()["text"] == "**Start with #3:** Put up one poster."
    assert "Lend consoles (Ola; impact 5" in thread.live[0].text
    assert (await thread.say("!checklist")).text.endswith("☐ #3 Put up one poster.\n☐ #4 Lend consoles")


async def test_the_checklist_needs_a_thread(room):
    assert (await room.command("checklist")).text == "There is no shortlist here."


async def test_it_survives_a_crash_at_any_step(room):
    assert await check_resumable(room, "shortlist") > 0
