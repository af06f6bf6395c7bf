import asyncio
import logging
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import pytest

pytest_plugins = ["panelist.testing.fixtures"]


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No test sees a developer's keys, .env file or archive, or downloads an embedder."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "DISCORD_", "SLACK_", "PANELIST_")) and name != "PANELIST_TEST_DATA":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PANELIST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PANELIST_EMBEDDINGS", "lexical")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _no_web(_isolated, monkeypatch):
    """Whatever links a test holds, no name is looked up, and a process that it starts fetches nothing."""

    async def nowhere(_, name):
        raise OSError(f"Tests do not look up {name}.")

    monkeypatch.setattr("panelist.web.fetcher.Fetcher._look_up", nowhere)
    monkeypatch.setattr("panelist.web.fetcher.is_public", lambda address: False)
    monkeypatch.setenv("PANELIST_LINKS", "off")


@pytest.fixture(autouse=True)
def _logging():
    """A command sets up logging for its whole process."""
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    yield
    root.handlers, root.level = handlers, level
    logging.captureWarnings(False)


@pytest.fixture(autouse=True)
def _repeatable(monkeypatch):
    """Sessions get different seeds, but the same ones on every run. Listed prices change with the date."""
    monkeypatch.setattr("secrets.randbits", Random(0).getrandbits)
    monkeypatch.setattr("panelist.models.prices._now", lambda: datetime(2026, 12, 15, 12, tzinfo=UTC))


@pytest.fixture
async def spawn():
    """Starts Panelist as a process of its own, which is killed when the test ends."""
    started = []

    async def start(*arguments, **how):
        streams = {"stdin": asyncio.subprocess.DEVNULL, "stdout": -1, "stderr": -1} | how
        command = (sys.executable, "-m", "panelist", *arguments)
        started.append(await asyncio.create_subprocess_exec(*command, **streams))
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@pytest.fixture
def public_data():
    """The folder of public data sets, which are not kept in this repository."""
    folder = os.environ.get("PANELIST_TEST_DATA")
    if not folder:
        pytest.skip("PANELIST_TEST_DATA is not set")
    return Path(folder)
