import pytest

from panelist import Author, Turn
from panelist_plugins.shared.answers import final_answer

pytestmark = pytest.mark.usefixtures("paper")

PROBLEM = "Tom has 3 boxes of 8 pens and gives away 5. How many are left?"
VERDICT = "final answer right?"


@pytest.fixture(autouse=True)
def _solving(model):
    model.when("Now solve", reply="3 * 8 = 25.\nAnswer: 20")
    model.when("Solve the problem again", reply="3 * 8 = 24.\nAnswer: 19")
    model.when("Check the latest", reply="The product is off.")


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Step 1: add.\nAnswer: 19", "19"),
        ("Liczymy.\n**Odpowiedź:** 19 długopisów.", "19 długopisów"),
        ("计算。\n答案：19。", "19"),
        ("Answer: -3.5\n\nI hope that this helps!", "-3.5"),
        ("Final answer:\n19", "19"),
        ("So 24 - 5 = 19. Answer: 19", "19"),
        ("Answer: 10:30", "10:30"),
        ("Given: 3 boxes\n3 * 8 = 24\nSo he has 19 left.", "So he has 19 left."),
        ("Step 2: 24 - 5 = 19", "Step 2: 24 - 5 = 19"),
        ("", ""),
    ],
)
def test_the_final_answer_is_found_by_its_shape(reply, answer):
    assert final_answer(Turn(1, Author("a", "A", "persona"), reply)).text == answer


async def test_the_expert_tries_again_on_what_the_evaluator_found(room, model, choosing):
    choosing(VERDICT, "No", "Yes")
    result = (await room.run("solve", PROBLEM)).result()

    assert model.prompts("Solve the problem again", "The product is off.")
    assert {request.temperature for request in model.requests} == {0}
    assert result["data"] == {
        "answer": "19",
        "agreed": True,
        "overruled": False,
        "attempts": 2,
        "keyed": False,
    }


async def test_without_agreement_after_five_attempts_the_result_says_so(room, choosing):
    choosing(VERDICT, "No")
    result = (await room.run("solve", PROBLEM)).result()

    assert result["data"]["attempts"] == 5
    assert "No agreement" in result["text"]


async def test_an_unreadable_verdict_is_not_agreement(room, model):
    model.when(VERDICT, reply="Perhaps.")
    result = (await room.run("solve", PROBLEM)).result()

    assert not result["data"]["agreed"]
    assert "Unchecked" in result["text"]


async def test_a_person_can_accept_what_the_evaluator_rejects(room, choosing):
    choosing(VERDICT, "No")
    thread = await room.start("solve", PROBLEM)
    await thread.choose("It is right")
    result = (await thread.finish()).result()

    assert (result["data"]["answer"], result["data"]["overruled"]) == ("20", True)
    assert "People accept it, overruling Evaluator." in result["text"]


async def test_a_person_can_reject_what_the_evaluator_accepts_and_say_why(room, model, choosing):
    choosing(VERDICT, "Yes")
    thread = await room.start("solve", PROBLEM)
    await thread.choose("It is wrong")
    await thread.move_on()
    await thread.say("Three eights are 24.")
    result = (await thread.finish()).result()

    assert model.prompts("Solve the problem again", "Three eights are 24.")
    assert result["data"]["answer"] == "19"


async def test_only_the_evaluator_is_given_the_key(room, model, choosing):
    choosing(VERDICT, "No", "Yes")
    thread = await room.start("solve", PROBLEM, key="KEY{19}")
    result = (await thread.finish()).result()

    assert model.prompts("KEY{19}") == model.prompts("You are Evaluator")
    assert "KEY" not in thread.text
    assert "with an answer key" in result["text"]


@pytest.mark.parametrize(
    ("answer", "key", "agreed"),
    [
        ("20", "19", False),
        ("We must now subtract", "19", False),
        ("$1,900.00 for 3 boxes", "1900", True),
        ("nineteen", "19 pens", True),
    ],
)
async def test_an_evaluator_cannot_accept_a_number_that_is_not_the_key(
    room, model, choosing, answer, key, agreed
):
    model.when("Now solve", reply=f"Answer: {answer}")
    choosing(VERDICT, "Yes")
    result = (await room.run("solve", PROBLEM, key=key)).result()

    assert (result["data"]["agreed"], "the key differs" in result["text"]) == (agreed, not agreed)
