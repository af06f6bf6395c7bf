"""The brainstorm with no frame and no editor, as on a small model."""

import re

import pytest

from panelist.models import Refusal
from panelist.testing import check_resumable
from panelist_plugins.lists import read_list

LISTING = "varied, practical ideas"
BUILDING = "someone else's idea"
PLAIN = {"frame": "no", "build_on": "all"}
PANEL = ("Ecologist", "Artist", "Economist", "Builder")


def lists(model, **by_persona):
    for name in PANEL:
        lines = by_persona.get(name.lower(), ())
        model.when(LISTING, f"You are {name}", reply="\n".join(f"{n}. {x}" for n, x in enumerate(lines, 1)))


def ideas(record):
    return [turn for turn in record.transcript() if turn.kind == "idea"]


async def test_with_nobody_there_it_ends_with_three_ideas_and_a_wild_card(room):
    record = await room.run("brainstorm", **PLAIN)
    result = record.result()
    assert [idea.label for idea in ideas(record)] == [f"#{n}" for n in range(1, 17)]
    assert {item["id"] for item in result["items"]} == {idea.id for idea in ideas(record)}
    named = [*result["data"]["top"], result["data"]["wild_card"]]
    assert [pick["label"] for pick in named[:3]] == [item["label"] for item in result["items"][:3]]
    assert len({pick["label"] for pick in named}) == 4
    assert all(pick[part] in result["text"] for pick in named for part in ("idea", "objection", "test"))
    assert record.usage.calls == record.row.setup["estimate"]["calls"]


async def test_people_think_first_and_each_persona_thinks_alone(room, model):
    thread = await room.start("brainstorm", **PLAIN)
    await thread.enter("Hire a quokka")
    assert not model.requests
    assert "quokka" not in thread.text
    lists(model, ecologist=["Plant a wombat"], artist=["Paint it"], economist=["Tax it"], builder=["Fix it"])
    await thread.move_on()
    assert len(model.prompts(LISTING)) == 4
    assert not model.prompts(LISTING, "quokka") + model.prompts(LISTING, "wombat")


async def test_a_persons_idea_is_never_dropped_or_reworded(room):
    thread = await room.start("brainstorm", **PLAIN, ideas=3)
    await thread.enter("lunch: idk, tacos??\nopen late", by="Ana")
    await thread.enter("open late", by="Ben")
    board = ideas(await thread.finish())
    assert [(idea.authors, idea.text) for idea in board[:2]] == [
        (("Ana",), "lunch: idk, tacos??"),
        (("Ana", "Ben"), "open late"),
    ]


async def test_duplicates_merge_and_their_authors_share_the_credit(room, model):
    lists(
        model,
        ecologist=["Grow tomatoes on the roof"] * 3,
        artist=["grow tomatoes on the roof!", "Paint murals"],
        economist=["Cancel overdue fines"],
        builder=["Lend out power drills"],
    )
    thread = await room.start("brainstorm", **PLAIN, rounds=0)
    await thread.enter("Cancel overdue fines")
    record = await thread.finish()
    assert {idea.text.casefold().strip("!"): set(idea.authors) for idea in ideas(record)} == {
        "cancel overdue fines": {"Maya", "Economist"},
        "grow tomatoes on the roof": {"Ecologist", "Artist"},
        "paint murals": {"Artist"},
        "lend out power drills": {"Builder"},
    }
    assert "4 ideas, 4 duplicates merged." in record.result()["text"]
    assert not model.prompts("Choose the best", "You are Artist", "tomatoes")


async def test_personas_build_on_peoples_ideas_first_and_never_on_their_own(room):
    thread = await room.start("brainstorm", **PLAIN)
    await thread.enter("Hire a quokka")
    board = {idea.id: idea for idea in ideas(await thread.finish())}
    built = [(idea, board[idea.parents[0]]) for idea in board.values() if idea.parents]
    assert len({parent.id for _, parent in built}) == 4
    assert built[0][1].text == "Hire a quokka"
    assert all(idea.speaker != parent.speaker for idea, parent in built)


async def test_a_persona_builds_on_the_idea_furthest_from_its_own(room, model):
    lists(
        model,
        ecologist=["Grow tomatoes upstairs daily"],
        artist=["Grow murals upstairs weekly"],
        economist=["Cancel overdue fines"],
        builder=["Sell tomatoes outside daily"],
    )
    await room.run("brainstorm", **PLAIN)
    assert model.prompts(BUILDING, "You are Ecologist", "Cancel overdue fines")


async def test_a_build_that_only_repeats_its_parent_is_left_off(room, model):
    model.when(BUILDING, reply=lambda request: re.search(r"<entry>\n(.*)\n", request.user)[1])
    assert len(ideas(await room.run("brainstorm", **PLAIN, rounds=3))) == 12
    assert len(model.prompts(BUILDING)) == 4


async def test_a_small_model_builds_only_on_peoples_ideas(room, model):
    model.small = True
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka")
    await thread.finish()
    assert model.prompts(BUILDING) == model.prompts(BUILDING, "quokka") != []


@pytest.mark.parametrize(("small", "count"), [(True, 15), (False, 7)])
async def test_on_a_small_model_a_bundled_persona_lists_by_speciality_alone(room, model, small, count):
    model.small = small
    await room.run("brainstorm", **PLAIN, top=0)
    [prompt] = model.prompts(LISTING, "You are Economist")
    assert "incentives and trade-offs" in prompt
    assert f"List {count} " in prompt
    assert ("auctions" in prompt) == (not small)


async def test_a_persona_that_replaces_a_bundled_one_keeps_its_prompt_on_a_small_model(room, model):
    model.small = True
    folder = room.app.config.home / "personas"
    folder.mkdir(exist_ok=True)
    (folder / "economist.toml").write_text(
        'name = "Economist"\nprompt = "No discounts."\nspeciality = "prices"'
    )
    await room.run("brainstorm", **PLAIN, top=0)
    assert len(model.prompts(LISTING, "No discounts.")) == 1


async def test_a_list_run_together_on_one_line_is_asked_for_again(room, model):
    model.when(LISTING, reply="1. " + "Ask the neighbours round for board games. " * 7)
    model.when("a numbered line of its own", reply="1. Lend out guitars\n2. Dim the lamps")
    record = await room.run("brainstorm", **PLAIN, top=0, rounds=0)
    assert {idea.text for idea in ideas(record)} == {"Lend out guitars", "Dim the lamps"}


async def test_a_remark_reaches_the_calls_after_it(room, model):
    thread = await room.start("brainstorm", **PLAIN)
    await thread.say("No discounts, finance won't allow it.")
    await thread.finish()
    assert model.prompts() == model.prompts("No discounts")


async def test_peoples_votes_decide(room):
    thread = await room.start("brainstorm", **PLAIN)
    await thread.move_on()
    await thread.choose("#7")
    result = (await thread.finish()).result()
    assert result["data"]["top"][0]["label"] == "#7"
    assert "People decide." in result["text"]


async def test_top_zero_ends_at_the_board(room, model):
    record = await room.run("brainstorm", **PLAIN, top=0, rounds=0)
    assert (len(record.result()["items"]), len(model.requests)) == (12, 4)


async def test_when_every_persona_passes_a_lone_idea_still_gets_a_result(room, model):
    model.when("", reply=Refusal("No."))
    thread = await room.start("brainstorm", **PLAIN)
    await thread.enter("Hire a quokka")
    result = (await thread.finish()).result()
    assert result["data"] == {
        "top": [{"label": "#1", "idea": "Hire a quokka"}],
        "wild_card": None,
        "merged": 0,
    }
    assert "Objection" not in result["text"]


async def test_with_no_ideas_at_all_it_says_so(room, model):
    model.when(LISTING, reply="Here is my list:")
    assert (await room.run("brainstorm", **PLAIN)).result()["text"] == "No ideas came of this session."


async def test_a_small_model_is_asked_for_no_json_but_its_ballots_and_can_add_more(room, model):
    model.small = True
    thread = await room.start("brainstorm", wait=0)
    assert [request for request in model.requests if request.schema and "best 3" not in request.user] == []
    assert not model.prompts('"why"')
    await thread.say("!more something for rainy days")
    assert len(model.prompts(LISTING, "rainy days")) == 4
    assert all(f"**#{n}**" in thread.posts[-1].text for n in range(13, 25))
    await thread.say("!others")
    assert thread.posts[-1].text.count("\n- ") == 24


async def test_it_survives_a_crash_at_every_step(room):
    assert await check_resumable(room, "brainstorm", frame="no", ideas=3, top=1, panel="artist,builder") > 5


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        (
            "Here are two:\n1. Open late\n2) Sell 3.5 kg bags\nHope it helps!",
            ["Open late", "Sell 3.5 kg bags"],
        ),
        ("List:\nOpen late\n\nSell bread", ["Open late", "Sell bread"]),
        ("- Open late\n* Sell bread", ["Open late", "Sell bread"]),
        (
            '**1. Owls**: Open late\n2. **Owls:** Open late\n3. "Owls" - Open late',
            ["**Owls**: Open late"] * 3,
        ),
        (
            "### 1. Owls\nOpen late.\n### 2. Larks\nOpen early.",
            ["**Owls**: Open late.", "**Larks**: Open early."],
        ),
        (
            "1. **Owls**\n   - Open late.\n   - Serve tea.\n2. Sell",
            ["**Owls**: Open late. Serve tea.", "Sell"],
        ),
        ("1. **Short Name**: Open at 9:30\n2.\n3. 📚: Lend", ["Open at 9:30", "Lend"]),
        ("1、夜猫：延长开放时间", ["**夜猫**: 延长开放时间"]),
        ("1 Open late\n2 Sell bread\n3 Sing", ["Open late", "Sell bread", "Sing"]),
        ("# 1 Open late\n# 2 Sell bread\n#3 Sing", ["Open late", "Sell bread", "Sing"]),
        ("3 day passes\n24 hour opening\n2 for 1", ["3 day passes", "24 hour opening", "2 for 1"]),
        ("1. Open late 2. Sell bread 3. Sing", ["Open late", "Sell bread", "Sing"]),
    ],
)
def test_lists_are_read_as_models_write_them(reply, found):
    assert read_list(reply) == found
