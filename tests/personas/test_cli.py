import json
import re
from pathlib import Path

import pytest

from panelist.cli.prompt_preview import ANY_INSTRUCTION
from panelist.errors import PanelistError, UsageError
from panelist.personas.toml_files import read_persona
from panelist.testing.model_server import ModelServer

NURSE = 'name = "Night Nurse"\nprompt = "You ask about 3 a.m."\n'
DRAFT = json.dumps({"role": "Night nurse", "knows": "wards", "wants": "sleep", "asks": "Who is awake?"})


@pytest.fixture
async def server(monkeypatch):
    async with ModelServer(lambda body: DRAFT, context=4096) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


async def test_the_list_has_the_users_own_and_survives_a_broken_file(cli, folder):
    (folder / "nurse.toml").write_text(NURSE)
    (folder / "broken.toml").write_text("name =")
    names = {persona["id"]: persona["name"] for persona in json.loads(await cli("list", "--json"))}
    assert (names["nurse"], names["skeptic"]) == ("Night Nurse", "Skeptic")
    assert re.search(r"six-hats +white-hat", await cli("list"))


async def test_show_prints_exactly_what_a_session_sends(cli, room, folder):
    (folder / "notes.md").write_text("Handover is at seven.\n\n" + "The kettle is broken. " * 300)
    (folder / "nurse.toml").write_text(NURSE + 'knowledge = "notes.md"\nexamples = ["Who is awake?"]')
    shown = await cli("show", "night nurse", "--topic", "How do we make the handover safer?")
    await room.run("chime", "How do we make the handover safer?", panel="nurse")
    sent = room.model.requests[0]
    assert f"{sent.system}\n\n--- user ---\n{sent.user}\n" in shown.replace(ANY_INSTRUCTION, "Speak first.")
    assert "seven" in shown
    assert "kettle" not in shown


async def test_check_reports_every_problem_at_once(cli, folder):
    assert "No problems" in await cli("check")
    (folder / "a.toml").write_text(NURSE + "emojy = 1")
    (folder / "b.toml").write_text(NURSE + 'provider = "grok"')
    (folder / "panels.toml").write_text('team = ["artst"]')
    with pytest.raises(UsageError, match=r'(?s)a\.toml, line 3.*"artst".*providers\.grok'):
        await cli("check")


async def test_check_takes_files_from_anywhere_and_minds_only_those(cli, folder, tmp_path):
    (folder / "broken.toml").write_text("name =")
    (tmp_path / "nurse.toml").write_text(NURSE)
    assert "Personas: 1." in await cli("check", "nurse.toml")
    with pytest.raises(UsageError, match=r"gone\.toml: there is no such file"):
        await cli("check", "nurse.toml", "gone.toml")


async def test_the_manuals_files_pass_the_check(cli, folder):
    page = (Path(__file__).parents[2] / "docs/personas.md").read_text(encoding="utf-8")
    files = re.findall(r"```toml\n# personas/(\S+)\n(.*?)```", page, re.DOTALL)
    assert len(files) == 3
    for name, text in files:
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "ward-notes.md").write_text("Handover is at seven.")
    assert "No problems" in await cli("check")


async def test_import_carries_on_past_a_bad_card_and_replaces_nothing_unasked(cli, folder, tmp_path):
    (tmp_path / "bad.json").write_text("{}")
    (tmp_path / "zoe.json").write_text('{"name": "Zoe", "description": "Bakes.", "tags": ["x"]}')
    with pytest.raises(UsageError, match=r'bad\.json: the card has no "name"'):
        await cli("import", "bad.json", "zoe.json")
    assert read_persona(folder / "zoe.toml").biography == "Bakes."
    (folder / "zoe.toml").write_text(NURSE)
    for options in ([], ["--id", "Chair"], ["--id", "panels", "--force"]):
        with pytest.raises(UsageError, match="--id"):
            await cli("import", "zoe.json", *options)
    assert (folder / "zoe.toml").read_text() == NURSE
    assert "Left out:\n  - tags" in await cli("import", "zoe.json", "--force")
    assert read_persona(folder / "zoe.toml").name == "Zoe"


async def test_new_saves_a_marked_draft_beside_any_namesake(cli, folder, server):
    await cli("new", "a nurse who works nights")
    await cli("new", "another")
    nurse = read_persona(folder / "night-nurse.toml")
    assert (nurse.generated, nurse.biography) == (True, "a nurse who works nights")
    assert read_persona(folder / "night-nurse-2.toml").biography == "another"


async def test_new_reads_from_all_through_documents_too_long_for_the_model(cli, folder, server, tmp_path):
    (tmp_path / "long.md").write_text("\n\n".join(f"Interview {n} went on at length." for n in range(3000)))
    (tmp_path / "short.md").write_text("Nobody answers the pager.")
    await cli("new", "--file", "long.md", "--file", "short.md", "--id", "ward")
    prompt = server.requests[-1]["messages"][-1]["content"]
    assert "pager" in prompt
    assert re.search(r"Interview 29\d\d ", prompt)
    assert "Interview" not in (folder / "ward.toml").read_text()


async def test_new_tries_once_more_and_then_saves_nothing(cli, folder, server):
    server.reply = lambda body: "No."
    with pytest.raises(PanelistError, match="no usable persona"):
        await cli("new", "a nurse")
    assert (len(server.requests), list(folder.iterdir())) == (2, [])


@pytest.mark.parametrize("words", [[], ["a nurse", "--id", "skeptic"], ["--file", "gone.md"]])
async def test_new_refuses_bad_input_before_any_call(cli, server, words):
    with pytest.raises(UsageError):
        await cli("new", *words)
    assert server.requests == []
