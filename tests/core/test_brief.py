"""A thread's constraints, decisions and files, which every later call in it gets by reference."""

import pytest

from panelist import UsageError, limits, method
from panelist.events import Deleted, Edited
from panelist.testing import check_resumable
from tests.archive.scenes import on_disk
from tests.core.scenes import PANEL, archived, follow, saved_prompts, walled

NOTES = [("notes.txt", b"Four in ten use single sign-on.")]


def last(model):
    return model.requests[-1].user


async def forget(thread, what, by="Maya"):
    [button] = (await thread.say(f"!forget {what}", by=by)).buttons
    assert not (await thread.room.command(button.command, button.argument, by=by)).error


async def test_it_reaches_follow_ups_questions_and_actions(room, model, meanwhile):
    thread = await room.start("wall", constraints="no free seats | no ads", files=NOTES)
    await thread.say("!constraint nothing after dark", by="Bo")
    await thread.say("", by="Bo", files=[("survey.txt", b"Most come by bicycle.")])
    await thread.finish()
    await thread.say("!decide Pilot it in May")
    brief = [
        "- no free seats\n- no ads\n- nothing after dark",
        "single sign-on",
        "bicycle",
        "Pilot it in May",
    ]

    for line in ("!recap", "!recap", "Artist, why?", "!more"):
        await meanwhile()
        asked = len(model.requests)
        await thread.say(line)
        assert len(model.requests) == asked + 1
        assert [last(model).count(words) for words in brief] == [1] * 4, line


async def test_what_a_follow_up_adds_reaches_an_action_of_the_session_before(room, model, meanwhile):
    thread = await walled(room, "Quiz night", constraints="no ads")
    await thread.say("!recap constraints=indoors", files=NOTES)
    await thread.say("!decide Pilot it in May")
    await meanwhile()
    await thread.say("!more")
    assert model.prompts("One more.", "- no ads\n- indoors", "single sign-on", "Pilot it in May")
    assert (await thread.say("!constraint")).text == "📌 **C1** no ads\n📌 **C2** indoors"


async def test_its_words_are_stored_once(room):
    thread = await walled(room, "Quiz night", constraints="no zeppelins", files=NOTES)
    await follow(thread, "!recap")
    await thread.say("!more")
    tables = await room.app.store.run(lambda db: "\n".join(db.conn.iterdump()))
    stored = [line for line in tables.splitlines() if "zeppelins" in line or "single sign-on" in line]
    assert [line.split('"')[1] for line in stored if "search" not in line[:25]] == ["wording"] * 2


async def test_another_thread_has_none_of_it(room, model):
    await walled(room, "Quiz night", constraints="no ads", files=NOTES)
    await room.run("recap")
    assert not model.prompts("Recap.", "no ads") + model.prompts("Recap.", "sign-on")


async def test_a_method_can_read_the_constraints(room):
    @method(panel=PANEL)
    async def rules(session):
        return "; ".join(f"{rule.label} {rule.ref}" for rule in await session.constraints("rules"))

    await room.install(rules)
    thread = await walled(room, "Quiz night", constraints="no ads")
    later = await follow(thread, "!rules constraints=indoors")
    assert (await later.record()).result()["text"] == "C1 no ads; C2 indoors"


async def test_a_constraint_is_kept_once_and_within_limits(room):
    thread = await room.start("wall", constraints="no ads")
    assert "already" in (await thread.say("!constraint no ads")).text
    assert (await thread.say(f"!constraint {'x' * (limits.CONSTRAINT_CHARACTERS + 1)}")).error
    await thread.say("!constraint " + "|".join(f"rule {n}" for n in range(limits.CONSTRAINTS - 1)))
    assert "`!remove` one" in (await thread.say("!constraint one too many")).text
    with pytest.raises(UsageError, match="at most"):
        await room.start("wall", constraints="x" * (limits.CONSTRAINT_CHARACTERS + 1))


@pytest.mark.parametrize("how", ["removed", "deleted"])
async def test_a_constraint_that_is_taken_back_is_gone_from_the_whole_thread(room, model, meanwhile, how):
    thread = await walled(room, "Quiz night", constraints="no ads")
    said = thread.message("!constraint no zeppelins", by="Bo")
    await room.send(said)
    later = await follow(thread, "!recap")
    assert "zeppelins" in (await saved_prompts(later))[0]
    assert "zeppelins" in await archived(thread, later, searching="zeppelins")

    await meanwhile()
    assert (await thread.say("!remove C2", by="Bo")).error
    await (thread.say("!remove C2") if how == "removed" else room.send(Deleted(said.id, thread.place)))
    await meanwhile()
    for line in ("!more", "!recap"):
        await thread.say(line)
        assert "- no ads" in last(model)
        assert "zeppelins" not in last(model)
    assert "- no ads\n- [removed]" in (await saved_prompts(later))[0]
    assert "zeppelins" not in thread.text + await archived(thread, later, searching="zeppelins")
    await thread.say("!constraint indoors")
    assert (await thread.say("!constraint")).text == "📌 **C1** no ads\n📌 **C3** indoors"


async def test_an_edit_of_a_constraint_holds_in_the_whole_thread(room, model, meanwhile):
    thread = await walled(room, "Quiz night")
    said = thread.message("!constraint no zeppelins | no ads", by="Bo")
    await room.send(said)
    later = await follow(thread, "!recap")
    await meanwhile()
    await room.send(Edited(said.id, thread.place, "!constraint no hot air balloons of any size"))
    await meanwhile()

    await thread.say("!recap")
    assert "keep:\n- no hot air balloons of any size\n\n" in last(model)
    assert "- no hot air balloons of any size\n- [removed]" in (await saved_prompts(later))[0]
    assert "**C1** no hot air balloons" in thread.text
    assert "zeppelins" not in thread.text + await archived(later, searching="zeppelins")


async def test_a_deleted_file_leaves_later_prompts(room, model, meanwhile):
    thread = await room.start("wall")
    said = thread.message("", by="Bo", files=NOTES)
    await room.send(said)
    await thread.finish()
    later = await follow(thread, "!recap")
    assert "sign-on" in last(model)
    await meanwhile()
    await room.send(Deleted(said.id, thread.place))
    await thread.say("!recap")
    assert "sign-on" not in last(model) + (await saved_prompts(later))[0]
    assert "sign-on" not in await archived(thread, later, searching="single")


async def test_what_was_never_published_stays_behind(room, model):
    thread = await room.start("wall")
    await thread.enter("A quokka petting zoo", by="Bo")
    await thread.say("!stop")
    later = await follow(thread, "!recap")
    await thread.say("!more")
    assert "quokka" not in "".join(model.prompts()) + await archived(thread, later, searching="quokka")


async def test_a_person_who_is_forgotten_leaves_every_session_that_linked_to_them(room, model, meanwhile):
    thread = await walled(room, "A quokka petting zoo", constraints="no ads")
    await thread.say("!constraint no zeppelins", by="Bo")
    later = await follow(thread, "!wall", "Quiz night")
    await thread.say("!add Marzipan workshop", by="Bo")
    await thread.say("!more #3")
    await meanwhile()
    await forget(thread, "me", by="Bo")

    assert not [words for words in (b"quokka", b"zeppelin", b"marzipan") if words in on_disk(room)]
    assert "[removed]" in (await saved_prompts(later))[0]
    newest = await follow(thread, "!recap")
    assert "keep:\n- no ads\n\n" in last(model)
    assert [item.label for item in (await newest.record()).board()] == ["#2", "#4"]


async def test_erasing_one_session_takes_only_its_part_of_the_thread(room, model, meanwhile):
    thread = await walled(room, "Quiz night", constraints="no ads")
    middle = await follow(thread, "!wall constraints=zeppelins", "A quokka petting zoo")
    await follow(thread, "!wall", "Chess ladder")
    await meanwhile()
    await forget(thread, middle.id)

    assert not [words for words in (b"quokka", b"zeppelin") if words in on_disk(room)]
    newest = await follow(thread, "!wall", "Film club")
    assert "keep:\n- no ads\n\n" in last(model)
    assert [item.label for item in (await newest.record()).board()] == ["#1", "#3", "#4"]


async def test_two_follow_ups_stay_one_thread_when_the_first_session_goes(room, meanwhile):
    thread = await walled(room, "Quiz night")
    for idea in ("Chess ladder", "Film club"):
        await room.command("follow", f"{thread.id}:wall:")
        later = await thread.latest()
        await later.enter(idea)
        await later.finish()
    await forget(thread, thread.id)
    await meanwhile()
    await later.say("!add Bake sale")
    assert [item.label for item in (await later.record()).board()] == ["#2", "#3", "#4"]


async def test_it_survives_a_crash_after_every_step(room, model):
    async def people(thread):
        await thread.enter("Quiz night", by="Bo")

    lines = ["!constraint indoors", "!decide Pilot it", "!wall", "!remove C1", "!more #2", "!recap"]
    crashes = await check_resumable(
        room, "wall", people=people, afterwards=lines, constraints="no ads", files=NOTES
    )
    assert crashes >= 10
    assert model.prompts("Recap.", "keep:\n- indoors\n\n", "Pilot it", "sign-on", '<entry id="#3">')
