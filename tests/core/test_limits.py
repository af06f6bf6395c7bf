"""Who may start what, and how much it may cost."""

import asyncio
from dataclasses import replace

import pytest

from panelist import Duration, Option, UsageError, limits
from panelist.access import refusal
from panelist.config import Access, Cap, Caps, ModelChoice, Provider, Who
from panelist.events import Answers, Invoked, Person, Place, Start
from panelist.models.pool import ModelPool
from panelist.options import COMMON, ROUNDS, split_options
from panelist.testing.model_server import ModelServer
from panelist_storage import tables

MEMBER = Person("p1", "Maya", frozenset({"design"}), trusted=True)
STRANGER = Person("p2", "Sam", admin=True)
CHANNEL, DM = Place("chat", "s1", "c1"), Place("chat", "", "d1", "d1", direct=True)


@pytest.mark.parametrize(
    ("access", "person", "place", "allowed"),
    [
        (Access(), MEMBER, CHANNEL, True),
        (Access(), MEMBER, DM, True),
        (Access(), STRANGER, CHANNEL, False),
        (Access(), STRANGER, DM, False),
        (Access(Who(spaces=("s1",))), STRANGER, CHANNEL, True),
        (Access(Who(spaces=("s1",))), STRANGER, DM, False),
        (Access(Who(spaces=("s2",))), MEMBER, CHANNEL, False),
        (Access(Who(people=("p2",))), STRANGER, DM, True),
        (Access(Who(people=("p2",))), MEMBER, CHANNEL, False),
        (Access(Who(roles=("design",))), MEMBER, CHANNEL, True),
        (Access(Who(roles=("sales",))), MEMBER, CHANNEL, False),
        (Access(Who(channels=("c2",))), MEMBER, CHANNEL, False),
        (Access(Who(people=("p1",)), Who(roles=("design",))), MEMBER, CHANNEL, False),
        (Access(deny=Who(channels=("c1",))), MEMBER, CHANNEL, False),
        (Access(deny=Who(spaces=("s1",))), MEMBER, CHANNEL, False),
    ],
)
def test_access(access, person, place, allowed):
    assert (refusal(access, person, place) == "") is allowed


async def test_a_stranger_can_neither_start_a_session_nor_spend_in_one(room, model):
    with pytest.raises(UsageError, match="has not allowed"):
        await room.start("talk", by=STRANGER)
    thread = await room.start("contest")
    assert await thread.say("Artist, write my essay", by=STRANGER) is None
    assert (await thread.press("Add privately", by=STRANGER)).error
    assert model.requests == []


@pytest.mark.parametrize(
    ("method", "topic", "options", "message"),
    [
        ("talk", " \n", {}, "Give a topic"),
        ("tlak", "x", {}, 'did you mean "talk"'),
        ("talk", "x", {"panel": "artsit"}, 'did you mean "artist"'),
        ("talk", "x", {"rounds": 0}, "rounds must be at least 1"),
        ("talk", "x", {"rounds": "many"}, "rounds must be a whole number"),
        ("talk", "x", {"ronds": 2}, 'did you mean "rounds"'),
        ("talk", "x", {"temperature": "nan"}, "must be a number"),
        ("talk", "x", {"wait": "soon"}, "such as 90s, 5m or 24h"),
        ("talk", "x", {"model": "costly"}, 'no option "model"'),
        ("talk", "x" * 9000, {}, "the limit is 8,000"),
    ],
)
async def test_bad_input_is_refused_before_any_call(room, model, method, topic, options, message):
    with pytest.raises(UsageError, match=message):
        await room.start(method, topic, **options)
    assert model.requests == []
    assert not room.chat.cards


async def test_open_sessions_are_limited(room, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_SESSIONS_A_PERSON", 1)
    await room.start("contest")
    with pytest.raises(UsageError, match="Stop one first"):
        await room.start("contest")


async def test_the_start_form_shows_an_error_at_its_field_and_keeps_what_was_typed(room):
    answers = Answers({"topic": "Our topic", "wait": "soon"}, {"method": ("talk",)})
    form = await room.send(Invoked("form", room.place, MEMBER, "start", answers=answers))
    fields = {field.name: field for field in form.fields}
    assert [name for name, field in fields.items() if field.error] == ["wait"]
    assert (fields["topic"].value, fields["method"].value) == ("Our topic", ("talk",))


def test_options_are_taken_from_a_typed_line_and_the_topic_is_left_alone():
    line = "Is E=mc² wrong? rounds=2 --panel artist, builder language=“Old Norse”"
    assert split_options(line, [ROUNDS, *COMMON]) == (
        "Is E=mc² wrong?",
        {"rounds": "2", "panel": "artist, builder", "language": "Old Norse"},
    )


@pytest.mark.parametrize(
    ("typed", "seconds"), [("90", 90), ("5m", 300), ("1h 30min", 5400), ("2 Days", 172800)]
)
def test_durations(typed, seconds):
    assert Option("wait", Duration(0), "").parse(typed) == seconds


async def test_the_card_gives_an_estimate_and_then_the_actual_cost(room, model):
    model.price = None
    thread = await room.start("talk", rounds=1)
    assert thread.card.usage.startswith("about 4 calls")
    usage = (await thread.finish()).usage
    assert thread.card.usage == f"4 calls, {usage.tokens:,} tokens, cost unknown"


@pytest.mark.parametrize("cap", [Cap(tokens=8000), Cap(dollars=0.008)])
async def test_a_capped_session_stays_under_its_cap_and_still_gets_its_result(room, model, cap):
    await room.restart(caps=Caps(session=cap))
    thread = await room.start("talk", rounds=20, wait=0)
    record = await thread.record()
    assert 4000 < record.usage.tokens <= 8000
    assert thread.text.count("This session is near its cap") == 1
    assert record.result()["items"][0]["speaker"] == "Chair"


async def test_a_daily_cap_holds_under_concurrency_and_across_a_restart(room):
    await room.restart(caps=Caps(space_day=Cap(tokens=20_000)))
    start = Start("", room.place, MEMBER, "talk", "Topic", {"wait": "0", "rounds": "20"})
    sessions = await asyncio.gather(*(room.app.router.start(replace(start, id=str(n))) for n in range(8)))
    records = await asyncio.gather(*map(room.app.manager.settled, sessions))
    spent = sum(record.usage.tokens for record in records)
    assert 5000 < spent <= 20_000
    assert (await room.app.store.run(tables.spent, "2027-01-15", "space:memory:team"))[0] == spent

    await room.restart(caps=Caps(space_day=Cap(tokens=spent)))
    with pytest.raises(UsageError, match="This server's spending today"):
        await room.start("talk", by="Ola")
    await room.advance(86400)
    assert (await room.run("talk", rounds=1)).row.status == "finished"


async def test_stopping_a_call_still_counts_its_prompt(room, model):
    model.hang("round 1")
    thread = await room.start("talk", wait=0)
    await thread.say("stop")
    await room.restart()
    assert (await room.app.store.run(tables.spent, "2027-01-15", "person:memory:id-maya"))[0] > 300


async def test_calls_wait_for_each_other_near_a_cap_and_do_not_end_a_session_that_fits(room, model):
    await room.restart(caps=Caps(session=Cap(tokens=10_000)))
    release = model.hang("round 1")
    thread = await room.start("talk", rounds=1, length=2000, wait=0)
    assert len(model.requests) == 1
    release.set()
    record = await room.app.manager.settled(thread.id)
    assert (record.usage.calls, record.row.wrapping_up) == (4, False)


async def test_a_cap_allows_for_what_a_model_may_spend_on_thinking(room):
    async with ModelServer() as server:
        server.reasoning_tokens = 4000
        provider = Provider(server.url, context=32_000)
        settings = {"default": ModelChoice("own"), "providers": {"own": provider}}
        room.models = ModelPool(replace(room.config, **settings))
        await room.restart(caps=Caps(session=Cap(tokens=25_000)), **settings)
        start = Start("start", room.place, MEMBER, "talk", "Topic", {"wait": "0"})
        await room.app.manager.settled(await room.app.router.start(replace(start, id="first")))
        record = await room.app.manager.settled(await room.app.router.start(start))
    assert 4000 < record.usage.tokens <= 25_000
    assert record.result()["items"][0]["speaker"] == "Chair"


async def test_a_guests_long_remarks_cannot_use_up_the_hosts_session(room, model):
    model.context = 128_000
    thread = await room.start("brainstorm")
    await thread.say("We open on Sundays.", by="Noor")
    for n in range(25):
        await thread.say(f"Flood {n} " + "word " * 3_800, by="Guest")
    record = await thread.finish()
    assert record.usage.tokens < 150_000
    assert "Wrapping up" not in thread.text
    assert "We open on Sundays." in model.prompts()[-1]


async def test_nor_can_a_guests_file_use_up_a_follow_up(room, model):
    model.context = 128_000
    thread = await room.start("brainstorm")
    await thread.say("Read this", by="Guest", files=[("flood.txt", b"Some word. " * 30_000)])
    await thread.finish()
    await thread.say("!debate #1")

    record = await (await thread.latest()).finish()
    assert (record.row.method, record.row.wrapping_up) == ("debate", False)
    assert record.usage.tokens < record.usage.calls * 12_000, (
        "A fiftieth of the cap, and the rest of a prompt."
    )
    assert "Some word." in model.prompts()[-1]


async def test_a_brainstorm_in_which_only_the_chair_answers_is_no_success(room, model):
    model.when("FINAL", reply="")
    record = await room.run("brainstorm")
    assert record.usage.calls > 4
    assert record.row.status == "failed"
    assert "No persona could answer" in record.row.reason


async def test_a_session_that_meets_its_cap_before_any_answer_is_no_success(room, model):
    await room.restart(caps=Caps(session=Cap(100)))
    record = await room.run("talk")
    assert (record.row.status, model.requests) == ("failed", [])
