import asyncio

import pytest
from click.testing import CliRunner

from panelist import method
from panelist.cli.personas import personas
from panelist.events import Answers, Invoked, Person, Upload

ADMIN = Person("a", "Ada", admin=True, trusted=True)
MEMBER = Person("m", "Mo", frozenset({"writers"}), trusted=True)
NURSE = {"name": "Night Nurse", "prompt": "You ask about 3 a.m.", "emoji": "🌙"}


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
def invoke(room):
    async def invoke(command, argument="", *, by=ADMIN, place=None, choices=None, files=None, **texts):
        uploads = tuple(Upload.of(name, data) for name, data in (files or {}).items())
        answers = Answers(texts, choices or {}, uploads) if texts or choices or files is not None else None
        return await room.send(Invoked(room.next_id(), place or room.place, by, command, argument, answers))

    return invoke


@pytest.fixture
def use(invoke):
    async def use(reply, label="", **rest):
        """Press a notice's button, or submit a form."""
        control = next(b for b in reply.buttons if b.label == label) if label else reply
        return await invoke(control.command, control.argument, **rest)

    return use


@pytest.fixture
def cli():
    """Runs `panelist personas …` and gives its output, or raises its error."""

    async def cli(*words):
        arguments = [str(word) for word in words]
        result = await asyncio.to_thread(CliRunner().invoke, personas, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return cli
