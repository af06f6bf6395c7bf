import asyncio
import json

import pytest
from click.testing import CliRunner

from panelist.cli import main
from panelist.testing.model import improvise_for
from panelist.testing.model_server import ModelServer


@pytest.fixture
async def server(monkeypatch):
    async with ModelServer(improvise_for) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("PANELIST_MODEL", "test-model")
        yield running


@pytest.fixture
def panelist(server):
    """The real command line, against the loopback server."""

    async def run(*arguments):
        return await asyncio.to_thread(
            CliRunner().invoke, main, list(map(str, arguments)), catch_exceptions=False
        )

    return run


@pytest.fixture
def report(panelist):
    async def run(*arguments):
        result = await panelist("eval", *arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run
