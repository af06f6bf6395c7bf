"""The plugin guides name all of the public API, their examples run, and the manual's links lead somewhere."""

import logging
import re
from pathlib import Path
from types import ModuleType

import pytest

import panelist
from panelist import Board, Session, testing
from panelist.methods import Traits
from panelist.registry import HOOKS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def examples(name):
    """A page's Python as one module. The tutorial's files have titles, and are tested as a package."""
    module = ModuleType(name)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page(name), re.DOTALL)), vars(module))
    return module


def unnamed(names, text):
    return [name for name in names if not re.search(rf"`@?{name}\b|import .*\b{name}\b", text)]


def public(owner):
    return [name for name in vars(owner) if not name.startswith("_")]


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_is_documented_and_tested(hook):
    assert f"| `{hook}(" in page("plugins")
    sources = (path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert any(f"def test_{hook}(" in source for source in sources)


def test_the_public_api_is_whole_and_documented():
    guides = page("plugins") + page("interaction") + page("platforms")
    modules = [panelist, testing]
    exported = [name for module in modules for name in module.__all__]
    assert unnamed([*exported, *public(Session), *public(Board), *Traits.__annotations__], guides) == []
    assert all(getattr(module, name) for module in modules for name in module.__all__)


@pytest.mark.parametrize("name", re.findall(r"async def (test_\w+)", page("interaction")))
async def test_the_examples_of_boards_actions_and_forms_pass_their_tests(room, name):
    await getattr(examples("interaction"), name)(room)


async def test_the_example_command_gives_the_cost(room):
    await room.install(examples("plugins"))
    thread = await room.start("talk", rounds=1, wait=0)
    assert (await thread.say("!spent")).text.startswith("So far: 4 calls")
    assert (await room.command("spent")).error


async def test_the_example_listener_logs_a_decision(room, caplog):
    caplog.set_level(logging.INFO, "decisions")
    await room.install(examples("plugins"))
    thread = await room.start("talk", rounds=1, wait=0)
    await thread.say("!decide Open on Sundays")
    [logged] = (record.message for record in caplog.records if record.name == "decisions")
    assert logged.endswith(": Open on Sundays")


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    broken = []
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", path.read_text(encoding="utf-8")):
        target = path.parent / file if file else path
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    assert broken == []
