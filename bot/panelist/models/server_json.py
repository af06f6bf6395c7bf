"""Reading JSON whose shape a server may not have kept to."""

from collections.abc import Mapping
from typing import Any


def dig(data: Any, *path: str) -> Any:
    """A value deep in a server's JSON, or None if the JSON has another shape."""
    for key in path:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data
