"""Where output goes: the transcript to standard output, and all else to standard error."""

import errno
import os
import stat
import sys
import time
import unicodedata
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import TextIO

from rich.console import Console
from rich.text import Text

from panelist.platforms.terminal import render
from panelist.platforms.terminal.render import Line, Mode, Palette
from panelist.views import Card, Post, Preview

_QUIET_SECONDS = 5.0
_ASCII = dict(zip("·─–—•›‘’“”‖⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "----*>''\"\"=|/-\\|/-\\|/", strict=True))


def is_pipe(stream: TextIO) -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)
    except (OSError, ValueError):
        return False


def encodable(text: str, encoding: str) -> str:
    """Text that this encoding can hold: with plainer marks and letters, no emoji, and "?" for the rest."""

    def fit(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        if character not in _ASCII and unicodedata.category(character) in ("So", "Sk", "Mn", "Cf"):
            return ""
        simpler = _ASCII.get(character) or unicodedata.normalize("NFKD", character)
        return simpler.encode("ascii", "ignore").decode() or "?"

    return text if encoding.lower().startswith("utf") else "".join(map(fit, text))


class Screen:
    """Prints and never redraws, so it suits a file, a pipe or a dumb terminal.

    With `reserved`, standard output is kept for something else, and the transcript goes to standard error.
    """

    def __init__(self, *, reserved: bool) -> None:
        self.palette = Palette()
        self.card: Card | None = None
        self.previews: dict[str, Preview] = {}
        self.mode: Callable[[], Mode | None] = lambda: None
        self.on_closed: Callable[[], None] = lambda: None
        """Called when whoever was reading has gone."""
        self.fault = ""
        """Why output was lost, unless it was only that its reader had gone."""
        self._err = Console(file=sys.stderr)
        self._out = self._err if reserved else Console(file=sys.stdout)
        self._written = 0.0
        self._phase = ""

    @property
    def width(self) -> int:
        return self._width(self._err)

    @property
    def watched(self) -> bool:
        """Whether someone may be reading as it is written."""
        return self._err.file.isatty() or self._out.file.isatty()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield

    def post(self, post: Post) -> None:
        self._post(self._out, post)

    def note(self, lines: Iterable[Line]) -> None:
        self._print(self._err, lines)

    def progress(self, card: Card) -> None:
        """A line for each phase, and within one only if nothing else has shown that work goes on."""
        if card.status not in ("running", "finished") or card.deadline is not None or not card.activity:
            return
        if card.phase != self._phase or time.monotonic() > self._written + _QUIET_SECONDS:
            self._phase = card.phase
            self.note(render.said(f"[{card.phase or card.title} · {card.activity} · {card.usage}]", "dim"))

    def cue(self, mode: Mode) -> None:
        """Say what the next line will be taken for."""
        self.note(render.said(f"[{mode.label}: {mode.hint}]", "dim"))

    def _post(self, console: Console, post: Post) -> None:
        if console.file.isatty():
            self._print(console, render.post(post, self.palette, self._width(console)))
        else:
            self._write(console, render.post_as_text(post))

    def _print(self, console: Console, lines: Iterable[Line]) -> None:
        if console.file.isatty():
            rows = [row for line in lines for row in line.rows(console, self._width(console))]
            self._write(console, self._styled(console, rows) + "\n")
        else:
            self._write(console, "".join(f"{line.lead}{line.text.plain}\n" for line in lines))

    def _width(self, console: Console) -> int:
        return min(console.width, render.WIDEST)

    def _styled(self, console: Console, rows: Iterable[Text]) -> str:
        with console.capture() as capture:
            console.print(Text("\n").join(rows), soft_wrap=True, end="")
        return encodable(capture.get(), console.encoding)

    def _write(self, console: Console, text: str) -> None:
        self._written = time.monotonic()
        try:
            console.file.write(encodable(text, console.encoding))
            console.file.flush()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):
                self.fault = error.strerror or str(error)
            # Python would otherwise try the same write again as it exits, and print that it failed.
            with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), console.file.fileno())
            self.on_closed()
