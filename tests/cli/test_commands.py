"""Methods as commands, and input from a pipe."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from panelist.cli import main
from panelist.registry import RESERVED


async def data_of(cli, *arguments, input=None):
    result = await cli(*arguments, "--json", input=input)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["result"]["data"]


def test_the_help_loads_no_plugin_and_no_large_library():
    probe = (
        "import sys; from panelist.cli import main; main(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert "resume" in loaded
    assert not {"openai", "rich", "pluggy", "pydantic", "sqlite_utils", "asyncio"} & set(loaded.split())


async def test_every_command_has_help_and_a_name_that_no_method_can_take(cli):
    for name in main.list_commands(None):
        assert name in RESERVED
        assert (await cli(name, "--help")).stdout.startswith(f"Usage: panelist {name} ")


async def test_a_methods_help_says_whether_its_panel_is_cast(cli):
    assert "The panel is cast for the topic" in (await cli("brainstorm", "--help")).stdout
    assert "The panel is economist, skeptic," in (await cli("debate", "--help")).stdout


async def test_a_plugins_method_is_listed_and_its_options_are_flags(cli, server):
    assert "Gather ideas and vote." in (await cli("methods")).stdout
    assert "jam" in [method["id"] for method in json.loads((await cli("methods", "--json")).stdout)]
    assert "--tone dry|warm" in (await cli("jam", "--help")).stdout
    flags = "--most-picks 1 --loud --wait 1h --seed 7 --option tone=warm --option model=wax --model big"
    options = (await data_of(cli, "jam", "Rain", "--no-input", *flags.split()))["options"]
    wanted = {"most_picks": 1, "loud": True, "wait": 3600, "seed": 7, "tone": "warm", "model": "wax"}
    assert options.items() >= wanted.items()
    assert {request["model"] for request in server.requests} == {"big"}


async def test_json_is_alone_on_standard_output(cli, server):
    Path("brief.md").write_text("The roof leaks.")
    result = await cli("brainstorm", "Rainy", "days", "--file", "brief.md", "--no-input", "--json")
    session = json.loads(result.stdout)
    assert (result.exit_code, session["status"], session["topic"]) == (0, "finished", "Rainy days")
    assert session["usage"]["calls"] == len(server.requests)
    assert "The roof leaks." in str(server.requests[0])
    assert result.stderr.index("about ") < result.stderr.index(f"finished · {len(server.requests)} calls")


async def test_only_the_transcript_goes_to_standard_output(cli, server, home):
    result = await cli("jam", "Rain", "--no-input")
    assert result.stdout.endswith("Result:\nChosen: none.\n\n")
    assert "A stray print." in result.stderr
    assert "\x1b" not in result.output
    assert not list((home / "locks").iterdir())


async def test_a_session_is_followed_up_by_the_start_of_its_id(cli, server):
    first = json.loads((await cli("jam", "Rain", "--json", input="Sell soup\n")).stdout)
    second = json.loads((await cli("natter", "#1", "--from", first["id"][:5], "--json")).stdout)
    assert (second["parent"], second["topic"]) == (first["id"], "Sell soup")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("brainstrom Rain", 'did you mean "brainstorm"'),
        ("'Why is it raining?'", "Name a method before the topic"),
        ("sesions", 'did you mean "sessions"'),
        ("jam", "Give a topic"),
        ("jam Rain --panel artst", 'did you mean "artist"'),
        ("jam Rain --most-picks 9", "at most 5"),
        ("jam Rain --option tone", "KEY=VALUE"),
        ("jam Rain --option tones=dry", 'did you mean "tone"'),
        ("jam Rain --file nothing.txt", "nothing.txt: there is no such file"),
        ("jam Rain --from zzz", 'no session "zzz"'),
        ("resume", "no unfinished session"),
        ("setup slak", 'did you mean "slack"'),
        ("serve", "set DISCORD_TOKEN"),
    ],
)
async def test_wrong_usage_gets_one_message_and_status_2(cli, server, arguments, message):
    result = await cli(*shlex.split(arguments))
    assert (result.exit_code, result.stdout, result.stderr.count("Error:")) == (2, "", 1)
    assert message in result.stderr
    assert not server.requests


async def test_an_archive_that_cannot_be_read_gets_one_message(cli, server, home):
    (home / "panelist.db").write_text("This is no database. " * 10)
    result = await cli("jam", "Rain")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: The archive")


async def test_a_method_that_fails_says_so_on_standard_error(cli, server):
    result = await cli("flop", "Rain")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Error: The flop method failed" in result.stderr


async def test_an_outage_pauses_and_resume_finishes(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-the-right-key")
    server.key = "the-right-key"
    paused = await cli("jam", "Rain", "--json", input="Sell soup\n")
    session = json.loads(paused.stdout)
    assert (paused.exit_code, session["status"]) == (1, "paused")
    assert paused.stderr.count(session["reason"]) == 1
    assert f"panelist resume {session['id']}" in paused.stderr
    assert "not-the-right-key" not in paused.output

    monkeypatch.setenv("OPENAI_API_KEY", "the-right-key")
    resumed = await cli("resume", input="2\n")
    assert resumed.exit_code == 0
    assert "(by Maya) Sell soup" in resumed.stdout
    calls = len(server.requests)
    assert (await data_of(cli, "resume", session["id"]))["chosen"] == ["#2"]
    assert len(server.requests) == calls


async def test_resume_mends_a_mistyped_model(cli, server):
    server.any_model = False
    assert "--model" in (await cli("jam", "Rain", "--model", "tset-model")).stderr
    session = json.loads((await cli("resume", "--model", "test-model", "--json")).stdout)
    assert (session["status"], session["model"]) == ("finished", "test-model")


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
async def test_piped_lines_go_to_the_waits_in_turn(cli, server, encoding, line_end):
    lines = line_end.join(["Un café gratuit", "Sell soup", "", "9", "3 4", "spare"])
    result = await cli("jam", "Rain", input=lines.encode(encoding))
    assert "**#1** (by Maya) Un café gratuit" in result.stdout
    assert "Chosen: #3 #4." in result.stdout
    assert '"9" is not among the choices' in result.stderr
    assert 'rest of the input, from "spare"' in result.stderr


async def test_each_piped_remark_has_a_turn_of_its_own(cli, server):
    data = await data_of(cli, "natter", "Rain", input="One\n// aside\n\nThree\n")
    assert data["heard"] == [["One"], [], ["Three"]]


async def test_input_that_is_not_text_is_refused_and_the_session_kept(cli, server):
    result = await cli("jam", "Rain", input=bytes(range(256)) * 4)
    assert result.exit_code == 2
    assert "Standard input is not text" in result.stderr
    assert (await cli("resume", "--no-input")).exit_code == 0


async def test_no_input_reads_nothing(cli, server):
    assert (await data_of(cli, "natter", "Rain", "--no-input", input="One\n"))["heard"] == [[], [], []]


async def test_a_terminal_without_unicode_gets_plain_letters(cli, server):
    result = await cli("jam", "Café…", "--no-input", charset="ascii")
    assert result.exit_code == 0
    assert "Jam: Cafe..." in result.stderr
    assert "Artist:\n" in result.stdout
    assert "?" not in result.stdout
