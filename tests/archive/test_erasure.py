import asyncio
import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from panelist.archive.erasure import Erasure
from panelist.archive.redaction import Redactor
from panelist.events import Edited, Person
from panelist_storage import tables
from tests.archive.scenes import command, on_disk, pitched, sql

IDEA = "Quokka sleepovers under the xylophone staircase"
TRACES = (b"quokka", b"xylophon", b"akkouq")
"""The last is what a plugin's step made of the words."""
WHO = Person("u-77123", "Wilhelmina Oduya", trusted=True)
DAY = 86400


def traces(room, wanted=TRACES):
    data = on_disk(room)
    return [trace for trace in wanted if trace in data]


async def confirmed(room, argument, **where):
    [button] = (await command(room, "forget", argument, **where)).buttons
    return await command(room, button.command, button.argument, **where)


async def test_a_session_leaves_the_tables_the_index_and_the_bytes(room, cli, as_json):
    kept = await pitched(room, "Free pizza on Fridays")
    gone = await pitched(room, IDEA, topic="Marzipan evenings?")
    before = as_json("show", kept.id, "--prompts")
    assert traces(room) == list(TRACES)
    cli("forget", gone.id, "--yes")
    assert traces(room, (*TRACES, b"marzipan")) == []
    assert [session["id"] for session in as_json("sessions")] == [kept.id]
    assert as_json("show", kept.id, "--prompts") == before
    assert as_json("search", "pizza")
    assert sql(room, "insert into search (search) values ('integrity-check')") == []


async def test_a_persons_words_name_and_copies_go_and_the_rest_stays(room, model, as_json):
    model.when("Build on it.", reply=f'I love "{IDEA.lower()}", Wilhelmina. Add hammocks.')
    thread = await room.start("pitch")
    await thread.enter(IDEA, by=WHO)
    await thread.enter("Free pizza on Fridays", by="Bo")
    said = thread.message("Call me on 555-0142-777", by=WHO)
    await room.send(said)
    await room.send(Edited(said.id, thread.place, "Only the marzipan budget matters"))
    await thread.move_on()
    await thread.choose("#2", by=WHO)
    await thread.choose("#1", by="Bo")
    await thread.finish()
    await thread.press("More")
    await (await thread.latest()).finish()
    wanted = (*TRACES, b"wilhelmina", b"oduya", b"u-77123", b"555-0142", b"marzipan")
    assert traces(room, wanted) == list(wanted)

    assert "erased from" in (await confirmed(room, "me", by=WHO)).text
    assert traces(room, wanted) == []
    whole = as_json("show", thread.id, "--prompts")
    assert "Free pizza on Fridays" in [turn["text"] for turn in whole["turns"]]
    assert "Add hammocks." in whole["calls"][0]["reply"]
    assert "[removed]" in whole["calls"][0]["user"]

    await room.send(Edited(said.id, thread.place, IDEA))
    await room.send(said)
    assert traces(room, wanted) == []


async def test_a_host_is_forgotten_but_not_what_they_spent(room, cli, as_json):
    thread = await pitched(room, "Free pizza", topic=IDEA, by=WHO)
    spent = (await thread.record()).usage.tokens
    cli("forget", "--person", "wilhelmina oduya", "--yes")
    assert traces(room, (b"quokka", b"wilhelmina", b"u-77123")) == []
    assert as_json("show", thread.id)["topic"] == "[removed]"
    tokens, _ = await room.app.store.run(tables.spent, "2027-01-15", "person:memory:u-77123")
    assert tokens == spent > 0


async def test_a_follow_up_and_a_reminder_lose_their_copies(room, cli, as_json):
    first = await pitched(room, IDEA, "Lend telescopes on clear nights")
    await first.say("!decide Ask the marzipan society first")
    await first.say("!pitch #1")
    child = await first.latest()
    await child.finish()
    later = await pitched(room, "Lend telescopes on clear nights")
    assert "marzipan" in later.text
    assert (await child.record()).topic == IDEA
    cli("forget", first.id, "--yes")
    assert traces(room, (*TRACES, b"marzipan")) == []
    assert as_json("show", child.id)["status"] == "finished"
    assert [hit["id"] for hit in as_json("search", "telescopes")] == [later.id]


async def test_an_open_session_whose_plugin_may_hold_the_words_in_disguise_is_stopped(room, model):
    release = model.hang("Build on it.")
    bystander = await room.start("pitch", wait="1d")
    thread = await room.start("pitch")
    await thread.enter(IDEA, by=WHO)
    await thread.move_on()
    await confirmed(room, "me", by=WHO)
    release.set()
    await room.restart()
    assert (thread.card.status, bystander.card.status) == ("stopped", "running")
    assert "erased" in thread.posts[-1].text
    assert traces(room) == []


async def test_another_process_cannot_write_the_words_back(room, model, cli):
    release = model.hang("Build on it.")
    thread = await room.start("pitch")
    await thread.enter(IDEA, by=WHO)
    await thread.move_on()
    assert thread.id in cli("forget", "--person", WHO.id, typed="y\n").stderr
    release.set()
    await room.advance(3600)
    assert (await thread.record()).row.status == "stopped"
    assert traces(room) == []


async def test_erasures_at_once_leave_busy_sessions_unharmed(room):
    people = [Person(f"u-{n}", f"Person{n}", trusted=True) for n in range(4)]
    for person in people:
        await pitched(room, IDEA, author=person)
    busy = asyncio.gather(
        *(room.start("pitch", wait=0, place=replace(room.place, channel="x")) for _ in range(20))
    )
    replies = await asyncio.gather(*(confirmed(room, "me", by=person) for person in people))
    assert not any(reply.error for reply in replies)
    assert {thread.card.status for thread in await busy} == {"finished"}
    assert traces(room) == []


async def test_nothing_goes_without_a_yes(room, cli):
    thread = await pitched(room, IDEA)
    for typed in ("n\n", ""):
        assert "Nothing was erased" in cli("forget", thread.id, typed=typed, status=1).stderr
    reply = await command(room, "forget", place=thread.place)
    assert [button.label for button in reply.buttons] == ["Erase my words", "Erase the session"]
    assert traces(room) == list(TRACES)


async def test_only_the_host_or_an_admin_of_that_space_erases_a_session(room):
    thread = await pitched(room, IDEA)
    admin = Person("u-admin", "Ada", admin=True, trusted=True)
    abroad = replace(room.place, space="rival")
    assert (await command(room, "forget", f"confirmed:{thread.id}", by="Bo")).error
    assert (await command(room, "forget", f"confirmed:{thread.id}", by=admin, place=abroad)).error
    assert len((await command(room, "forget", by="Bo", place=thread.place)).buttons) == 1
    assert traces(room)
    await confirmed(room, "session", by=admin, place=thread.place)
    assert not traces(room)


async def test_a_name_that_two_people_share_is_not_guessed_at(room, cli):
    await pitched(
        room, IDEA, author=Person("u-1", "Sam", trusted=True), by=Person("u-2", "Sam", trusted=True)
    )
    assert "memory:u-1 (Sam), memory:u-2 (Sam)" in cli("forget", "--person", "Sam", "--yes", status=2).stderr
    assert "Nobody" in cli("forget", "--person", "Zed", "--yes", status=2).stderr
    assert "either" in cli("forget", status=2).stderr
    cli("forget", "--person", "memory:u-1", "--yes")
    assert not traces(room)


async def test_an_erasure_that_was_cut_short_is_finished_later(room):
    thread = await pitched(room, IDEA)
    await room.app.store.aside(Erasure([thread.id]).apply, room.clock.now())
    assert traces(room)
    await room.app.eraser.expire()
    assert not traces(room)


async def test_a_reader_that_keeps_the_words_in_the_log_is_reported(room, cli, monkeypatch):
    monkeypatch.setattr("panelist_storage.database._patience", lambda _: 0.2)
    thread = await pitched(room, IDEA)
    with closing(sqlite3.connect(room.config.archive)) as reader:
        reader.execute("begin").execute("select count(*) from turn").fetchall()
        assert "Another program is reading" in cli("forget", thread.id, "--yes", status=1).stderr
    cli("forget", thread.id, "--yes", status=2)
    assert not traces(room)


async def test_old_sessions_expire_but_not_from_under_an_open_follow_up(room, as_json):
    old, quoted = await pitched(room, IDEA), await pitched(room, "Free pizza")
    await room.advance(29 * DAY)
    await quoted.say("!pitch #1 wait=10d")
    child = await quoted.latest()
    await room.restart(retention_days=30)
    await room.app.eraser.expire()
    assert len(as_json("sessions")) == 3
    await room.advance(2 * DAY)
    await room.app.eraser.expire()
    assert old.id not in {session["id"] for session in as_json("sessions")}
    assert not traces(room)
    assert child.card.status == "running"
    await child.say("!stop")
    await room.app.eraser.expire()
    assert [session["id"] for session in as_json("sessions")] == [child.id]


@pytest.mark.parametrize(
    ("written", "copy", "left"),
    [
        (IDEA, "So: SLEEPOVERS, under the\nxylophone!", "So: !"),
        (IDEA, "A staircase under the stars", "A staircase under the stars"),
        ("Quokkas", "Yes, **quokkas** again", "Yes, **** again"),
        ("yes", "yes, and more", "yes, and more"),
        ("Write to zed@example.org today", "Mail zed@example.org", "Mail "),
        ("邀请队友一起使用产品", "我同意邀请队友一起使用产品。", "我同意。"),
        ("Zażółć\ngęślą jaźń", json.dumps({"q": "Zażółć\ngęślą jaźń"}), '{"q": ""}'),
        (IDEA, "Quokka sleepovers \ufdd0text:12\ufdd1 under the xylophone", "\ufdd0text:12\ufdd1"),
    ],
)
def test_a_literal_copy_is_blacked_out_and_keeps_its_length(written, copy, left):
    redacted = Redactor([written]).text(copy)
    assert (len(redacted), redacted.replace("█", "")) == (len(copy), left)


async def test_an_onlooker_cannot_stop_a_session_by_being_forgotten(room):
    thread = await room.start("pitch")
    assert (await thread.say("stop", by=WHO)).error
    await confirmed(room, "me", by=WHO)
    assert thread.card.status == "running"
    assert traces(room, [WHO.id.encode()]) == []
    assert (await thread.finish()).row.status == "finished"


async def test_a_host_leaves_no_id_behind_once_their_sessions_are_erased(room):
    thread = await pitched(room, "Free pizza", by=WHO)
    await confirmed(room, thread.id, by=WHO)
    assert traces(room, [WHO.id.encode()]) == []


async def test_no_erasure_undoes_the_promise_never_to_reveal(room):
    thread = await room.start("contest", reveal="never")
    await thread.enter("A poem", by="never")
    await thread.finish()
    await confirmed(room, "me", by="never")
    assert "never revealed" in (await thread.say("!reveal")).text


async def test_an_erased_sessions_button_does_not_act_on_the_next_one(room):
    first = await room.start("contest", reveal="host", wait=0)
    second = await room.start("contest", reveal="host", wait=0, place=first.place)
    await confirmed(room, first.id)
    assert "erased" in (await first.press("Reveal authors")).text
    assert "erased" in (await first.press("Export")).text
    assert not (await second.record()).row.revealed
