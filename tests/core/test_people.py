"""People in a session: remarks, questions, controls and follow-ups."""

import asyncio
from dataclasses import replace

import pytest

from panelist import UsageError, method
from panelist.events import Answers, Deleted, Edited, Invoked, Person, Said, Start
from panelist.views import Form, Heard


async def test_a_remark_is_acknowledged_and_reaches_the_next_prompts_but_an_aside_does_not(room, model):
    thread = await room.start("contest")
    assert await thread.say("// lunch?") is None
    assert await thread.say("(back in five)") is None
    assert await thread.say("assume no budget", by="Ola") == Heard()
    await thread.finish()
    assert len(model.prompts("Write a piece", "Ola: assume no budget")) == 3
    assert model.prompts("lunch") == model.prompts("back in five") == []


async def test_an_edit_and_a_deletion_reach_later_prompts_and_the_archive(room, model):
    thread = await room.start("contest")
    edited, deleted = thread.message("The budget is 5"), thread.message("Something rash")
    for event in (
        edited,
        deleted,
        Edited(edited.id, thread.place, "The budget is 50"),
        Deleted(deleted.id, thread.place),
    ):
        await room.send(event)
    record = await thread.finish()
    assert model.prompts("The budget is 50") == model.prompts()
    assert model.prompts("rash") == []
    assert [turn.text for turn in record.transcript() if turn.kind == "remark"] == ["The budget is 50"]


@pytest.mark.parametrize("words", ["Builder, why?", "builder: why?", "I wonder what @Builder thinks"])
async def test_a_persona_addressed_by_name_answers(room, model, words):
    thread = await room.start("contest")
    await thread.say(words)
    assert thread.posts[-1].speaker.name == "Builder"
    assert len(model.prompts(f"A person asks you: {words}")) == len(model.requests) == 1


async def test_stop_cancels_calls_in_flight_and_nothing_comes_late(room, model):
    release = model.hang("round 1")
    thread = await room.start("talk", wait=0)
    assert model.waiting == 3
    await thread.say("Stop!")
    release.set()
    await room.advance(600)
    assert model.waiting == 0
    assert thread.text == "Panelist: Stopped by Maya."
    assert thread.card.status == "stopped"


@pytest.mark.parametrize("words", ["stop assuming a budget", "We should pause the rollout"])
async def test_a_sentence_that_holds_a_command_word_is_a_remark(room, words):
    thread = await room.start("contest")
    await room.send(replace(thread.message(words), mentioned=True))
    assert thread.card.status == "running"
    assert (await thread.record()).transcript()[-1].text == words


async def test_skip_passes_over_the_rest_of_one_phase(room, model):
    model.hang("round 1")
    thread = await room.start("talk", rounds=2, wait=0)
    await thread.press("Skip ahead")
    phases = [turn.phase for turn in (await thread.record()).transcript()]
    assert phases == ["Round 2"] * 3 + ["Summary"]


async def test_wrap_up_makes_only_the_closing_calls(room, model):
    model.hang("round 2")
    thread = await room.start("talk", rounds=5, wait=0)
    await thread.say("wrap up")
    assert thread.card.status == "finished"
    assert model.prompts("round 3") == []
    assert len(model.prompts("Sum up")) == 1


async def test_a_pause_stops_the_clock(room):
    thread = await room.start("contest", wait=100)
    await room.advance(40)
    await thread.press("Pause")
    await room.restart(down_for=5000)
    await thread.say("resume")
    assert thread.card.deadline == room.clock.now() + 60


@pytest.mark.parametrize("command", ["stop", "pause", "skip", "wrapup", "reveal", "remove", "decide"])
async def test_only_the_host_or_an_admin_steers(room, command):
    thread = await room.start("contest")
    reply = await room.send(Invoked("click", thread.place, room.person("Ola"), command, thread.id))
    moderated = command in ("stop", "pause", "resume", "remove")
    assert f"Only the host (Maya){', a moderator' * moderated} or an admin" in reply.text
    assert (thread.card.status, thread.card.phase) == ("running", "Entries")
    await thread.say("stop", by=Person("root", "Kim", admin=True, trusted=True))
    assert thread.card.status == "stopped"


async def test_a_button_cannot_reach_a_session_in_another_space_or_channel(room):
    thread = await room.start("contest")
    admin = Person("root", "Kim", admin=True, trusted=True)
    for place in (replace(room.place, space="other"), replace(room.place, channel="other")):
        assert (await room.send(Invoked(room.next_id(), place, admin, "stop", thread.id))).error
    assert thread.card.status == "running"


@pytest.mark.parametrize("seconds", [120, 86_400])
async def test_a_shown_deadline_holds_though_all_who_joined_have_answered(room, seconds):
    thread = await room.start("contest", wait=seconds)
    for phase, answer in (("Entries", lambda: thread.enter("Mine")), ("Vote", thread.choose)):
        await answer()
        await room.advance(seconds - 1)
        assert (thread.card.phase, thread.card.deadline) == (phase, room.clock.now() + 1)
        await room.advance(1)
    assert thread.card.status == "finished"


async def test_a_late_entry_is_handed_back_and_a_stale_button_skips_nothing(room):
    thread = await room.start("contest")
    form, move_on = await thread.form(), thread.card.buttons[1]
    await thread.move_on()
    maya = room.person("Maya")
    late = await room.send(
        Invoked("late", thread.place, maya, form.command, form.argument, Answers({"text": "My opus"}))
    )
    await room.send(Invoked("stale", thread.place, maya, move_on.command, move_on.argument))
    assert "My opus" in late.text
    assert thread.card.phase == "Vote"


async def test_an_unreadable_upload_gives_the_form_back_with_what_was_typed(room):
    thread = await room.start("contest")
    form = await thread.enter("A note", files=[("story.pdf", b"%PDF-1.4 broken")])
    text, upload = form.fields
    assert (text.value, text.error) == ("A note", "")
    assert "story.pdf" in upload.error


async def test_after_the_result_a_question_starts_a_linked_session(room, model):
    model.when("You are Artist", "Write a piece", reply="A mural of maps")
    thread = await room.start("contest", reveal="never")
    first = await thread.finish()
    assert await thread.say("nice one") is None
    await thread.say("Skeptic, are you sure?", by="Ola")
    await thread.say("Builder, and you?")

    assert [post.speaker.name for post in thread.posts[-2:]] == ["Skeptic", "Builder"]
    assert (await (await thread.latest()).record()).row.parent == first.row.id
    assert first.result()["text"] in model.prompts("are you sure")[0]
    assert "Artist" not in model.prompts("are you sure")[0]


@pytest.mark.parametrize("being_posted", [False, True])
async def test_questions_asked_during_an_answer_are_each_answered_in_turn(room, model, being_posted):
    thread = await room.start("contest")
    await thread.finish()
    written, posting, posted = model.hang("are you sure"), asyncio.Event(), asyncio.Event()
    await thread.say("Skeptic, are you sure?")
    handle, send = room.app.router.handle, room.chat.send

    async def slowly(*post, again):
        posting.set()
        await posted.wait()
        return await send(*post, again=again)

    room.chat.send = slowly
    first = asyncio.create_task(handle(thread.message("Builder, and you?")))
    while not (room.app.manager._watchers or first.done()):  # Until it is waiting for that answer.
        await room.app.store.run(lambda _: None)
    if being_posted:
        written.set()
        await posting.wait()
    second = asyncio.create_task(handle(thread.message("Artist, you too?", by="Ola")))
    for _ in range(100):
        await room.app.store.run(lambda _: None)
    written.set()
    posted.set()

    assert [await first, await second] == [Heard(), Heard()]
    await room.settle()
    assert [post.speaker.name for post in thread.posts[-3:]] == ["Skeptic", "Builder", "Artist"]


async def test_a_question_goes_to_the_model_that_the_session_chose(room, model):
    start = Start(room.next_id(), room.place, room.person("Maya"), "contest", "Rain", model="big")
    thread = await room.thread(await room.app.router.start(start))
    await room.settle()
    await thread.finish()
    await thread.say("Skeptic, are you sure?")

    assert "are you sure" in model.requests[-1].user
    assert model.requests[-1].choice.model == "big"


async def test_a_follow_up_takes_an_entry_as_its_topic_and_cannot_reveal_its_author(room):
    thread = await room.start("contest", reveal="never")
    await thread.enter("Lend out guitars", by="Ola")
    label = next(turn.label for turn in (await thread.finish()).transcript() if "guitars" in turn.text)
    await thread.say(f"!contest {label}", by="Kim")
    child = await (await thread.latest()).finish()

    assert (child.topic, child.row.parent, child.row.revealed) == ("Lend out guitars", thread.id, True)
    assert "Ola" not in str(child.to_json(backstage=True))
    assert child.show(0).speaker_kind == "anonymous"


async def test_a_thread_has_one_open_session(room):
    thread = await room.start("contest")
    with pytest.raises(UsageError, match="already has an open session"):
        await room.start("talk", place=thread.place)


async def test_the_host_records_a_decision(room):
    thread = await room.start("talk", wait=0)
    assert isinstance(await thread.press("Record decision"), Form)
    await thread.say("!decide We try it in May")
    assert (await thread.record()).result()["decision"] == "We try it in May"


async def test_it_speaks_only_when_asked(room):
    chatter = Said("m1", room.place, room.person("Maya"), "@everyone jam starts")
    assert await room.send(chatter) is None
    assert not room.chat.cards


async def test_a_mention_in_a_discussion_takes_it_as_the_brief(room, model):
    place = replace(room.place, thread="old-thread")
    room.chat.said["old-thread"] += [Said("m1", place, room.person("Ola"), "Sign-ups fell in March")]
    await room.send(Said("m2", place, room.person("Maya"), "talk rounds=1 wait=0 What now?", mentioned=True))
    assert len(model.prompts("Topic: What now?", "Sign-ups fell in March")) == 4


async def test_a_long_paste_that_became_a_file_is_read(room, model):
    thread = await room.start("talk", rounds=1)
    await thread.say("", files=[("message.txt", b"The whole pasted memo")])
    assert model.prompts("The whole pasted memo") == model.prompts() != []


async def test_a_poll_says_who_chose_what(room):
    @method(panel=["artist"])
    async def sides(session):
        poll = await session.poll("sides", "Which side?", ["For", "Against"])
        return f"{poll} ({poll.chose['Against'][0].name})"

    await room.install(sides)
    thread = await room.start("sides")
    await thread.choose("For", by="Ola")
    await thread.choose("Against", by="Ola")
    assert (await thread.finish()).result()["text"] == "For: 0 · Against: 1 (Ola)"


@pytest.mark.parametrize("alone", [False, True])
async def test_a_voter_is_offered_a_change_only_if_there_is_time_for_one(room, alone):
    thread = await room.start("contest", place=replace(room.place, direct=alone))
    await thread.move_on()
    reply = await thread.choose("Entry 1")
    assert reply.text == "Your choice is in: Entry 1." + " Vote again to change it." * (not alone)


async def test_asking_a_question_after_the_result_takes_no_control_from_the_host(room):
    thread = await room.start("contest", reveal="host", wait=0)
    await thread.say("Artist, why?", by="Ola")
    assert "Only the host (Maya)" in (await thread.say("!decide Ola wins", by="Ola")).text
    assert await thread.say("!decide Print it") == await thread.say("!reveal") == Heard()
    record = await thread.record()
    assert (record.result()["decision"], record.row.revealed) == ("Print it", True)


async def test_a_private_threads_ballot_is_not_given_out_in_its_channel(room, monkeypatch):
    opening = room.chat.open

    async def privately(place, card, *, again):
        return replace(await opening(place, card, again=again), private=True)

    monkeypatch.setattr(room.chat, "open", privately)
    thread = await room.start("contest")
    await thread.move_on()
    assert isinstance(await thread.form(by="Ola"), Form)
    assert (await room.send(Invoked("outside", room.place, room.person("Kim"), "answer", thread.id))).error


async def test_editing_a_message_keeps_its_files_and_deleting_it_does_not(room, model):
    thread = await room.start("contest")
    said = thread.message("Artist, see tihs", files=[("a.txt", b"BUDGET"), ("b.txt", b"DATES")])
    await room.send(said)
    assert len(model.prompts("A person asks you", "BUDGET", "DATES")) == 1
    await room.send(Edited(said.id, thread.place, "Artist, see this"))
    await thread.move_on()
    assert len(model.prompts("Write a piece", "see this", "BUDGET", "DATES")) == 3
    await room.send(Deleted(said.id, thread.place))
    assert "BUDGET" not in str((await thread.record()).to_json(backstage=True))


async def test_a_closed_wait_loses_its_buttons_and_a_removed_entry_its_quotations(room, monkeypatch):
    revised = []

    async def revise(place, post, receipt):
        revised.append(post)

    monkeypatch.setattr(room.chat, "revise", revise)
    thread = await room.start("contest")
    best = (await thread.finish()).result()["items"][0]
    assert [(post.kind, post.buttons, post.deadline) for post in revised] == [("prompt", (), None)] * 2
    await thread.say(f"!remove {best['label']}")
    assert [post.kind for post in revised[2:]] == ["result"]
    assert "[removed]" in revised[-1].text


async def test_a_name_in_a_byline_is_not_markup(room):
    thread = await room.start("contest")
    await thread.enter("A poem", by="__a_b [c](https://example.com)")
    await thread.finish()
    assert r"is by \_\_a_b \[c\](https://example.com)" in thread.text
