"""A workshop and a sketch, through the real SDK."""

import pytest

from panelist.config import ImageModel
from panelist.platforms.discord import forms
from panelist.views import Form, Text

STORY = "\n\n".join(
    f"Paragraph {n} of the tale goes on for a little while, and then it stops." for n in range(120)
)


@pytest.fixture
def post(discord, general):
    def found(words):
        return next((m for t in discord.threads(general) for m in discord.read(t) if words in m.text), None)

    return lambda words: discord.until(lambda: found(words))


async def test_a_writer_with_closed_dms_fetches_their_feedback_and_revises(
    discord, serving, general, maya, post
):
    ola = discord.person("ola")
    ola.close_dms()
    async with serving():
        await maya.slash(general, "panel workshop", topic="Short stories", reviewers=0)
        entering = await post("Hand in a piece")
        mine = {
            "What would you like feedback on?": "Is the end earned?",
            "Or upload a file": [("a.txt", STORY.encode())],
        }
        await ola.submit(await ola.press(entering, "Hand in privately"), mine)
        await maya.submit(await maya.press(entering, "Hand in privately"), {"Draft": "A short one."})
        await maya.press(entering, "Move on")
        reading, piece = await post("has been dealt"), await post("Paragraph 0")
        assert list(piece.files.values()) == [STORY.encode()]
        assert "Paragraph 20" in (await maya.press(piece, "Read it here")).text
        form = await maya.press(reading, "Give feedback")
        assert "Its writer asks: Is the end earned?" in str(form.fields)
        await maya.submit(form, {"Review": "The end is QUOKKA."})
        await ola.submit(await ola.press(reading, "Give feedback"), {"Review": "Too WOMBAT."})
        await discord.until(lambda: any("WOMBAT" in m.text for m in discord.read(maya.dm)))
        revising = await post("hand in a new draft")

    async with serving():
        fetched = await ola.press(await post("feedback is ready"), "My feedback")
        assert (fetched.private, "QUOKKA" in fetched.text, "WOMBAT" in fetched.text) == (True, True, False)
        form = await ola.press(revising, "Revise privately")
        assert list(form.fields)[:3] == ["Draft", "Draft (part 2)", "Draft (part 3)"]
        first = form.fields["Draft"]["value"]
        await ola.submit(form, {"Draft": f"A new opening. {first}"})
        await maya.press(revising, "Move on")
        await post("The workshop's pieces")
        assert list((await post("A new opening.")).files.values()) == [f"A new opening. {STORY}".encode()]
    assert not any("QUOKKA" in m.text or "<@" in m.text for m in discord.read(piece.channel))


@pytest.mark.parametrize("text", [STORY, STORY[:3900], "x" * 9000, "a \n\n\n b\n\nc" * 900], ids=len)
def test_a_long_value_comes_back_whole_from_boxes_that_have_room(text):
    boxes = forms.FormProgress.of(Form("Revise", "answer", "", (Text("text", "Draft", text),))).entered
    assert forms.by_field(boxes)[0] == {"text": text}
    assert max(map(len, boxes.values())) <= 3500


async def test_a_sketch_is_shown_and_goes_with_its_idea(discord, serving, model, general, maya, post):
    model.image_model = ImageModel(model="painter")
    async with serving():
        await maya.slash(general, "panel brainstorm", topic="Teenagers", wait="0", top=0, frame=False)
        thread = (await post("#1")).channel
        maya.say(thread, "!sketch #1")
        [picture] = (await post("A sketch")).files.values()
        assert picture.startswith(b"\x89PNG")
        maya.say(thread, "!remove #1")
        await discord.until(lambda: not any(m.files for m in discord.read(thread)))
