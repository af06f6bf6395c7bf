"""What a typed line means: a command, an answer to the open form, or a remark."""

import asyncio
import os
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from panelist.clock import Clock
from panelist.errors import PanelistError, UsageError
from panelist.events import Answers, Invoked, Person, Place, Said, Upload
from panelist.files.text import read_bytes
from panelist.platforms.terminal import downloads, render
from panelist.platforms.terminal.forms import Entries, Filling, filling_for
from panelist.platforms.terminal.lines import Lines, Typed
from panelist.platforms.terminal.platform import Terminal
from panelist.platforms.terminal.render import Line, Mode
from panelist.routing.messages import spoken_command
from panelist.routing.router import Router
from panelist.turns import is_aside
from panelist.views import Button, Choice, Form, Heard, Notice, OpenWait, Reply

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


class Dialogue:
    """Open waits are put to the person one after another, oldest first.

    `delivered` returns once the terminal has been sent every post so far.
    """

    def __init__(
        self,
        router: Router,
        clock: Clock,
        terminal: Terminal,
        lines: Lines,
        place: Place,
        person: Person,
        delivered: Callable[[], Awaitable[object]],
    ) -> None:
        self._router, self._terminal, self._screen, self._lines = router, terminal, terminal.screen, lines
        self._place, self._person = place, person
        self._clock, self._delivered = clock, delivered
        self.paused = False
        """The person paused it, as opposed to an outage."""
        self.leaving = False
        self._wait: OpenWait | None = None
        self._done_with: set[Button] = set()
        """The "Move on" of each wait that has been dealt with."""
        self._entry: Filling | None = None
        """The wait's form."""
        self._request: Filling | None = None
        """A form that the person asked for. It comes before the wait's."""
        self._actions = {action.name for method in router.methods.values() for action in method.actions}

    @property
    def over(self) -> bool:
        """Whether the session has ended and nothing is being asked, so that a line is a question about it."""
        card = self._screen.card
        return bool(card and card.status not in ("running", "paused")) and not self.waited_for

    @property
    def waited_for(self) -> bool:
        return bool(self._wait or self._request)

    @property
    def _filling(self) -> Filling | None:
        return self._request or self._entry

    def command_in(self, typed: Typed) -> tuple[str, str] | None:
        """In the middle of a piece a command must be plainly meant, since "Stop!" may be a line of a story."""
        text = render.safe(typed.text)
        command = spoken_command(text, (), to_bot=False)
        if command and self._filling and self._filling.continuing and not text.startswith("/"):
            known = command[0] in self._actions or command[0] in self._router.commands
            return command if known and text.startswith("!") else None
        return command

    def is_action(self, typed: Typed) -> bool:
        return bool((command := self.command_in(typed)) and command[0] in self._actions)

    def mode(self) -> Mode:
        mode = self._filling.mode if self._filling else self._open_floor()
        if self._wait and (later := [wait for wait in self._waits() if wait.move_on != self._wait.move_on]):
            names = ", ".join(wait.answer.label if wait.answer else "Your turn" for wait in later)
            return replace(mode, hint=f"{mode.hint} · Next: {names}")
        return mode

    async def follow(self) -> None:
        """Catch up with the cards: close the form of a wait that has ended, and open that of the next."""
        if self._screen.card and self._screen.card.status == "paused":  # A pause only stops the clock.
            return
        if self._wait and all(wait.move_on != self._wait.move_on for wait in self._waits()):
            if self._entry:
                self._screen.note([*render.said("That has closed.", "dim"), render.blank()])
            self._wait = self._entry = None
        while not self.waited_for and (waits := self._waits()):
            await self._turn_to(waits[0])

    async def take(self, typed: Typed) -> None:
        text = render.safe(typed.text)
        self._terminal.flush()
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
        self._request = None
        if wait := self._close():
            await self._invoke(wait.move_on.command, wait.move_on.argument)

    def _waits(self) -> list[OpenWait]:
        now, cards = self._clock.now(), self._terminal.cards.values()
        return [
            w for card in cards for w in card.waits if w.deadline > now and w.move_on not in self._done_with
        ]

    async def _turn_to(self, wait: OpenWait) -> None:
        self._wait = wait
        await self._delivered()  # A card can show a wait before its question has been posted.
        reply = await self._invoke(wait.answer.command, wait.answer.argument) if wait.answer else None
        self._terminal.turn_to(wait)
        if isinstance(reply, Form):
            self._ask(filling_for(reply, waited=True))
        elif wait.answer:  # There is nothing for this person to answer, and nobody else to wait for.
            await self._show(reply)
            await self.move_on()
        else:
            self._screen.cue(self.mode())

    def _open_floor(self) -> Mode:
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
        if (filling := self._filling) and not filling.left_by_empty_line():
            if isinstance(filling, Entries):
                self._screen.note([render.blank()])
            await self._fill(filling, "")
        elif self._request:
            self._end_request()
        elif self.over:
            self.leaving = True
        else:
            await self.move_on()

    async def _command(self, name: str, rest: str) -> None:
        offers = self._terminal.offers
        if name in _LEAVING:
            self.leaving = True
        elif name == "help":
            await self._help()
        elif name == "say":
            await self._say(rest)
        elif name == "file":
            await self._file(rest)
        elif name == "edit" and isinstance(self._filling, Entries) and self._filling.draft:
            self._lines.give_back(self._filling.draft)
        elif name == "skip" and self._request:
            self._end_request()
        elif name == "skip" and self._wait:
            await self.move_on()
        elif name.isdecimal() and 0 < int(name) <= len(offers):
            button = offers[int(name) - 1]
            await self._show(await self._invoke(button.command, button.argument))
        else:
            reply = await self._invoke(name, rest)
            voted = name == "vote" and self._entry and self._entry.form.submit == "Vote"
            if (voted or name in ("wrapup", "stop")) and not (isinstance(reply, Form) or _failed(reply)):
                await self.move_on()  # An action's wait would outlast a wrap-up.
            await self._show(reply)
            if name == "resume" and self._filling and not _failed(reply):
                self._ask(self._filling)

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
            if reply.remark and self._wait and not self._wait.answer and not self.paused:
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
        if isinstance(reply, Form):
            if isinstance(filling, Entries):
                raise UsageError(_errors(reply))
            self._screen.note(render.said(_errors(reply), "red"))
            self._ask(filling_for(reply, waited=filling.waited))
            return
        if not filling.waited:
            self._end_request()
        elif isinstance(reply, Notice) and not reply.error:
            if not (quiet or (answers.more and not isinstance(filling, Entries))):
                self._screen.note(render.markdown(reply.text, "dim", "  "))
            await self._hand_over(reply)
            if not answers.more:
                await self._finish_wait()
            elif isinstance(filling, Entries):
                filling.accepted(answers)
            else:
                self._ask(filling)
            return
        else:
            await self._finish_wait()
        await self._show(reply)

    async def _finish_wait(self) -> None:
        if self.paused:
            await self.move_on()
        else:
            self._close()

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
            if errors := _errors(reply):
                self._screen.note(render.said(errors, "red"))
            entry = self._entry
            if not entry or (reply.command, reply.argument) != (entry.form.command, entry.form.argument):
                self._ask(filling_for(reply, waited=False))
            elif _options(reply) == _options(entry.form):
                self._ask(entry)
            else:  # The same wait has dealt other options.
                self._ask(filling_for(reply, waited=True))
        elif isinstance(reply, Notice):
            lines = render.said(reply.text, "red") if reply.error else render.markdown(reply.text)
            self._screen.note(lines if reply.files else [*lines, render.blank()])
            await self._hand_over(reply)

    async def _hand_over(self, notice: Notice) -> None:
        """Its files and its buttons. A file that cannot be saved does not cost the person the rest."""
        for file in notice.files:
            try:
                lines = render.said(f"Saved as {await asyncio.to_thread(downloads.save, file)}.")
            except PanelistError as error:
                lines = render.said(str(error), "red")
            self._screen.note(lines)
        if notice.files:
            self._screen.note([render.blank()])
        self._terminal.offer(notice.buttons)

    def _ask(self, filling: Filling) -> None:
        self._entry, self._request = (filling, None) if filling.waited else (self._entry, filling)
        if question := filling.question():
            self._screen.note(question)
        self._screen.cue(self.mode())

    def _end_request(self) -> None:
        self._request = None
        if self._entry:
            self._screen.cue(self.mode())

    def _close(self) -> OpenWait | None:
        """Be done with the open wait, though the card has yet to show that."""
        wait, self._wait = self._wait, None
        if wait:
            self._done_with.add(wait.move_on)
        if self._entry:
            self._entry = None
            self._screen.note([render.blank()])
        return wait

    def _echo(self, mode: Mode, text: str) -> None:
        self._screen.note([Line(render.prompt(mode).append(text))])

    async def _help(self) -> None:
        actions = await self._router.actions(self._place)
        taken = {"help", "start", *(usage.split()[0] for usage in actions)}
        commands = {
            f"**/{c.name}**{f' *{c.argument}*' if c.argument else ''}": c.help
            for c in self._router.commands.values()
            if c.help and c.name not in taken
        }
        rows = [f"- {usage}: {text}" for usage, text in (_OWN | commands).items()]
        if actions:
            rows += ["", "In this thread, at any time:"]
            for usage, text in actions.items():
                name, _, arguments = usage.partition(" ")
                rows.append(f"- {f'**/{name}** {arguments}'.strip()}: {text}")
        self._screen.note([*render.markdown("\n".join([_KEYS, "", *rows])), render.blank()])


def _errors(form: Form) -> str:
    return "\n".join(field.error for field in form.fields if field.error)


def _options(form: Form) -> list[tuple[tuple[str, str], ...]]:
    return [field.options for field in form.fields if isinstance(field, Choice)]


def _failed(reply: Reply) -> bool:
    return isinstance(reply, Notice) and reply.error
