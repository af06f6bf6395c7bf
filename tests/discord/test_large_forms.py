"""Forms of forty fields, and posts of a dozen buttons."""

from dataclasses import replace

import pytest

from panelist.views import Attach, Button, Choice, Form, Notice, Text

SCALE = tuple((str(n), f"{n} of 5") for n in range(1, 6))
FIELDS = (*(Choice(f"f{n}", f"Idea {n}", SCALE, required=n % 2 == 0) for n in range(39)), Text("why", "Why"))
REQUIRED = {f"Idea {n}": ["3 of 5"] for n in range(0, 39, 2)} | {"Why": "Cheap"}
# The longest command and argument that a button may have.
SCORES = Form("Score", "c" * 40, "a" * 50, FIELDS)


def refuses_a_one(form):
    def refill(field, answers):
        if isinstance(field, Choice):
            chosen = answers.choices.get(field.name, ())
            return replace(field, value=chosen, error="Too low." * (chosen == ("1",)))
        return replace(field, value=answers.texts[field.name]) if isinstance(field, Text) else field

    async def reply(event):
        if not event.answers:
            return form
        fields = tuple(refill(field, event.answers) for field in form.fields)
        return replace(form, fields=fields) if any(field.error for field in fields) else Notice("Thanks")

    return reply


@pytest.fixture
async def board(discord, seam, home):
    buttons = (Button("Score", SCORES.command, SCORES.argument, opens_form=True),)
    await seam.platform.send(home.place, seam.post("Board", buttons=buttons), again=False)
    seam.reply = refuses_a_one(SCORES)
    return discord.read(home.thread)[0]


async def fill(person, message, button, values):
    """Go through the pages. Gives the last answer, and the numbers of the pages that were shown."""
    pages = []
    while button:
        page = await person.press(message, button)
        pages.append(int(page.result.modal["title"].split("(")[1].split("/")[0]))
        answer = await person.submit(page, {label: values[label] for label in page.fields if label in values})
        message = answer.messages[-1]
        button = "Continue" * ("Continue" in message.buttons)
    return answer, pages


async def test_only_the_pages_with_errors_are_shown_again_and_the_rest_is_kept(seam, maya, board):
    wrong = {"Idea 17": ["1 of 5"], "Idea 32": ["1 of 5"]}
    refused, pages = await fill(maya, board, "Score", REQUIRED | wrong)
    assert (pages, len(seam.events)) == ([1, 2, 3, 4, 5, 6, 7, 8], 2)
    assert "**Idea 17**: Too low.\n**Idea 32**: Too low." in refused.text

    done, pages = await fill(maya, refused.messages[0], "Correct it", {"Idea 17": [], "Idea 32": ["3 of 5"]})
    assert (done.text, pages) == ("Thanks", [4, 7])
    answers = seam.events[-1].answers
    assert (answers.choices, answers.texts) == ({f"f{n}": ("3",) for n in range(0, 39, 2)}, {"why": "Cheap"})


async def test_a_refused_form_can_be_reviewed_from_its_start(seam, maya, board):
    refused, _ = await fill(maya, board, "Score", REQUIRED | {"Idea 38": ["1 of 5"]})
    changes = {"Idea 1": ["5 of 5"], "Idea 38": ["2 of 5"]}
    done, pages = await fill(maya, refused.messages[0], "Review every page", changes)
    assert (done.text, len(pages)) == ("Thanks", 8)
    assert [seam.events[-1].answers.chosen(name) for name in ("f0", "f1", "f38")] == ["3", "5", "2"]


async def test_a_refused_form_asks_for_its_file_again(seam, maya, board):
    seam.reply = refuses_a_one(replace(SCORES, fields=(Attach("file", "File"), *FIELDS[:12])))
    file = {"File": [("notes.md", b"Notes")]}
    refused, _ = await fill(maya, board, "Score", REQUIRED | file | {"Idea 10": ["1 of 5"]})
    _, pages = await fill(maya, refused.messages[0], "Correct it", file | {"Idea 10": ["2 of 5"]})
    assert (pages, [upload.name for upload in seam.events[-1].answers.uploads]) == ([1, 3], ["notes.md"])


async def test_each_of_twelve_buttons_with_one_label_means_its_own_thing(discord, seam, general, maya):
    buttons = tuple(Button("More", "more", f"#{n // 2}") for n in range(12))
    await seam.platform.open(seam.place(general), seam.card(buttons=buttons), again=False)
    for n in range(12):
        await maya.press(discord.read(general)[0], "More", n)
    assert [event.argument for event in seam.events] == [button.argument for button in buttons]
