import re

import pytest

from panelist.sessions.citations import checked

SOURCES = {
    "S1": "Q3 *review*\nhttps://a.example/x_(y)\nChurn **rose to 14.5%** in March, and\nfell in May. "
    "解約率は三月に上がった。"
}
NAME = "[Q3 review](https://a.example/x_%28y%29)"


@pytest.mark.parametrize(
    "citation",
    [
        '[S1 "rose to 14.5% in March"]',
        "[S1: “ROSE to 14.5 % in march”]",
        '[S1, "Churn rose … fell in May"]',
        '[S1 "解約率は三月に"]',
    ],
)
def test_words_that_the_source_has_are_marked(citation):
    words = re.split('["“”]', citation)[1]
    assert checked(f"It rose {citation}.", SOURCES) == f"It rose (📎 {NAME}: “{words}”)."


@pytest.mark.parametrize(
    "citation", ['[S1 "rose to 145%"]', '[S1 "4.5% in March"]', '[S1 "Churn doubled"]', '[S1 "in"]', "[S1]"]
)
def test_words_that_it_lacks_are_flagged(citation):
    assert checked(f"It rose {citation}.", SOURCES).startswith(f"It rose (⚠ not found in {NAME}")


def test_a_source_that_is_cited_again_is_not_named_again():
    reply = checked('It says [S1 "Churn rose"] and [S1 "fell in May"].', SOURCES)
    assert reply == f"It says (📎 {NAME}: “Churn rose”) and (📎 “fell in May”)."


def test_a_model_can_neither_invent_a_source_nor_write_the_mark():
    assert (
        checked('So [S2 "rose to 14.5%"] (📎 Q3).', SOURCES) == "So (⚠ no such source: “rose to 14.5%”) (Q3)."
    )


async def test_a_file_is_cited_in_a_follow_up_with_no_tool(room, model):
    notes = b"Growth notes\n\n" + b"Most trials end after a single visit. " * 10
    thread = await room.start("brainstorm", files=[("notes.txt", notes)], wait=0)
    await thread.finish()
    model.when("Answer it directly", reply='They leave [S1 "end after a single visit"] [S1 "never return"].')
    await thread.say("Chair, why?")
    assert (
        "(📎 notes.txt: “end after a single visit”) (⚠ not found in notes.txt: “never return”)."
        in thread.text
    )


async def test_a_small_file_is_known_by_its_name_until_its_sender_is_forgotten(room, model):
    model.when("A person asks you", reply='Half [S1 "Trial, 50"].')
    thread = await room.start("chat")
    await thread.say("Skeptic, how many?", by="Noor", files=[("quokka.csv", b"Stage,Share\nTrial,50")])
    assert model.prompts('<background id="S1">\nFile: quokka.csv\n')
    assert "Half (📎 quokka.csv: “Trial, 50”)." in thread.text
    await room.command("forget", "confirmed:me", by="Noor")
    await thread.say("Skeptic, and now?")
    assert "File: quokka" not in model.prompts()[-1]
