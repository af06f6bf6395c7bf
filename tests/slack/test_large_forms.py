"""Forms of forty fields and posts of a dozen buttons, with a stand-in for the router."""

import json
from dataclasses import replace

import pytest

from panelist.events import Place
from panelist.platforms.slack import modals
from panelist.testing.slack import blockkit
from panelist.views import Button, Choice, Form, Notice, Post, Text

SCALE = tuple((str(n), f"{n} of 5") for n in range(1, 6))
SCORES = Form(
    "Score",
    "score",
    "s1",
    (*(Choice(f"f{n}", f"Idea {n}", SCALE, required=n % 2 == 0) for n in range(39)), Text("why", "Why")),
)


@pytest.fixture
def events(office, monkeypatch):
    """What reaches the router. It opens the form, and refuses a 1 for the last idea."""
    heard = []

    async def handle(event):
        heard.append(event)
        if not event.answers:
            return SCORES if event.command == "score" else Notice("Thanks")
        if event.answers.chosen("f38") != "1":
            return Notice("Thanks")
        return replace(
            SCORES, fields=tuple(replace(f, error="Too low." * (f.name == "f38")) for f in SCORES.fields)
        )

    monkeypatch.setattr(office.app.router, "handle", handle)
    return heard


async def post(office, *buttons):
    place = Place("slack", "T0HOME", office.channel.id)
    await office.platform.send(place, Post("k", "Board", buttons=buttons), again=False)
    return office.channel.messages[-1]


async def test_forty_fields_come_back_whole_after_an_error_near_the_end(office, events, monkeypatch):
    monkeypatch.setattr("panelist.platforms.slack.interactions._MODAL_TIMEOUT", 2.5)
    maya = office.maya
    await maya.press(await post(office, Button("Score", "score", "s1", opens_form=True)), "Score")
    await maya.submit(
        {f"Idea {n}": "3 of 5" for n in range(0, 38, 2)} | {"Idea 38": "1 of 5", "Why": "Cheap"}
    )
    assert maya.modal.errors == {"Idea 38": "Too low."}
    assert (await office.told(maya, maya.submit({"Idea 38": "3 of 5"}))).text == "Thanks"
    assert events[-1].answers.choices == {f"f{n}": () if n % 2 else ("3",) for n in range(39)}
    assert events[-1].answers.texts == {"why": "Cheap"}


async def test_each_of_twelve_buttons_with_one_label_means_its_own_thing(office, events):
    board = await post(office, *(Button("More", "more", f"#{n}") for n in range(12)))
    for n in range(12):
        await office.told(office.maya, office.maya.press(board, "More", n))
    assert [event.argument for event in events] == [f"#{n}" for n in range(12)]


@pytest.mark.parametrize("shared", [True, False])
def test_forty_menus_of_long_options_fit_one_modal(shared):
    def options(field):
        return tuple((f"{n}" * 80, f"{'idea ' * 30} end{n}-{0 if shared else field}.") for n in range(10, 22))

    fields = tuple(Choice(f"f{n}", f"Rank {n}", options(n)) for n in range(40))
    view = modals.form(
        Form("A title too long for a modal", "rank", "", fields), modals.Origin("C1"), ask_channel=True
    )
    blockkit.check_view(view)
    assert sum(block["type"] == "input" for block in view["blocks"]) == 41
    assert blockkit.read(view["blocks"]).count("end21-0.") == 1


def test_a_modal_that_the_first_release_opened_can_still_be_read():
    view = {
        "private_metadata": json.dumps(
            {"channel": "C1", "thread": "1.2", "beside": "1.2", "command": "answer"}
        )
    }
    assert modals.Origin.of(view) == modals.Origin("C1", "1.2", "1.2", command="answer")
