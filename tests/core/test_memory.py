"""What a channel remembers."""

from dataclasses import replace

import pytest

from panelist import limits
from panelist.events import Deleted, Edited, Invoked, Person, Place, Said
from panelist.models import count_tokens
from panelist_storage import listings
from tests.archive.scenes import command, on_disk, sql

FACT = "Our quokkas sleep under the xylophone"
ADMIN = Person("id-ada", "Ada", admin=True, trusted=True)
DAY = 86400


async def known(room, topic="What next?", **rest):
    """The last prompt of a new session."""
    await room.run("talk", topic, rounds=1, wait=0, panel="artist", **rest)
    return room.model.requests[-1].user


async def press(room, notice, label, **who):
    [button] = (one for one in notice.buttons if one.label == label)
    return await command(room, button.command, button.argument, **who)


@pytest.fixture
def private_threads(room, monkeypatch):
    opened = room.chat.open

    async def open_(place, card, *, again):
        return replace(await opened(place, card, again=again), private=place.thread == "secret")

    monkeypatch.setattr(room.chat, "open", open_)


async def test_every_call_of_a_later_session_knows_a_fact_which_is_stored_once(room, model):
    assert (await command(room, "remember", FACT, by="Bo")).text == f"Remembered for this channel: {FACT}"
    assert "already" in (await command(room, "remember", FACT)).text
    await room.restart()
    thread = await room.start("contest", wait=0)
    assert len(model.requests) > 3
    assert all(f"- {FACT}" in prompt and "Bo" not in prompt.split() for prompt in model.prompts())
    assert FACT not in thread.text
    copies = "select text from wording union all select text from piece"
    assert sum(FACT in row["text"] for row in sql(room, copies)) == 1
    assert all(FACT in row["user"] for row in sql(room, "select user from calls"))
    assert [row.id for row in await room.app.store.run(listings.newest, 9)] == [thread.id]


async def test_a_fact_typed_in_a_thread_counts_at_once_and_follows_its_message(room, model, meanwhile):
    thread = await room.start("contest")
    await room.send(said := thread.message(f"!remember {FACT}", by="Bo"))
    assert await room.send(said) is None
    other = await room.start("contest")
    await meanwhile()
    await thread.say("Artist, well?")
    assert FACT in model.requests[-1].user
    await room.send(Edited(said.id, thread.place, "!remember Otters only"))
    await other.say("Artist, well?")
    assert "- Otters only" in model.requests[-1].user
    await room.send(Deleted(said.id, thread.place))
    await other.say("Artist, and now?")
    assert "Remembered" not in model.requests[-1].user + await known(room)


async def test_plain_words_keep_the_persons_own_words_and_a_mere_fact_is_not_kept(room, model):
    model.plain_words = True
    for text, words in ((f"don't forget: {FACT}", FACT), ("note that we sell tea", "They sell coffee")):
        model.means(text, "command", "remember", words)
        await room.send(Said(room.next_id(), room.place, room.person("Bo"), text, mentioned=True))
    assert model.prompts("!remember the fact: Keep a fact")
    thread = await room.start("brainstorm", wait=0)
    model.means("we have two otters", "fact")
    await thread.say("we have two otters")
    prompt = await known(room)
    assert f"- note that we sell tea\n- {FACT}" in prompt
    assert "otters" not in prompt


async def test_a_later_session_knows_each_latest_decision_and_its_own_threads_once(room, model):
    thread = await room.start("talk", "Which drink?", wait=0)
    await thread.say("!decide Serve coffee")
    await thread.say("!decide Serve tea")
    await thread.say("!decide Serve tea owner=Tom")
    prompt = await known(room)
    assert "- Decided on “Which drink?”: Serve tea · owner: Tom" in prompt
    assert "coffee" not in prompt
    await thread.say("Artist, why?")
    assert "Decided so far:" in model.requests[-1].user
    assert "Remembered" not in model.requests[-1].user


async def test_its_author_or_an_admin_deletes_each_and_an_open_session_stops_hearing_it(room, model):
    await (await room.start("talk", "Which drink?", wait=0)).say("!decide Serve tea")
    await command(room, "remember", FACT, by="Bo")
    thread = await room.start("contest")
    await thread.say("Artist, well?")
    listed = await command(room, "memory")
    assert f"**1.** {FACT} (Bo)\n**2.** Decided on “Which drink?”: Serve tea (Maya)" in listed.text
    assert "Only its author (Bo)" in (await press(room, listed, "Delete 1")).text
    elsewhere = replace(room.place, channel="other")
    assert (await press(room, listed, "Delete 1", by="Bo", place=elsewhere)).error
    await press(room, listed, "Delete 1", by="Bo")
    await press(room, listed, "Delete 2", by=ADMIN)
    assert "no longer" in (await press(room, listed, "Delete 1", by="Bo")).text
    await thread.say("Artist, and now?")
    assert "Remembered" not in model.requests[-1].user
    assert (await thread.record()).is_open
    assert FACT not in str(sql(room, "select user from calls"))
    assert "Nothing is remembered" in (await command(room, "memory")).text


@pytest.mark.usefixtures("private_threads")
@pytest.mark.parametrize(
    "place",
    [
        Place("memory", "team", "other"),
        Place("memory", "team", "dm", "dm", direct=True),
        Place("memory", "team", "general", "secret"),
    ],
    ids=["channel", "direct", "private thread"],
)
async def test_nothing_leaves_its_place(room, place):
    place = replace(place, platform=room.chat.name)
    thread = await room.start("talk", "Which drink?", wait=0, place=place)
    await thread.say(f"!remember {FACT}")
    await thread.say("!decide Serve tea")
    outside = [await known(room), (await command(room, "memory")).text]
    outside.append((await command(room, "search", "quokkas")).text)
    assert [text for text in outside if "quokkas" in text or "Serve tea" in text] == []
    inside = await known(room, place=place)
    assert FACT in inside
    assert "Serve tea" in inside


async def test_a_thread_with_no_session_may_be_private_so_keeps_its_fact_to_itself(room):
    place = replace(room.place, thread="unknown")
    assert "this thread only" in (await command(room, "remember", FACT, place=place)).text
    assert FACT not in await known(room)
    assert FACT in await known(room, place=place)
    assert [row["parent"] for row in sql(room, "select parent from session")] == [None] * 3


async def test_forget_reaches_a_fact_in_saved_prompts_and_where_a_persona_quoted_it(room, model):
    await command(room, "remember", FACT, by="Bo")
    model.queue(f"As we know, {FACT}.")
    assert FACT in await known(room)
    await command(room, "forget", "confirmed:me", by="Bo")
    assert b"quokka" not in on_disk(room)
    assert "Remembered" not in await known(room)


async def test_an_open_session_carries_on_when_a_fact_that_it_knows_is_erased(room, model):
    await command(room, "remember", FACT, by="Bo")
    thread = await room.start("contest")
    await command(room, "forget", "confirmed:me", by="Bo")
    assert (await thread.finish()).row.status == "finished"
    assert model.requests
    assert not model.prompts("quokkas")


async def test_retention_erases_a_fact_and_a_decision_and_spares_a_later_session_on_the_same_topic(room):
    topic = "How can a library bring in teenagers?"
    await room.restart(retention_days=10)
    await command(room, "remember", FACT)
    await (await room.start("talk", topic, wait=0)).say("!decide Serve marzipan")
    await room.advance(6 * DAY)
    assert "marzipan" in await known(room, topic)
    await room.restart(down_for=6 * DAY)
    await room.app.eraser.expire()
    assert [trace for trace in (b"quokka", b"marzipan") if trace in on_disk(room)] == []
    assert sql(room, "select topic from sessions") == [{"topic": topic}]


async def test_a_full_memory_takes_a_bounded_share_and_what_bears_on_the_topic_comes_first(room, model):
    await command(room, "remember", FACT)
    for n in range(limits.FACTS - 1):
        await command(room, "remember", f"Fact {n}: " + "lorem ipsum " * 35)
    assert "which is the limit" in (await command(room, "remember", "One more")).text
    remembered = (
        (await known(room, "Where do quokkas sleep?")).partition("Remembered")[2].partition("\n\n")[0]
    )
    assert FACT in remembered
    assert f"Fact {limits.FACTS - 2}:" in remembered
    assert "[…]" not in remembered
    assert count_tokens(remembered) <= 1_500
    page, seen = await command(room, "memory"), 0
    while page.buttons[-1].label.startswith("Next"):
        seen, page = seen + len(page.buttons) - 1, await press(room, page, page.buttons[-1].label)
    assert seen + len(page.buttons) == limits.FACTS


@pytest.mark.parametrize(("text", "cause"), [(" ", "Say what"), ("x" * 501, "501 characters")])
async def test_no_fact_or_too_long_a_one_is_refused(room, text, cause):
    assert cause in (await command(room, "remember", text)).text


async def test_a_repeated_event_keeps_nothing_twice_even_once_it_is_deleted(room):
    event = Invoked("once", room.place, room.person("Bo"), "remember", FACT)
    await press(room, await room.send(event), "Delete", by="Bo")
    assert await room.send(event) is None
    assert FACT not in await known(room)
