"""All that 0.1.0 made public is still there, and takes the same arguments. It may take more."""

import inspect
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import panelist
from panelist.cli import main
from panelist.events import Invoked
from tests.releases import surface

API = json.loads((Path(__file__).parent / "0.1.0" / "api.json").read_text(encoding="utf-8"))


def parse(description):
    kind, _, parameters = description.partition(" ")
    return kind, inspect.signature(eval(f"lambda {parameters[1:-1]}: None"))


def accepts(present, released):
    """Whether every call that suited the released description suits the present one."""
    if "value" in (present, released):
        return released == "value"
    (kind, now), (old_kind, old) = parse(present), parse(released)
    if (kind == "async") != (old_kind == "async"):
        return False
    places = list(now.parameters.values())
    kinds = {parameter.kind for parameter in places}
    for index, was in enumerate(old.parameters.values()):
        same = now.parameters.get(was.name)
        if was.kind in (was.VAR_POSITIONAL, was.VAR_KEYWORD):
            kept = was.kind in kinds and (was.kind is was.VAR_KEYWORD or places[index].kind is was.kind)
        elif was.kind is was.KEYWORD_ONLY:
            kept = same.kind is not same.POSITIONAL_ONLY if same else was.VAR_KEYWORD in kinds
        else:
            kept = same and same.kind is was.kind and places.index(same) == index
        if not kept:
            return False
    return required(now) <= required(old)


def required(signature):
    plain = (p for p in signature.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return {parameter.name for parameter in plain if parameter.default is parameter.empty}


@pytest.mark.parametrize(
    ("present", "suits"),
    [
        ("def (a, b=..., *, c=...)", True),
        ("def (a=..., b=..., new=..., *, newer=..., c=...)", True),
        ("def (a, b=..., **rest)", True),
        ("def (a, new=..., b=..., *, c=...)", False),
        ("def (a, renamed=..., *, c=...)", False),
        ("def (a, *, b=..., c=...)", False),
        ("def (a, b, *, c=...)", False),
        ("def (a, b=...)", False),
        ("def (a, b=..., *, c=..., new)", False),
        ("async (a, b=..., *, c=...)", False),
        ("value", False),
    ],
)
def test_the_comparison_tells_an_addition_from_a_break(present, suits):
    assert accepts(present, "def (a, b=..., *, c=...)") == suits


async def test_every_name_exists_and_takes_the_same_arguments(tmp_path):
    live, breaks = await surface.live_objects(tmp_path / "home"), []
    for name, released in API["python"].items():
        try:
            present = surface.describe(surface.find(name, live))
        except (AttributeError, ImportError) as error:
            breaks.append(f"{name} is gone: {error}")
            continue
        if not accepts(present, released):
            breaks.append(f"{name} was {released}, and is {present}")
    assert not breaks, "\n".join(breaks)


def test_a_platform_need_implement_nothing_new():
    assert panelist.Platform.__abstractmethods__ <= {"run", "open", "send", "show"}
    # The core makes these calls, so even an optional new argument would break a subclass.
    for name, released in API["python"].items():
        if name.startswith("panelist:Platform."):
            assert surface.describe(surface.find(name, {})) == released, name


def test_the_errors_are_caught_as_before():
    assert issubclass(panelist.PlaceGone, panelist.PlatformError)
    assert issubclass(panelist.PlatformError, panelist.PanelistError)
    assert issubclass(panelist.UsageError, panelist.PanelistError)


def test_a_plugin_may_implement_every_hook(tmp_path):
    hooks = (f"@hookimpl\ndef {name}({', '.join(takes)}): return []" for name, takes in API["hooks"].items())
    folder = tmp_path / "home" / "plugins"
    folder.mkdir(parents=True)
    (folder / "every.py").write_text("\n".join(["from panelist import hookimpl", *hooks]))
    (folder / "wrong.py").write_text("from panelist import hookimpl\n@hookimpl\ndef no_such_hook(): pass")

    listed = json.loads(CliRunner().invoke(main, ["plugins", "--json"]).stdout)

    problems = {plugin["id"]: plugin["problems"] for plugin in listed}
    assert problems["every.py"] == []
    assert problems["wrong.py"]


async def test_every_chat_command_is_known(room):
    async def unknown(command):
        reply = await room.send(Invoked(room.next_id(), room.place, room.person("Maya"), command))
        return "no method or command" in getattr(reply, "text", "")

    assert await unknown("no-such-command")
    assert [command for command in API["chat_commands"] if await unknown(command)] == []


def test_every_method_takes_the_same_options():
    present = surface.methods()
    assert not API["options"].keys() - present.keys()
    for name, was in API["options"].items():
        now = present[name]
        assert now["type"] == was["type"], name
        assert not now["choices"] or (was["choices"] and set(was["choices"]) <= set(now["choices"])), name
        for bound, widest in (("minimum", min), ("maximum", max)):
            if now[bound] is not None:
                assert was[bound] is not None, name
                assert widest(now[bound], was[bound]) == now[bound], name


def test_every_command_takes_the_same_flags_and_arguments():
    present = surface.command_line()
    assert not API["command_line"].keys() - present.keys()
    for name, was in API["command_line"].items():
        now = present[name]
        # What was given once may now be given many times.
        assert [flag for flag in was["flags"] if not {flag, f"{flag}..."} & set(now["flags"])] == [], name
        assert " ".join(now["arguments"]).startswith(" ".join(was["arguments"])), name
        assert set(now["required"]) <= set(was["required"]), name
