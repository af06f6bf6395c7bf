"""Signals, locks and pipes, with Panelist as a process of its own."""

import asyncio
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from panelist.testing.model import improvise_for
from tests.cli.harness import until

RELAY = """
import asyncio, logging
from panelist import Platform, PlatformKind, hookimpl

class Relay(Platform):
    name = "relay"
    open = send = show = None

    async def run(self, app):
        await app.attach(self)
        token = app.config.environ["RELAY_TOKEN"]
        try:
            raise ConnectionError(f"{token} was refused")
        except ConnectionError:
            logging.getLogger("relay").exception("Up with %s", token, extra={"session": "s1"})
        if token == "is-revoked":
            raise RuntimeError(token)
        await asyncio.Event().wait()

@hookimpl
def register_platforms():
    return [PlatformKind("relay", "RELAY_TOKEN", lambda config: Relay())]
"""


async def test_ctrl_c_at_the_terminal_leaves_a_session_that_resume_finishes(spawn, cli, server, tty):
    process = await spawn("jam", "Rain", stdin=tty.slave, stdout=tty.slave, stderr=tty.slave)
    await tty.answer("Ideas (private)", "Sell soup")
    await tty.shows("Your idea is in")
    refused = await cli("resume")
    assert refused.exit_code == 1
    assert "is running in another process" in refused.stderr
    session = refused.stderr.split()[2]
    assert (await cli("resume", session)).stderr == refused.stderr
    assert json.loads((await cli("show", session, "--json")).stdout)["status"] == "running"

    tty.type("\x03")
    assert await process.wait() == 1
    await tty.shows("Interrupted. Nothing is lost.", "To carry on: panelist resume")
    resumed = await cli("resume", input="Lend umbrellas\n")
    assert resumed.exit_code == 0
    assert "is closed" not in resumed.stdout + resumed.stderr
    assert "Sell soup\n\n**#2** (by Maya) Lend umbrellas" in resumed.stdout


async def test_sigint_during_a_call_repeats_no_saved_call(spawn, cli, server):
    async def stall(body):
        return await asyncio.Event().wait() if "TALK" in str(body) else improvise_for(body)

    server.reply = stall
    process = await spawn("jam", "Rain", "--json", stdin=subprocess.PIPE)
    process.stdin.write(b"\n")
    await until(lambda: len(server.requests) == 4)
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 1
    assert json.loads(await process.stdout.read())["status"] == "paused"
    assert b"Traceback" not in await process.stderr.read()
    process.stdin.close()

    server.reply = improvise_for
    assert (await cli("resume", "--no-input")).exit_code == 0
    assert sum("THINK" in str(request) for request in server.requests) == 2


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
async def test_a_pipe_may_carry_utf_16(spawn, server, encoding):
    process = await spawn("natter", "Rain", "--json", stdin=subprocess.PIPE)
    printed, _ = await process.communicate("Un café\r\n\r\nTwo\r\n".encode(encoding))
    assert json.loads(printed)["result"]["data"]["heard"] == [["Un café"], [], ["Two"]]


async def test_a_closed_pipe_ends_the_run_without_a_traceback(spawn, server):
    reading, writing = os.pipe()
    os.close(reading)
    process = await spawn("jam", "Rain", "--no-input", stdout=writing)
    os.close(writing)
    said = (await process.communicate())[1].decode()
    assert process.returncode == 1
    assert "panelist resume" in said
    assert "Error" not in said


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
@pytest.mark.parametrize("flag", ["--no-input", "--json"])
async def test_output_that_cannot_be_written_is_an_error(spawn, server, flag):
    with Path("/dev/full").open("w") as full:
        process = await spawn("natter", "Rain", flag, stdout=full)
    said = (await process.communicate())[1].decode()
    assert process.returncode == 1
    assert "No space left on device" in said.splitlines()[-1]
    assert "Traceback" not in said


async def test_serve_runs_once_on_an_archive_and_stops_cleanly(spawn, cli, server, home, monkeypatch):
    (home / "plugins" / "relay.py").write_text(RELAY)
    monkeypatch.setenv("RELAY_TOKEN", "very-secret")

    async def serving():
        process = await spawn("serve", "--log-format", "json")
        logged = {}
        while not {"Up", "The"} <= logged.keys():
            entry = json.loads(await process.stderr.readline())
            logged[entry["message"].split()[0]] = entry
        return process, logged

    first, logged = await serving()
    assert (
        logged["Up"].items() >= {"session": "s1", "level": "ERROR", "message": "Up with [redacted]"}.items()
    )
    assert logged["Up"]["traceback"].endswith("ConnectionError: [redacted] was refused")
    assert "test-model" in logged["The"]["message"]
    assert {entry["logger"] for entry in logged.values()} == {"panelist.serve", "relay"}, (
        "No HTTP call shows."
    )
    refused = await cli("serve")
    assert refused.exit_code == 1
    assert "Another `panelist serve`" in refused.stderr

    first.kill()
    await first.wait()
    second, _ = await serving()
    second.terminate()
    assert b"Stopped." in (await second.communicate())[1]
    assert second.returncode == 0


async def test_a_platform_that_fails_ends_serve_without_showing_its_token(cli, server, home, monkeypatch):
    (home / "plugins" / "relay.py").write_text(RELAY)
    monkeypatch.setenv("RELAY_TOKEN", "is-revoked")
    result = await cli("serve")
    assert result.exit_code == 1
    assert "relay session=s1: Up with [redacted]" in result.stderr
    assert "RuntimeError: [redacted]" in result.stderr
    assert "is-revoked" not in result.stderr
