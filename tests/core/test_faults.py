"""An archive that is locked or full, a plugin that is away, and what the log says of it all."""

import logging
import sqlite3
from contextlib import closing, contextmanager, suppress

import pytest

from panelist.config import Cap, Caps, ModelChoice
from panelist.events import Invoked, Person
from panelist.models import Outage, count_tokens
from panelist.sessions import links
from panelist_storage import listings, tables
from panelist_storage.database import StorageError
from tests.core.scenes import follow, park, walled

BRIEF = [("brief.txt", b"some words of a brief " * 600)]
CAP = 30_000
PLUGIN = '''
from panelist import hookimpl, method

@method(panel=["artist"])
async def mine(session):
    """Publish entries."""
    await session.publish("out", await session.collect("in", "Enter."))
    return "Done."

@hookimpl
def register_methods():
    return [mine]
'''


def read_by(model):
    return sum(count_tokens(request.system + request.user) for request in model.requests)


async def spent(room, scope="person:memory:id-maya"):
    return (await room.app.store.run(tables.spent, "2027-01-15", scope))[0]


@pytest.fixture
async def locked(room, monkeypatch):
    monkeypatch.setattr("panelist_storage.database._patience", lambda _: 0.01)
    await room.restart()

    async def for_a_while(*steps):
        with closing(sqlite3.connect(room.config.archive)) as other:
            other.execute("begin immediate")
            for seconds in steps:
                room.clock.advance(seconds)
                for _ in range(10):  # `settle` needs the archive too.
                    with suppress(StorageError):
                        await room.app.store.run(lambda _: None)

    return for_a_while


@contextmanager
def failing(monkeypatch, module, name):
    def fail(*_):
        raise sqlite3.OperationalError("disk I/O error")

    with monkeypatch.context() as patch:
        patch.setattr(module, name, fail)
        yield


async def test_a_deadline_that_falls_while_the_archive_is_locked_fires_when_it_is_free(
    room, locked, meanwhile, caplog
):
    thread = await room.start("wall", wait="2m")
    await thread.enter("Lend out guitars")
    await meanwhile()
    await locked(300, 61)
    assert "locked by another program" in caplog.text
    await room.advance(61)
    assert thread.card.status == "finished"
    assert thread.text.count("Lend out guitars") == 1


async def test_a_failed_read_does_not_fail_the_method(room, monkeypatch):
    first = await walled(room, "Lend out guitars")
    await first.say("!wall")
    second = await first.latest()
    await park(room)
    with failing(monkeypatch, links, "read_thread"):
        await second.move_on()
    await room.advance(61)
    assert second.card.status == "finished"


async def test_a_removal_reaches_the_whole_thread_after_a_fault(room, monkeypatch, caplog):
    thread = await walled(room, "Lend out quokkas")
    await follow(thread, "!recap")
    with failing(monkeypatch, listings, "showing"), failing(monkeypatch, tables, "deliveries"):
        await thread.say("!remove #1")
    assert "quokkas" in thread.text
    assert "Retrying" in caplog.text
    await room.advance(61)
    assert "quokkas" not in thread.text


@pytest.mark.parametrize("fails", ["event", "save"])
async def test_messages_that_were_missed_are_taken_after_a_fault(room, model, monkeypatch, fails):
    model.means("Think of the night shift", "remark")
    thread = await room.start("talk", rounds=1, wait="1d")
    thread.message("Think of the night shift")
    with failing(monkeypatch, tables, fails):
        await room.restart()
    await room.advance(61)
    assert "Think of the night shift" in [turn.text for turn in (await thread.record()).transcript()]


@pytest.mark.parametrize("spare_pages", [0, 3])
async def test_nothing_is_called_again_until_the_disk_has_room(room, model, spare_pages):
    """With a few pages to spare, small writes work and replies do not fit."""
    release, store = model.hang(), room.app.store

    async def long_reply(_):
        await release.wait()
        return "Many words. " * 3000

    model.when("round 1", reply=long_reply)
    thread = await room.start("talk", rounds=1, wait=0)
    pages = await store.run(lambda db: db.execute("pragma page_count").fetchone()[0])
    await store.run(lambda db: db.execute(f"pragma max_page_count = {pages + spare_pages}").fetchall())
    release.set()
    await room.settle()
    asked = len(model.requests)
    for _ in range(10):
        await room.advance(61)
    assert "cannot save its work" in thread.text
    assert len(model.requests) == asked

    await store.run(lambda db: db.execute("pragma max_page_count = 1000000").fetchall())
    await room.advance(61)
    record = await thread.record()
    assert record.row.status == "finished"
    assert await spent(room) > record.usage.tokens + 3 * 3000


async def test_a_cap_holds_when_only_the_replies_cannot_be_saved(room, model, monkeypatch):
    await room.restart(caps=Caps(session=Cap(CAP)))
    save = tables.save

    def save_no_call(db, session, epoch, changes):
        if any(row.table == "call" for row in changes):
            raise sqlite3.OperationalError("disk I/O error")
        save(db, session, epoch, changes)

    monkeypatch.setattr(tables, "save", save_no_call)
    await room.start("talk", wait=0, files=BRIEF)
    for _ in range(15):
        await room.advance(61)
    assert CAP / 2 < read_by(model) <= await spent(room) <= CAP


async def test_a_cap_holds_through_any_number_of_pauses(room, model, meanwhile):
    await room.restart(caps=Caps(session=Cap(CAP)))
    model.hang("round 1")
    thread = await room.start("talk", wait=0, files=BRIEF)
    for _ in range(10):
        await thread.say("!pause")
        await meanwhile()
        await thread.say("!resume")
    assert CAP / 2 < read_by(model) <= CAP
    assert thread.card.status == "finished"


async def test_a_guests_questions_never_count_against_the_session(room, meanwhile):
    await room.restart(caps=Caps(session=Cap(CAP)))
    thread = await room.start("contest", files=BRIEF, wait="1d")
    for n in range(8):
        await thread.say(f"Artist, what of plan {n}?", by="Guest")
    await meanwhile()
    await thread.move_on()
    assert await spent(room, "person:memory:id-guest") > CAP * 0.8
    assert "Entry 3" in thread.text


async def test_a_providers_embeddings_count_and_give_way_at_the_cap(room, model, monkeypatch):
    ideas, embed, sent = "\n".join(f"Idea {n} " + "word " * 300 for n in range(20)), model.embed, []

    async def counted(texts, language):
        sent.append(sum(map(count_tokens, texts)))
        return await embed(texts, language)

    monkeypatch.setattr(model, "embed", counted)
    await room.restart(embeddings=ModelChoice("own"))
    thread = await room.start("brainstorm", frame=False, top=0)
    await thread.enter(ideas)
    tokens = (await thread.finish()).usage.tokens
    assert await spent(room) == tokens + sum(sent) > tokens + 5000

    sent.clear()
    await room.restart(caps=Caps(session=Cap(5000)))
    thread = await room.start("brainstorm", frame=False, top=0, by="Bo")
    await thread.enter(ideas)
    assert (await thread.finish()).row.status == "finished"
    assert await spent(room, "person:memory:id-bo") <= 5000 > sum(sent)


@pytest.mark.parametrize("meantime", ["", "import not_installed_yet"], ids=["removed", "broken"])
async def test_a_missing_plugin_pauses_its_sessions_until_it_is_back(room, meantime):
    (file := room.config.home / "plugins/mine.py").parent.mkdir()
    file.write_text(PLUGIN)
    await room.restart()
    thread, by_hand = await room.start("mine", wait="1d"), await room.start("mine")
    await thread.enter("My long entry")
    await by_hand.say("!pause")
    await park(room)

    file.write_text(meantime)
    await room.restart()
    assert (thread.card.status, thread.text.count("is not installed")) == ("paused", 1)
    await room.restart(down_for=7 * 86400)
    await thread.say("!resume")
    assert thread.card.status == "paused"

    file.write_text(PLUGIN)
    await room.restart()
    assert (thread.card.status, by_hand.card.status) == ("running", "paused")
    await thread.enter("Just in time", by="Bo")
    assert (await thread.finish()).row.status == "finished"
    assert "My long entry" in thread.text


async def test_the_log_holds_ids_and_no_names_or_words(room, model, caplog):
    caplog.set_level(logging.DEBUG, "panelist")
    host, guest = Person("u-1", "Wilhelmina", trusted=True), Person("u-2", "Zebedee", trusted=True)
    thread = await room.start("talk", "Quokkas?", by=host)
    for line in ("!pause", "!resume"):
        await thread.say(line, by=host)
    thread.message("!stop", by=guest)
    thread.message("!quokka", by=guest)
    await room.restart()
    model.queue(Outage("The model is down."))
    await thread.say("Quokkas it is", by=guest)
    await thread.say("!stop", by=host)
    await room.send(Invoked("forget", room.place, host, "forget", "confirmed:me"))
    assert not [word for word in ("wilhelmina", "zebedee", "quokka") if word in caplog.text.lower()]
    assert all(line in caplog.text for line in ("pause by u-1", "The model is down.", "talk is stopped"))
