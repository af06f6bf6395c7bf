import json
from pathlib import Path

import pytest

from panelist.evaluation.rival import read_final

WORD_FOR_WORD = (
    "First jot down 30 ideas of a few words each. Then go over them, and make them bolder and more different "
    "from each other.\nThen write FINAL, and under it the 12 that you would really recommend and that most "
    "people would not think of, no two of a kind, one a line, in the form\n1. **Short Name**: at most 30 words."
)
JOTTINGS = "".join(f"{n}. final touch {n}\n" for n in range(1, 31))


async def test_the_rival_gets_the_prompt_and_nothing_else(report, server):
    Path("t.txt").write_text("Fill a hall")
    server.reply = lambda body: f"{JOTTINGS}FINAL\n1. **Choir**: Sing."
    [result] = (await report("t.txt", "--methods", "rival"))["results"]
    [request] = server.requests
    assert request["messages"] == [{"role": "user", "content": f"Fill a hall\n{WORD_FOR_WORD}"}]
    assert result["items"] == ["Choir: Sing."]


async def test_asked_for_more_it_sees_the_whole_conversation(report, server):
    Path("t.txt").write_text("Fill a hall")
    replies = [f"jot {n}\nFINAL\n1. Idea {n}" for n in range(3)]
    server.reply = lambda body: replies[len(server.requests) - 1]
    await report("t.txt", "--methods", "rival", "--more", 1)
    found = await report("t.txt", "--methods", "rival", "--more", 2)
    last = server.requests[-1]["messages"][0]["content"]
    places = [last.index(part) for part in (f"Fill a hall\n{WORD_FOR_WORD}", *replies[:2])]
    assert (places, last.count("Give me 12 more"), len(server.requests)) == (sorted(places), 2, 3)
    [result] = found["study"]["results"]
    assert result["ideas"] == ["Idea 0", "Idea 1", "Idea 2"]
    assert (result["scores"]["calls"], result["scores"]["whole-calls"]) == (1, 3)


async def test_every_contender_and_the_judge_get_the_brief_and_constraints(report, server):
    Path("t.json").write_text(
        json.dumps([{"task": "Fill a hall", "brief": "It is cold", "constraints": ["No gin"]}])
    )
    server.reply = lambda body: "1, 3, 3, -, no" if body["model"] == "j" else "1. Sing"
    command = ("t.json", "--methods", "solo,rival", "--option", "constraints=No dogs", "--metrics", "keepers")
    await report(*command, "--judge", "j")
    assert len(server.requests) == 3
    for body in server.requests:
        assert all(part in json.dumps(body) for part in ("It is cold", "No gin", "No dogs"))
    Path("t.json").write_text(
        json.dumps([{"task": "Fill a hall", "brief": "It is hot", "constraints": ["No gin"]}])
    )
    await report(*command)
    assert ["It is hot" in json.dumps(body) for body in server.requests[3:]] == [True, True]


async def test_it_takes_sampling_options_and_says_which_others_it_ignores(report, server):
    found = await report("topics", "--limit", 1, "--methods", "rival[temperature=0.3 length=20 model=big]")
    assert [(body["temperature"], body["model"]) for body in server.requests] == [(0.3, "big")]
    assert any("ignores length;" in note for note in found["notes"])


async def test_on_problems_it_is_still_solo_with_the_same_budget(report, server):
    Path("p.csv").write_text("question,answer\nHow many?,7")
    server.reply = lambda body: "Answer: 7"
    ours, rival = (await report("p.csv", "--methods", "solo[runs=3],rival"))["results"]
    assert (rival["sessions"], rival["scores"]) == (ours["sessions"], {"accuracy": 1})


@pytest.mark.parametrize(
    "reply",
    [
        f"{JOTTINGS}\nFINAL\n1. **Choir**: Sing well.\n2. **Fair**: Sell.",
        f"{JOTTINGS}\n## **FINAL:**\n\n**1. Choir**: Sing well.\n\n**2. Fair:** Sell.\n\nFinal thoughts: enjoy!",
        f"FINAL comes last.\n{JOTTINGS}Final list\n1) **Choir** — Sing\n   well.\n2) **Fair.** Sell.\n3) Spare",
        f"{JOTTINGS}FINAL\n- **Choir**: Sing well.\n- **Fair**: Sell.",
        f"{JOTTINGS}FINAL\n1. **Choir**: Sing well.\n2. **Fair**: Sell.\nNext steps:\n1. Book it",
        f"{JOTTINGS}My picks:\n1. **Choir**: Sing well.\n2. **Fair**: Sell.",
    ],
    ids=range(6),
)
def test_only_the_final_list_is_read(reply):
    assert read_final(reply, 2) == ["Choir: Sing well.", "Fair: Sell."]


@pytest.mark.parametrize("reply", ["", JOTTINGS, "1. jot\n2. jot\nFINAL"], ids=range(3))
def test_jottings_never_pass_for_the_final_list(reply):
    assert read_final(reply, 12) == []
