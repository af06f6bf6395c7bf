import pytest
from PIL import Image

from panelist.errors import UsageError
from panelist.persona import Panel, Passage, Persona
from panelist.personas import folder as folder_module
from panelist.personas.roster import Roster

NURSE = 'name = "Night Nurse"\nprompt = "You ask what happens at 3 a.m."\n'
PLUGINS = {"artist": Persona("artist", "Artist", "Paints."), "critic": Persona("critic", "批评家", "Doubts.")}


@pytest.fixture
def roster(folder):
    return Roster(folder.parent, PLUGINS, {"duo": Panel("duo", ("artist", "critic"))}, None)


@pytest.fixture
def seat(roster):
    async def seat(*names):
        return (await roster.catalogue(None)).seat(names)

    return seat


async def test_ids_names_and_panels_seat_each_persona_once_in_order(folder, seat):
    (folder / "Nurse.TOML").write_text(NURSE)
    seated = await seat("批评家", " night NURSE", "DUO", "nurse", "")
    assert [persona.id for persona in seated] == ["critic", "nurse", "artist"]


async def test_an_unknown_persona_suggests_the_nearest(seat):
    with pytest.raises(UsageError, match='Unknown persona "Artsit"; did you mean "artist"') as caught:
        await seat("Artsit")
    assert caught.value.field == "panel"


async def test_a_name_that_two_share_asks_for_an_id(folder, seat):
    for name in ("a.toml", "b.toml.txt"):
        (folder / name).write_text(NURSE)
    with pytest.raises(UsageError, match="Use an id: a or b"):
        await seat("Night Nurse")


async def test_a_file_is_picked_up_changed_and_dropped_without_a_restart(folder, seat):
    path = folder / "artist.toml"
    assert (await seat("artist"))[0].name == "Artist"
    path.write_text(NURSE)
    assert (await seat("artist"))[0].name == "Night Nurse"
    path.write_text(NURSE.replace("Night", "Day"))
    assert (await seat("artist"))[0].name == "Day Nurse"
    path.unlink()
    assert (await seat("artist"))[0].name == "Artist"


async def test_only_what_changed_is_read_again(folder, seat, monkeypatch):
    (folder / "a.toml").write_text(NURSE)
    await seat("a")
    read, real = [], folder_module.read_persona
    monkeypatch.setattr(folder_module, "read_persona", lambda *a: read.append(a[0].name) or real(*a))
    (folder / "b.toml").write_text(NURSE)
    await seat("a", "b")
    assert read == ["b.toml"]


async def test_a_broken_file_fails_only_those_who_ask_for_it(folder, roster, seat):
    (folder / "critic.toml").write_text(NURSE + "temprature = 1")
    (folder / ".#artist.toml").write_text("an editor's lock")
    message = r'critic\.toml, line 3: unknown key "temprature"; did you mean "temperature"\?'
    for name in ("critic", "duo", "Night Nurse"):
        with pytest.raises(UsageError, match=message):
            await seat(name)
    assert await seat("artist")
    assert len((await roster.catalogue(None)).problems) == 1


async def test_two_files_with_one_id_are_both_named(folder, seat):
    for name in ("night nurse.toml", "night_nurse.toml"):
        (folder / name).write_text(NURSE)
    with pytest.raises(UsageError, match=r"night nurse\.toml and night_nurse\.toml"):
        await seat("night-nurse")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", '"name" is missing'),
        ('name = "A"', '"prompt" is missing'),
        ('name = ["A"]', 'line 1: "name" must be text'),
        (NURSE + "temperature = 9", "line 3: .*2 or less"),
        (NURSE + "Bio = 1.5", 'line 3: "Bio" must be text'),
        (NURSE + "passages = 5", r"line 3: .*headed \[\[passages\]\]"),
        (NURSE + 'emoji = "??"', "line 3: .*UTF-8"),
        (NURSE + 'knowledge = "gone.md"', r"line 3: .*gone\.md: there is no such file"),
        (NURSE + 'knowledge = ["../.env"]', "line 3: .*inside"),
        (NURSE + 'picture = "a.toml"', "line 3: .*not a picture"),
        (NURSE + 'picture = "http://a.example/a.png"', "line 3: .*https"),
        (NURSE + 'base_url = "http://a.example"', 'line 3: unknown key "base_url"'),
        (NURSE + '[[passages]]\nkeys = ["a"]', 'line 3: .*no "text"'),
        (NURSE + '[[passages]]\ntext = "a"\nVoice = "dry"', 'line 5: "Voice" belongs at the top'),
        (r"{\rtf1 name}", "Rich Text"),
    ],
)
async def test_a_mistake_names_the_file_and_the_key(folder, seat, text, message):
    (folder.parent / ".env").write_text("OPENAI_API_KEY=k")
    (folder / "a.toml").write_text(text)
    with pytest.raises(UsageError, match=rf"a\.toml.*{message}"):
        await seat("a")


async def test_a_prompt_that_gives_the_name_does_not_get_it_twice(folder, roster):
    (folder / "al.toml").write_text('name = "Al"\nprompt = "You are Al, a porter."')
    assert (await roster.catalogue(None)).personas["al"].describe() == "You are Al, a porter."


async def test_a_fine_persona_has_its_picture_and_follows_its_knowledge_files(folder, seat):
    (folder / "ward").mkdir()
    (folder / "ward/notes.md").write_text("Handover is at seven.")
    Image.new("RGB", (4, 4)).save(folder / "face.png")
    more = 'Specialty = "nights"\ntraits = "calm, dry"\npicture = "face.png"\nknowledge = "ward"\n'
    (folder / "a.toml").write_text(NURSE + more + 'temperature = "0,5"')
    (nurse,) = await seat("a")
    assert (nurse.speciality, nurse.traits, nurse.temperature) == ("nights", ("calm", "dry"), 0.5)
    assert nurse.picture == str(folder / "face.png")
    (folder / "ward/notes.md").write_text("Handover is at six.")
    (folder / "ward/rota.txt").write_text("Two on duty.")
    assert (await seat("a"))[0].knowledge == (Passage("Handover is at six."), Passage("Two on duty."))


async def test_a_windows_path_is_not_read_as_escapes(folder, seat):
    (folder / "ward").mkdir()
    (folder / "ward/notes.md").write_text("Handover is at seven.")
    (folder / "a.toml").write_text(NURSE + r'knowledge = ["ward\notes.md"]')
    assert (await seat("a"))[0].knowledge == (Passage("Handover is at seven."),)


async def test_the_users_panels_may_hold_panels_and_are_checked(folder, roster, seat):
    (folder / "panels.toml").write_text(
        'loop = ["loop"]\ntypo = "artst"\nartist = ["critic"]\n["Big Team"]\npersonas = ["critic", "duo"]'
    )
    assert [persona.id for persona in await seat("big team")] == ["critic", "artist"]
    loop, typo, hidden = (await roster.catalogue(None)).problems
    assert "includes itself" in loop
    assert 'in the panel "typo"; did you mean "artist"' in typo
    assert "hidden" in hidden


async def test_asking_for_a_panel_shows_why_the_panels_file_is_broken(folder, seat):
    (folder / "panels.toml").write_text("team = [artist]")
    with pytest.raises(UsageError, match=r"panels\.toml, line 1"):
        await seat("team")
