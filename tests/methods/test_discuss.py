import re

import pytest

from panelist import Embeddings

OPENING, DISCUSSING, CONVERGING = "Open the discussion", "Take one point", "The discussion is over"


@pytest.mark.parametrize("small", [False, True])
async def test_rounds_are_simultaneous_and_the_first_has_no_peer_text(room, model, marking, small):
    model.small = small
    marking(OPENING, "SAID")
    marking(DISCUSSING, "SAID")
    await room.run("discuss", rounds=5)

    seen = [len(re.findall("SAID_", prompt)) for prompt in model.prompts()]
    assert seen == [4 * n for n in range(5) for _ in range(4)]


@pytest.mark.parametrize(
    "reply",
    [
        "I agree, thank you all!",
        "Zgadzam się, dziękuję!",
        "What wonderful points from everyone here. I agree completely with all that has been said so far, "
        "and I would like to thank each of you for such a thoughtful and inspiring discussion.",
    ],
)
async def test_personas_that_only_agree_end_the_discussion_early(room, model, marking, reply):
    marking(OPENING, "SAID")
    model.when(DISCUSSING, reply=reply)
    thread = await room.start("discuss", rounds=8)
    record = await thread.finish()

    assert len(model.prompts(DISCUSSING)) == 4
    assert "ends early" in thread.text
    assert record.result()["items"]


@pytest.mark.parametrize(("nearness", "rounds"), [(0.2, 1), (0.5, 3)])
async def test_thanks_in_many_wordings_are_told_from_new_points_by_their_distance(
    room, model, marking, nearness, rounds
):
    async def embed(texts, language="English"):
        """Each text is unlike all of the others, and as near to the topic as is given."""
        own = [[(1 - nearness**2) ** 0.5 * (n == k) for k in range(len(texts))] for n in range(len(texts))]
        return Embeddings([[1.0] + [0.0] * len(texts), *([nearness, *row] for row in own[1:])], "semantic")

    model.embed = embed
    marking("Use at most", "SAID")
    await room.run("discuss", ideas=0)

    assert len(model.prompts(DISCUSSING)) == 4 * rounds


async def test_a_persona_that_only_restates_its_opening_is_asked_again(room, model, marking):
    opening = "Lend out guitars, and hold a concert once the borrowers have learnt three chords."
    model.when(OPENING, reply=opening)
    model.when(DISCUSSING, reply=opening)
    marking("only copies", "FRESH")
    thread = await room.start("discuss", rounds=3)
    await thread.finish()

    assert (thread.text.count(opening), thread.text.count("FRESH_")) == (4, 4)


async def test_a_persona_that_restates_it_twice_passes(room, model):
    model.when(OPENING, reply="Lend out guitars.")
    model.when(DISCUSSING, reply="Lend out guitars.")
    thread = await room.start("discuss", rounds=5)
    record = await thread.finish()

    assert thread.text.count("passes: the reply could not be used") == 4
    assert record.result()["items"]


async def test_a_persons_remark_earns_another_round(room, model):
    model.when(DISCUSSING, reply=lambda request: "Quite so." if "Agreed." in request.user else "Agreed.")
    release = model.hang(OPENING)
    thread = await room.start("discuss", rounds=8)
    await thread.say("What about music?")
    release.set()
    await room.settle()

    assert len(model.prompts(DISCUSSING)) == 8


async def test_the_final_lists_are_kept_and_merged_and_an_idea_can_be_debated(room, model):
    model.when(CONVERGING, "You are Artist", reply="1. Paint murals by night\n2. Lend guitars for free")
    model.when(CONVERGING, "You are Builder", reply="Ideas:\n- Lend guitars for free\n- Open a workshop")
    thread = await room.start("discuss", panel="artist,builder", rounds=2)
    record = await thread.finish()

    assert sum(turn.kind == "list" for turn in record.transcript(backstage=True)) == 2
    ideas = {item["text"]: set(item["authors"]) for item in record.result()["items"]}
    assert len(ideas) == 3
    assert ideas["Lend guitars for free"] == {"Artist", "Builder"}
    await thread.say("debate #3")
    assert (await (await thread.latest()).record()).topic == "Open a workshop"


async def test_with_no_list_asked_for_each_hands_in_a_whole_answer(room, marking):
    marking(CONVERGING, "FINAL")
    items = (await room.run("discuss", ideas=0, rounds=2)).result()["items"]

    assert [item["text"][:5] for item in items] == ["FINAL"] * 4
