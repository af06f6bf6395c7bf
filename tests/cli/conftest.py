import asyncio
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner

from panelist.app import Panelist
from panelist.cli import main
from panelist.events import Start
from panelist.files.settings import load_config
from panelist.platforms.terminal.session import TerminalSession, new_place, operator
from panelist.testing.model import improvise_for
from panelist.testing.model_server import ModelServer
from tests.cli import harness


@pytest.fixture(autouse=True)
def home(_isolated, monkeypatch):
    folder = Path(os.environ["PANELIST_HOME"])
    (folder / "plugins").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("workshop.py"), folder / "plugins")
    monkeypatch.setenv("PANELIST_NAME", "Maya")
    monkeypatch.setenv("TERM", "xterm-256color")
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
async def server(monkeypatch):
    async with ModelServer(reply=improvise_for) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


@pytest.fixture
def cli():
    """Runs a command in a thread, so that the test's own loop can serve it."""

    async def run(*arguments, input=None, **settings):
        invoke = CliRunner(**settings).invoke
        return await asyncio.to_thread(invoke, main, arguments, input=input, catch_exceptions=False)

    return run


@pytest.fixture
def columns():
    return 80


@pytest.fixture
def tty(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("LINES", "120")
    terminal = harness.Tty(columns)
    yield terminal
    terminal.close()


@pytest.fixture
async def sit(tty, model):
    """Starts a method at the terminal, in this process, and gives the task that ends with its record."""
    tasks = []

    async def sitting(method, options, no_input):
        with ExitStack() as stack:
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
                stream = stack.enter_context(os.fdopen(os.dup(tty.slave), mode, encoding="utf-8"))
                patch.setattr(sys, name, stream)
            config = load_config()
            async with Panelist(config, models=model) as app:
                event = Start("start", new_place(), operator(config), method, "Rainy days", options)
                return await TerminalSession(app, lambda _: None, no_input=no_input, reserved=False).start(
                    event
                )

    def start(method, *, no_input=False, **options):
        tasks.append(asyncio.create_task(sitting(method, options, no_input)))
        return tasks[-1]

    yield start
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
