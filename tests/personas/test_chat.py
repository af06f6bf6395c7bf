from dataclasses import replace

import pytest

from panelist.commands import personas as commands
from panelist.commands.persona_forms import read_persona_form
from panelist.config import Access
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.persona import Persona
from panelist.personas.writer import to_toml
from panelist.views import Form
from tests.personas.conftest import MEMBER, NURSE


async def test_a_persona_is_made_seated_edited_and_removed_through_forms(room, invoke, use):
    await use(await use(await invoke("personas"), "New persona"), **NURSE)
    thread = await room.start("chime", panel="Night Nurse")
    assert str(thread.posts[0].speaker) == "🌙 Night Nurse"

    picker = await use(await invoke("personas"), "Edit or remove")
    form = await use(await use(picker, choices={"which": ("night-nurse",)}), "Edit")
    assert form.fields[1].value == NURSE["prompt"]
    saved = await use(form, **NURSE | {"prompt": "You ask about noon."})
    await thread.finish()
    assert not room.model.prompts("noon"), "a running session keeps the version it began with"
    await room.restart()
    await room.run("chime", panel="night-nurse")
    assert room.model.prompts("noon")

    await use(await use(saved, "Remove"), "Remove for good")
    with pytest.raises(UsageError, match="Unknown persona"):
        await room.start("chime", panel="night-nurse")


async def test_a_panel_is_made_and_keeps_its_members_from_being_removed(room, invoke, use):
    nurse = await invoke("persona-edit", **NURSE)
    form = await use(await invoke("personas"), "New panel")
    panel = await use(form, name="Ward Round", choices={"personas": ("night-nurse", "skeptic")})
    assert [p.id for p in (await room.run("chime", panel="ward round")).panel] == ["night-nurse", "skeptic"]
    assert "sits on ward-round" in (await use(nurse, "Remove")).text
    await use(await use(panel, "Edit"), choices={"personas": ("artist",)})
    assert [p.id for p in (await room.run("chime", panel="ward-round")).panel] == ["artist"]


@pytest.mark.parametrize("elsewhere", [{"space": "other"}, {"platform": "other"}, {"space": ""}])
async def test_a_servers_personas_are_its_own(room, invoke, elsewhere):
    await invoke("persona-edit", **NURSE)
    place = replace(room.place, **elsewhere)
    assert "night-nurse" not in (await invoke("personas", place=place)).text
    assert (await invoke("persona-confirm", "night-nurse", place=place)).error
    assert "night-nurse" in (await invoke("personas")).text


@pytest.mark.parametrize("command", [c.name for c in commands.COMMANDS if not c.slash])
@pytest.mark.parametrize("submitted", [{}, NURSE | {"prompt": "Changed."}])
async def test_every_click_and_submission_checks_who_is_asking(room, invoke, command, submitted):
    await invoke("persona-edit", **NURSE)
    before = await room.app.roster.own(room.place)
    assert "Only an admin" in (await invoke(command, "night-nurse", by=MEMBER, **submitted)).text
    assert await room.app.roster.own(room.place) == before


async def test_a_permitted_role_may_edit_until_it_is_taken_away(room, invoke, use):
    assert (await invoke("personas", by=MEMBER)).buttons == ()
    await room.restart(access=Access(persona_editors=("writers",)))
    form = await use(await invoke("personas", by=MEMBER), "New persona", by=MEMBER)
    assert (await use(form, by=replace(MEMBER, roles=frozenset()), **NURSE)).error
    assert "Saved" in (await use(form, by=MEMBER, **NURSE)).text


async def test_chat_sets_only_a_personas_words(room, invoke):
    extra = dict.fromkeys(("knowledge", "picture", "provider", "model", "id"), "notes.md")
    text = 'Hi"\nknowledge = "notes.md"'
    await invoke("persona-edit", name="../Nurse", prompt=text, **extra)
    assert (await room.app.roster.own(room.place)).personas == {"nurse": Persona("nurse", "../Nurse", text)}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "Chair"),
        ("name", "auto"),
        ("name", "product"),
        ("name", "?!"),
        ("prompt", " "),
        ("emoji", "moon"),
    ],
)
async def test_a_wrong_value_brings_the_form_back_with_all_that_was_typed(invoke, field, value):
    typed = NURSE | {field: value}
    form = await invoke("persona-edit", **typed)
    assert [f.name for f in form.fields if f.error] == [field]
    assert {f.name: f.value for f in form.fields if f.value} == typed


async def test_a_submission_that_arrives_twice_is_saved_once_but_overwrites_nothing(invoke):
    for _ in range(2):
        assert "Saved" in (await invoke("persona-edit", **NURSE)).text
    assert isinstance(await invoke("persona-edit", **NURSE | {"prompt": "Another."}), Form)


async def test_a_server_can_own_no_more_than_a_form_can_offer(invoke, monkeypatch):
    monkeypatch.setattr(commands, "CHOICES", 1)
    await invoke("persona-edit", **NURSE)
    assert "at most 1" in (await invoke("persona-edit", name="Two", prompt="x")).fields[0].error


async def test_the_longest_name_fits_in_a_button(invoke, use):
    saved = await invoke("persona-edit", name="批" * 80, prompt="x")
    buttons = [*saved.buttons, *(await use(saved, "Remove")).buttons]
    assert max(len(button.command + button.argument) for button in buttons) <= 90


async def test_anyone_can_look_at_a_persona_or_a_panel(invoke):
    assert "one assumption" in (await invoke("personas", "Skeptic", by=MEMBER)).text
    assert "white-hat" in (await invoke("personas", "six hats", by=MEMBER)).text
    assert 'did you mean "skeptic"' in (await invoke("personas", "sceptic", by=MEMBER)).text


def test_a_bundled_persona_that_is_edited_or_saved_is_no_longer_bundled():
    bundled = Persona("artist", "Artist", "You paint.", bundled=True)
    assert "bundled" not in to_toml(bundled)
    assert not read_persona_form(Answers(NURSE), bundled, ()).bundled


async def test_the_groups_own_persona_is_asked_in_mid_sentence_without_a_seat(room, invoke):
    await invoke("persona-edit", **NURSE)
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    room.model.means("would the night nurse like it?", "ask", "night-nurse")
    assert "`!seat night-nurse`" in (await thread.say("would the night nurse like it?")).text
    assert "night-nurse (Night Nurse)" in room.model.prompts("would the night nurse like it?")[0]
    await thread.finish()
    await thread.say("would the night nurse like it?")
    assert thread.posts[-1].speaker.name == "Night Nurse"
