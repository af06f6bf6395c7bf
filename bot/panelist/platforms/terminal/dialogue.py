"""What a typed line means: a command, an answer to the open form, or a remark."""

import asyncio
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from rich.text import Text

from panelist.clock import Clock
from panelist.errors import PanelistError, UsageError
from panelist.events import Answers, Invoked, Person, Place, Said, Upload
from panelist.files.text import read_bytes
from panelist.platforms.terminal import render
from panelist.platforms.terminal.forms import Filling
from panelist.platforms.terminal.lines import Lines, Typed
from panelist.platforms.terminal.render import Line, Mode
from panelist.platforms.terminal.screen import Screen
from panelist.routing.messages import is_aside, spoken_command
from panelist.routing.router import Router
from panelist.views import Button, Card, File, Form, Heard, Notice, Reply

_OWN = {
    "**/say** *text*": "Speak to the whole panel, even while a private entry is open",
    "**/file** *path*": "Enter a file as your private entry or, if none is open, share it",
    "**/quit**": "Leave. An open session is kept for `panelist resume`",
}
_LEAVING = ("quit", "exit", "q")
_STEERING = ("pause", "resume", "skip", "wrapup", "stop")
_KEYS = """A line is private when its prompt says so. Any other line reaches the whole panel; open it with a \
persona's name ("Artist, why?") to get an answer. Enter on an empty line moves on, and Alt+Enter breaks a line. \
After the result, `/METHOD` or `/METHOD #4` follows it up."""


@dataclass(frozen=True)
class _Wait:
    """A wait for people, as the card shows it. The deadline tells two that have no prompt apart."""

    move_on: Button
    answer: Button | None
    deadline: float


def _wait_on(card: Card | None, now: float) -> _Wait | None:
    if not (card and card.deadline and card.deadline > now):
        return None
    buttons = {button.command: button for button in card.buttons}
    return _Wait(buttons["skip"], buttons.get("answer"), card.deadline)


class Dialogue:
    def __init__(
        self, router: Router, clock: Clock, screen: Screen, lines: Lines, place: Place, person: Person
    ) -> None:
        self._router, self._screen, self._lines = router, screen, lines
        self._place, self._person = place, person
        self._clock = clock
        self.paused = False
        """The person paused it, as opposed to an outage."""
        self.leaving = False
        self._wait: _Wait | None = None
        self._done_with: _Wait | None = None
        self._filling: Filling | None = None
        self._offers: list[Button] = []

    @property
    def over(self) -> bool:
        """Whether the session has ended, so that a line is a question about it."""
        return bool(self._screen.card and self._screen.card.status not in ("running", "paused"))

    @property
    def waited_for(self) -> bool:
        return self._wait is not None

    def command_in(self, typed: Typed) -> tuple[str, str] | None:
        """In the middle of a piece only a slash makes a command, since "Stop!" may be a line of a story."""
        text = render.safe(typed.text)
        if self._filling and self._filling.continuing and not text.startswith("/"):
            return None
        return spoken_command(text, (), to_bot=False)

    def mode(self) -> Mode:
        if self._filling:
            return self._filling.mode
        card = self._screen.card
        ask = f'"{render.one_line(card.panel[0].name) if card and card.panel else "Chair"}, why?"'
        if self.over:
            return Mode(self._person.name, f"Ask anything, or {ask} · Enter alone leaves · /help")
        if self.paused:
            hint = "/resume carries on · /quit leaves it for later"
        elif self._wait:
            hint = "Your turn · Enter alone moves on · /wrapup /stop /help"
        else:
            hint = f"Speak at any time, or ask {ask} · /skip /wrapup /stop /help"
        return Mode(f"{self._person.name} (to all)", hint)

    async def follow(self) -> None:
        """Catch up with the card: close the form of a wait that has ended, and open that of a new one."""
        card, before = self._screen.card, self._wait
        wait = _wait_on(card, self._clock.now())
        if wait == self._done_with:
            wait = None
        if wait == before or (card and card.status == "paused"):  # A pause only stops the clock.
            return
        self._wait = wait
        if wait and before and wait.answer and wait.answer == before.answer:
            return
        if self._filling and self._filling.waited:
            self._filling = None
            self._screen.note([*render.said("That has closed.", "dim"), render.blank()])
        if wait and wait.answer:
            reply = await self._invoke(wait.answer.command, wait.answer.argument)
            if isinstance(reply, Form):
                self._ask(Filling(reply, waited=True))
            else:  # There is nothing for this person to answer, and nobody else to wait for.
                await self._show(reply)
                await self.move_on()
        elif wait:
            self._screen.cue(self.mode())

    async def take(self, typed: Typed) -> None:
        text = render.safe(typed.text)
        try:
            if command := self.command_in(typed):
                self._echo(Mode("", ""), text)
                await self._command(*command)
            elif text:
                await self._words(text, typed.begun_as or self.mode())
            else:
                await self._empty_line()
        except PanelistError as error:
            await self._show(Notice(str(error), error=True))

    async def move_on(self) -> None:
        if wait := self._close():
            await self._invoke(wait.move_on.command, wait.move_on.argument)

    def offer(self, buttons: Sequence[Button]) -> None:
        """A button keeps its number, so that what is further up the screen still works."""
        self._offers = list(dict.fromkeys((*self._offers, *buttons)))
        if rows := [render.offer(self._offers.index(b) + 1, b) for b in dict.fromkeys(buttons)]:
            self._screen.note([*rows, render.blank()])

    async def _words(self, text: str, mode: Mode) -> None:
        if mode.form and mode.form is not self._filling:
            self._lines.give_back(text)
            raise UsageError("That closed before you sent this. It is still in the box, to send or to clear.")
        if self.over and not mode.form and text.casefold() in _LEAVING:
            self.leaving = True
            return
        self._echo(self.mode() if mode.form else mode, text)
        if mode.form and self._filling:
            await self._fill(self._filling, text)
        else:
            await self._say(text)

    async def _empty_line(self) -> None:
        filling = self._filling
        if filling and not filling.waited:
            if filling.field.value or not filling.field.required:
                await self._fill(filling, "")
            else:
                self._filling = None
        elif filling and filling.start_over():
            self._screen.note([render.blank()])
            self._ask(filling)
        elif self.over:
            self.leaving = True
        else:
            await self.move_on()

    async def _command(self, name: str, rest: str) -> None:
        if name in _LEAVING:
            self.leaving = True
        elif name == "help":
            self._help()
        elif name == "say":
            await self._say(rest)
        elif name == "file":
            await self._file(rest)
        elif name == "skip" and self._wait:
            await self.move_on()
        elif name.isdecimal() and 0 < int(name) <= len(self._offers):
            button = self._offers[int(name) - 1]
            await self._show(await self._invoke(button.command, button.argument))
        else:
            reply = await self._invoke(name, rest)
            if name in ("vote", "wrapup", "stop") and not (isinstance(reply, Form) or _failed(reply)):
                self._close()
            await self._show(reply)

    async def _say(self, text: str, uploads: tuple[Upload, ...] = ()) -> None:
        if not (text or uploads):
            raise UsageError("Say what? As in: /say Assume there is no budget.")
        if is_aside(text):
            raise UsageError("That was not sent: a line in brackets, or after //, is an aside.")
        reply = await self._router.handle(
            Said(secrets.token_hex(8), self._place, self._person, text, uploads, mentioned=self.over)
        )
        if isinstance(reply, Heard):
            self._screen.note([render.blank()])
            if self._wait and not self._wait.answer and not self.paused:
                self._close()
        await self._show(reply)

    async def _file(self, typed: str) -> None:
        if not typed:
            raise UsageError("Which file? As in: /file draft.docx")
        # A file dragged onto a terminal arrives quoted, or with its spaces escaped.
        path = Path(os.path.expanduser(typed.strip("'\"").replace("\\ ", " ")))  # noqa: PTH111
        upload = Upload.of(path.name, await asyncio.to_thread(read_bytes, path))
        if self._filling:
            await self._submit(self._filling, self._filling.attach(upload))
        else:
            await self._say("", (upload,))

    async def _fill(self, filling: Filling, text: str) -> None:
        quiet = filling.continuing
        if answers := filling.take(text):
            await self._submit(filling, answers, quiet=quiet)
        else:
            self._ask(filling)

    async def _submit(self, filling: Filling, answers: Answers, *, quiet: bool = False) -> None:
        reply = await self._invoke(filling.form.command, filling.form.argument, answers)
        if isinstance(reply, Form) and filling.waited:
            raise UsageError(" ".join(field.error for field in reply.fields if field.error))
        if filling.waited and isinstance(reply, Notice) and not reply.error:
            if not quiet:
                self._screen.note(render.markdown(reply.text, "dim", "  "))
            if answers.more:
                filling.accepted(answers)
                return
            reply = None
        if not filling.waited:
            self._filling = None
        elif self.paused:
            await self.move_on()
        else:
            self._close()
        await self._show(reply)

    async def _invoke(self, command: str, argument: str, answers: Answers | None = None) -> Reply:
        event = Invoked(secrets.token_hex(8), self._place, self._person, command, argument, answers)
        before = self._screen.card
        reply = await self._router.handle(event)
        if (
            before
            and self._screen.card
            and self._screen.card.session != before.session
            and not _failed(reply)
        ):
            return None  # A session has begun, and its heading says so.
        if command in _STEERING and isinstance(reply, Heard):
            self.paused = command == "pause"
        return reply

    async def _show(self, reply: Reply) -> None:
        if isinstance(reply, Form):
            if errors := [field.error for field in reply.fields if field.error]:
                self._screen.note(render.said("\n".join(errors), "red"))
            if not (self._filling and self._filling.waited):
                self._ask(Filling(reply, waited=False))
            elif reply.command != self._filling.form.command:
                raise UsageError("Finish the private entry first. Enter on an empty line moves on.")
        elif isinstance(reply, Notice):
            saved = [f"Saved as {await asyncio.to_thread(_save, file)}." for file in reply.files]
            lines = render.said(reply.text, "red") if reply.error else render.markdown(reply.text)
            self._screen.note([*lines, *(Line(Text(line)) for line in saved), render.blank()])
            self.offer(reply.buttons)

    def _ask(self, filling: Filling) -> None:
        self._filling = filling
        if question := filling.question():
            self._screen.note(question)
        self._screen.cue(filling.mode)

    def _close(self) -> _Wait | None:
        """Be done with the open wait, though the card has yet to show that."""
        wait, self._wait = self._wait, None
        self._done_with = wait or self._done_with
        if self._filling and self._filling.waited:
            self._filling = None
            self._screen.note([render.blank()])
        return wait

    def _echo(self, mode: Mode, text: str) -> None:
        self._screen.note([Line(render.prompt(mode).append(text))])

    def _help(self) -> None:
        commands = {
            f"**/{c.name}**{f' *{c.argument}*' if c.argument else ''}": c.help
            for c in self._router.commands.values()
            if c.help and c.name not in ("help", "start")
        }
        rows = [f"- {usage}: {text}" for usage, text in (_OWN | commands).items()]
        self._screen.note([*render.markdown("\n".join([_KEYS, "", *rows])), render.blank()])


def _failed(reply: Reply) -> bool:
    return isinstance(reply, Notice) and reply.error


def _save(file: File) -> Path:
    """Write a file in the current folder, beside any that has its name."""
    name = Path(Path(file.name).name)
    names = (name.with_stem(f"{name.stem}-{n}") if n > 1 else name for n in count(1))
    path = next(path for path in names if not os.path.lexists(path))
    try:
        path.write_bytes(file.data)
    except OSError as error:
        raise PanelistError(f"{path.absolute()} cannot be written: {error.strerror}.") from None
    return path
