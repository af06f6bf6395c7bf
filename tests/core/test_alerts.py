"""People who are not watching."""

from panelist import method

HOUR = 3600


def alerts(room):
    sent = [(who, post.text.splitlines()[1], openly) for who, post, openly in room.chat.alerts]
    room.chat.alerts.clear()
    return sent


async def test_the_host_and_followers_hear_of_their_turn_and_once_before_it_closes(room, meanwhile):
    thread = await room.start("contest", wait="10h")
    await thread.press("Alert me", by="Ola")
    await thread.say("!follow", by="Kim")
    await thread.enter("Mine", by="Kim")
    await thread.enter("His", by="Ben")
    await meanwhile()
    await room.advance(8 * HOUR)
    assert alerts(room) == []
    for _ in range(3):
        await room.advance(HOUR / 2)
        await meanwhile()
    closing = "This closes soon, and you have not answered: Enter a piece."
    assert alerts(room) == [("id-maya", closing, True), ("id-ola", closing, False)]
    await thread.say("!unfollow", by="Ola")
    await thread.move_on()
    assert room.chat.alerts[0][1].deadline == thread.card.deadline
    assert f"({(await thread.record()).row.url})" in room.chat.alerts[0][1].text
    turn = "It is your turn: Which is best?"
    assert alerts(room) == [("id-kim", turn, False), ("id-maya", turn, True)]


async def test_someone_who_has_just_acted_is_not_alerted(room):
    thread = await room.start("contest")
    await room.advance(100)
    await thread.press("Move on")
    assert (thread.card.phase, alerts(room)) == ("Vote", [])


async def test_a_step_for_entrants_alerts_only_them_and_never_in_the_thread(room):
    @method(panel=["artist"])
    async def rounds(session):
        entries = await session.collect("enter", "Enter.")
        await session.collect("revise", "Revise.", among=[entry.author for entry in entries])
        return "Done."

    await room.install(rounds)
    thread = await room.start("rounds")
    await thread.enter("Mine")
    await thread.say("!follow", by="Ola")
    await thread.move_on()
    assert alerts(room) == [("id-maya", "It is your turn: Revise.", False)]


async def test_an_alert_that_fails_holds_nothing_up(room, monkeypatch):
    async def refuse(*_, **__):
        raise RuntimeError("No.")

    monkeypatch.setattr(room.chat, "alert", refuse)
    assert (await room.run("contest")).row.status == "finished"
