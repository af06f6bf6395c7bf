import pytest

from panelist.events import Deleted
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
    assert checked(f"It rose {citation}.", SOURCES) == f"It rose (📎 {NAME})."


@pytest.mark.parametrize(
    "citation", ['[S1 "rose to 145%"]', '[S1 "4.5% in March"]', '[S1 "Churn doubled"]', '[S1 "in"]', "[S1]"]
)
def test_words_that_it_lacks_are_flagged(citation):
    assert checked(f"It rose {citation}.", SOURCES) == f"It rose (⚠ not found in {NAME})."


def test_a_model_can_neither_invent_a_source_nor_write_the_mark():
    assert checked('So [S2 "rose to 14.5%"] (📎 Q3).', SOURCES) == "So (⚠ no such source) (Q3)."


async def test_a_file_is_cited_in_a_follow_up_with_no_tool(room, model):
    notes = b"Growth notes\n\n" + b"Most trials end after a single visit. " * 10
    thread = await room.start("brainstorm", files=[("notes.txt", notes)], wait=0)
    await thread.finish()
    model.when("Answer it directly", reply='They leave [S1 "end after a single visit"] [S1 "never return"].')
    await thread.say("Chair, why?")
    assert "They leave (📎 notes.txt: “end after a single visit”) (⚠ not found in notes.txt)." in thread.text


async def test_a_small_file_is_known_by_its_name_until_its_sender_is_forgotten(room, model):
    model.when("A person asks you", reply='Half [S1 "Trial, 50"], by [S1 "stage … share"].')
    thread = await room.start("chat")
    await thread.say("Skeptic, how many?", by="Noor", files=[("quokka.csv", b"Stage,Share\nTrial,50")])
    assert model.prompts('<background id="S1">\nFile: quokka.csv\n')
    assert "Half (📎 quokka.csv: “Trial,50”), by (📎 “Stage … Share”)." in thread.text
    await room.command("forget", "confirmed:me", by="Noor")
    await thread.say("Skeptic, and now?")
    assert "File: quokka" not in model.prompts()[-1]


async def test_cited_words_go_when_their_message_is_deleted(room, model):
    model.when("A person asks you", reply='It says [S1 "lost $4,000 in May"].')
    thread = await room.start("chat")
    await room.send(
        said := thread.message("Skeptic, why?", files=[("a.txt", b"The kiosk lost\n$4,000 in May.")])
    )
    assert "It says (📎 a.txt: “lost $4,000 in May”)." in thread.text
    assert "\ufdd0" not in str(room.chat.previews)
    await room.send(Deleted(said.id, said.place))
    assert "4,000" not in thread.text


async def test_a_long_message_is_not_named_by_its_opening_words(room, model):
    thread = await room.start("brainstorm", ideas=3, wait="0")
    await thread.finish()
    model.means(news := "Results are in. " * 15 + "Only 22% replied.", "fact")
    await thread.say(news)
    model.when("The topic is a question", reply='It flopped [S1 "only 22% replied"].')
    await thread.say("Chair, how did it go?")
    assert thread.posts[-1].text == "It flopped (📎 from the chat: “Only 22% replied”)."
