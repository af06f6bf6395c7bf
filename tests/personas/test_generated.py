import json

import pytest

from panelist.errors import UsageError
from panelist.events import Person
from panelist.personas.drafts import Draft
from panelist.testing import check_resumable

ADMIN = Person("a", "Ada", admin=True, trusted=True)


def draft(role, **rest):
    return json.dumps({"role": role, "knows": "shelves", "wants": "quiet", "asks": "Why?"} | rest)


async def test_each_seat_is_cast_from_its_own_standpoint_and_then_speaks(room):
    room.model.when("hands-on", reply=draft("youth librarian", emoji="📚"))
    record = await room.run("chime", panel="auto")
    first = record.panel[0]
    assert (str(first.speaker), first.speciality) == ("📚 Youth librarian", "shelves")
    assert [persona.generated for persona in record.panel] == [True] * 3
    assert len(set(room.model.prompts("Cast one panelist", "teenagers"))) == 3
    assert room.model.prompts("You are Youth librarian", "Speak again")


@pytest.mark.parametrize("role", ["Librarian", "Chair", "Critic"])
async def test_a_model_that_repeats_itself_still_gives_distinct_personas(room, role):
    room.model.when("Cast one panelist", reply=draft(role, emoji="📚"))
    panel = (await room.run("chime", panel="auto")).panel
    assert len({p.id for p in panel} - {"chair"}) == len({p.emoji for p in panel}) == 3


@pytest.mark.parametrize("reply", ["I cannot.", draft(" "), draft("<job or role, 1 to 3 words>")])
async def test_a_seat_that_the_model_cannot_fill_gets_a_stand_in_and_says_so(room, reply):
    room.model.when("hands-on", reply=reply)
    thread = await room.start("chime", panel="auto")
    assert (await thread.finish()).row.status == "finished"
    assert "have a general one: Practitioner." in thread.text


async def test_a_small_model_is_given_the_roles_and_only_fills_them_in(room):
    room.model.small = True
    room.model.when("one panelist", reply=draft("Librarian"))
    panel = (await room.run("chime", panel="auto")).panel
    assert [persona.name for persona in panel[:2]] == ["Practitioner", "User"]
    assert panel[2].name not in ("Librarian", "Outsider")
    assert all("You keep asking: Why?" in persona.prompt for persona in panel)


def test_a_small_models_litter_is_cleaned_away():
    litter = {"role": '1. **Bus driver**: drives", "x": {', "knows": ["routes", "fares"], "emoji": "🧑‍✈️🚌"}
    persona = Draft(**litter, wants="- Peace.", asks="“Who pays?”").persona()
    assert (str(persona.speaker), persona.speciality) == ("🧑‍✈️ Bus driver", "routes, fares")
    assert persona.prompt == "What you want: Peace. You keep asking: Who pays?"


async def test_a_cast_survives_a_crash_at_every_step(room):
    assert await check_resumable(room, "chime", panel="auto") > 3


async def test_a_cast_is_saved_from_the_command_line_without_displacing_anyone(room, cli):
    room.model.when("hands-on", reply=draft("Economist"))
    record = await room.run("chime", panel="auto")
    assert "--panel economist-2," in await cli("save", record.row.id)
    assert "already saved" in await cli("save", record.row.id)
    bundled, saved = (await room.app.roster.catalogue(None)).seat(["economist", "economist-2"])
    assert (bundled.generated, saved.generated) == (False, True)
    assert saved.describe() == record.panel[0].describe()


async def test_a_cast_is_saved_in_chat_by_those_who_may(room):
    thread = await room.start("chime", panel="auto")
    assert (await thread.say("!personas save")).error
    assert "Saved" in (await thread.say("!personas save", by=ADMIN)).text
    assert "already saved" in (await thread.say("!personas save", by=ADMIN)).text
    assert (await room.app.roster.own(room.place)).personas == {
        p.id: p for p in (await thread.record()).panel
    }


async def test_a_session_with_no_cast_has_nothing_to_save(room, cli):
    with pytest.raises(UsageError, match="no generated personas"):
        await cli("save", (await room.run("chime")).row.id)
