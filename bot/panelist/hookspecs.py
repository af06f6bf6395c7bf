"""The hooks. All but one only register objects, and none is awaited."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

import pluggy

from panelist.plugin import Event

if TYPE_CHECKING:  # The command line reads the methods without loading the rest.
    from panelist.archive.exporter import Exporter
    from panelist.commands.command import Command
    from panelist.methods import Method
    from panelist.metrics import Metric
    from panelist.persona import Panel, Persona
    from panelist.platforms import PlatformKind
    from panelist.sessions.listeners import Listener
    from panelist.tools import Tool

hookspec = pluggy.HookspecMarker("panelist")


class Hooks(Protocol):
    @hookspec
    def register_personas(self) -> "Iterable[Persona]":
        """Personas to seat on panels."""

    @hookspec
    def register_panels(self) -> "Iterable[Panel]":
        """Named lists of personas."""

    @hookspec
    def register_methods(self) -> "Iterable[Method]":
        """Ways to run a session."""

    @hookspec
    def register_commands(self) -> "Iterable[Command]":
        """Chat commands, for work that needs no session."""

    @hookspec
    def register_tools(self) -> "Iterable[Tool]":
        """Functions for personas to look things up with, or for people to press."""

    @hookspec
    def register_listeners(self) -> "Iterable[Listener]":
        """Functions that are given typed events, at least once each."""

    @hookspec
    def register_platforms(self) -> "Iterable[PlatformKind]":
        """Places for `panelist serve` to listen."""

    @hookspec
    def register_metrics(self) -> "Iterable[Metric]":
        """Scores for `panelist eval`."""

    @hookspec
    def register_exporters(self) -> "Iterable[Exporter]":
        """Formats for `panelist export`."""

    @hookspec
    def on_event(self, event: Event) -> None:
        """Observe a session. This runs on the event loop, so hand slow work elsewhere."""
