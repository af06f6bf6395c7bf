"""A screen whose last rows are redrawn: the replies being written, the progress line and the line being typed.

All else is printed above them, and so stays in the terminal's own scrollback.
"""

import asyncio
import io
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, redirect_stderr, redirect_stdout, suppress

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.input import Input, create_input, create_pipe_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import ConditionalContainer, HSplit, Layout, VerticalAlign, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.output import create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from rich.console import Console
from rich.text import Text

from panelist.platforms.terminal import render
from panelist.platforms.terminal.lines import Typed
from panelist.platforms.terminal.render import Line, Mode
from panelist.platforms.terminal.screen import Screen
from panelist.views import Card, Post

_MOST_ROWS = 16


class LiveScreen(Screen):
    """With `typing` it reads the keyboard too, and is then the source of `Lines`."""

    at_once = True

    def __init__(self, *, reserved: bool, typing: bool) -> None:
        super().__init__(reserved=reserved)
        self._typing = typing
        self._app: Application[None] | None = None
        self._buffer = Buffer(multiline=True, on_text_changed=self._edited)
        self._typed: asyncio.Queue[Typed | None] = asyncio.Queue()
        self._begun_as: Mode | None = None
        self._behind = False
        """An earlier line is still being dealt with, so the prompt may be about to change."""
        self._stray = ""
        self._acting: Card | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ExitStack() as stack:
            keyboard = create_input() if self._typing else stack.enter_context(create_pipe_input())
            app = self._app = self._application(keyboard)
            stray = _Stray(self._take_stray)
            stack.enter_context(redirect_stderr(stray))
            stack.enter_context(redirect_stdout(stray))
            drawing_rows = asyncio.create_task(
                app.run_async(handle_sigint=False, set_exception_handler=False)
            )
            drawing_rows.add_done_callback(lambda task: None if task.cancelled() else self.on_closed())
            try:
                yield
            finally:
                drawing_rows.cancel()
                with suppress(asyncio.CancelledError, EOFError, OSError):  # The terminal may have hung up.
                    await drawing_rows
                self._app = None

    async def read(self) -> Typed | None:
        self._behind = not self._typed.empty()
        return await self._typed.get()

    def give_back(self, text: str) -> None:
        self._buffer.document = Document(text + self._buffer.text)

    def post(self, post: Post) -> None:
        super().post(post)
        if self._typing and not self._out.file.isatty():  # Nobody can answer what went only to a file.
            self._post(self._err, post)

    def progress(self, card: Card) -> None:
        """The progress line is on show while a session is open, or an action of an ended one is at work."""
        if card.status not in ("running", "paused") and (
            card.waits or (card.activity and card.status == "finished")
        ):
            self._acting = card
        elif self._acting and self._acting.session == card.session:
            self._acting = None

    def cue(self, mode: Mode) -> None:
        if not self._typing:
            super().cue(mode)

    def _write(self, console: Console, text: str) -> None:
        if self._app and self._app.is_running:
            with suppress(OSError):
                self._app.renderer.erase(leave_alternate_screen=False)
            self._app.invalidate()
        super()._write(console, text)

    def _application(self, keyboard: Input) -> "Application[None]":
        output = create_output(sys.stderr)
        if isinstance(output, Vt100_Output):
            output.enable_cpr = False  # Nothing here needs the cursor's place, and not all terminals tell it.
        line = BufferControl(self._buffer, [BeforeInput(self._prompt)])
        typing = HSplit(
            [
                Window(line, wrap_lines=True, dont_extend_height=True, height=Dimension(min=1, max=8)),
                Window(FormattedTextControl(self._hint), dont_extend_height=True),
            ]
        )
        rows = [
            ConditionalContainer(
                Window(FormattedTextControl(self._happening), dont_extend_height=True),
                Condition(lambda: bool(self.previews or self._stray or self._open_card)),
            ),
            ConditionalContainer(typing, Condition(lambda: self._typing and self.mode() is not None)),
        ]
        return Application(
            Layout(HSplit(rows, align=VerticalAlign.TOP), line),
            key_bindings=self._keys(),
            erase_when_done=True,
            refresh_interval=0.1,
            input=keyboard,
            output=output,
        )

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("enter")
        def send(_: KeyPressEvent) -> None:
            self._typed.put_nowait(Typed(self._buffer.text, self._begun_as))
            self._buffer.reset(append_to_history=True)
            self._begun_as, self._behind = None, True

        @keys.add("c-d", filter=Condition(lambda: not self._buffer.text))
        def end(_: KeyPressEvent) -> None:
            self._typed.put_nowait(None)

        keys.add("escape", "enter")(lambda _: self._buffer.insert_text("\n"))
        keys.add("c-c")(lambda _: self.on_closed())
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        return keys

    def _edited(self, buffer: Buffer) -> None:
        if not buffer.text:
            self._begun_as = None

    def _shown_mode(self) -> Mode:
        """A line stays what its prompt said it was when the person began it, whatever opens or closes."""
        mode = self.mode() or Mode("", "")
        if self._buffer.text and not (self._begun_as or self._behind):
            self._begun_as = mode
        return self._begun_as if self._begun_as and self._begun_as.form is not mode.form else mode

    def _prompt(self) -> ANSI:
        return ANSI(self._styled(self._err, [render.prompt(self._shown_mode())]))

    def _hint(self) -> ANSI:
        console, width = self._err, self._err.width - 1
        lines = render.aside(self._shown_mode().hint, width)
        return ANSI(self._styled(console, [row for line in lines for row in line.rows(console, width)]))

    @property
    def _open_card(self) -> Card | None:
        return self._acting or (
            self.card if self.card and self.card.status in ("running", "paused") else None
        )

    def _happening(self) -> ANSI:
        console, mode = self._err, self.mode()
        width = min(console.width - 1, render.WIDEST)
        # The panel's unfinished thoughts would sway what a person is entering in private.
        writing = [p for p in self.previews.values() if p.kept or not (mode and mode.form)]
        height = min(console.height - 8, _MOST_ROWS)
        rows = list(render.previews(writing, self.palette, console, width, height))
        if self._stray:
            rows += Line(Text(render.one_line(self._stray), "dim"), clip=True).rows(console, width)
        if card := self._open_card:
            rows += [Text()] * bool(rows) + [render.progress(card, time.time(), width)]
        return ANSI(self._styled(console, rows))

    def _take_stray(self, text: str) -> None:
        """Whole lines are printed. One that is being rewritten, as a download's bar is, shows in passing."""
        *whole, self._stray = (line.rpartition("\r")[2] for line in (self._stray + text).split("\n"))
        if whole:
            self.note(render.said("\n".join(whole), "dim"))


class _Stray(io.StringIO):
    """Stands in for the standard streams, so that logs and downloads, from any thread, are not drawn over."""

    def __init__(self, take: Callable[[str], None]) -> None:
        super().__init__()
        self._take, self._loop = take, asyncio.get_running_loop()

    def write(self, text: str) -> int:
        with suppress(RuntimeError):  # A thread may outlive the loop.
            self._loop.call_soon_threadsafe(self._take, text)
        return len(text)

    def isatty(self) -> bool:
        return True
