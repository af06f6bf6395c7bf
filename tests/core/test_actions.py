"""What people may ask of a session at any time."""

from dataclasses import replace
from typing import Annotated, Literal

import pytest

from panelist import Command, Duration, Item, Turn, UsageError, action, limits, method
from panelist.config import Cap, Caps, Who
from panelist.events import Answers, Invoked, Person
from panelist.models import Outage
from panelist.testing import check_resumable
from panelist.views import Choice, Form, Heard, Text
from panelist_storage import tables
from tests.core.scenes import PANEL, WEEK, follow, park, wall, walled


@action(button="Mix")
async def mix(session, items: list[Item], parts: int = 1, how: Annotated[str, "How so?"] = ""):
    """Mix some ideas."""
    return repr(([item.label for item in items], parts, how))


@action(button="Tune")
async def tune(session, tone: Literal["warm", "dry"], level: float, loud: bool, within: Duration):
    return repr((tone, level, loud, str(within)))


@action(button="Like")
async def like(session, item: Item | None = None, why: Turn | None = None):
    return f"{session.asker.name} likes {item.ref if item else 'all'}: {why.ref if why else 'no reason'}"


@action(button="Lock", who="host")
async def lock(session):
    return "Locked."


@action()
async def say(session, topic: str):
    await session.ask("first", session.panel[0], f"First on {topic}.")
    return await session.ask("second", session.panel[0], f"Second on {topic}.", audience="backstage")


@action()
async def listen(session):
    await session.ask("before", session.panel[0], "Before.")
    heard = await session.hear("hear", "Go on.", seconds=600)
    await session.ask("after", session.panel[0], "After.")
    return f"Heard {[turn.text for turn in heard]}."


@action()
async def both(session):
    await session.together(
        session.poll("short", "Tea?", ["Yes", "No"], seconds=60),
        session.poll("long", "Cake?", ["Yes", "No"], seconds=600),
    )
    return "Both closed."


@action()
async def fail(session, how: Literal["refuses", "breaks", "returns"]):
    await session.post("begun", "Begun.")
    if how == "returns":
        return 7
    raise UsageError("Not today.") if how == "refuses" else KeyError("a secret")


@action()
async def report(session, result: str):
    return "Noted."


desk = replace(wall, name="desk", actions=[mix, tune, like, lock, say, listen, both, fail, report])


@pytest.fixture
async def room(room):
    await room.install(desk)
    return room


@pytest.fixture
async def thread(room):
    return await walled(room, "Quiz night", "Chess ladder", "Film club", name="desk")


def last(thread):
    return thread.posts[-1].text


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("!mix #1 #3", "(['#1', '#3'], 1, '')"),
        ("!MIX 3, 1 and 3", "(['#3', '#1'], 1, '')"),
        ("!mix #1 #2 3 with\ncare", "(['#1', '#2'], 3, 'with\\ncare')"),
        ("!mix #1 and #2: gently", "(['#1', '#2'], 1, 'gently')"),
        ("!tune Dry 0.5 yes 90m", "('dry', 0.5, True, '90m')"),
        ("!like", "Cy likes all: no reason"),
        ("!like 2", "Cy likes Chess ladder: no reason"),
        ("!like #2 it is cheap", "Cy likes Chess ladder: it is cheap"),
        ("!like 3 of them", "Cy likes all: 3 of them"),
    ],
)
async def test_typed_arguments(thread, line, reply):
    assert await thread.say(line, by="Cy") == Heard()
    assert last(thread) == reply


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("!mix #9", "The board has no #9. Use: `!mix #2 #7 [parts] [how]`"),
        ("!mix gently", "Items is missing"),
        ("!tune wet 1 no 5m", 'tone cannot be "wet"'),
        ("!tune dry nan no 5m", "level must be a number"),
        ("!tune dry 1 maybe 5m", "loud must be yes or no"),
        ("!tune dry 1 no", "Within is missing"),
        ("!tune dry 1 no 5m please", '"please" is not something that this takes'),
        ("!lock it", '"it" is not something that this takes'),
        (f"!like {'x' * (limits.MESSAGE_CHARACTERS + 1)}", "the limit is"),
    ],
    ids=lambda value: value[:30],
)
async def test_a_wrong_argument_is_refused_and_nothing_runs(thread, line, problem):
    before = thread.text
    reply = await thread.say(line)
    assert reply.error
    assert problem in reply.text
    assert thread.text == before


async def test_a_button_runs_it_or_opens_the_form_for_what_it_needs(thread, meanwhile):
    await meanwhile()
    await thread.press("Like", by="Cy")
    assert last(thread) == "Cy likes all: no reason"

    form = await thread.press("Mix")
    assert form == await thread.say("!mix")
    assert [(type(f), f.label, f.required) for f in form.fields] == [
        (Choice, "Items", True),
        (Text, "Parts", False),
        (Text, "How so?", False),
    ]
    await meanwhile()
    await thread.fill("Mix", {"items": ["#3", "#1"], "parts": 2, "How so?": "gently"})
    assert last(thread) == "(['#3', '#1'], 2, 'gently')"
    await thread.fill("Tune", {"tone": "warm", "level": 2, "loud": "no", "within": "2 days"})
    assert last(thread) == "('warm', 2.0, False, '2d')"


async def test_a_wrong_form_comes_back_with_what_was_typed(thread):
    form = await thread.fill("Mix", {"items": "#2", "parts": "many", "how": "gently"})
    assert [(f.value, bool(f.error)) for f in form.fields] == [
        (("#2",), False),
        ("many", True),
        ("gently", False),
    ]


async def test_an_item_cannot_be_asked_for_while_the_board_is_empty(room):
    thread = await room.start("desk")
    assert "nothing on the board" in (await thread.say("!mix")).text


async def test_an_arguments_name_means_nothing_to_the_core(thread):
    await thread.say("!report 6% more came")
    assert (await thread.record()).result()["text"] == "3 on the board."


def test_a_signature_that_cannot_be_typed_is_refused():
    async def early(session, words: str, item: Item): ...
    async def odd(session, things: dict): ...
    async def numbers(session, size: Literal[1, 2]): ...
    async def capitals(session, tone: Literal["Warm"]): ...
    def blocking(session): ...

    for function in (early, odd, numbers, capitals, blocking):
        with pytest.raises(TypeError):
            action()(function)


def test_an_action_that_forgets_the_session_is_refused():
    async def bare(): ...
    async def numbered(item: Item): ...

    for function in (bare, numbered):
        with pytest.raises(TypeError, match=f"action {function.__name__} must be the session"):
            action()(function)


async def test_some_are_for_the_host_and_admins_and_none_for_those_kept_out(room, thread):
    for reply in (await thread.say("!lock", by="Cy"), await thread.press("Lock", by="Cy")):
        assert "Only the host (Maya)" in reply.text
    await thread.press("Lock")
    await thread.say("!lock", by=Person("id-di", "Di", admin=True, trusted=True))
    assert thread.text.count("Locked.") == 2

    await room.restart(access=replace(room.config.access, allow=Who(people=("id-maya",))))
    assert (await thread.press("Like", by=Person("id-eve", "Eve"))).error
    assert "Eve" not in thread.text


async def test_during_a_wait_it_runs_beside_the_method(room, meanwhile):
    thread = await room.start("desk")
    deadline = thread.card.deadline
    await meanwhile()
    await thread.say("!like", by="Cy")
    assert (last(thread), thread.card.deadline) == ("Cy likes all: no reason", deadline)
    await thread.enter("Quiz night", by="Bo")
    assert (await thread.finish()).result()["text"] == "1 on the board."


async def test_while_paused_it_is_kept_for_the_resume(room, meanwhile):
    thread = await room.start("desk")
    await thread.say("!pause")
    assert "will be done when it resumes" in (await thread.say("!like", by="Cy")).text
    await meanwhile()
    assert "likes" not in thread.text
    await thread.say("!resume")
    assert last(thread) == "Cy likes all: no reason"


async def test_a_week_later_and_past_follow_ups_it_still_has_the_board(room, thread):
    await follow(thread, "!recap")
    await thread.say("Artist, why?")
    await room.restart(down_for=WEEK)
    await thread.say("!like #3", by="Cy")
    assert last(thread) == "Cy likes Film club: no reason"
    await room.send(replace(thread.message("like #1", by="Cy"), mentioned=True))
    assert last(thread) == "Cy likes Quiz night: no reason"
    assert (await thread.record()).row.status == "finished"


async def test_a_thread_runs_one_at_a_time_in_order(room, model, thread, meanwhile):
    await follow(thread, "!wall")
    release = model.hang("First on tea.")
    for line in ("!say tea", "!more", "!say cake"):
        await thread.say(line)
    assert not model.prompts("One more.") + model.prompts("on cake.")
    asked = len(model.requests)
    release.set()
    await room.settle()
    await meanwhile()
    order = [request.user.splitlines()[-2] for request in model.requests[asked:]]
    assert order == ["Second on tea.", "One more.", "First on cake.", "Second on cake."]


async def test_those_in_line_are_done_after_a_restart(room, model, thread):
    model.hang("Second on tea.")
    await thread.say("!say tea")
    await thread.say("!like", by="Cy")
    model.when("Second on tea.", reply="Tea it is.")
    await room.restart()
    assert [post.text for post in thread.posts[-2:]] == ["Tea it is.", "Cy likes all: no reason"]
    assert len(model.prompts("First on tea.")) == 1


async def test_an_item_removed_while_it_stood_in_line_is_not_used(room, model, thread):
    release = model.hang("First on tea.")
    for line in ("!say tea", "!like #1", "!remove #1"):
        await thread.say(line)
    release.set()
    await room.settle()
    assert last(thread) == "Maya, `!like` was not done. #1 has been removed."


async def test_a_repeated_event_runs_it_once(room, thread, meanwhile):
    [button] = (button for button in thread.live[0].buttons if button.label == "Mix")
    form = Answers(choices={"items": ("#1",)})
    sent = Invoked("sent", thread.place, room.person("Cy"), button.command, button.argument, form)
    for event in (thread.message("!like", by="Cy"), sent):
        assert await room.send(event) == Heard()
        await meanwhile()
        before = thread.text
        assert await room.send(event) is None
        assert thread.text == before


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("!fail refuses", "Not today."),
        ("!fail breaks", "The fail action failed (KeyError). See the log."),
        ("!fail returns", "An action must return a Turn, a str or nothing."),
        ("!say tea", "The model is down."),
    ],
)
async def test_one_that_fails_says_so_once_and_harms_nothing_else(room, model, line, problem):
    model.when("on tea.", reply=Outage("The model is down."))
    thread = await room.start("desk")
    await thread.say(line, by="Cy")
    assert last(thread) == f"Cy, `{line.split()[0]}` was not done. {problem}"
    await room.restart()
    await thread.say("!like")
    assert last(thread) == "Maya likes all: no reason"
    assert thread.text.count("was not done") == 1
    assert (await thread.finish()).row.status == "finished"


@pytest.mark.parametrize("since", ["", "!recap", "Artist, why?"])
async def test_one_that_waits_hears_people_and_lets_the_next_go_ahead(thread, meanwhile, since):
    await thread.say(since)
    await thread.say("!listen", by="Cy")
    await meanwhile()
    await thread.say("!like")
    assert last(thread) == "Maya likes all: no reason"
    await meanwhile()
    assert await thread.say("Louder", by="Di") == Heard()
    assert last(thread) == "Heard ['Louder']."
    assert not thread.card.waits


async def test_one_that_waits_hears_what_was_said_while_the_bot_was_down(room, thread):
    await thread.say("!listen")
    thread.message("Louder", by="Di")
    await room.restart(down_for=WEEK)
    assert last(thread) == "Heard ['Louder']."


async def test_its_deadline_comes_whatever_happens_meanwhile(room, thread, meanwhile):
    await thread.say("!listen")
    await meanwhile()
    await room.advance(590)
    assert last(thread) == "Go on."
    await room.advance(10)
    assert last(thread) == "Heard []."


async def test_one_with_a_wait_still_open_holds_up_nobody(room, thread):
    await thread.say("!both")
    await room.advance(60)
    await thread.say("!like")
    assert last(thread) == "Maya likes all: no reason"
    await thread.finish()
    assert last(thread) == "Both closed."


async def test_its_wait_outlasts_the_method(room):
    thread = await room.start("desk")
    await thread.say("!listen")
    await thread.move_on()
    assert (await thread.record()).row.status == "finished"
    await thread.say("!skip")
    assert last(thread) == "Heard []."


@pytest.mark.parametrize("since", ["", "!recap", "Artist, why?"])
async def test_stop_ends_those_that_run_wait_or_stand_in_line(room, model, thread, since):
    await thread.say(since)
    release = model.hang("First on tea.")
    for line in ("!listen", "!say tea", "!like"):
        await thread.say(line, by="Cy")
    assert (await thread.say("!stop", by="Cy")).error
    await thread.say("!stop")
    release.set()
    await room.restart(down_for=WEEK)
    assert (last(thread), thread.card.waits, thread.card.status) == ("Stopped by Maya.", (), "finished")
    assert "over" in (await thread.say("!stop")).text
    await thread.say("!like")
    assert last(thread) == "Maya likes all: no reason"


async def test_a_person_can_have_only_a_few_in_line(room, model, thread):
    release = model.hang("First on tea.")
    for _ in range(limits.ACTIONS_WAITING_A_PERSON):
        assert await thread.say("!say tea", by="Cy") == Heard()
    assert "not done yet" in (await thread.say("!like", by="Cy")).text
    assert await thread.say("!like", by="Di") == Heard()
    release.set()
    await room.settle()
    assert await thread.say("!like", by="Cy") == Heard()


async def test_the_asker_pays_and_is_held_to_their_own_day(room, thread):
    async def spent(who):
        return (await room.app.store.run(tables.spent, "2027-01-15", f"person:memory:id-{who}"))[0]

    hosts = await spent("maya")
    await thread.say("!say tea", by="Cy")
    assert await spent("maya") == hosts
    assert await spent("cy") == (await thread.record()).usage.tokens - hosts > 0

    await room.restart(caps=Caps(person_day=Cap(2 * await spent("cy") + 200)))
    for _ in range(3):
        await thread.say("!say tea", by="Cy")
    assert "`!say` was not done. This person's spending today is near its cap" in last(thread)
    await thread.say("!say tea", by="Di")
    assert "not done" not in last(thread)


async def test_each_request_has_a_cap_of_its_own_that_a_wait_does_not_renew(room, model, thread, meanwhile):
    model.when("Before.", reply="word " * 1500)
    await room.restart(caps=Caps(session=Cap(2000)))
    await thread.say("!listen")
    await meanwhile()
    await thread.finish()
    assert "`!listen` was not done. This request has reached its cap" in last(thread)
    await thread.say("!say tea")
    assert model.prompts("Second on tea.")


async def test_help_lists_those_of_the_thread(room, thread):
    await follow(thread, "!recap")
    assert "- `!mix #2 #7 [parts] [how]`: Mix some ideas." in (await thread.say("!help commands")).text
    assert "you can also type `!mix`" in (await thread.say("!help")).text
    assert "!mix" not in (await room.command("help")).text
    other = await room.start("wall")
    assert (await other.say("!mix #1")).text == "`!mix` works in the thread of a desk."
    assert 'did you mean "listen"' in (await thread.say("!listn")).text


async def test_in_its_thread_it_comes_before_a_plugins_command_and_after_a_method(room, thread):
    async def command(context, event):
        return "The command."

    @method(panel=PANEL, name="lock")
    async def same_name(session):
        return "The method."

    await room.install(Command("like", command, "A command"), same_name)
    await thread.say("!like")
    assert last(thread) == "Maya likes all: no reason"
    assert (await room.command("like")).text == "The command."
    listed = (await thread.say("!help")).text
    assert (listed.count("`!like"), listed.count("`!lock")) == (1, 0)
    await thread.say("!lock")
    assert last(thread) == "The method."
    await thread.press("Lock")
    assert last(thread) == "Locked."


async def test_it_cannot_take_a_built_in_commands_name(room, caplog):
    await room.install(replace(wall, name="usurper", actions=[replace(lock, name="stop")]))
    assert "usurper" not in room.app.registry.methods
    assert 'its action "stop" needs another name, since that is a command\'s name' in caplog.text


async def test_a_button_works_only_where_its_session_can_be_read(room, thread):
    [button] = (button for button in thread.live[0].buttons if button.label == "Mix")

    def pressed(by, **place):
        elsewhere = replace(room.place, **place)
        return room.send(Invoked(room.next_id(), elsewhere, room.person(by), button.command, button.argument))

    assert isinstance(await pressed("Cy"), Form)
    assert (await pressed("Cy", channel="other")).error
    assert (await pressed("Maya", space="other")).error


async def test_one_whose_method_has_changed_is_not_run(room, thread, monkeypatch):
    await thread.say("!listen")
    await park(room)
    monkeypatch.setitem(room.app.registry.methods, "desk", replace(desk, version=2))
    await thread.finish()
    assert "`!listen` was not done. The desk method has changed" in last(thread)


async def test_they_survive_a_crash_after_every_step(room):
    async def people(thread):
        if thread.posts[-1].text == "Your ideas?":
            await thread.enter("Quiz night\nChess ladder", by="Bo")
            await thread.say("!say tea", by="Cy")

    lines = ["!mix #1 #2 3 gently", "!say cake", "!listen", "!both", "!fail refuses", "!like #2 cheap"]
    assert await check_resumable(room, "desk", people=people, afterwards=lines) >= 12


async def test_an_action_with_more_than_words_does_not_enter_a_private_round_whole(room):
    @action(button="Add a card")
    async def card(session, column: Literal["good", "bad"], text: Turn): ...

    @method(panel=["builder"], actions=[card])
    async def retro(session):
        rounds = (
            session.collect(name, name, button=name, kind="card", many=True) for name in ("Well", "Badly")
        )
        return f"{sum(map(len, await session.together(*rounds)))} cards"

    await room.install(retro)
    thread = await room.start("retro")
    reply = await thread.say("!card bad too many meetings")
    assert sorted(button.label for button in reply.buttons) == ["Badly", "Well"]
    assert (await thread.finish()).result()["text"] == "0 cards"
