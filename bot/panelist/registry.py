"""Finding plugins, and what they register. A plugin that fails is reported by name; the rest keep working."""

import importlib
import importlib.metadata
import importlib.util
import inspect
import logging
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_origin

import pluggy

from panelist.actions import Action
from panelist.archive.exporter import Exporter
from panelist.errors import nearest
from panelist.hookspecs import Hooks
from panelist.methods import Method, Methods
from panelist.metrics import Metric
from panelist.options import Option
from panelist.persona import Panel, Persona
from panelist.platforms import PlatformKind
from panelist.plugin import Event
from panelist.tools import BUILT_IN, Tool

if TYPE_CHECKING:  # The command line reads the methods without loading the rest.
    from panelist.commands.command import Command
    from panelist.sessions.listeners import Listener

log = logging.getLogger(__name__)

HOOKS = tuple(name for name in vars(Hooks) if not name.startswith("_"))
RESERVED = frozenset(
    """answer backup decide doctor eval export follow forget help methods pause personas plugins remove
    resume reveal search serve sessions setup show skip start stop vote wrap wrapup""".split()  # noqa: SIM905
)
"""The commands' own names, which no method may take."""

_CORE = tuple(f"panelist.{package}.builtin" for package in ("platforms", "commands", "archive", "evaluation"))
_A_FOLDER = "is a folder, and only .py files are loaded from here. Install a package with pip install -e."
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
_OPTION = re.compile(r"[a-z][a-z0-9_]{0,31}")


@dataclass
class Plugin:
    name: str
    origin: str
    adds: dict[str, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Registry:
    """Built-ins first, then installed packages, the plugins folder and `extra`. The first to a name keeps it."""

    def __init__(
        self, folder: Path | None = None, extra: Iterable[object] = (), *, quiet: bool = False
    ) -> None:
        self._quiet = quiet
        self._manager = pluggy.PluginManager("panelist")
        self._manager.add_hookspecs(Hooks)
        self._plugins: dict[str, Plugin] = {}
        for module in _CORE:
            self._load(module, "built in", partial(importlib.import_module, module))
        points = [(_origin(point), point) for point in importlib.metadata.entry_points(group="panelist")]
        for origin, point in sorted(points, key=lambda one: (one[0] != "built in", one[0], one[1].name)):
            self._load(point.module, origin, point.load)
        for path in sorted(folder.glob("[!_.]*")) if folder else ():
            if path.suffix == ".py":
                self._load(path.name, str(path), partial(_import_file, path))
            elif any((path / name).is_file() for name in ("pyproject.toml", "__init__.py")):
                self._plugins[path.name] = Plugin(path.name, str(path), problems=[_A_FOLDER])
        for plugin in extra:
            name = getattr(plugin, "__name__", type(plugin).__name__)
            self._load(name, "passed in", lambda: plugin)  # noqa: B023 (it is called at once)
        self.observers = self._manager.hook.on_event.get_hookimpls()

    @cached_property
    def methods(self) -> Methods:
        return Methods(self._collect({"methods": Method}, _method_fault))

    @cached_property
    def personas(self) -> Mapping[str, Persona]:
        return {key: one for key, one in self._seatable.items() if isinstance(one, Persona)}

    @cached_property
    def panels(self) -> Mapping[str, Panel]:
        return {key: one for key, one in self._seatable.items() if isinstance(one, Panel)}

    @cached_property
    def _seatable(self) -> Mapping[str, Persona | Panel]:
        """`--panel` takes either, so they share their names."""
        return self._collect({"personas": Persona, "panels": Panel}, _seat_fault)

    @cached_property
    def commands(self) -> "Mapping[str, Command]":
        from panelist.commands.builtin import register_commands
        from panelist.commands.command import Command

        def fault(command: Command) -> str:
            # A method keeps its name against a newer built-in command, which stays for its buttons' sake.
            taken = command.name in self.methods and command not in register_commands()
            return "a method has that name" if taken else _name_fault(command.name)

        return self._collect({"commands": Command}, fault)

    @cached_property
    def tools(self) -> Mapping[str, Tool]:
        return self._collect(
            {"tools": Tool},
            lambda one: "that one is built in" if one.name in BUILT_IN else _name_fault(one.name),
        )

    @cached_property
    def listeners(self) -> "Mapping[str, Listener]":
        from panelist.sessions.listeners import Listener

        return self._collect({"listeners": Listener})

    @cached_property
    def platforms(self) -> Mapping[str, PlatformKind]:
        return self._collect({"platforms": PlatformKind})

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        return self._collect({"metrics": Metric})

    @cached_property
    def exporters(self) -> Mapping[str, Exporter]:
        from panelist.archive.builtin import IDEAS

        found = self._collect({"exporters": Exporter})
        found.setdefault(IDEAS.name, IDEAS)
        return found

    def method(self, name: str) -> Method:
        return self.methods.named(name)

    def plugins(self) -> list[Plugin]:
        """Every plugin, with all that it adds and all that is wrong with it."""
        for hook in HOOKS:
            if hook.startswith("register_"):
                getattr(self, hook.removeprefix("register_"))
        for observer in self.observers:
            self._plugins[observer.plugin_name].adds["hooks"] = ["on_event"]
        return list(self._plugins.values())

    def emit(self, event: Event) -> None:
        for observer in self.observers:
            arguments = [event] if observer.argnames else []  # Pluggy lets a hook leave its argument out.
            try:
                observer.function(*arguments)
            except (Exception, SystemExit):
                log.exception("Plugin %s failed in on_event.", observer.plugin_name)

    def _load(self, name: str, origin: str, load: Callable[[], object]) -> None:
        while name in self._plugins:
            name += "'"
        plugin = self._plugins[name] = Plugin(name, origin)
        try:
            loaded = load()
            if self._manager.is_registered(loaded):  # Installed, and also passed in by its own tests.
                del self._plugins[name]
                return
            for hook in HOOKS:
                if inspect.iscoroutinefunction(getattr(loaded, hook, None)):
                    raise TypeError(f"{hook} is async, but hooks are never awaited")
            self._manager.register(loaded, name)
        except (Exception, SystemExit) as error:
            self._manager.unregister(name=name)
            self._report(plugin, f"could not be loaded: {_described(error)}")
            return
        implemented = [caller.name for caller in self._manager.get_hookcallers(loaded) or ()]
        for hook in sorted({hook for hook in HOOKS if hasattr(loaded, hook)} - set(implemented)):
            self._report(plugin, f"defines {hook} without @hookimpl, so it is never called.")
        if not (implemented or plugin.problems):
            self._report(plugin, f"has no @hookimpl function. The hooks are {', '.join(HOOKS)}.")
        for hook in implemented:
            if hook not in HOOKS:
                self._report(plugin, f'implements "{hook}", which is no hook{nearest(hook, HOOKS)}')

    def _collect(
        self, kinds: Mapping[str, type], fault: Callable[[Any], str] = lambda _: ""
    ) -> dict[str, Any]:
        found: dict[str, Any] = {}
        owners: dict[str, str] = {}
        for plugin, (kind, expected) in product(self._plugins.values(), kinds.items()):
            for item in self._given(plugin, f"register_{kind}", expected):
                name = getattr(item, "id" if hasattr(item, "id") else "name")
                if reason := f"{owners[name]} already has that name" if name in owners else fault(item):
                    self._report(plugin, f'cannot add "{name}" to the {kind}: {reason}.')
                    continue
                found[name], owners[name] = item, plugin.name
                plugin.adds.setdefault(kind, []).append(name)
        return found

    def _given(self, plugin: Plugin, hook: str, expected: type) -> Iterator[Any]:
        """One plugin at a time, since calling the hook as a whole would let one's failure sink the rest."""
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            if implementation.plugin_name != plugin.name:
                continue
            try:
                given = implementation.function()
                if isinstance(given, expected):
                    self._report(plugin, f"gave {hook} one {expected.__name__}. Put it in a list.")
                    continue
                items = list(given or ())
            except (Exception, SystemExit) as error:
                self._report(plugin, f"failed in {hook}: {_described(error)}")
                continue
            for item in items:
                if isinstance(item, expected):
                    yield item
                else:
                    self._report(plugin, f"gave {hook} a {type(item).__name__}, not a {expected.__name__}.")

    def _report(self, plugin: Plugin, problem: str) -> None:
        plugin.problems.append(problem)
        if not self._quiet:
            log.warning("Plugin %s %s", plugin.name, problem)


def _name_fault(name: str) -> str:
    valid = _NAME.fullmatch(str(name))
    return "" if valid else "its name must be at most 32 lowercase letters, digits, hyphens or underscores"


def _method_fault(method: Method) -> str:
    for one in (method, *method.actions):
        if not isinstance(one, Method | Action):
            return f"its actions must each be made by @action, and one is a {type(one).__name__}"
        if fault := "that is a command's name" if one.name in RESERVED else _name_fault(one.name):
            return fault if one is method else f'its action "{one.name}" needs another name, since {fault}'
    for option in method.options:
        if not isinstance(option, Option):
            return f"its options must each be an Option, not a {type(option).__name__}"
        if not _OPTION.fullmatch(option.name):
            return f'the option "{option.name}" must be at most 32 lowercase letters, digits or underscores'
    return ""


def _seat_fault(one: Persona | Panel) -> str:
    if one.id == "auto":
        return "that name means a generated panel"
    for declared in fields(one):
        value = getattr(one, declared.name)
        if declared.type is str and not isinstance(value, str):
            return f"its {declared.name} must be a str, not a {type(value).__name__}"
        if get_origin(declared.type) is tuple:
            wanted = get_args(declared.type)[0]
            if not (isinstance(value, tuple | list) and all(isinstance(item, wanted) for item in value)):
                return f"its {declared.name} must be a tuple of {wanted.__name__}"
    return ""


def _described(error: BaseException) -> str:
    """With the first line outside Panelist and Python's import machinery, which is the plugin's own."""
    ours = (__file__, "<frozen", *importlib.__path__, *pluggy.__path__)
    frames = (f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours))
    where = next((f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in frames), "")
    return f"{type(error).__name__}: {error}{where}"


def _origin(point: importlib.metadata.EntryPoint) -> str:
    if point.dist is None:
        return "installed"
    return "built in" if point.dist.name == "panelist" else f"{point.dist.name} {point.dist.version}"


def _import_file(path: Path) -> object:
    spec = importlib.util.spec_from_file_location(f"panelist_home_plugin_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)  # Dataclasses look themselves up.
    spec.loader.exec_module(module)
    return module
