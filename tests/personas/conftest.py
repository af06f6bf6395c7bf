import asyncio

import pytest
from click.testing import CliRunner

from panelist import method
from panelist.cli.personas import personas


@pytest.fixture
def folder(tmp_path):
    """The personas folder of the test's home."""
    path = tmp_path / "home" / "personas"
    path.mkdir(parents=True, exist_ok=True)
    return path


@method(panel=["artist", "builder", "skeptic"])
async def chime(session):
    """Everyone speaks, people may answer, and everyone speaks again."""
    await session.ask_all("first", session.panel, "Speak first.", max_tokens=50)
    await session.hear("floor", "Anything?", seconds=60)
    await session.ask_all("second", session.panel, "Speak again.", max_tokens=50)
    return "Done."


@pytest.fixture
async def room(room):
    await room.install(chime)
    return room


@pytest.fixture
def cli():
    """Runs `panelist personas …` and gives its output, or raises its error."""

    async def cli(*words):
        arguments = [str(word) for word in words]
        result = await asyncio.to_thread(CliRunner().invoke, personas, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return cli
