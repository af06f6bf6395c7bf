"""Erasure and removal take all that they should, and nothing of anyone else's."""

import json
import sqlite3
from contextlib import closing

import pytest

from panelist import limits
from panelist.archive import erasure
from panelist.archive.redaction import Redactor
from panelist.events import Deleted, Edited, Person
from panelist.state import waits_from_json
from panelist.testing.model import improvise
from tests.archive.scenes import command, on_disk, pitched, sql
from tests.core import scenes
from tests.core.scenes import archived, follow, saved_prompts, walled

IDEA = "Lend out guitars and keyboards with a practice room in the basement"
TOPIC = "How can a town library get more teenagers through the door?"
SECRET = "Quokka sleepovers under the xylophone staircase"
GUEST = Person("u-77123", "Wilhelmina Oduya", trusted=True)


@pytest.fixture
async def room(room):
    await room.install(scenes.wall, scenes.recap)
    return room


async def forget(room, who=GUEST):
    reply = await command(room, "forget", "confirmed:me", by=who)
    assert not reply.error, reply.text
    return reply


def traces(room):
    data = on_disk(room)
    return [trace for trace in (b"quokka", b"xylophon", b"wilhelmina", b"u-77123") if trace in data]


async def others_words(thread):
    record = await thread.record()
    turns = record.transcript(backstage=True)
    return record.topic, [(t.speaker, t.label, t.text) for t in turns if t.speaker_kind != "bot"]


@pytest.mark.parametrize("name", ["Guest", "Maya", "Artist", "library"])
async def test_a_guest_who_quotes_the_host_takes_none_of_it_away(room, model, name):
    guest = Person("u-guest", name, trusted=True)
    model.when("Your view.", reply=f"Maya is right: {IDEA.lower()}. A library needs an Artist.")
    thread = await walled(room, IDEA, topic=TOPIC, author="Maya")
    await thread.say(f"!decide We will {IDEA.lower()}")
    before = await others_words(thread)
    await thread.say(f"!add > {IDEA}. But really, {TOPIC.lower()}", by=guest)
    await thread.say(f"Artist, {TOPIC} {IDEA}?", by=guest)
    await forget(room, guest)
    assert await others_words(thread) == before


async def test_an_old_message_edited_to_hold_later_words_does_not_make_them_the_editors(room, model):
    model.when("Your view.", reply=IDEA)
    thread = await room.start("wall")
    await room.send(said := thread.message("Hello there, everyone", by=GUEST))
    await thread.finish()
    await room.send(Edited(said.id, thread.place, IDEA))
    await forget(room)
    assert IDEA in [turn.text for turn in (await thread.record()).transcript()]


async def test_a_new_name_blacks_out_no_word(room):
    thread = await room.start("wall")
    await thread.say("Hello there, everyone", by=GUEST)
    await thread.enter(IDEA)
    await thread.finish()
    await forget(room, Person(GUEST.id, "guitars", trusted=True))
    assert [item.text for item in (await thread.record()).board()] == [IDEA]


async def test_people_who_had_the_same_idea_keep_theirs(room):
    thread = await room.start("brainstorm")
    for person in (GUEST, "Bo", "Cy"):
        await thread.enter(IDEA, by=person)
    await thread.finish()
    await forget(room)
    board = (await thread.record()).board()
    assert {name for item in board if item.text == IDEA for name in item.authors} == {"Bo", "Cy"}


async def test_erasing_ones_own_question_leaves_the_words_that_it_quoted(room):
    thread = await walled(room, IDEA)
    await thread.say(f"Artist, what of this: {IDEA}?", by=GUEST)
    question = await thread.latest()
    recap = await follow(thread, "!recap")
    assert not (await command(room, "forget", f"confirmed:{question.id}", by=GUEST)).error
    assert IDEA in (await recap.record()).result()["text"]


async def take_part(thread, who, words):
    for wait in waits_from_json((await thread.record()).row.wait):
        if wait.kind == "hear":
            await thread.say(words, by=who)
        elif wait.kind == "collect" and not wait.turns and wait.among is None:
            await thread.enter(words, by=who)
        elif wait.kind in ("vote", "poll"):
            [field] = (await thread.form(by=who)).fields
            await thread.choose(field.options[0][1], by=who)


@pytest.mark.parametrize("waits", [0, 1, 2])
@pytest.mark.parametrize(
    ("method", "small"),
    [
        ("brainstorm", True),
        *((name, False) for name in ("brainstorm", "debate", "review", "discuss", "cocreate")),
    ],
)
async def test_a_session_carries_on_without_a_guest_who_is_forgotten(
    room, model, method, small, waits, caplog
):
    model.small = small
    thread = await room.start(method)
    await take_part(thread, GUEST, SECRET)
    for _ in range(waits):
        if (await thread.record()).row.wait:
            await thread.move_on()
            await take_part(thread, GUEST, f"{SECRET}, I say")
    assert traces(room)
    await forget(room)
    assert not traces(room)
    assert (await thread.finish()).row.status == "finished"
    assert not traces(room)
    spoken = [post.text for post in thread.posts if post.speaker]
    assert len(spoken) == len(set(spoken))
    assert not caplog.records


async def test_a_session_carries_on_when_another_process_erases_a_guest(room, model, cli):
    release = model.hang("Your view.")
    thread = await room.start("wall")
    await thread.enter(SECRET, by=GUEST)
    await thread.enter(IDEA)
    await thread.move_on()
    cli("forget", "--person", GUEST.id, "--yes")
    release.set()
    await room.settle()
    await room.advance(5)
    assert thread.card.status == "finished"
    assert "Quokka" not in thread.live[0].text
    assert not traces(room)


async def test_nobody_can_keep_interrupting_a_session_by_being_forgotten(room):
    thread = await room.start("wall", wait="1d")
    for _ in range(limits.ERASURES_AN_HOUR):
        await thread.enter(SECRET, by=GUEST)
        await forget(room)
    await thread.enter(SECRET, by=GUEST)
    assert "Try again later" in (await command(room, "forget", "confirmed:me", by=GUEST)).text
    await room.advance(3601)
    await forget(room)


async def test_others_can_write_while_copies_are_looked_for_and_what_they_write_is_kept(room, monkeypatch):
    thread = await pitched(room, SECRET, author=GUEST)
    redact, written = erasure._redacted, []

    def meanwhile(*arguments):
        if not written:
            with closing(sqlite3.connect(room.config.archive, timeout=0)) as other, other:
                written.append(other.execute("update session set url = 'moved'").rowcount)
        return redact(*arguments)

    monkeypatch.setattr(erasure, "_redacted", meanwhile)
    what = await room.app.store.aside(erasure.Erasure.of_person, "memory", GUEST.id, GUEST.name)
    await room.app.store.aside(what.apply, room.clock.now())
    record = await thread.record()
    assert (written, record.row.url) == ([1], "moved")
    assert SECRET not in json.dumps(record.to_json(backstage=True))


async def test_a_large_archive_is_rewritten_within_a_day_and_not_while_someone_waits(room, monkeypatch):
    monkeypatch.setattr("panelist.sessions.erasure.QUICK_SWEEP_BYTES", 0)
    thread = await pitched(room, SECRET, author=GUEST)
    assert "within a day" in (await forget(room)).text
    assert "uokka" not in await archived(thread, searching="sleepovers")
    assert traces(room)
    await room.app.eraser.expire()
    assert not traces(room)


def test_a_reply_in_json_is_still_json():
    reply = json.dumps({"title": "Quokka sleepovers", "under": "the\nxylophone staircase", "id": 3})
    assert json.loads(Redactor([SECRET]).text(reply)) == {"title": "█" * 17, "under": "█" * 24, "id": 3}


# Removal


@pytest.mark.parametrize("small", [False, True])
async def test_a_removed_idea_leaves_the_list_that_it_came_in(room, model, small):
    ideas = [
        f"**Zanzibar**: {SECRET}.",
        "**Murals**: Paint the walls together.",
        "**Zines**: Print a zine a month.",
    ]
    model.small, lists = small, iter(["\n".join(f"{n}. {idea}" for n, idea in enumerate(ideas, 1))])
    listing = "Write only a numbered list" if small else "FINAL"
    model.when(listing, reply=lambda request: next(lists, None) or improvise(request.user))
    thread = await room.start("brainstorm", ideas=40)
    await thread.move_on()
    before = {item.label: item.text for item in (await thread.record()).board()}
    [label] = (label for label, text in before.items() if "Quokka" in text)
    await thread.say(f"!remove {label}")
    await room.restart()
    record = await thread.finish()
    await thread.say("!others")
    seen = [thread.text, await archived(thread, searching="sleepovers"), *await saved_prompts(thread)]
    assert not [text for text in seen if "uokka" in text or "Zanzibar" in text]
    assert record.row.status == "finished"
    assert {item.label: item.text for item in record.board()} == {
        k: v for k, v in before.items() if k != label
    }


async def test_a_removed_idea_leaves_every_quotation_in_the_thread(room, model, cli):
    model.when(SECRET, reply=f'I like "{SECRET.lower()}". Add hammocks.')
    thread = await walled(room, SECRET, IDEA)
    await thread.say("Artist, what about #1?", by="Cy")
    question = await thread.latest()
    recap = await follow(thread, "!recap #1")
    await thread.say("!remove #1")
    threads = (thread, question, recap)
    prompts = [cli("show", one.id, "--prompts").stdout for one in threads]
    seen = "".join([thread.text, await archived(*threads, searching="sleepovers"), *prompts])
    assert "uokka" not in seen
    assert "Add hammocks." in thread.text
    assert IDEA in thread.text


async def test_removing_a_duplicate_or_an_echo_of_the_topic_leaves_the_original(room, model):
    model.when("Your view.", reply=f"{TOPIC} {IDEA}")
    thread = await room.start("wall", TOPIC)
    await thread.enter(f"{IDEA}\n{TOPIC}", by="Bo")
    await thread.enter(IDEA, by="Cy")
    await thread.finish()
    await thread.say("!remove #1 #2")
    assert "█" not in thread.text + await archived(thread, searching="guitars")
    assert [item.text for item in (await thread.record()).board()] == [IDEA]


async def test_a_deleted_remark_leaves_the_answer_that_quoted_it(room, model):
    model.when("Your view.", reply="As you said, the door code is 4471-0093.")
    thread = await room.start("wall")
    await room.send(said := thread.message("Use 4471-0093 to get in", by="Bo"))
    await thread.finish()
    await room.send(Deleted(said.id, thread.place))
    assert "the door code is █████████." in thread.text


async def test_a_reply_that_was_not_used_does_not_keep_a_removed_idea(room, model, cli):
    model.when("Judge the entries", reply="I would go for Hire a quokka for the winter, myself.")
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka for the winter", by="Noor")
    await thread.finish()
    await thread.say("!remove #1")
    assert "quokka" not in cli("export", thread.id, "--format", "json", "--prompts").stdout
    assert "quokka" not in str(sql(room, "select reply from calls"))
