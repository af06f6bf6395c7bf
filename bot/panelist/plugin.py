"""What any plugin's module needs, with nothing of the core behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pluggy

hookimpl = pluggy.HookimplMarker("panelist")


@dataclass(frozen=True)
class Event:
    """What `on_event` is given: never a sealed word or an unrevealed name."""

    kind: Literal["status", "turn"]
    session: str
    data: Mapping[str, Any]
