import json
import re

import pytest

from panelist.archive import lookup
from panelist.archive.document import exported
from panelist.archive.formats import as_markdown
from panelist.models import Refusal
from panelist.testing import check_resumable
from panelist_plugins.brainstorm.prompts import DIRECTIONS
from panelist_plugins.lists import read_final
from tests.methods.frames import CAST, SORTING, framed, sorter

FRAMING, THINKING, EDITING = "Frame this question", "write FINAL", "You are the editor"
BUILDING, WEIGHING = "someone else's idea", "The vote chose"
LISTS = {
    "Usher": ["**Late Hours**: Open until midnight", "**Cash**: Pay every visitor money"],
    "Sitter": ["**Murals**: Paint the stairwell", "**Zines**: Print tiny magazines"],
    "Tutor": ["**Exam Camp**: Revision with biscuits", "**Late Hours**: open until midnight!"],
    "Janitor": ["**Drills**: Lend power tools", "**Roof**: Grow tomatoes upstairs"],
}


@pytest.fixture(autouse=True)
def frame(model):
    model.when(FRAMING, reply=framed())
    model.when(SORTING, reply=sorter(ruled_out={"vouchers": "no money"}))


@pytest.fixture
def editor(model):
    """Give the panel `LISTS`, and have the editor answer about entries by words in them."""

    def script(board, **faults):
        def reply(request):
            entries = re.findall(r'<entry id="(\d+)">\n(.*)', request.user)

            def ids(words):
                return [int(n) for n, text in entries if words in text][:1]

            picks = [{"id": n, "theme": theme} for words, theme in board.items() for n in ids(words)]
            found = [
                {"id": n, "fault": "constraint" if why else "repeat", "why": why}
                for words, why in faults.items()
                for n in ids(words)
            ]
            return json.dumps({"board": picks, "faults": found})

        model.when(EDITING, reply=reply)

    for name, ideas in LISTS.items():
        lines = [f"{n}. {idea}" for n, idea in enumerate(ideas, 1)]
        model.when(THINKING, f"You are {name}", reply="\n".join(["1. a jotting", "FINAL", *lines]))
    return script


def board(thread):
    [post] = (post for post in thread.live if post.text.startswith("**The board**"))
    return post.text


def titles(text):
    return re.findall(r"\*\*#\d+\*\* \*\*(.+?)\*\*", text)


async def test_a_session_takes_three_calls_in_a_row_to_the_board_and_one_for_the_result(room, model):
    gates = [model.hang(phrase) for phrase in (THINKING, EDITING)]
    thread = await room.start("brainstorm", wait=0)
    for gate, calls in zip(gates, (1 + 4, 1 + 4 + 1), strict=True):
        assert len(model.requests) == calls
        gate.set()
        await room.settle()
    record = await thread.finish()
    assert [item.label for item in record.board()] == [f"#{n}" for n in range(1, 13)]
    assert len(model.prompts(WEIGHING)) == 1
    assert record.usage.calls == record.setup.estimate.calls == 11


async def test_the_panel_is_cast_for_the_topic_and_nobody_is_shown_before_that(room, model):
    thread = await room.start("brainstorm", wait=0)
    shown = {tuple((s.name, s.emoji) for s in card.panel) for card in room.chat.cards[thread.id]}
    assert shown == {(), tuple(CAST.items())}
    for role, direction in zip(CAST, DIRECTIONS.values(), strict=True):
        [prompt] = model.prompts(THINKING, f"You are {role}")
        assert all(told in prompt for told in (direction, f"{role} lore", "an event", "Free pizza"))


async def test_named_personas_keep_their_seats_and_knowledge_and_get_a_direction(room, model):
    folder = room.config.home / "personas"
    folder.mkdir(exist_ok=True)
    (folder / "nurse.toml").write_text('name = "Nurse"\nprompt = "You work nights."\nknowledge = ["n.txt"]')
    (folder / "n.txt").write_text("Teenagers wait in the library for the late bus.")
    seats = [{"role": "Artist", "direction": "experience"}, {"role": "nurse", "direction": "feeling"}]
    model.when(FRAMING, reply=framed(seats=seats))
    record = await room.run("brainstorm", panel="nurse,artist")
    assert [persona.name for persona in record.panel] == ["Nurse", "Artist"]
    assert model.prompts(FRAMING, "- Nurse: You work nights.")
    assert model.prompts(THINKING, "You are Nurse", "late bus", DIRECTIONS["feeling"])


@pytest.mark.parametrize("reply", [Refusal("No."), "I cannot.", framed(seats=[])])
async def test_with_no_cast_the_usual_panel_sits(room, model, reply):
    model.when(FRAMING, reply=reply)
    thread = await room.start("brainstorm", wait=0)
    assert [speaker.name for speaker in thread.card.panel] == ["Ecologist", "Artist", "Economist", "Builder"]
    assert len((await thread.record()).board()) == 12


async def test_people_see_the_frame_but_no_answer_until_they_have_thought(room, model):
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka")
    assert "an event" in thread.text
    assert not any(word in thread.text for word in ("pizza", "quokka"))
    assert len(model.requests) == 1
    await thread.move_on()
    assert not model.prompts(THINKING, "quokka")
    assert "obvious" not in board(thread)
    assert "Left off as obvious: Free pizza · Gaming night" in board(await room.start("brainstorm", wait=0))


async def test_the_host_is_asked_once_and_nothing_waits_for_the_answer(room, model):
    model.when(FRAMING, reply=framed(question="Is there a budget?", assumed="There is none."))
    thread = await room.start("brainstorm")
    assert len(thread.card.waits) == 1
    await thread.finish()
    assert thread.text.count("One question for Maya:** Is there a budget?") == 1
    assert len(model.prompts(THINKING, "assume: There is none.")) == 4


async def test_a_correction_redraws_the_frame_and_steers_the_ideas(room, model):
    model.when(FRAMING, "for parents", reply=framed(form="a poster"))
    thread = await room.start("brainstorm")
    await thread.fill("Correct this", {"correction": "It is for parents"}, by="Ana")
    assert ["a poster" in post.text for post in thread.live] == [True]
    await thread.finish()
    assert len(model.prompts(THINKING, "a poster", "It is for parents")) == 4
    assert not model.prompts(THINKING, "an event")


async def test_a_correction_counts_even_if_the_new_frame_comes_too_late(room, model):
    thread = await room.start("brainstorm")
    gate = model.hang(FRAMING)
    await thread.say("!reframe It is for parents")
    await thread.say("!skip")
    assert len(model.prompts(THINKING, "It is for parents")) == 4
    gate.set()


async def test_a_correction_while_the_panel_writes_reaches_every_later_step(room, model):
    model.when(EDITING, reply='{"board": []}')
    model.when(FRAMING, "for parents", reply=framed(form="a poster"))
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka")
    gate = model.hang(THINKING)
    await thread.say("!skip")
    await thread.say("!reframe It is for parents")
    gate.set()
    await room.settle()
    await thread.finish()
    for step in (EDITING, BUILDING, "Choose the best", WEIGHING):
        assert model.prompts(step) == model.prompts(step, "It is for parents") != []
        assert not model.prompts(step, "an event")


async def test_a_marked_idea_keeps_its_mark_on_the_ballot_and_in_the_result(room, model, editor):
    editor({})
    thread = await room.start("brainstorm", rounds=0, constraints="No money")
    await thread.enter("vouchers", by="Ana")
    await thread.move_on()
    await thread.choose("#1 ⚠")
    result = (await thread.finish()).result()
    assert "⚠ “vouchers” goes against a constraint" in thread.text
    assert len(model.prompts("Choose the best", "“vouchers” goes against a constraint")) == 4
    assert result["text"].splitlines()[1] == "- ⚠ goes against: No money"


async def test_a_removed_constraint_takes_its_marks_and_its_post_along(room, editor):
    editor({})
    thread = await room.start("brainstorm", rounds=0, constraints="Open on Sundays")
    await thread.say("!constraint No money but CoolCoin", by="Spam")
    await thread.enter("vouchers", by="Ana")
    await thread.move_on()
    assert "⚠ goes against: No money but CoolCoin" in board(thread)
    await thread.say("!remove C2")
    assert "⚠" not in str(await thread.form())
    await thread.finish()
    assert not any(words in thread.text for words in ("CoolCoin", "[removed]", "goes against:"))


async def test_the_editor_sees_no_authors_and_its_choice_is_the_board(room, model, editor):
    editor({"Murals": "Make things", "Exam": "Study", "Drills": "Make things", "Roof": "Outside"})
    thread = await room.start("brainstorm", ideas=3, wait=0)
    [prompt] = model.prompts(EDITING)
    assert not any(word in prompt for word in (*CAST, "jotting"))
    assert titles(board(thread)) == ["Murals", "Drills", "Exam Camp"]
    assert "**Make things**\n- **#1** **Murals**: Paint the stairwell (Sitter)\n- **#2**" in board(thread)


async def test_a_broken_constraint_keeps_the_panels_idea_off_and_marks_a_persons(room, editor):
    editor({"Cash": "Perks"}, Cash="no money")
    thread = await room.start("brainstorm", constraints="No money", rounds=0)
    await thread.enter("vouchers, idk??\nopen late", by="Ana")
    await thread.finish()
    await thread.say("!others")
    assert "Cash" not in thread.text
    assert "vouchers, idk?? (Ana) ⚠ goes against: No money" in board(thread)


async def test_duplicates_take_one_place_and_share_the_credit(room, editor):
    editor({"Open until": "Hours", "open until": "Hours", "Drills": "Tools"})
    thread = await room.start("brainstorm", ideas=3, rounds=0)
    await thread.enter("Drills: lend power tools")
    record = await thread.finish()
    authors = {item.text.split(":")[0].strip("*"): item.authors for item in record.board()}
    assert (authors["Late Hours"], authors["Drills"]) == (("Usher", "Tutor"), ("Maya", "Janitor"))
    assert "4 ideas, 2 duplicates merged." in record.result()["text"]


async def test_ideas_that_missed_the_board_are_a_press_away_once(room, editor):
    editor({"Murals": "Art", "Exam": "Study", "Drills": "Tools"}, Zines="")
    thread = await room.start("brainstorm", ideas=3, wait=0)
    assert "Roof" not in thread.text
    await thread.say("!others")
    assert ["Roof" in thread.text, "Zines" in thread.text, "Murals" in thread.posts[-1].text] == [1, 0, 0]
    await thread.say("!others")
    assert thread.text.count("Roof") == 1


async def test_the_panel_builds_only_on_peoples_ideas_and_only_with_something_to_add(room, model):
    model.when(EDITING, reply='{"board": []}')
    model.when(BUILDING, reply="PASS")
    model.when(BUILDING, "quokka", reply="**Pass the Quokka**: Each class minds it for a week")
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka\nSell bread")
    items = {item.id: item for item in (await thread.finish()).board()}
    assert len(model.prompts(BUILDING)) == 2
    [built] = (item for item in items.values() if item.parents)
    assert (built.label, items[built.parents[0]].text) == ("#15", "Hire a quokka")


async def test_each_persona_speaks_once_for_an_idea_or_against_one(room, model):
    model.when("Choose the best", reply='{"why": "It is cheap.", "picks": [2, 1, 3]}')
    model.when("Choose the best", '"doubt"', reply='{"doubt": 4, "why": "It is dear.", "picks": [2, 1, 3]}')
    thread = await room.start("brainstorm")
    await thread.move_on()
    said = [(post.speaker.name, re.sub(r"\d+", "", post.text)) for post in thread.posts if post.speaker]
    assert said == list(zip(CAST, ["**For #** It is cheap.", "**Against #** It is dear."] * 2, strict=True))


async def test_the_result_weighs_the_winners_and_a_wild_card(room, model):
    notes = [{"id": n, "objection": f"Risk {n}", "test": f"Trial {n}"} for n in (7, 3, 2, 1, 99, 8)]
    model.when(WEIGHING, reply=json.dumps({"notes": notes}))
    result = (await room.run("brainstorm")).result()
    named = [*result["data"]["top"], result["data"]["wild_card"]]
    assert [pick["label"] for pick in named] == [result["items"][n]["label"] for n in (0, 1, 2, 6)]
    assert [(pick["objection"], pick["test"]) for pick in named] == [
        (f"Risk {n}", f"Trial {n}") for n in (1, 2, 3, 7)
    ]
    assert all(pick[part] in result["text"] for pick in named for part in ("idea", "objection", "test"))


async def test_more_looks_where_the_board_has_not_and_joins_the_open_ballot(room, model):
    thread = await room.start("brainstorm")
    await thread.move_on()
    await thread.press("More ideas", by="Ana")
    assert len(model.prompts(THINKING, "On the board already", "#12 ")) == 4
    assert re.findall(r"#(\d+)", thread.posts[-1].text) == [str(n) for n in range(13, 25)]
    await thread.choose("#20")
    result = (await thread.finish()).result()
    assert (result["data"]["top"][0]["label"], len(result["items"])) == ("#20", 24)


async def test_more_like_one_idea_works_a_week_after_the_result(room, model):
    thread = await room.start("brainstorm", wait=0)
    await room.restart(down_for=7 * 86400)
    await thread.say("!more #4 but cheaper")
    items = (await thread.record()).board()
    assert len(model.prompts(THINKING, "but cheaper", items[3].text)) == 4
    assert [item.parents for item in items[12:]] == [(items[3].id,)] * 4


async def test_more_never_repeats_the_board(room, editor):
    editor({"Murals": "Art"})
    thread = await room.start("brainstorm", wait=0)
    before = board(thread)
    await thread.say("!more")
    assert "found nothing that the board lacks" in thread.posts[-1].text
    assert board(thread) == before


async def test_more_shows_no_idea_while_people_are_still_thinking(room, model):
    thread = await room.start("brainstorm")
    await thread.say("!more")
    assert "no board yet" in thread.posts[-1].text
    assert len(model.requests) == 1


async def test_a_second_brainstorm_in_the_thread_numbers_on_and_votes_on_its_own_ideas(room):
    first = await room.start("brainstorm", wait=0)
    await first.say("!brainstorm #2 wait=0")
    result = (await (await first.latest()).record()).result()
    assert {item["label"] for item in result["items"]} == {f"#{n}" for n in range(13, 25)}


async def test_when_every_call_is_refused_a_lone_idea_still_gets_a_result(room, model):
    model.when("", reply=Refusal("No."))
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka")
    data = (await thread.finish()).result()["data"]
    assert data == {"top": [{"label": "#1", "idea": "Hire a quokka"}], "wild_card": None, "merged": 0}


async def test_it_survives_a_crash_at_every_step(room):
    assert await check_resumable(room, "brainstorm", ideas=3, top=1, build_on="all") > 15


@pytest.mark.parametrize(
    "reply",
    [
        "1. jot\n2. jot\n\nFINAL\n1. Open late\n2. Sell bread",
        "Jottings: a; b\n**FINAL:**\n\n- Open late\n- Sell bread",
        "1. jot\n2. jot\n\nENDGÜLTIG\n1. Open late\n2. Sell bread",
        "1. Open late\n2. Sell bread",
    ],
)
def test_only_the_final_list_is_read(reply):
    assert read_final(reply) == ["Open late", "Sell bread"]


async def test_an_export_has_the_board_with_its_themes_and_marks(room, model, editor):
    editor({"Murals": "Art", "Zines": "Art", "Exam": "Study"})
    model.when(SORTING, reply=sorter(ruled_out={"vouchers": "no | money"}))
    thread = await room.start("brainstorm", ideas=3, rounds=0, constraints="No money")
    await thread.enter("vouchers | coupons")
    await thread.finish()
    session = exported(await room.app.store.run(lookup.whole, thread.id))
    assert [(theme["name"], len(theme["ideas"])) for theme in session["themes"]] == [
        ("Art", 2),
        ("Study", 1),
        ("", 1),
    ]
    assert "| #1 | vouchers \\| coupons | Maya |  | ⚠ goes against: No money |" in as_markdown(session)
