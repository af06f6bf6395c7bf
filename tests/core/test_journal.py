"""Saved steps: what survives a restart, and what is never done twice."""

import asyncio
import sqlite3
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from panelist import PlaceGone, PlatformError, Result, method
from panelist.events import Gone, Invoked, Start
from panelist.testing import Room, check_resumable
from panelist.views import Heard
from panelist_storage import tables
from tests.archive.scenes import sql


async def test_a_crash_at_every_step_gives_the_same_transcript(room):
    async def people(thread):
        if thread.card.phase == "Entries":
            await thread.enter("A piece of my own", by="Ola")
        else:
            await thread.say("Keep it short")

    assert await check_resumable(room, "contest", people=people) > 8


async def test_concurrent_chains_keep_their_own_answers_after_a_restart(room, model):
    @method(panel=["artist", "builder"])
    async def chains(session):
        async def chain(persona):
            draft = await session.ask(f"draft/{persona.id}", persona, "Draft.")
            return await session.ask(
                f"revise/{persona.id}", persona, f"Revise {draft.ref}", audience="backstage"
            )

        return " | ".join(turn.ref for turn in await session.together(*map(chain, session.panel)))

    await room.install(chains)
    model.when("Revise", reply=lambda request: request.user.split("Revise ")[1].split("\n")[0] + " revised")
    model.when("You are Builder", "Draft.", reply="bolts")
    model.hang("You are Artist", "Draft.")
    thread = await room.start("chains")
    model.when("You are Artist", "Draft.", reply="paint")
    await room.restart()

    assert (await thread.record()).result()["text"] == "paint revised | bolts revised"
    assert len(model.prompts("You are Builder", "Draft.")) == 1


async def test_replies_are_posted_in_the_order_asked_however_they_race(room, model):
    release = model.hang("You are Artist")
    thread = await room.start("talk", rounds=1, wait=0)
    assert thread.posts == []
    release.set()
    await asyncio.sleep(0)
    await room.settle()
    assert [post.speaker.name for post in thread.posts if post.speaker] == ["Artist", "Builder", "Skeptic"]


async def test_a_key_used_twice_fails_the_session_and_says_so(room, caplog):
    @method(panel=["artist"])
    async def twice(session):
        await session.post("same", "one")
        await session.post("same", "two")

    await room.install(twice)
    thread = await room.start("twice")
    assert thread.card.status == "failed"
    assert "one" in thread.text
    assert 'key "same" is used twice' in caplog.text


@pytest.mark.parametrize("change", ["version", "kind"])
async def test_a_changed_method_ends_its_sessions_and_keeps_what_they_have(room, change):
    @method(panel=["artist"], name="evolving")
    async def before(session):
        await session.ask("first", session.panel[0], "Speak.")
        await session.hear("floor", "Well?")
        return "done"

    async def reshaped(session):
        await session.now("first")

    await room.install(before)
    thread = await room.start("evolving")
    room._plugins.pop()
    await room.install(replace(before, version=2) if change == "version" else replace(before, run=reshaped))

    record = await thread.record()
    assert record.row.status == "failed"
    assert "has changed since this session began" in thread.text
    assert record.transcript()[0].speaker == "Artist"


async def test_a_waiting_session_leaves_memory_and_wakes_for_a_person(room, model):
    thread = await room.start("talk", rounds=1, wait="24h")
    await room.advance(10)
    assert not room.app.manager._runs
    await thread.say("Think of the bus timetable")
    assert thread.card.status == "finished"
    assert len(model.prompts("bus timetable", "round 1")) == 3


async def test_a_deadline_that_passed_while_down_fires_once_and_after_missed_messages(room, model):
    thread = await room.start("talk", rounds=1, wait="1h")
    await room.advance(10)
    thread.message("Said while you were away", by="Ola")
    await room.restart(down_for=7200)
    await room.restart()

    assert thread.card.status == "finished"
    assert len(model.prompts("round 1")) == len(model.prompts("round 1", "while you were away")) == 3
    assert [post.kind for post in thread.posts].count("result") == 1


async def test_an_event_delivered_twice_counts_once_even_across_a_restart(room):
    start = Start("start-1", room.place, room.person("Maya"), "contest", "A motto")
    first, second = await asyncio.gather(room.app.router.start(start), room.app.router.start(start))
    thread = await room.thread(first)
    said = thread.message("No puns")
    replies = await asyncio.gather(room.app.router.handle(said), room.app.router.handle(said))
    await room.restart()

    assert first == second == await room.app.router.start(start)
    assert replies == [Heard(), None]
    assert await room.send(said) is None
    assert [turn.text for turn in (await thread.record()).transcript() if turn.kind == "remark"] == [
        "No puns"
    ]


async def test_posts_stay_in_order_through_platform_faults(room):
    room.chat.faults += [PlatformError("Busy.")]
    thread = await room.start("talk", rounds=1, wait=0)
    assert [post.speaker and post.speaker.name for post in thread.posts] == [
        "Artist",
        "Builder",
        "Skeptic",
        None,
    ]


async def test_a_lost_permission_pauses_with_the_reason_and_loses_no_post(room):
    room.chat.faults += [PlaceGone("Panelist may no longer post in this thread.")]
    thread = await room.start("talk", rounds=1)
    assert (thread.card.status, thread.card.activity) == (
        "paused",
        "Panelist may no longer post in this thread.",
    )
    await thread.press("Resume")
    assert thread.text == "Panelist: Anything first?"


async def test_a_deleted_thread_ends_its_session_and_keeps_the_archive(room):
    thread = await room.start("contest")
    await thread.say("A remark")
    await room.send(Gone(thread.place, "The thread was deleted."))
    record = await thread.record()
    assert (record.row.status, record.row.reason) == ("stopped", "The thread was deleted.")
    assert "A remark" in [turn.text for turn in record.transcript()]


async def test_a_full_disk_is_announced_and_the_session_carries_on_once_there_is_room(room, monkeypatch):
    thread = await room.start("talk", rounds=1)

    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(tables, "save", full)
        reply = await thread.say("Go on")
    assert reply.error
    assert "cannot save its work" in thread.text
    await room.advance(61)
    assert (await thread.finish()).row.status == "finished"


async def test_many_sessions_run_at_once(room):
    starts = [
        Start(f"s{n}", room.place, room.person(f"P{n}"), "talk", f"Topic {n}", {"wait": "0"})
        for n in range(40)
    ]
    sessions = await asyncio.gather(*map(room.app.router.start, starts))
    records = await asyncio.gather(*map(room.app.manager.settled, sessions))
    assert [(r.topic, r.row.status, r.usage.calls) for r in records] == [
        (s.topic, "finished", 10) for s in starts
    ]


ACTIONS = st.sampled_from(
    ["say", "repeat", "enter", "vote", "restart", "miss", "tick", "pause", "resume", "skip", "stop"]
)


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(ACTIONS, st.sampled_from(["Maya", "Ola", "Kim"])), min_size=4, max_size=14))
def test_any_interleaving_loses_nothing_and_doubles_nothing(tmp_path_factory, contest_method, script):
    async def play():
        async with Room(tmp_path_factory.mktemp("home")) as room:
            await room.install(contest_method)
            thread = await room.start("contest")
            remarks, entries, voters, last = [], {}, set(), None
            for n, (action, who) in enumerate(script):
                row = (await thread.record()).row
                waiting = row.wait["kind"] if row.wait else None
                if action in ("say", "miss") and not row.ended:
                    remarks.append(f"remark {n}")
                    last = thread.message(remarks[-1], by=who)
                    await (room.send(last) if action == "say" else room.restart())
                elif action == "repeat" and last:
                    await room.send(last)
                elif action == "enter" and waiting == "collect":
                    entries[who] = f"entry {n}"
                    await thread.enter(entries[who], by=who)
                elif action == "vote" and waiting == "vote":
                    await thread.choose(
                        " ".join((await thread.form(by=who)).fields[0].options[0][1].split()[:2]), by=who
                    )
                    voters.add(who)
                elif action == "restart":
                    await room.restart(down_for=5)
                elif action == "tick":
                    await room.advance(70)
                elif action in ("pause", "resume", "skip", "stop"):
                    await thread.say(action, by=who)
            await room.send(Invoked("last", thread.place, room.person("Maya"), "resume"))
            record = await thread.finish()
            saved = await room.app.store.run(tables.load, thread.id)

        assert record.row.status in ("finished", "stopped")
        assert [turn.text for turn in record.transcript() if turn.kind == "remark"] == remarks
        by_people = {
            t.author_name: record.wordings[n][-1]
            for n, t in record.turns.items()
            if t.key == "people" and t.kind == "entry"
        }
        assert by_people == entries
        assert {ballot.voter_name for ballot in saved.ballots if ballot.voter_kind == "person"} == voters
        assert [post.key for post in thread.posts] == [f"{thread.id}-{post.number}" for post in saved.posts]
        assert len(room.model.requests) == len({call.key for call in saved.calls})

    asyncio.run(play())


@pytest.mark.parametrize(
    ("data", "status"), [({"ids": {1}}, "failed"), ({"text": "half \ud83d"}, "finished")]
)
async def test_a_result_that_cannot_be_stored_as_it_is_does_not_pass_for_a_full_disk(room, data, status):
    @method(panel=["artist"])
    async def careless(session):
        return Result(f"Done {data.get('text')}", data=data)

    await room.install(careless)
    assert (await room.start("careless")).card.status == status


async def test_a_session_whose_thread_cannot_be_opened_fails_and_posts_nothing(room, monkeypatch):
    async def refuse(*_, **__):
        raise PlaceGone("The channel is gone.")

    monkeypatch.setattr(room.chat, "open", refuse)
    reply = await room.command("talk", "Tea? constraints=indoors")
    assert (reply.text, reply.error) == ("The channel is gone.", True)
    await room.restart()
    assert not any(room.chat.posts.values())
    assert sql(room, "select status from sessions") == [{"status": "failed"}]
