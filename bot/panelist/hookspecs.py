"""The hooks. All but one only register objects, and none is awaited."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import pluggy

if TYPE_CHECKING:
    from panelist.archive.exporter import Exporter
    from panelist.methods import Method
    from panelist.metrics import Metric
    from panelist.persona import Panel, Persona
    from panelist.platforms import PlatformKind

hookspec = pluggy.HookspecMarker("panelist")
hookimpl = pluggy.HookimplMarker("panelist")


@dataclass(frozen=True)
class Event:
    """Something that happened, as the room may know it: never a sealed word or an unrevealed name."""

    kind: Literal["status", "turn"]
    session: str
    data: Mapping[str, Any]


class Hooks:
    @hookspec
    def register_personas(self) -> "Iterable[Persona]":
        """Personas to seat on panels."""
        raise NotImplementedError

    @hookspec
    def register_panels(self) -> "Iterable[Panel]":
        """Named lists of personas."""
        raise NotImplementedError

    @hookspec
    def register_methods(self) -> "Iterable[Method]":
        """Ways to run a session."""
        raise NotImplementedError

    @hookspec
    def register_platforms(self) -> "Iterable[PlatformKind]":
        """Places for `panelist serve` to listen."""
        raise NotImplementedError

    @hookspec
    def register_metrics(self) -> "Iterable[Metric]":
        """Scores for `panelist eval`."""
        raise NotImplementedError

    @hookspec
    def register_exporters(self) -> "Iterable[Exporter]":
        """Formats for `panelist export`."""
        raise NotImplementedError

    @hookspec
    def on_event(self, event: Event) -> None:
        """Observe a session. This runs on the event loop, so hand slow work elsewhere."""
