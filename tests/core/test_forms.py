"""Forms, scores, and several waits at once."""

import json
import re

import pytest

from panelist import DECISION, REVEAL, Result, limits, method
from panelist.events import Answers, Invoked
from panelist.testing import check_resumable
from panelist.views import Choice, Form, Text
from tests.core.scenes import PANEL, archived, park

DAYS = (("mon", "Monday"), ("tue", "Tuesday"), ("wed", "Wednesday"))
FIELDS = [
    Text("why", "Why?"),
    Text("note", "Anything else?", required=False),
    Choice("days", "Which days?", DAYS, most=2),
]
IDEAS = {"Bo": "Quiz night", "Cy": "Chess ladder", "Di": "Film club", "Ed": "Bake sale"}


@method(panel=PANEL)
async def survey(session):
    responses = await session.form("form", "Tell us.", FIELDS)
    await session.ask("aside", session.chair, "Say something.")
    await session.publish("whys", [response.texts["why"] for response in responses])
    return Result("Done.", data={r.author.name: [sorted(r.texts), r.choices["days"]] for r in responses})


@method(panel=PANEL)
async def several(session):
    async def closing(name, wait):
        answers = await wait
        await session.post(f"{name}/closed", f"{name} closed.")
        return answers

    form, poll, entries = await session.together(
        closing("Form", session.form("form", "Tell us.", FIELDS, button="Tell", seconds=3000)),
        closing("Poll", session.poll("poll", "Tea?", ["Yes", "No"], button="Pick", seconds=1000)),
        closing("Entries", session.collect("entries", "Enter.", button="Enter", seconds=2000)),
    )
    return f"{len(form)} told, {len(poll.chose['Yes'])} said yes, {len(entries)} entered."


@method(panel=PANEL)
async def floor_vote(session):
    pieces = await session.ask_all("write", session.panel, "Write.", audience="backstage")
    pieces = await session.publish("open", pieces, label="AB".__getitem__)
    tally, heard = await session.together(
        session.vote("vote", pieces, "Which?", judges=[]), session.hear("hear", "Any comments?")
    )
    return f"{tally.ranking[0].label} wins. Heard {[turn.text for turn in heard]}."


@method(panel=PANEL, options=[DECISION, REVEAL])
async def scoring(session):
    ideas = await session.collect("ideas", "Your ideas?", kind="idea", many=True)
    ideas.append(await session.ask("idea", session.panel[0], "An idea.", kind="idea", audience="sealed"))
    items = await session.board.add("add", ideas, anonymous=True)
    scores = await session.score("score", items, ["impact", "effort"], "How good?")
    await session.reveal("reveal")
    return Result(str(scores), data={item.text: scores.of(item) for item in scores.entries})


@pytest.fixture
async def room(room, model):
    model.when("An idea.", reply="Poetry slam - Artist")
    model.when("How good?", reply=lambda r: json.dumps({"scores": [[3, 1]] * r.user.count("<entry ")}))
    await room.install(survey, several, floor_vote, scoring)
    return room


async def send(thread, form, texts=None, by="Bo", **choices):
    room, answers = thread.room, Answers(texts or {}, choices)
    return await room.send(
        Invoked(room.next_id(), thread.place, room.person(by), form.command, form.argument, answers)
    )


def closed(thread):
    return re.findall(r"(\w+)(?<!has) closed", thread.text)


async def at_the_scores(room, ideas=IDEAS, **options):
    thread = await room.start("scoring", **options)
    for who, idea in ideas.items():
        await thread.enter(idea, by=who)
    await thread.move_on()
    return thread, {item.text: item.label for item in (await thread.record()).board()}


async def test_answers_can_be_changed_and_stay_sealed_until_published(room, model, meanwhile):
    thread = await room.start("survey")
    await thread.fill("Answer", {"why": "A first thought", "note": "Marzipan", "days": "Monday"}, by="Bo")
    await thread.fill("Answer", {"why": "For the quokkas", "note": "Zeppelins", "days": "wed"}, by="Cy")
    await meanwhile()
    assert [f.value for f in (await thread.form(by="Bo")).fields] == ["A first thought", "Marzipan", ("mon",)]
    assert [f.value for f in (await thread.form(by="Di")).fields] == ["", "", ()]
    await thread.fill("Answer", {"why": "For the company", "note": "", "days": ["tue", "mon"]}, by="Bo")
    assert "quokka" not in thread.text + await archived(thread, searching="quokkas")

    await meanwhile()
    result = (await thread.finish()).result()
    assert result["data"] == {"Bo": [["why"], ["tue", "mon"]], "Cy": [["note", "why"], ["wed"]]}
    assert "(by Bo) For the company\n\n(by Cy) For the quokkas" in thread.text
    assert not model.prompts("quokkas")
    assert "Zeppelins" not in thread.text + await archived(thread, searching="zeppelins")


async def test_a_field_starts_with_the_value_that_the_method_gave(room):
    @method(panel=PANEL)
    async def prefilled(session):
        fields = [Text("name", "Name", f"About {session.topic.ref}"), Choice("day", "Day", DAYS, ("tue",))]
        await session.form("form", "Check this.", fields)

    await room.install(prefilled)
    thread = await room.start("prefilled", "tea")
    await room.restart()
    assert [field.value for field in (await thread.form()).fields] == ["About tea", ("tue",)]


@pytest.mark.parametrize(
    ("texts", "choices", "at_fault"),
    [
        ({"why": " "}, {"days": ("mon",)}, "why"),
        ({"why": "Because", "note": "x" * (limits.MESSAGE_CHARACTERS + 1)}, {"days": ("mon",)}, "note"),
        ({"why": "Because"}, {}, "days"),
        ({"why": "Because", "days": "mon"}, {}, "days"),
        ({"why": "Because"}, {"days": ("sun",)}, "days"),
        ({"why": "Because"}, {"days": ("mon", "tue", "wed")}, "days"),
        ({"why": "Because"}, {"why": ("mon",), "days": ("mon",)}, "why"),
    ],
)
async def test_a_wrong_answer_gives_the_form_back_and_none_of_it_counts(room, texts, choices, at_fault):
    thread = await room.start("survey")
    again = await send(thread, await thread.form(by="Bo"), texts, **choices)
    assert [field.name for field in again.fields if field.error] == [at_fault]
    assert again.fields[0].value == texts["why"]
    record = await thread.finish()
    assert (record.result()["data"], record.keeps_secrets) == ({}, False)


@pytest.mark.parametrize(
    "fields", [[], [Text("a", "A")] * 2, [Choice("a", "A", ())], [Text(str(n), "A") for n in range(41)]]
)
async def test_a_form_that_cannot_be_drawn_fails_its_method(room, fields, caplog):
    @method(panel=PANEL)
    async def careless(session):
        await session.form("form", "Tell us.", fields)

    await room.install(careless)
    assert (await room.run("careless")).row.status == "failed"
    assert "ValueError: A form" in caplog.text


async def test_each_of_several_waits_has_its_own_answers_and_deadline(room, meanwhile):
    thread = await room.start("several")
    assert [wait.answer.label for wait in thread.card.waits] == ["Tell", "Pick", "Enter"]
    await thread.fill("Pick", {"picks": "Yes"}, by="Bo")
    await meanwhile()
    await thread.fill("Enter", {"text": "Quiz night"}, by="Cy")
    late = await thread.press("Pick", by="Di")
    for expected in (["Poll"], ["Poll", "Entries"]):
        await meanwhile()
        await thread.move_on()
        assert closed(thread) == expected
    assert "closed" in (await send(thread, late, by="Di", picks=("0",))).text
    await thread.fill("Tell", {"why": "Because", "days": "mon"}, by="Di")
    assert (await thread.finish()).result()["text"] == "1 told, 1 said yes, 1 entered."


async def test_the_host_moves_on_from_one_wait_at_a_time(room, meanwhile):
    thread = await room.start("several")
    await meanwhile()
    await thread.press("Move on", under="Enter.")
    assert closed(thread) == ["Entries"]
    await meanwhile()
    assert "already moved on" in (await thread.press("Move on", under="Enter.")).text
    await thread.say("!skip")
    assert closed(thread) == ["Entries", "Form"]
    assert [wait.answer.label for wait in thread.card.waits] == ["Pick"]


async def test_a_pause_holds_every_deadline_and_moving_on_ends_only_one(room, meanwhile):
    thread = await room.start("several")
    form, _, entries = (wait.deadline - room.clock.now() for wait in thread.card.waits)
    await thread.say("!pause")
    await meanwhile()
    await room.advance(86400)
    await thread.press("Move on", under="Tea?")
    assert closed(thread) == ["Poll"]
    assert [wait.deadline - room.clock.now() for wait in thread.card.waits] == [form, entries]


async def test_wrapping_up_closes_them_all(room, meanwhile):
    thread = await room.start("several")
    await meanwhile()
    await thread.say("!wrapup")
    assert (await thread.record()).result()["text"] == "0 told, 0 said yes, 0 entered."


@pytest.mark.parametrize("remark_first", [True, False])
async def test_a_vote_and_the_floor_can_be_open_together(room, meanwhile, remark_first):
    thread = await room.start("floor-vote")
    for remark in (remark_first, not remark_first):
        await meanwhile()
        if remark:
            await thread.say("Both are fine", by="Cy")
        else:
            await thread.choose("B", by="Bo")
            await thread.say("!vote B", by="Di")
            await thread.press("Move on", under="Which?")
    assert (await thread.record()).result()["text"] == "B wins. Heard ['Both are fine']."


async def test_a_wait_that_the_method_gave_up_on_does_not_keep_waking_it(room):
    runs = []

    @method(panel=PANEL)
    async def fickle(session):
        async def give_up():
            await session.poll("poll", "Tea?", ["Yes", "No"], seconds=10)
            raise LookupError

        runs.append(1)
        try:
            await session.together(session.collect("entries", "Enter.", seconds=20), give_up())
        except LookupError:
            await session.hear("hear", "Anything?", seconds=3600)
        return "Done."

    await room.install(fickle)
    thread = await room.start("fickle")
    await room.advance(10)
    await park(room)
    await room.advance(20)
    woken = len(runs)
    for _ in range(5):
        await park(room)
    assert len(runs) == woken
    await room.advance(3600)
    assert (await thread.record()).row.status == "finished"


async def test_people_and_the_panel_score_apart(room, meanwhile):
    thread, label = await at_the_scores(room)
    quiz = label["Quiz night"]
    await thread.fill("Score", {f"{quiz} impact": 1, f"{quiz} effort": 1}, by="Cy")
    await meanwhile()
    await thread.fill("Score", {f"{quiz} impact": 4}, by="Cy")
    await thread.fill("Score", {f"{quiz} impact": 5, f"{quiz} effort": 2}, by="Di")
    await meanwhile()
    scores = (await thread.finish()).result()["data"]
    assert scores["Quiz night"] == "impact 4.5 (panel 3), effort 2 (panel 1)"
    assert scores["Film club"] == "impact (panel 3), effort (panel 1)"
    assert "Quiz night (Bo; impact 4.5 (panel 3), effort 2 (panel 1))" in thread.live[0].text


async def test_nobody_scores_their_own_or_learns_whose_is_whose(room, model):
    thread, label = await at_the_scores(room, reveal="never")
    forms = {who: await thread.form(by=who) for who in IDEAS}
    for who, form in forms.items():
        assert len(form.fields) == 8
        assert IDEAS[who] not in repr(form)
    artist, builder = (model.prompts("How good?", f"You are {name}") for name in ("Artist", "Builder"))
    assert ("Poetry slam" in artist[0], "Poetry slam - [name]" in builder[0]) == (False, True)
    assert not re.search(r"\b(Bo|Cy|Di|Ed|Artist)\b", repr(forms.values()) + builder[0] + thread.text)

    own = next(f.name for f in forms["Cy"].fields if f.label.startswith(label["Quiz night"]))
    await send(thread, forms["Bo"], by="Bo", **{own: ("5",)})
    assert (await thread.finish()).result()["data"]["Quiz night"] == "impact (panel 3), effort (panel 1)"
    assert not re.search(r"\b(Bo|Cy|Di|Ed)\b", await archived(thread, searching="quiz"))


async def test_each_scorer_has_an_order_of_their_own_which_stays(room, meanwhile):
    async def orders():
        forms = [await thread.form(by=f"Guest {n}") for n in range(4)]
        return [tuple(field.label for field in form.fields) for form in forms]

    thread, _ = await at_the_scores(room)
    first = await orders()
    assert len(set(first)) > 1
    assert len({frozenset(order) for order in first}) == 1
    await meanwhile()
    assert await orders() == first


async def test_a_mark_off_the_scale_is_refused_from_a_person_and_a_judge(room, model):
    model.when("How good?", reply=json.dumps({"scores": [[9, 1], [2, 2]]}))
    thread, _ = await at_the_scores(room, {"Bo": "Quiz night"})
    form = await thread.form(by="Cy")
    again = await send(thread, form, by="Cy", **{form.fields[0].name: ("6",), form.fields[1].name: ("2",)})
    assert isinstance(again, Form)
    assert again.fields[0].error
    assert set((await thread.finish()).result()["data"].values()) == {"not scored"}
    assert "Builder abstains" in thread.text


async def test_too_many_entries_for_one_form_are_shared_out_whole(room):
    thread, label = await at_the_scores(room, {who: "\n".join(who + c for c in "abcdefgh") for who in IDEAS})
    forms = [await thread.form(by=f"Guest {n}") for n in range(12)]
    seen = [[field.label.split()[0] for field in form.fields] for form in forms]
    assert all(len(labels) == limits.FORM_FIELDS == 2 * len(set(labels)) for labels in seen)
    assert set().union(*seen) == set(label.values())


async def test_an_entry_removed_meanwhile_is_not_scored(room, model):
    thread, label = await at_the_scores(room, decision="people")
    await thread.fill("Score", {f"{label['Quiz night']} impact": 5}, by="Cy")
    await thread.say(f"!remove {label['Quiz night']}")
    assert "Quiz" not in repr(await thread.form(by="Cy"))
    assert "Quiz night" not in (await thread.finish()).result()["data"]
    assert not model.prompts("How good?")


@pytest.mark.parametrize("name", ["survey", "several", "floor-vote", "scoring"])
async def test_they_survive_a_crash_after_every_step(room, name):
    async def people(thread):
        answers = {
            "Answer": {"why": "Because", "days": "mon"},
            "Tell": {"why": "Because", "days": "mon"},
            "Pick": {"picks": "Yes"},
            "Enter": {"text": "Quiz night"},
            "Add privately": {"text": "Quiz night\nFilm club"},
            "Vote": {"picks": "B"},
            "Score": {"#1 impact": 4, "#2 effort": 2},
        }
        for wait in thread.card.waits:
            if not wait.answer:
                await thread.say("Both are fine", by="Cy")
            else:
                by = "Di" if wait.answer.label == "Score" else "Bo"
                await thread.fill(wait.answer.label, answers[wait.answer.label], by=by)

    assert await check_resumable(room, name, people=people) >= 3
