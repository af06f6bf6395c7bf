"""Scheduled sessions. The fake clock starts on Friday 15 January 2027, at 08:00 UTC."""

import asyncio
from dataclasses import replace

import pytest

from panelist import limits, schedules
from panelist.config import Access, Cap, Caps, Who
from panelist.errors import PlaceGone, PlatformError
from panelist.events import Answers, Invoked, Person, Said
from panelist.views import Form
from panelist_storage import erasure, listings
from panelist_storage.database import StorageError
from panelist_storage.schedules import pending

HOUR, DAY = 3600, 86400
MAYA, BO = Person("id-maya", "Maya", trusted=True), Person("id-bo", "Bo", trusted=True)
ADA = Person("id-ada", "Ada", admin=True, trusted=True)
TYPED = {"when": "every Monday at 9", "zone": "Berlin", "topic": "Plans for the week", "options": "rounds=1"}


@pytest.fixture(autouse=True)
def members(room):
    room.chat.people |= {("team", one.id): one for one in (MAYA, BO, ADA)}


async def command(room, argument="", by=MAYA, name="schedule", **where):
    return await room.send(Invoked(room.next_id(), replace(room.place, **where), by, name, argument))


async def make(room, when="daily at 9", **rest):
    reply = await command(room, f"{when}; UTC; solo Name the zebrafish", **rest)
    assert not reply.error, reply.text
    return reply.text.split("`")[1]


def form(room, method="talk", **changes):
    answers = Answers(TYPED | changes, {"method": (method,)})
    return Invoked(room.next_id(), room.place, MAYA, "schedule-new", "", answers)


async def started(room):
    return len(await room.app.store.run(listings.newest, 50))


def told(room):
    assert all(person == MAYA.id and not openly for person, _, openly in room.chat.alerts)
    return [post.text for _, post, _ in room.chat.alerts]


def failing(monkeypatch, owner, name, error, when=lambda *_: True):
    real = getattr(owner, name)

    def call(*args, **kwargs):
        if when(*args):
            raise error
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, name, call)


async def test_the_form_makes_one_that_starts_on_time_at_its_owners_cost(room):
    reply = await room.send(event := form(room, options="rounds=1 wait=0 panel=artist, historian"))
    assert reply.text.endswith("- Mon 18 Jan 2027 09:00\n- Mon 25 Jan 2027 09:00\n- Mon 1 Feb 2027 09:00")
    assert await room.send(event) == reply, "A repeat makes no second one."
    await room.advance(3 * DAY - 1)
    assert await started(room) == 0
    await room.advance(1)
    [[*_, card]] = room.chat.cards.values()
    assert (card.topic, card.host_id) == (TYPED["topic"], MAYA.id)
    assert [one.id for one in card.panel] == ["artist", "historian"]
    assert (await room.app.router._context.budget.accounts(room.place, MAYA.id))["person"].tokens > 0
    assert "Next: Mon 25 Jan 2027 09:00" in (await command(room)).text


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"when": "every 5 minutes"}, "when", "once an hour"),
        ({"zone": "Berln"}, "zone", "Europe/Berlin"),
        ({"topic": " "}, "topic", "Give a topic"),
        ({"topic": "x" * 9000}, "topic", "8,000"),
        ({"options": "rounds=99"}, "options", "at most"),
        ({"options": "colour=red"}, "options", "not an option"),
        ({"method": "debate", "options": "panel=artist"}, "options", "at least 2"),
        ({"method": "gone"}, "method", "gone"),
    ],
)
async def test_a_wrong_value_shows_at_its_field_and_keeps_what_was_typed(room, changes, field, cause):
    again = await room.send(event := form(room, **changes))
    assert isinstance(again, Form)
    [wrong] = [one for one in again.fields if one.error]
    assert (wrong.name, cause in wrong.error) == (field, True), wrong.error
    assert {one.name: one.value for one in again.fields if one.name != "method"} == event.answers.texts
    assert "no schedules" in (await command(room)).text


async def test_a_typed_line_may_come_from_plain_words_and_may_leave_out_a_known_zone(room, model):
    assert "Write WHEN; TIME ZONE" in (await command(room, "every Monday at 9")).text
    assert "Name a time zone" in (await command(room, "daily at 9; talk Cats")).text
    assert 'did you mean "talk"' in (await command(room, "daily at 9; UTC; tallk Cats")).text
    model.means("cats each morning, Tokyo time", "command", "schedule", "daily at 9; Tokyo; talk Cats")
    reply = await room.send(Said("m", room.place, MAYA, "cats each morning, Tokyo time", mentioned=True))
    assert "In Asia/Tokyo" in reply.text
    assert model.prompts("!schedule WHEN; TIME ZONE; METHOD TOPIC")
    second = await command(room, "daily at 9; talk Cats; dogs rounds=1")
    assert "Cats; dogs (rounds=1)\n" in second.text
    assert "In Asia/Tokyo" in second.text


async def test_a_person_has_only_so_many_and_the_list_comes_in_pages(room):
    for _ in range(limits.SCHEDULES_A_PERSON):
        await make(room)
    assert "the limit" in (await command(room, "daily at 9; UTC; solo More")).text
    await room.advance(1)
    last = await make(room, by=BO)
    first = await command(room, by=ADA)
    assert (last in first.text, len(first.buttons)) == (False, 22)
    assert last in (await command(room, first.buttons[-1].argument, by=ADA)).text


async def test_its_owner_or_an_admin_pauses_resumes_and_removes_it(room):
    key = await make(room)
    for name, argument in (("schedule", f"pause {key}"), ("schedule-remove", key)):
        assert "Only its owner or an admin" in (await command(room, argument, BO, name)).text
    assert "Paused" in (await command(room, f"pause {key}", ADA)).text
    await room.advance(2 * HOUR)
    assert "Next: Sat 16 Jan" in (await command(room, f"resume {key}")).text
    assert await started(room) == 0
    [confirm] = (await command(room, f"remove {key}")).buttons
    await room.advance(DAY)
    assert await started(room) == 1
    assert "is removed" in (await command(room, confirm.argument, name=confirm.command)).text
    await room.advance(DAY)
    assert await started(room) == 1


async def test_nobody_sees_one_in_another_server_a_private_channel_or_a_dm(room):
    room.chat.members["secret"] = {MAYA.id}
    hidden = [
        await make(room, space="other"),
        await make(room, channel="secret"),
        await make(room, channel="dm", thread="dm", direct=True),
    ]
    shown, listed = await make(room), (await command(room, by=ADA)).text
    assert [key in listed for key in (shown, *hidden)] == [True, False, False, False]
    for key in hidden:
        assert (await command(room, key, ADA, "schedule-remove")).error
    assert hidden[0] not in (await command(room)).text
    assert "no schedules" in (await command(room, by=BO)).text


async def test_a_single_one_starts_once_and_is_then_gone(room):
    await make(room, "today at 9")
    await room.restart(down_for=5 * HOUR)
    await room.restart(down_for=HOUR)
    assert await started(room) == 1
    assert "no schedules" in (await command(room)).text


@pytest.mark.parametrize("erased", [False, True])
async def test_a_crash_before_it_moves_on_starts_no_second_session(room, monkeypatch, caplog, erased):
    await make(room)
    failing(
        monkeypatch, room.app.store, "run", StorageError("Full."), lambda job, *_: job is schedules.change
    )
    await room.advance(HOUR)
    assert "will be retried in 60 s: Full." in caplog.text
    [session] = room.chat.cards
    if erased:
        assert "is erased" in (await command(room, f"confirmed:{session}", name="forget")).text
    await room.restart(down_for=20 * HOUR)
    assert (list(room.chat.cards), told(room)) == ([session], [])
    assert "Next: Sat 16 Jan" in (await command(room)).text


async def test_an_archive_that_cannot_be_read_is_logged_and_retried(room, monkeypatch, caplog):
    await make(room)
    with monkeypatch.context() as patch:
        failing(patch, room.app.store, "run", StorageError("Locked."), lambda job, *_: job is pending)
        await room.advance(HOUR)
    assert "could not be read" in caplog.text
    assert await started(room) == 0
    await room.advance(60)
    assert await started(room) == 1


@pytest.mark.parametrize(("late", "sessions"), [(2 * HOUR, 1), (13 * HOUR, 0)])
async def test_downtime_gives_one_late_session_or_else_a_word_to_the_owner(room, late, sessions):
    await make(room)
    await room.restart(down_for=HOUR + 9 * DAY + late)
    await room.advance(60)
    assert await started(room) == sessions
    assert ["24 Jan 2027 09:00 did not start" in text for text in told(room)] == [True] * (1 - sessions)
    assert "Next: Mon 25 Jan" in (await command(room)).text


@pytest.mark.parametrize("back", [2 * HOUR, 3 * DAY])
async def test_a_clock_set_back_starts_no_time_twice(room, back):
    await make(room, "every Friday at 9")
    await room.advance(HOUR)
    await room.restart(down_for=-back)
    await room.advance(back)
    assert await started(room) == 1
    await room.advance(7 * DAY)
    assert (await started(room), told(room)) == (2, [])


async def test_a_clock_that_was_a_year_ahead_does_not_silence_it_for_a_year(room):
    await make(room)
    await room.restart(down_for=365 * DAY)
    await room.restart(down_for=-365 * DAY)
    await room.advance(HOUR)
    assert await started(room) == 1


async def test_no_timer_is_long_enough_for_a_sleeping_machine_to_make_it_late(room, monkeypatch):
    waits, call_at = [], room.clock.call_at
    monkeypatch.setattr(
        room.clock, "call_at", lambda when, then: waits.append(when - room.clock.now()) or call_at(when, then)
    )
    await make(room, "every Monday at 9")
    await room.advance(60)
    assert [wait for wait in waits if wait != HOUR] == [60, 60]  # Retention has an hourly timer of its own.


@pytest.mark.parametrize("how", ["left", "shut out", "denied", "role"])
async def test_it_stops_when_its_owner_loses_access_and_says_why(room, how):
    key = await make(room, by=replace(MAYA, roles=frozenset({"staff"})))
    rules = {"denied": Access(deny=Who(people=(MAYA.id,))), "role": Access(allow=Who(roles=("staff",)))}
    room.chat.people["team", MAYA.id] = None if how == "left" else MAYA
    room.chat.members = {"general": {ADA.id}} if how == "shut out" else {}
    await room.restart(down_for=HOUR, access=rules.get(how, Access()))
    why = "lost access" if how in rules else "can no longer see"
    assert why in (await command(room)).text.partition("Stopped.")[2]
    assert [why in text for text in told(room)] == [True]
    assert (await command(room, f"resume {key}", ADA)).error
    room.chat.people["team", MAYA.id], room.chat.members = MAYA, {}
    await room.restart(down_for=DAY, access=Access())
    assert await started(room) == 0
    await command(room, f"resume {key}")
    await room.advance(DAY)
    assert await started(room) == 1


async def test_someone_who_may_not_use_the_bot_can_make_none(room):
    await room.restart(access=Access(deny=Who(people=(MAYA.id,))))
    for reply in (
        await command(room),
        await command(room, "at 9; UTC; solo Hi"),
        await room.send(form(room)),
    ):
        assert "may not use" in reply.text


@pytest.mark.parametrize("call", ["member", "open"])
async def test_a_passing_fault_of_the_platform_only_delays_it(room, monkeypatch, call):
    async def once(_, attempt):
        return await attempt(False)

    monkeypatch.setattr("panelist.sessions.outbox.with_retries", once)
    await make(room)
    with monkeypatch.context() as patch:
        failing(patch, room.chat, call, PlatformError("Down."))
        await room.advance(HOUR)
        await room.restart(down_for=60)
    assert not room.chat.cards
    for _ in range(4):
        await room.advance(60)
    assert (len(room.chat.cards), told(room)) == (1, [])


async def test_it_stops_if_the_bot_can_no_longer_post_there(room, monkeypatch):
    await make(room)
    failing(monkeypatch, room.chat, "open", PlaceGone("The channel is locked."))
    await room.advance(HOUR)
    assert "Stopped. The channel is locked." in (await command(room)).text
    assert ["has stopped" in text for text in told(room)] == [True]


async def test_a_budgets_refusal_reaches_the_owner_through_a_restart_and_skips_one_time(room, monkeypatch):
    await make(room)
    with monkeypatch.context() as patch:
        failing(patch, room.chat, "alert", PlatformError("Down."))
        await room.restart(down_for=HOUR, caps=Caps(person_day=Cap(tokens=100)))
    await room.restart(caps=Caps())
    assert ["cap of 100 tokens" in text for text in told(room)] == [True]
    assert "cap of 100 tokens" in (await command(room)).text
    await room.advance(DAY)
    assert await started(room) == 1
    assert "cap of" not in (await command(room)).text


async def test_one_that_is_removed_as_it_comes_due_neither_starts_nor_comes_back(room, monkeypatch):
    key, asked, answer = await make(room), asyncio.Event(), asyncio.Event()

    async def member(*_):
        asked.set()
        await answer.wait()
        return MAYA

    monkeypatch.setattr(room.chat, "member", member)
    room.clock.advance(HOUR)
    await asked.wait()
    await room.app.router.handle(Invoked("e", room.place, MAYA, "schedule-remove", key))
    answer.set()
    assert "no schedules" in (await command(room)).text
    assert await started(room) == 0


async def test_forget_me_removes_a_persons_schedules_from_the_file(room):
    await make(room)
    await command(room, "daily at 9; UTC; solo Cats", BO)
    assert await room.app.store.run(erasure.people_called, "maya") == [("memory", MAYA.id, "Maya")]
    assert (await command(room, "confirmed:me", name="forget")).text == "Your schedules are removed."
    assert not any(b"zebrafish" in path.read_bytes() for path in room.config.home.glob("panelist.db*"))
    await room.advance(HOUR)
    assert [cards[-1].host for cards in room.chat.cards.values()] == ["Bo"]


async def test_a_terminal_neither_starts_nor_makes_one(room):
    await make(room)
    room.chat.resumes, room.chat.local = False, True
    await room.restart(down_for=HOUR)
    assert await started(room) == 0
    assert "belong to a server" in (await command(room)).text


async def test_a_schedule_that_is_described_and_not_named_is_picked_from_the_list(room):
    key = await make(room)
    listed = await command(room, "cancel the daily one")
    assert f"Remove {key}" in [button.label for button in listed.buttons]
