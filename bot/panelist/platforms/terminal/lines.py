"""Lines of input, and reading them from a pipe, a file or a terminal that cannot redraw."""

from collections import deque
from dataclasses import dataclass
from typing import BinaryIO, Protocol

from panelist import limits
from panelist.files.text import check_size, decode
from panelist.models.once import in_background
from panelist.platforms.terminal.render import Mode

_NAME = "Standard input"


@dataclass(frozen=True)
class Typed:
    text: str
    begun_as: Mode | None = None
    """What the prompt said when the person began the line, if that is known."""


class Lines(Protocol):
    at_once: bool
    """A person is typing, so each line counts when it comes. Otherwise lines are kept for the waits."""

    async def read(self) -> Typed | None:
        """The next line, or None at the end of input."""

    def give_back(self, text: str) -> None:
        """Let the person edit a line again, if they can."""


class Stream:
    def __init__(self, stream: BinaryIO) -> None:
        self.at_once = stream.isatty()
        # A thread left waiting on a buffered stream holds its lock, and Python then aborts as it exits.
        self._raw: BinaryIO = getattr(stream, "raw", stream)
        self._lines: deque[str] = deque()

    async def read(self) -> Typed | None:
        if not self._lines:
            self._lines.extend(await in_background(self._more))
        return Typed(self._lines.popleft()) if self._lines else None

    def give_back(self, text: str) -> None:
        """A line that has been read cannot be edited."""

    def _more(self) -> list[str]:
        """Whole lines. A file is decoded at once, since more text tells its encoding more surely."""
        data = b""
        while len(data) <= limits.FILE_BYTES and (chunk := self._chunk()):
            data += chunk
            if data.endswith(b"\n") and (self.at_once or not self._raw.seekable()):
                break
        check_size(_NAME, data)
        text = decode(_NAME, data)
        return text.removesuffix("\n").split("\n") if text else []

    def _chunk(self) -> bytes:
        try:
            return self._raw.read(2**16)
        except OSError:  # Closed, or opened only for writing, as nohup leaves it.
            return b""
