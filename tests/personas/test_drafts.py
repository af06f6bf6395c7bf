"""A server's personas in full: files, pictures, imports, exports, drafting and trying out."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from panelist import limits
from panelist.commands import persona_drafts
from panelist.config import EMBEDDED, Access, Cap, Caps, Grants, ModelChoice
from panelist.errors import UsageError
from panelist.events import Answers, Invoked, Person, Upload
from panelist.models import Outage
from panelist.models.pool import ModelPool
from panelist.persona import Passage, Persona
from panelist.personas.bundle import KnowledgeFile
from panelist.personas.toml_files import read_persona
from panelist.personas.upload_worker import read_upload
from panelist.views import Form
from panelist_storage import tables
from tests.personas.conftest import ADMIN, MEMBER, NURSE

BO = Person("b", "Bo", admin=True, trusted=True)
LIFT = "The east lift does not fit a bed."
LORE = {"ward.md": f"{LIFT}\n\nHandover is at seven.".encode()}
TOML = 'name = "Porter"\nprompt = "You walk it."\n'
DRAFTED = json.dumps({"role": "Porter", "knows": "lifts", "emoji": "🛏️", "wants": "rest", "asks": "How far?"})


def photo(colour="teal"):
    saved, exif = io.BytesIO(), Image.Exif()
    exif[0x010E] = "where I live"
    Image.new("RGB", (900, 600), colour).save(saved, "JPEG", exif=exif)
    return saved.getvalue()


def errors(form):
    return {field.name: field.error for field in form.fields if field.error}


@pytest.fixture
def own(room):
    async def own(place=None):
        return (await room.app.roster.own(place or room.place)).personas

    return own


@pytest.fixture
def parts(room):
    return lambda: room.app.store.run(tables.settings, f"persona-parts:{room.place.platform}:team")


@pytest.fixture
async def draft(invoke, use):
    """An unsaved nurse with a lore file."""
    written = await use(await use(await invoke("personas"), "New draft"), **NURSE)
    return await use(await use(written, "Picture and files"), files=LORE)


async def test_a_draft_is_tried_in_private_with_its_knowledge_and_then_saved(room, invoke, use, own, draft):
    room.model.when(LIFT, reply="Night Nurse: Take the west one.")
    tried = await use(await use(draft, "Try it"), question="Which lift fits a bed?")
    assert "**Night Nurse**\nTake the west one." in tried.text
    assert not tried.public
    assert (await own(), dict(room.chat.posts)) == ({}, {})

    await room.restart()
    saved = await use(await use(await invoke("personas"), "Draft: Night Nurse"), "Save")
    assert "ward.md (54 characters)" in saved.text
    await use(saved, "Edit", **NURSE | {"voice": "Dry."})
    await room.run("chime", "Which lift fits a bed?", panel="night-nurse")
    assert room.model.prompts(LIFT, "Voice: Dry.", "Speak first.")
    assert "ward.md" not in (await invoke("personas", "night-nurse", by=MEMBER)).text


async def test_a_file_is_replaced_by_name_and_leaves_the_archive_when_removed(use, own, parts, draft):
    saved = await use(draft, "Save")
    changed = await use(saved, "Picture and files", files={"ward.md": b"All lifts fit.", "rota.txt": b"Two."})
    assert (await own())["night-nurse"].knowledge[0] == Passage(LIFT), "until it is saved"
    form = await use(await use(changed, "Save"), "Picture and files")
    listed = {label: value for value, label in form.fields[1].options}
    saved = await use(await use(form, choices={"remove": (listed["rota.txt"],)}), "Save")
    assert (await own())["night-nurse"].knowledge == (Passage("All lifts fit."),)
    assert [part["name"] for part in (await parts()).values()] == ["ward.md"]
    await use(await use(saved, "Remove"), "Remove for good")
    assert await parts() == {}


async def test_a_picture_is_made_small_and_comes_back_from_the_archive_alone(room, use, own, draft):
    saved = await use(await use(draft, "Picture and files", files={"me.jpg": photo()}), "Save")
    shutil.rmtree(room.config.home / "cache", ignore_errors=True)
    await room.restart()
    path = Path((await room.start("chime", panel="night-nurse")).posts[0].speaker.picture)
    assert path.is_relative_to(room.config.home / "cache")
    with Image.open(path) as image:
        assert (image.format, image.size, dict(image.getexif())) == ("PNG", (256, 171), {})
    await use(await use(saved, "Picture and files", choices={"remove": ("picture",)}), "Save")
    assert ((await own())["night-nurse"].picture, path.exists()) == ("", False)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "Attach a file"),
        ({"a.md": b" "}, "a.md has no text"),
        ({"a.png": b"\x89PNG\r\n\x1a\n...."}, "a.png is damaged"),
        ({"a.md": b"word " * 100}, "characters of knowledge, and a persona can have 400"),
        ({"a.md": b"x\n\n" * 9}, "11 passages"),
        ({f"{n}.md": b"x" for n in range(3)}, "4 files"),
    ],
)
async def test_a_bad_file_is_refused_at_its_field(use, draft, parts, monkeypatch, files, cause):
    for name, most in {"CHARACTERS": 400, "PASSAGES": 10, "FILES": 3}.items():
        monkeypatch.setattr(limits, f"KNOWLEDGE_{name}", most)
    assert cause in errors(await use(draft, "Picture and files", files=files))["file"]
    assert len(await parts()) == 1


async def test_a_servers_knowledge_is_bounded_and_the_draft_is_kept(invoke, use, own, draft, monkeypatch):
    monkeypatch.setattr(limits, "KNOWLEDGE_CHARACTERS_A_SPACE", 10)
    assert "Remove a file first" in (await use(draft, "Save")).text
    assert await own() == {}
    assert "ward.md" in (await use(await invoke("personas"), "Draft: Night Nurse")).text


async def test_an_export_imports_as_the_same_persona_and_loads_as_a_file(room, invoke, use, draft, tmp_path):
    awkward = 'Say """this""" \\\n\tC:\\new\xa0cafe\u0301\u2028[[passages]]\nmodel = "x"'
    saved = await use(await use(draft, "Picture and files", files={"me.jpg": photo()}), "Save")
    saved = await use(saved, "Edit", name="批评家", prompt=awkward, emoji="🌙")
    [file] = (await use(saved, "Export")).files
    elsewhere = replace(room.place, space="other")
    again = await invoke("persona-import", files={"download (1).toml": file.data}, place=elsewhere)
    assert "Left out" not in again.text
    await use(again, "Save", place=elsewhere)
    first, second = [await room.app.roster.shelf.bundle(at, "night-nurse") for at in (room.place, elsewhere)]
    assert (second, second.words.prompt, bool(second.avatar)) == (first, awkward, True)
    (tmp_path / file.name).write_bytes(file.data)
    assert read_persona(tmp_path / file.name) == first.persona


async def test_a_card_keeps_its_lore_and_avatar_through_editing(invoke, use, own, public_data):
    card = public_data / "cards/test_character_with_lorebook.charx"
    found = await invoke("persona-import", files={card.name: card.read_bytes()})
    assert "Left out:" in found.text
    form = await use(found, "Edit")
    typed = {field.name: field.value for field in form.fields} | {
        "name": "Tess",
        "prompt": "",
        "traits": "a\nb",
    }
    await use(await use(form, **typed), "Save")
    tess = (await own())["tess"]
    assert (tess.biography, tess.traits) == ("A test character for unit testing purposes.", ("a", "b"))
    assert tess.knowledge[1] == Passage("This is a secret lore entry.", ("secret",))
    assert Path(tess.picture).is_file()


async def test_an_import_drops_what_only_the_operator_may_set_and_says_so(room, invoke, use, own, folder):
    (folder / "notes.md").write_text("The operator's notes.")
    await room.restart(tools=Grants(offered=("archive",)))
    more = f"""
        Knowledge = ['{folder / "notes.md"}', "notes.md"]
        avatar = "https://pictures.example/a.png"
        provider = "dear"
        model = "dearest"
        api_key = "hunter2"
        behaviour = "module:function"
        tools = ["archive", "shell"]
        emoji = ":hat:"
        voise = "Dry."
    """
    found = await invoke("persona-import", files={"porter.toml": (TOML + more).encode()})
    dropped = {line.split()[1].rstrip(":") for line in found.text.splitlines() if line.startswith("- ")}
    assert " ".join(sorted(dropped)) == "api_key behaviour emoji knowledge model picture provider tools voise"
    assert "hunter2" not in found.text
    await use(found, "Save")
    assert await own() == {"porter": Persona("porter", "Porter", "You walk it.", tools=("archive",))}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.toml", b'name = "A"\nprompt = oops', r"a\.toml, line 2"),
        ("a.toml", b'name = "A"\nknowledge = "notes.md"', '"prompt" is missing'),
        ("a.json", b'{"description": "x"}', 'no "name"'),
        ("a.jpg", photo(), "no card in it"),
        ("a.toml", (TOML + f'[[passages]]\ntext = "{"x" * 300_001}"').encode(), "300,001 characters"),
    ],
    ids=range(5),
)
def test_a_bad_import_names_its_cause(name, data, cause):
    with pytest.raises(UsageError, match=cause):
        read_upload(name, data)


@pytest.mark.parametrize("name", ["message.txt", "porter.TOML.txt"])
def test_a_toml_file_is_known_whatever_it_is_called_and_its_picture_path_is_not_opened(name, tmp_path):
    (tmp_path / "me.jpg").write_bytes(photo())
    found = read_upload(name, f"\ufeff{TOML}picture = '{tmp_path / 'me.jpg'}'".encode())
    assert (found["words"]["id"], found["words"]["picture"], found["avatar"]) == ("porter", "", "")


async def test_an_import_runs_under_the_readers_limits_and_a_huge_one_is_not_fetched(
    room, invoke, monkeypatch
):
    monkeypatch.setattr(limits, "READING_BYTES", 1)
    assert "too large" in errors(await invoke("persona-import", files={"a.toml": TOML.encode()}))["file"]
    answers = Answers(uploads=(Upload("a.png", 2**30, None),))
    form = await room.send(Invoked("e", room.place, ADMIN, "persona-import", "", answers))
    assert "1024 MB" in errors(form)["file"]


async def test_a_description_is_drafted_in_one_call_that_the_asker_pays_for(room, use, own):
    room.model.queue(DRAFTED)
    event = Invoked("e", room.place, ADMIN, "persona-draft", "", Answers({"description": "A tired porter"}))
    first, again = await room.send(event), await room.send(event)
    assert (again, len(room.model.requests), await own()) == (first, 1, {})
    assert (await room.app.router._context.budget.accounts(room.place, ADMIN.id))["person"].tokens > 100
    assert {field.name: field.value for field in (await use(first, "Edit")).fields}[
        "biography"
    ] == "A tired porter"
    await use(first, "Save")
    assert (await own())["porter"].generated


@pytest.mark.parametrize(("reply", "cause"), [("No.", "no usable persona"), (Outage("It is down."), "down")])
async def test_a_failed_draft_keeps_the_description(room, invoke, reply, cause):
    room.model.queue(reply)
    [field] = (await invoke("persona-draft", description="A porter")).fields
    assert (field.value, cause in field.error, len(room.model.requests)) == ("A porter", True, 1)


async def test_drafting_and_trying_stop_at_the_askers_pace_and_cap(room, invoke, use, draft, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_A_MINUTE", 2)
    for _ in range(3):
        await use(draft, "Try it", question="Well?")
    calls = len(room.model.requests)
    assert "in a minute" in errors(await invoke("persona-draft", description="A porter"))["description"]
    await room.restart(caps=Caps(person_day=Cap(tokens=300)))
    assert "has reached its cap" in errors(await use(draft, "Try it", question="Well?"))["question"]
    assert len(room.model.requests) == calls


@pytest.mark.parametrize("submitted", [{}, {"files": LORE, "question": "Well?", "description": "x", **NURSE}])
async def test_every_step_checks_who_is_asking_and_where(room, invoke, use, own, parts, draft, submitted):
    await use(draft, "Save")
    await room.restart(access=Access(persona_editors=("writers",)))
    key = (
        (await invoke("persona-files", "night-nurse", by=MEMBER, files={"b.md": b"Mine."}))
        .buttons[0]
        .argument
    )
    before, demoted = (await own(), await parts()), replace(MEMBER, roles=frozenset())
    elsewhere = {"by": MEMBER, "place": replace(room.place, space="other")}
    for name in (command.name for command in persona_drafts.COMMANDS):
        for argument in (key, "night-nurse", ""):
            assert "Only an admin" in (await invoke(name, argument, by=demoted, **submitted)).text
        if name not in ("persona-draft", "persona-import") and not (submitted and name == "persona-words"):
            assert (await invoke(name, key, by=BO, **submitted)).error
            assert (await invoke(name, key, **elsewhere, **submitted)).error
            assert (await invoke(name, "night-nurse", **elsewhere, **submitted)).error
    assert ((await own(), await parts()), room.model.requests) == (before, [])
    for who in ({"by": BO}, elsewhere):
        assert not [button for button in (await invoke("personas", **who)).buttons if button.argument == key]


async def test_saving_asks_before_it_undoes_anothers_work(invoke, use, own, draft):
    saved = await use(draft, "Save")
    mine = await use(saved, "Picture and files", files={"b.md": b"More."})
    await use(saved, "Edit", by=BO, **NURSE | {"prompt": "Bo's words."})
    asked = await use(mine, "Save")
    assert ("changed since" in asked.text, (await own())["night-nurse"].prompt) == (True, "Bo's words.")
    await use(asked, "Replace it")
    assert len((await own())["night-nurse"].knowledge) == 3
    assert "here already" in (await use(await invoke("persona-words", **NURSE), "Save")).text


async def test_a_draft_with_a_taken_name_is_renamed(invoke, use, own):
    refused = await use(await invoke("persona-words", name="Chair", prompt="You sit."), "Save")
    assert "taken" in refused.text
    await use(await use(refused, "Edit", name="Stool", prompt="You sit."), "Save")
    assert list(await own()) == ["stool"]


async def test_drafts_are_few_and_expire_with_their_files(room, invoke, use, parts, draft, monkeypatch):
    monkeypatch.setattr(limits, "PERSONA_DRAFTS", 1)
    assert "Save or discard" in (await invoke("persona-import")).text
    assert isinstance(await invoke("persona-import", by=BO), Form)
    await room.advance(8 * 86_400)
    assert "7 days" in (await use(draft, "Save")).text
    assert await parts() == {}
    typed_meanwhile = await use(draft, "Edit", **NURSE)
    assert "discarded" in (await use(typed_meanwhile, "Discard")).text


@pytest.mark.parametrize(
    ("form", "good", "bad"),
    [("<:name:id>", "<:hat:123456789012345678>", ":hat:"), (":name:", ":hat:", "<:hat:123456789012345678>")],
)
async def test_a_servers_emoji_is_taken_as_its_platform_writes_it(room, invoke, own, form, good, bad):
    room.chat.emoji_form = form
    assert form in errors(await invoke("persona-edit", **NURSE | {"emoji": bad}))["emoji"]
    await invoke("persona-edit", **NURSE | {"emoji": good})
    assert (await own())["night-nurse"].emoji == good


async def test_knowledge_is_read_from_the_archive_only_when_its_persona_changes(
    invoke, use, own, draft, monkeypatch
):
    await use(draft, "Save")
    nurse = (await own())["night-nurse"]
    monkeypatch.delattr(KnowledgeFile, "from_data")
    await invoke("persona-edit", name="Porter", prompt="You walk it.")
    assert (await own())["night-nurse"] is nurse
    assert "porter" in await own()


async def test_a_persona_saved_by_the_first_release_takes_files(room, invoke, use, own):
    old = {
        key: value
        for key, value in Persona("al", "Al", "x").to_data().items()
        if key not in ("tools", "bundled")
    }
    await room.app.store.run(tables.set_setting, f"personas:{room.place.platform}:team", "al", old)
    assert await own() == {"al": Persona("al", "Al", "x")}
    await use(await invoke("persona-files", "al", files=LORE), "Save")
    assert (await own())["al"].knowledge[0].text == LIFT


async def test_only_the_operator_is_told_why_a_file_is_broken(room, invoke, folder):
    (folder / "porter.toml").write_text(TOML + 'knowledge = "salaries.md"')
    thread = await room.start("chime")
    for name in ("porter", "Somebody Else"):
        told = [await invoke("chime", f'Lifts panel="{name}"'), await invoke("personas", name)]
        for reply in (*told, await thread.say("!seat porter")):
            assert '"porter" cannot be loaded' in reply.text
            assert not any(word in reply.text for word in (".toml", "salaries", "/"))
    room.chat.local = True
    assert "porter.toml, line 3" in (await invoke("personas", "porter")).text


async def test_chat_is_not_told_where_the_models_file_should_be(room, tmp_path, monkeypatch):
    monkeypatch.setattr("panelist.models.embedded._PACKAGES", ())
    logged, path = [], str(tmp_path / "private.gguf")
    pool = ModelPool(room.config, logged.append, in_chat=True)
    with pytest.raises(UsageError, match=r"^The model could not be started\. .* in the log\.$"):
        await pool.profile(ModelChoice(EMBEDDED, path))
    await pool.close()
    assert path in logged[0]
