"""What an admin sets in chat."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from panelist import Passage, Persona, UsageError
from panelist.config import Access, Cap, Caps, Who
from panelist.events import Answers, Invoked, Joined, Person, Place, Said
from panelist.views import Form

ADA = Person("id-ada", "Ada", admin=True, trusted=True)
MEMBER = Person("id-bo", "Bo", trusted=True)


async def submit(room, page, by=ADA, place=None, **values):
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    choices = {name: tuple(value) for name, value in values.items() if not isinstance(value, str)}
    return await room.send(
        Invoked(room.next_id(), place or room.place, by, "settings-edit", page, Answers(texts, choices))
    )


def at(room, channel, **rest):
    return replace(room.place, channel=channel, **rest)


async def test_limits_apply_at_once_last_and_never_lock_the_admin_out(room):
    assert "Only in these channels: a, b" in (await submit(room, "access", channels=["a", "b"])).text
    for _ in range(2):
        await room.start("talk", place=at(room, "a"))
        with pytest.raises(UsageError, match="off in this channel"):
            await room.start("talk", by=ADA)
        with pytest.raises(UsageError, match="off in direct messages"):
            await room.start("talk", place=at(room, "dm", thread="dm", direct=True))
        await room.restart()
    await submit(room, "access", channels=[], roles=["staff"], people=["id-cy"])
    await room.start("talk", by=replace(MEMBER, roles=frozenset({"staff"})))
    await room.start("talk", by="Cy")
    with pytest.raises(UsageError, match="certain roles"):
        await room.start("talk", by=MEMBER)


async def test_a_channel_narrows_its_server_and_replaces_its_defaults(room):
    await submit(
        room, "defaults", method=["talk"], panel="artist, historian", language="German", wait="10 min"
    )
    await submit(room, "defaults general", wait="1h")
    here, there = await room.start("talk", language="French"), await room.start("talk", place=at(room, "b"))
    seen = [(await one.record()).setup for one in (here, there)]
    assert [(one.options["wait"], one.language) for one in seen] == [(3600, "French"), (600, "German")]
    assert [one.id for one in here.card.panel] == ["artist", "historian"]
    assert len((await room.start("solo")).card.panel) == 1, "A panel that does not fit is passed over."
    await room.send(Said("m", room.place, MEMBER, "a name for the cat", mentioned=True))
    assert list(room.chat.cards.values())[-1][-1].title == "Talk"
    await submit(room, "access general", off=["off"])
    assert (await here.say("!pause")) is None
    await here.say("!pause", by=ADA)
    assert here.card.status == "paused"
    await room.start("talk", place=at(room, "b"))


@pytest.mark.parametrize(
    ("page", "name", "value", "cause"),
    [
        ("budgets", "day", "$51", r"at most \$50.00 and 15,000,000 tokens"),
        ("budgets", "session", "1M tokens", "at most"),
        ("budgets", "day", "5", "dollars or tokens"),
        ("budgets", "day", "$30 a month", "longer than a day"),
        ("budgets", "day", "$0", "allow nothing"),
        ("budgets", "day", "$1,5", "dollars or tokens"),
        ("defaults", "wait", "soon", "a time such as"),
        ("defaults", "panel", "skeptik", "skeptic"),
        ("access", "channels", ["closed"], "has not allowed"),
        ("access", "direct", ["maybe"], "Choose one"),
    ],
)
async def test_a_wrong_value_shows_at_its_field_and_nothing_is_saved(room, page, name, value, cause):
    await room.restart(access=Access(deny=Who(channels=("closed",))))
    form = await submit(room, page, **{name: value})
    [wrong] = [field for field in form.fields if field.error]
    assert wrong.name == name
    assert re.search(cause, wrong.error)
    assert name == "direct" or wrong.value in (value, tuple(value))
    assert "No setting" in (await room.command("settings", "history", by=ADA)).text


@pytest.mark.parametrize(
    ("typed", "cap"),
    [
        ("$5", Cap(0, 5)),
        ("2.50 dollars a day", Cap(0, 2.5)),
        ("$1, 500k tokens", Cap(500_000, 1)),
        ("1,000,000 Tokens", Cap(10**6)),
    ],
)
async def test_a_budget_is_read_as_people_write_it_and_as_it_is_shown(room, typed, cap):
    await submit(room, "budgets", day=typed)
    assert room.app.spaces.rules(room.place).server.day == cap
    shown = (await room.command("settings-edit", "budgets", by=ADA)).fields[0].value
    assert "Nothing changed" in (await submit(room, "budgets", day=shown)).text


@pytest.mark.parametrize(
    ("page", "name", "title"),
    [
        ("budgets", "day", "server's"),
        ("budgets general", "day", "channel's"),
        ("budgets", "person_day", "here today"),
    ],
)
async def test_a_daily_budget_holds(room, page, name, title):
    await submit(room, page, **{name: "3000 tokens"})
    spent = 0
    with pytest.raises(UsageError, match=f"{title}.* 3,000 tokens"):  # noqa: PT012
        for _ in range(5):
            spent += (await room.run("talk", wait=0)).usage.tokens
    assert 0 < spent <= 3000
    await room.run("talk", wait=0, place=replace(room.place, space="other", channel="theirs"))


async def test_a_sessions_budget_reaches_one_that_is_open_and_the_operators_still_wins(room):
    thread = await room.start("talk", rounds=10)
    await submit(room, "budgets", session="4k tokens")
    await room.restart(caps=Caps(session=Cap(3000)))
    assert (await thread.finish()).usage.tokens <= 3000
    await room.restart(caps=Caps())
    thread = await room.start("talk", rounds=10)
    await submit(room, "budgets general", session="2k tokens")
    assert (await thread.finish()).usage.tokens <= 2000


async def test_rights_are_checked_on_every_press_and_changes_are_recorded(room):
    assert isinstance(await room.command("settings-edit", "budgets", by=ADA), Form)
    assert "Only an admin" in (await submit(room, "budgets", by=replace(ADA, admin=False), day="$1")).text
    assert "Only an admin" in (await room.command("settings", by=MEMBER)).text
    assert "out of date" in (await submit(room, "budgets elsewhere", day="$1")).text
    assert "not allowed" in (await submit(room, "budgets", by=replace(ADA, trusted=False), day="$1")).text
    await submit(room, "budgets", day="$2")
    await submit(room, "budgets general", day="$1")
    await submit(room, "budgets")
    lines = (await room.command("settings", "history", by=ADA)).text.splitlines()
    assert [line.partition("UTC, ")[2] for line in lines] == [
        "id-ada. Budget a day: not set",
        "id-ada in general. Budget a day: $1.00",
        "id-ada. Budget a day: $2.00",
    ]


async def test_moderators_can_pause_stop_and_remove_and_no_more(room):
    await submit(room, "moderators", moderators=["mods"], moderating=["id-cy"])
    for moderator in (replace(MEMBER, moderator=True), replace(MEMBER, roles=frozenset({"mods"})), "Cy"):
        thread = await room.start("brainstorm")
        await thread.move_on()
        assert (await thread.say("!pause", by=MEMBER)).error
        assert (await thread.say("!wrapup", by=moderator)).error
        for command in ("!remove #1", "!pause", "!resume", "!stop"):
            assert not getattr(await thread.say(command, by=moderator), "error", False), command
        record = await thread.record()
        assert (record.row.status, record.board()[0].label) == ("stopped", "#2")


async def test_a_member_may_use_a_dm_on_the_servers_budget_if_the_admin_allows(room):
    dm, stranger = Place("memory", "", "dm", "dm", direct=True), Person("id-bo", "Bo")
    room.chat.people["team", "id-bo"] = MEMBER

    def asking():
        return room.send(Invoked(room.next_id(), dm, stranger, "solo", "Names"))

    assert "toml" not in (refused := await asking()).text
    assert refused.error
    await submit(room, "access", direct=["yes"])
    assert not (await asking()).error
    assert "in direct messages: 1 session, 1 person" in (await room.command("usage", by=ADA)).text
    room.chat.people["team", "id-bo"] = None
    assert (await asking()).error


async def test_usage_is_by_day_and_channel_and_only_this_servers(room):
    room.chat.members["secret"] = {"id-maya"}
    first = await room.start("talk")
    await first.say("Hello", by=MEMBER)
    tokens = (await first.finish()).usage.tokens
    await room.advance(86_400)
    await room.run("talk", wait=0, place=at(room, "secret"))
    await room.run("talk", wait=0, place=replace(room.place, space="other", channel="theirs"))
    await submit(room, "budgets", day="$5")
    text = (await room.command("usage", by=ADA)).text
    assert "of $5.00 and 15,000,000 tokens" in text
    assert text.count(f"1 session, 2 people, {tokens:,} tokens") == 2
    assert text.count("1 session, 1 person") == 2
    assert not re.search("secret|theirs", text)
    assert "Your use today** (UTC): 0 tokens" in (await room.command("usage", by=MEMBER)).text
    assert "from 1 to 31" in (await room.command("usage", "99", by=ADA)).text
    elsewhere = await room.send(Invoked("x", replace(room.place, space="other"), ADA, "settings"))
    assert "$5.00" not in elsewhere.text


@pytest.mark.parametrize("typed", ["$5/day", "5 dollars per day", "$5 a day", "500 cents"])
async def test_a_days_budget_may_say_that_it_is_for_a_day(room, typed):
    assert "Budget a day: $5.00" in (await submit(room, "budgets", day=typed)).text


async def test_usage_has_a_total_and_can_be_for_this_month(room):
    tokens = (await room.run("talk", wait=0)).usage.tokens
    await room.advance(86_400)
    tokens += (await room.run("talk", wait=0)).usage.tokens
    assert f"In all: 2 sessions, 1 person, {tokens:,} tokens" in (await room.command("usage", by=ADA)).text
    day = datetime.fromtimestamp(room.clock.now(), UTC).day
    month, days = [await room.command("usage", typed, by=ADA) for typed in ("this month", str(day))]
    assert month.text == days.text
    assert "1 days" not in (await room.command("usage", "1", by=ADA)).text


async def test_asking_for_a_new_persona_offers_the_buttons_that_make_one(room):
    offer = await room.command("personas", "add a grumpy dungeon master", by=ADA)
    assert "Draft from a description" in [button.label for button in offer.buttons]
    assert (await room.command("personas", "add a grumpy dungeon master", by=MEMBER)).error


async def test_an_admin_is_welcomed_once(room):
    assert "has not allowed" in (await room.send(Joined(room.place, replace(ADA, trusted=False)))).text
    assert "/panel settings" in (await room.send(Joined(room.place, ADA))).text
    await room.restart()
    assert await room.send(Joined(room.place, ADA)) is None


async def test_a_form_that_was_open_during_another_change_undoes_nothing(room):
    stale = await room.command("settings-edit", "access", by=ADA)
    await submit(room, "access", channels=["a"])
    again = await submit(room, stale.argument, direct=["yes"])
    assert (again.fields[0].value, "changed while" in again.fields[0].error) == (("a",), True)
    assert "Saved" in (await submit(room, again.argument, channels=["a"], direct=["yes"])).text


async def test_a_budget_in_dollars_on_an_unpriced_model_is_warned_of(room, model):
    assert "⚠" not in (await submit(room, "budgets", day="$5")).text
    model.price = None
    assert "limit nothing. Add tokens to: Budget a day." in (await submit(room, "budgets", day="$4")).text


async def test_a_persona_can_be_asked_by_name_and_knows_all_of_a_small_file(room, model):
    await room.install(
        Persona("wren", "Old Wren", "You keep the harbour.", knowledge=(Passage("Mooring is 17."),))
    )
    await room.send(Said("m", room.place, MEMBER, "ask Old Wren what parking a boat costs", mentioned=True))
    assert model.prompts("You keep the harbour", "Mooring is 17.")


async def test_staff_need_no_role_and_a_blocked_person_can_only_erase(room):
    await submit(room, "access", roles=["regulars"], blocked=["id-spam"])
    await submit(room, "moderators", moderating=[MEMBER.id, "id-spam"])
    thread = await room.start("talk", by=ADA)
    await thread.say("!pause", by=MEMBER)
    assert thread.card.status == "paused"
    spammer = Person("id-spam", "Spam", trusted=True, roles=frozenset({"regulars"}))
    await thread.say("!stop", by=spammer)
    assert thread.card.status == "paused"
    assert (await room.send(Said("m0", room.place, spammer, "can I use this?", mentioned=True))).error
    refused = await room.send(Said("m1", room.place, spammer, "delete my data", mentioned=True))
    assert re.search("blocked you.*forget` erases", refused.text)
    assert await room.send(Said("m3", room.place, spammer, "hello??", mentioned=True)) is None
    offered = await room.send(Said("m2", room.place, spammer, "forget me", mentioned=True))
    assert [button.label for button in offered.buttons] == ["Erase my words"]
