import re

import pytest

from panelist import Author, Turn
from panelist_plugins.critique.quotations import is_in, quotations, rating, skeleton

pytestmark = pytest.mark.usefixtures("paper")

REVIEWING = "Review the entry"
PITCH = "We sell ice to penguins.\nThey don’t have much — and ours is *square*. 冰是方的。"
FILE = [("pitch.txt", PITCH.encode())]


def turn(text):
    return Turn(1, Author("a", "A", "persona"), text)


@pytest.mark.parametrize(
    ("review", "found"),
    [
        ('It says "we sell ICE to penguins. They don\'t".', [True]),
        ("“ours is square” beats “ours is round”", [True, False]),
        ("„We sell … penguins” i «penguins ... We sell»", [True, False]),
        ("The writer's 'They don't have much' isn't the readers' view.", [True]),
        ("「冰是方的」と「冰是圆的」", [True, False]),
        ("> ice to pelicans\nNo.", [False]),
        ('Nothing is quoted, bar "...".', []),
    ],
)
def test_quotations_are_checked_whatever_their_dress(review, found):
    assert [is_in(quotation, [skeleton(PITCH)]) for quotation in quotations(turn(review))] == found


@pytest.mark.parametrize(
    ("review", "value"),
    [
        ("**3/5** Fine.", 3),
        ("Ocena: 2,5 / 5.", 2.5),
        ("Due on 3/5/2027.", None),
        ("12/50 pages", None),
        ("Good.", None),
    ],
)
def test_ratings(review, value):
    assert rating(turn(review)) == value


async def test_reviewers_work_apart_and_peoples_reviews_stay_sealed_until_the_panels_are_in(
    room, model, marking
):
    marking(REVIEWING, "NOTE")
    release = model.hang(REVIEWING, "You are Skeptic")
    thread = await room.start("critique", "Ready?", files=[("maya-pitch.txt", b"A pitch, by Maya.")])
    await thread.enter("2/5. The quokka marker.", by="Sam")
    await thread.move_on()
    assert not any(
        re.search("quokka|NOTE", t.text) for t in (await thread.record()).transcript(backstage=True)
    )
    release.set()
    await room.settle()

    assert "quokka" in thread.text
    assert len(model.prompts(REVIEWING)) == 3
    assert not any(re.search("quokka|NOTE", prompt) for prompt in model.prompts(REVIEWING))
    assert not any(re.search("Maya|maya|Sam", prompt) for prompt in model.prompts())
    assert model.prompts("where do they disagree", "quokka", "NOTE_xEditor")
    assert re.search(r"Review \d: Sam", thread.posts[-1].text)


async def test_invented_quotations_are_flagged_and_disagreement_is_shown(room, model):
    model.when(REVIEWING, reply='4/5. "ours is square" is weak.')
    model.when(REVIEWING, "You are Skeptic", reply='1/5. "we sell sand" is false.')
    model.when("where do they disagree", reply='On whether it can work: "is false", or "hopeless".')
    thread = await room.start("critique", "Ready?", files=FILE)
    await thread.enter("I dislike “ice for pelicans”.", by="Sam")
    text = (await thread.finish()).result()["text"]

    [warning] = [post.text for post in thread.posts if "not in the text" in post.text]
    assert set(re.findall("“(.*)”", warning)) == {"we sell sand", "ice for pelicans", "hopeless"}
    assert "2 of 5" in text
    assert "from 1/5 to 4/5" in text
    assert "On whether it can work" in text


async def test_a_long_piece_is_read_whole_in_parts(room, model):
    model.context = 2048
    model.when(REVIEWING, reply=lambda request: f"3/5. Point {len(model.requests)}. " + "It drags. " * 40)
    text = "\n\n".join(f"Paragraph P{n}. " + "Words and more words. " * 20 for n in range(40))
    thread = await room.start("critique", "Ready?", files=[("long.md", text.encode())])
    record = await thread.finish()

    for name in ("Editor", "Skeptic", "Customer"):
        read = "".join(model.prompts(REVIEWING, f"You are {name}"))
        assert sorted(re.findall(r"Paragraph P(\d+)\.", read), key=int) == [str(n) for n in range(40)]
    condensed = set(re.findall(r"Point \d+", "".join(model.prompts("Condense them"))))
    assert len(condensed) == len(model.prompts(REVIEWING))
    assert not any("[…]" in prompt for prompt in model.prompts())
    assert "What to change" in record.result()["text"]


async def test_a_wrap_up_says_how_much_was_left_unread(room, model):
    model.context = 2048
    thread = await room.start("critique", "Ready?", files=[("long.md", b"Words and words. " * 400)])
    await thread.say("wrap up")

    assert re.search(r"left \d of its parts unread", (await thread.record()).result()["text"])


async def test_several_files_are_reviewed_and_summed_up_one_by_one(room, model):
    model.when(REVIEWING, "Apples", reply='3/5 "Pears" is wrong.')
    thread = await room.start(
        "critique", "", files=[("a.txt", b"Apples first."), ("b.txt", b"Pears second.")]
    )
    await thread.enter("Both are too short.")
    text = (await thread.finish()).result()["text"]

    assert len(model.prompts(REVIEWING)) == 6
    assert not model.prompts(REVIEWING, "Apples", "Pears")
    assert re.findall(r"\*\*Piece (\w)\*\* (\w+)", text) == [("A", "Apples"), ("B", "Pears")]
    assert "0 of 3" in text
    assert thread.text.count("What to change") == 2
    assert len(model.prompts("changes to make", "Both are too short.")) == 2


async def test_people_can_hand_in_pieces_under_no_name_and_review_only_each_others(room, model):
    thread = await room.start("critique", "Our poems", entries="yes", reveal="never")
    await thread.enter("Roses, by Zoltan.", by="Zoltan")
    await thread.enter(by="Ines", files=[("ines.txt", b"Violets.")])
    await thread.move_on()
    [(_, only)] = (await thread.form(by="Ines")).fields[0].options
    assert "Roses" in only
    await thread.enter("Too red.", by="Ines", about=only)
    await thread.finish()

    assert len(model.prompts("changes to make", "Too red.")) == 1
    assert not re.search("Zoltan|[Ii]nes\\b", thread.text + "".join(model.prompts()))


async def test_a_reviewer_who_is_asked_a_question_can_see_the_piece(room, model):
    thread = await room.start("critique", "Ready?", files=FILE)
    await thread.say("Editor, is the first line too short?")

    assert model.prompts("is the first line too short?", "We sell ice")
