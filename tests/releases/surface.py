"""Describing the public surface as plain data. Run as a script on 0.1.0, this wrote 0.1.0/api.json."""

import asyncio
import dataclasses
import inspect
import json
import tempfile
from importlib import import_module
from pathlib import Path
from typing import get_args, is_typeddict

import click
import pluggy
from click.testing import CliRunner

from panelist import hookimpl, method
from panelist.cli import main
from panelist.testing import Room

MODULES = [
    "panelist",
    "panelist.events",
    "panelist.views",
    *(f"panelist.testing{end}" for end in ("", ".discord", ".slack", ".chat", ".model", ".model_server")),
    "panelist.testing.fixtures",
]
ONLY = {
    "panelist:Panelist": ["attach", "record"],
    "app": ["config", "router"],
    "record": ["usage", "row.id", "row.status"],
    "room": ["app", "chat", "clock", "config", "model", "models", "place"],
}
"""Where the docs promise less than all that is there."""
NOT_BUILT_BY_PLUGINS = ("panelist:Session", "panelist:Record")


async def live_objects(home):
    """Objects that a plugin is handed and does not import, and those that get attributes as they are made."""
    found = {}

    @method(panel=["artist"])
    async def probe(session):
        found["session"] = session
        entries = await session.ask_all("say", session.panel, "Speak.")
        found["count"] = (await session.vote("vote", entries, "Which?")).people
        return entries[0]

    async with Room(home) as room:
        await room.install(probe)
        record = await room.run("probe")
    return found | {
        "room": room,
        "chat": room.chat,
        "model": room.model,
        "request": room.model.requests[0],
        "app": room.app,
        "router": room.app.router,
        "record": record,
        "usage": record.usage,
        "shown": record.transcript()[0],
    }


def find(name, live):
    """What "panelist.views:Post.key" or "router:handle" names."""
    root, _, path = name.partition(":")
    found = live[root] if root in live else import_module(root)
    for part in path.split("."):
        if inspect.isclass(found) and not hasattr(found, part):
            if part in getattr(found, "__dataclass_fields__", ()):
                return found.__dataclass_fields__[part]
            # A property may have become a plain attribute.
            found = next((one for one in live.values() if isinstance(one, found)), found)
        found = getattr(found, part)
    return found


def parameters(function):
    """As in a `def`, with "..." for any default, and with the keys of `**how: Unpack[How]` spelt out."""
    spelt = []
    for parameter in inspect.signature(function).parameters.values():
        unpacked = get_args(parameter.annotation)
        if parameter.kind is parameter.VAR_KEYWORD and unpacked and is_typeddict(unpacked[0]):
            keys = unpacked[0].__annotations__
            spelt += [inspect.Parameter(key, parameter.KEYWORD_ONLY, default=...) for key in keys]
        else:
            default = parameter.empty if parameter.default is parameter.empty else ...
            spelt.append(parameter.replace(annotation=parameter.empty, default=default))
    return inspect.Signature(spelt)


def describe(thing):
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        kind = "async" if inspect.iscoroutinefunction(thing) else "def"
    elif inspect.isclass(thing) and inspect.isfunction(thing.__init__):
        kind = "class"
    else:
        return "value"
    return f"{kind} {parameters(thing)}".replace("Ellipsis", "...")


def _exported(module):
    """`__all__`, or else the classes, functions, unions and fixtures that the module defines."""
    if hasattr(module, "__all__"):
        return module.__all__
    source = inspect.getsource(module)
    openings = ("\nclass {}:", "\nclass {}(", "\ndef {}(", "\nasync def {}(", "\n{} = ")
    return [n for n in vars(module) if n[0] != "_" and any(o.format(n) in source for o in openings)]


def _members(thing):
    kind = thing if inspect.isclass(thing) else type(thing)
    ours = (base for base in kind.__mro__ if base.__module__.startswith("panelist"))
    names = {name for base in ours for name in vars(base)} | set(vars(thing))
    names |= {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    protocols = ("__aenter__", "__aexit__", "__bool__")
    return sorted(name for name in names if name[0] != "_" or name in protocols)


def python_names(live):
    names = []
    for module in MODULES:
        for exported in _exported(import_module(module)):
            names.append(name := f"{module}:{exported}")
            if inspect.isclass(thing := find(name, live)):
                names += [f"{name}.{member}" for member in ONLY.get(name) or _members(thing)]
    for root, thing in live.items():
        members = ONLY.get(root) or _members(thing)
        if any(name.endswith(f":{type(thing).__name__}") for name in names):
            members = [member for member in members if not hasattr(type(thing), member)]
        names += [f"{root}:{member}" for member in members if (root, member) != ("router", "commands")]
    return {name: "value" if name in NOT_BUILT_BY_PLUGINS else describe(find(name, live)) for name in names}


def methods():
    """Each method's options, as `panelist methods --json` gives them."""
    listed = json.loads(CliRunner().invoke(main, ["methods", "--json"], catch_exceptions=False).stdout)
    return {
        f"{one['id']} {option['name']}": {
            "type": type(option["default"]).__name__,
            **{key: option[key] for key in ("choices", "minimum", "maximum")},
        }
        for one in listed
        for option in one["options"]
    }


def command_line(command=main, path="panelist"):
    """Each command's flags, as "--json" or "--file VALUE...", and its arguments in order."""
    context = click.Context(command)
    flags, arguments, required = [], [], []
    for parameter in command.params:
        many = "..." * (parameter.multiple or parameter.nargs == -1)
        if isinstance(parameter, click.Argument):
            arguments.append(f"VALUE{many}")
            required += [f"argument {len(arguments)}"] * parameter.required
            continue
        required += parameter.opts[:1] * parameter.required
        for flag in (*parameter.opts, *parameter.secondary_opts):
            flags.append(flag if parameter.is_flag or parameter.count else f"{flag} VALUE{many}")
            flags += [f"{flag} {choice}" for choice in getattr(parameter.type, "choices", ())]
    found = {path: {"flags": flags, "arguments": arguments, "required": required}}
    names = list(command.list_commands(context)) if isinstance(command, click.Group) else []
    if command is main:
        names += dict.fromkeys(key.split()[0] for key in methods())
    for name in names:
        found |= command_line(command.get_command(context, name), f"{path} {name}")
    return found


def _hooks():
    from panelist.hookspecs import Hooks

    manager = pluggy.PluginManager(hookimpl.project_name)
    manager.add_hookspecs(Hooks)
    return {name: list(hook.spec.argnames) for name, hook in vars(manager.hook).items()}


async def _write(target):
    with tempfile.TemporaryDirectory() as home:
        live = await live_objects(Path(home))
    sections = {
        "python": python_names(live),
        "hooks": _hooks(),
        "chat_commands": {name: command.argument for name, command in live["router"].commands.items()},
        "options": methods(),
        "command_line": command_line(),
    }
    parts = (
        f'"{title}": {{\n'
        + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items())
        + "\n}"
        for title, rows in sections.items()
    )
    with target.open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    asyncio.run(_write(Path(__file__).parent / "0.1.0" / "api.json"))
