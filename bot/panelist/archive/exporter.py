"""A format that a session can be saved in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Exporter:
    name: str
    """What follows `--format`, and the file's extension unless it has an `ending`."""
    render: Callable[[Mapping[str, Any]], str | bytes]
    """Given the session as the JSON export has it, and so with nothing sealed. It runs in a thread."""
    ending: str = ""
    """What follows the session's id in the file's name, such as "-ideas.csv"."""

    def file_name(self, session: str) -> str:
        return f"panelist-{session}{self.ending or f'.{self.name}'}"
