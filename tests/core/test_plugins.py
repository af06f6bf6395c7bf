"""Hooks, and faulty plugins."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from panelist import (
    Command,
    Exporter,
    Listener,
    Metric,
    Panel,
    Persona,
    PlatformKind,
    StatusChanged,
    hookimpl,
    method,
)
from panelist.cli.plugins import plugins
from panelist.registry import RESERVED, Registry

GOOD = (
    "from panelist import *\n@hookimpl\ndef register_personas(): return [Persona('owl', 'Owl', 'You hoot.')]"
)


def plugin(hook, *items):
    def implementation(self):
        return items

    return type("Plugin", (), {hook: hookimpl(implementation)})()


async def test_register_personas(room, model):
    await room.install(plugin("register_personas", Persona("owl", "Owl", "You hoot.")))
    await room.run("talk", panel="owl", rounds=1)
    assert model.prompts("You are Owl. You hoot.")


async def test_register_panels(room):
    await room.install(plugin("register_panels", Panel("duo", ("historian", "artist"))))
    assert [persona.id for persona in (await room.run("talk", panel="duo")).panel] == ["historian", "artist"]


async def test_register_methods(room):
    @method(panel=["artist"])
    async def say_hello(session):
        return f"Hello, {session.host.name}."

    await room.install(plugin("register_methods", say_hello))
    assert (await room.start("say-hello")).text == "Panelist: Hello, Maya."


async def test_register_commands(room):
    async def shout(context, event):
        return event.argument.upper()

    await room.install(plugin("register_commands", Command("shout", shout, "Say it louder")))
    assert (await room.command("shout", "quiet please")).text == "QUIET PLEASE"


async def test_register_listeners(room):
    seen = []
    await room.install(plugin("register_listeners", Listener("log", seen.append, (StatusChanged,))))
    await room.run("talk", rounds=1, wait=0)
    assert [event.status for event in seen] == ["running", "finished"]


def test_register_platforms():
    kind = PlatformKind("irc", "IRC_SERVER", lambda config: None)
    assert list(Registry(extra=[plugin("register_platforms", kind)]).platforms) == ["discord", "slack", "irc"]


def test_register_metrics():
    metric = Metric("shouting", "Capital letters", score=None)
    assert Registry(extra=[plugin("register_metrics", metric)]).metrics["shouting"] is metric


async def test_register_exporters(room):
    await room.install(
        plugin("register_exporters", Exporter("txt", lambda session: session["topic"].upper()))
    )
    thread = await room.start("talk", "Quiet rooms", wait=0)
    assert [file.data for file in (await thread.say("!export txt")).files] == [b"QUIET ROOMS"]


async def test_on_event(room, caplog):
    seen = []

    class Broken:
        @hookimpl
        def on_event(self):
            raise ValueError

    class Observer:
        @hookimpl
        def on_event(self, event):
            seen.append(event.data["status"] if event.kind == "status" else event.data["speaker"])

    await room.install(Broken(), Observer())
    await room.run("talk", rounds=1, wait=0)
    assert seen == ["running", "Artist", "Builder", "Skeptic", "Panelist", "finished"]
    assert "Plugin Broken failed in on_event" in caplog.text


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import nothing_of_the_kind", "could not be loaded: ModuleNotFoundError"),
        ("def (", "could not be loaded: SyntaxError"),
        ("raise SystemExit(1)", "could not be loaded: SystemExit"),
        ("@hookimpl\ndef register_persona(): ...", 'did you mean "register_personas"?'),
        ("def register_personas(): return []", "without @hookimpl"),
        ("def register_persona(): return []", "has no @hookimpl function"),
        ("\n{}['a']", "KeyError: 'a' (faulty.py, line 3)"),
        ("@hookimpl\ndef register_exporters(): raise SystemExit", "failed in register_exporters"),
        ("@hookimpl\ndef register_personas(): return [Persona('product', 'P')]", "already has"),
        ("@hookimpl(trylast=True)\ndef register_panels(): return [Panel('artist', ())]", "already has"),
        ("@hookimpl\ndef register_panels(): return [Panel('duo', 'a,b')]", "a tuple of str"),
        ("@hookimpl\ndef register_personas(): return [Persona('a', None)]", "name must be a str"),
        (
            "@hookimpl\ndef register_methods(): return [Method('a', None, '', (), (Option('b-c', 1, ''),))]",
            'the option "b-c"',
        ),
        ("@hookimpl\ndef register_personas(extra): ...", "could not be loaded: PluginValidationError"),
        ("@hookimpl\nasync def on_event(event): ...", "hooks are never awaited"),
        (
            "@hookimpl\ndef register_personas(): return 1 / 0",
            "failed in register_personas: ZeroDivisionError",
        ),
        ("@hookimpl\ndef register_personas(): return ['owl']", "a str, not a Persona"),
        (
            "@hookimpl\ndef register_personas(): return [Persona('artist', 'A')]",
            "panelist_personas already has",
        ),
        ("@hookimpl\ndef register_methods(): return [Method('serve', None, '', ())]", "a command's name"),
        ("@action\nasync def more(session): ...", "Write @action(...) with brackets"),
        ("@method\nasync def meet(session): ...", "Write @method(...) with brackets"),
        ("@hookimpl\ndef register_methods(): return [Method('a', lambda s: '', '', ())]", "needs async def"),
        (
            "@hookimpl\ndef register_methods(): return [Method('a', None, '', (), (Option('model', '', ''),))]",
            "whose flag is taken",
        ),
        ("@tool\ndef look(): ...", "Write @tool(...) with brackets"),
        ("@action(after='constraint')\nasync def a(session, n: int): ...", "can require no argument"),
        (
            "@hookimpl\ndef register_methods(): return [Method('a', None, '', ('sceptic',))]",
            'Unknown persona "sceptic"; did you mean "skeptic"?',
        ),
        ("@hookimpl\ndef register_methods(): return [Method('My Way', None, '', ())]", "lowercase letters"),
    ],
)
def test_a_faulty_plugin_is_reported_by_name_and_the_rest_keep_working(tmp_path, source, problem):
    folder = tmp_path / "home" / "plugins"
    folder.mkdir(parents=True)
    (folder / "faulty.py").write_text(f"from panelist import *\n{source}")
    (folder / "good.py").write_text(GOOD)

    listed = {entry["id"]: entry for entry in json.loads(CliRunner().invoke(plugins, ["--json"]).stdout)}
    assert problem in " ".join(listed["faulty.py"]["problems"])
    assert listed["good.py"]["adds"] == {"personas": ["owl"]}
    assert "artist" in listed["panelist_personas"]["adds"]["personas"]
    assert problem in " ".join(CliRunner().invoke(plugins).stdout.split())


def test_a_package_in_the_plugins_folder_is_pointed_out(tmp_path):
    for folder in ("mine", "data"):
        (tmp_path / "home" / "plugins" / folder).mkdir(parents=True)
    (tmp_path / "home" / "plugins" / "mine" / "__init__.py").touch()
    listed = {entry["id"]: entry for entry in json.loads(CliRunner().invoke(plugins, ["--json"]).stdout)}
    assert "only .py files are loaded" in listed["mine"]["problems"][0]
    assert "data" not in listed


@pytest.mark.parametrize("name", ["list", "class", "two-words"])
def test_a_new_plugin_loads_whatever_it_is_called(name):
    CliRunner().invoke(plugins, ["new", name])
    assert name in Registry(Path(f"panelist-{name}"), quiet=True).methods


async def test_a_method_keeps_its_name_from_a_later_command_whose_buttons_still_work(room):
    later = {name for name in room.app.router.commands if "-" not in name} - RESERVED
    assert later >= {"admit", "board", "constraint", "held", "menu", "merge", "split", "unfollow"}
    assert later >= {"decisions", "drop", "memory", "remember", "seat"}

    @method(panel=["artist"])
    async def menu(session):
        return "Soup."

    await room.install(menu)
    assert "Menu started" in (await room.command("menu", "Lunch")).text
    thread = await room.start("brainstorm", wait=0)
    assert "with the board" in (await thread.press("Menu")).text


async def test_a_plugins_exporter_called_ideas_keeps_its_name(room):
    class Plugin:
        @hookimpl
        def register_exporters(self):
            return [Exporter("ideas", lambda _: "mine")]

    await room.install(Plugin())
    thread = await room.start("brainstorm", wait=0)
    assert (await thread.say("!export ideas")).files[0].data == b"mine"
