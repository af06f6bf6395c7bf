"""What the person at a terminal sees of a provider's ways, with only its address and key set."""

import asyncio
import signal
import sys

import pytest
from click.testing import CliRunner

from panelist.cli import main
from panelist.testing.model import improvise_for
from panelist.testing.model_server import Fail, ModelServer
from tests.models.calls import AS_ON_WINDOWS, CATCHING_CTRL_C, KEY, until


@pytest.fixture
async def server(monkeypatch):
    async with ModelServer(improvise_for, profile="openai", key=KEY) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/chat/completions")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server


async def panelist(*words):
    return await asyncio.to_thread(CliRunner().invoke, main, [*words, "--no-input"], catch_exceptions=False)


async def test_the_default_model_is_named(server):
    result = await panelist("brainstorm", "Bread")
    assert (result.exit_code, "· gpt-6-luna ·" in result.stderr) == (0, True)


async def test_a_lost_temperature_is_said(server):
    result = await panelist("brainstorm", "Bread", "--model", "gpt-6.2-sol", "--temperature", "1.3")
    assert result.exit_code == 0
    assert result.stderr.count("gpt-6.2-sol does not take a temperature of 1.3") == 1


async def test_a_400_for_every_request_is_a_failure_that_can_be_resumed(server):
    def refuse(body):
        raise Fail(400, "This location is not supported.")

    server.reply = refuse
    result = await panelist("brainstorm", "Bread")
    assert (result.exit_code, "This location is not supported" in result.stderr) == (1, True)
    server.reply = improvise_for
    assert (await panelist("resume")).exit_code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
async def test_ctrl_c_in_a_call_is_a_clean_stop_without_the_loops_signal_handlers(server):
    server.fail("hang")
    code = f"{CATCHING_CTRL_C}{AS_ON_WINDOWS}from panelist.cli import main; main(['brainstorm', 'Bread'])"
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": -1, "stderr": -1}
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", code, **pipes)
    try:
        await until(lambda: server.requests)
    finally:
        process.send_signal(signal.SIGINT)
        _, said = await process.communicate()
    assert (process.returncode, b"panelist resume" in said, b"Traceback" in said) == (1, True, False)
    assert (await panelist("resume")).exit_code == 0
