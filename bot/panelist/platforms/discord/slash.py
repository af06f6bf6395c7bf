"""The application's commands, derived from the installed methods and the core's commands.

A command holds 25 subcommands and 8,000 characters. What does not fit under /panel goes under /panel-2, and
so on, so that every method has a subcommand of its own however many plugins there are.
"""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import discord

from panelist.commands.command import Command
from panelist.methods import Method
from panelist.options import COMMON, CONSTRAINTS, DECISION, LENGTH, REVEAL, WAIT, Duration, Option
from panelist.platforms.discord.faults import with_retries
from panelist.platforms.kit import one_line

log = logging.getLogger(__name__)

Json = dict[str, Any]

TOPIC, TEXT, MORE = "topic", "text", "options"
_FILES = ("file", "file2", "file3")
_RARE = ("temperature", "top_p", "seed")
"""Typed under `options`, which leaves the command's 8,000 characters for what people use."""
_SHARED = {option.help for option in (*COMMON, CONSTRAINTS, DECISION, LENGTH, REVEAL, WAIT)}
_BRIEFLY = {
    "panel": "Personas, a panel or auto",
    "language": "To write in",
    "constraints": "Ruled out, as a | b",
    "decision": "Who decides a vote",
    "length": "Words a turn",
    "reveal": "When authors are named",
    "wait": "Time to answer",
}
"""In place of the shared options' own help, which nearly every method would repeat within those characters."""

_FIRST_COMMANDS = 6
_LATER = {"settings": 1, "schedule": 2, "usage": 3, "workshop": 4, "remember": 5, "memory": 6, "decisions": 7}
"""These came after release 0.1.0, so they are the first to move to /panel-2, from the end."""
_MOST, _SIZE = 25, 8000
_MOST_MENUS, _MENU_LENGTH = 15, 32
_SUBCOMMAND, _STRING, _INTEGER, _BOOLEAN, _NUMBER, _ATTACHMENT = 1, 3, 4, 5, 10, 11
_CHAT_INPUT, _MESSAGE_MENU = 1, 3
_CONTEXTS = {"contexts": [0, 1], "integration_types": [0]}
"""In servers and the bot's DMs. Not on a person's own account, which would reach servers that the bot is not in."""
_ABOUT = "Think with a panel of AI personas"


def declare(methods: Iterable[Method], commands: Iterable[Command]) -> list[Json]:
    methods = list(methods)
    listed = [_method(method) for method in methods if method.listed]
    # The router reads a name as a method first, and Discord refuses the whole list if a name repeats.
    names = {method.name for method in methods}
    slashed = [_command(command) for command in commands if command.slash and command.name not in names]
    groups: list[list[Json]] = [[]]
    # The first commands and methods keep their place whatever is installed, and so does a plugin of release 0.1.0.
    first = [one for one in slashed if one["name"] not in _LATER]
    ordered = [
        *first[:_FIRST_COMMANDS],
        *listed,
        *first[_FIRST_COMMANDS:],
        *(s for s in slashed if s not in first),
    ]
    for subcommand in sorted(ordered, key=lambda one: _LATER.get(one["name"], 0)):
        if not _valid(subcommand["name"]):
            rule = "a name is 1 to 32 lower-case letters, digits, - or _"
            log.warning('"%s" cannot be a Discord command: %s.', subcommand["name"], rule)
            continue
        size = len("panel-99" + _ABOUT) + sum(map(_size, (*groups[-1], subcommand)))
        if len(groups[-1]) == _MOST or size > _SIZE:
            groups.append([])
        groups[-1].append(subcommand)
    declared = [
        _node(_CHAT_INPUT, "panel" if n == 1 else f"panel-{n}", _ABOUT, options=group)
        for n, group in enumerate(groups, 1)
    ]
    offered = menus(methods)
    for method in methods:
        if _menu_name(method) and method not in offered.values():
            rule = f"Discord allows {_MOST_MENUS}, each with a name of its own"
            log.warning('The menu entry "%s" of %s is left out: %s.', method.menu, method.name, rule)
    declared += [{"type": _MESSAGE_MENU, "name": name} for name in offered]
    return [command | _CONTEXTS for command in declared]


def menus(methods: Iterable[Method]) -> dict[str, Method]:
    """The entries of a message's context menu, by name. The first methods to ask get them."""
    offered: dict[str, Method] = {}
    for method in methods:
        if (name := _menu_name(method)) and len(offered) < _MOST_MENUS:
            offered.setdefault(name, method)
    return offered


def _menu_name(method: Method) -> str:
    return one_line(method.menu or "", _MENU_LENGTH) if method.listed else ""


async def sync(client: discord.Client, wanted: list[Json]) -> None:
    """Register the commands unless Discord has them already. It allows only so many changes a day."""
    application: Any = client.application_id
    registered = await with_retries(lambda: client.http.get_global_commands(application))
    if _comparable(registered) != _comparable(wanted):
        payload: Any = wanted
        await with_retries(lambda: client.http.bulk_upsert_global_commands(application, payload))
        log.info("Registered the Discord commands.")


def _comparable(commands: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Only the fields that we set: Discord adds ids and defaults, and drops what is false or empty."""
    ours = ("type", "name", "description", "required", "autocomplete", "min_value", "max_value", *_CONTEXTS)
    return {
        node["name"]: (
            [(key, node[key]) for key in ours if node.get(key) or (key.endswith("_value") and key in node)],
            [choice["value"] for choice in node.get("choices") or ()],
            list(_comparable(node.get("options") or ()).items()),
        )
        for node in commands
    }


def _command(command: Command) -> Json:
    options = [_node(_STRING, TEXT, command.argument)] if command.argument else []
    return _node(_SUBCOMMAND, command.name, command.help, options=options)


def _method(method: Method) -> Json:
    # A method that reads files can take its whole brief from one.
    topic = _node(_STRING, TOPIC, "The question or brief", required=not method.reads_files)
    files = [_node(_ATTACHMENT, name, "A file to read") for name in _FILES[: 3 if method.reads_files else 1]]
    more = _node(_STRING, MORE, "Others, as in seed=7")
    own = [
        _option(option)
        for option in method.all_options
        if _valid(option.name) and option.name not in (TOPIC, MORE, "model", *_FILES, *_RARE)
    ]
    own = own[: _MOST - len(files) - 2]
    while sum(map(_size, own)) > _SIZE // 2:
        own.pop()
    return _node(_SUBCOMMAND, method.name, method.help, options=[topic, *own, *files, more])


def _option(option: Option) -> Json:
    name, default = option.name, option.default
    if option.help in _SHARED:
        option = replace(option, help=_BRIEFLY.get(name, option.help))
    if name == "panel":
        return _node(_STRING, name, option.help, autocomplete=True)
    if 0 < len(option.choices) <= _MOST and all(0 < len(choice) <= 100 for choice in option.choices):
        return _node(_STRING, name, option.help, choices=[{"name": c, "value": c} for c in option.choices])
    if isinstance(default, bool):
        return _node(_BOOLEAN, name, option.help)
    if isinstance(default, Duration):
        return _node(_STRING, name, f"{one_line(option.help, 80)} (90s, 5m, 24h)")
    if isinstance(default, str):
        return _node(_STRING, name, option.help)
    kind, cast = (_INTEGER, int) if isinstance(default, int) else (_NUMBER, float)
    bounds = {"min_value": option.minimum, "max_value": option.maximum}
    given = {key: cast(bound) for key, bound in bounds.items() if bound is not None and abs(bound) < 2**53}
    return _node(kind, name, option.help, **given)


def _node(kind: int, name: str, description: str, **rest: Any) -> Json:
    return {"type": kind, "name": name, "description": one_line(description or "", 100) or name, **rest}


def _valid(name: str) -> bool:
    return bool(re.fullmatch(r"[-\w]{1,32}", name)) and name == name.lower()


def _size(node: Json) -> int:
    choices = sum(len(choice["name"]) + len(choice["value"]) for choice in node.get("choices", ()))
    return len(node["name"] + node["description"]) + choices + sum(map(_size, node.get("options", ())))


def suggestions(typed: str, known: Mapping[str, str]) -> list[str]:
    """Complete the last of a list of personas and panels. `known` describes each id."""
    *chosen, last = (word.strip() for word in typed.split(","))
    last = last.casefold()
    matches = [
        key for key, about in known.items() if key not in chosen and last in f"{key} {about}".casefold()
    ]
    matches.sort(key=lambda key: not key.startswith(last))
    lists = (", ".join([*filter(None, chosen), key]) for key in matches)
    return [whole for whole in lists if len(whole) <= 100][:_MOST]
