"""One person at the terminal, from a session's start, through any that follow it, until they leave."""

import asyncio
import getpass
import os
import secrets
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout, suppress
from typing import Protocol

from panelist.archive.record import Record, gist
from panelist.clock import Clock
from panelist.config import Config
from panelist.errors import PanelistError, UsageError
from panelist.events import Person, Place, Start
from panelist.platforms import App
from panelist.platforms.terminal import render
from panelist.platforms.terminal.dialogue import Dialogue
from panelist.platforms.terminal.lines import Lines, Stream
from panelist.platforms.terminal.platform import TERMINAL, Terminal
from panelist.platforms.terminal.screen import Screen, is_pipe
from panelist.sessions.manager import Manager
from panelist.sessions.render import draw_card, draw_post
from panelist.sessions.run import Run

INTERRUPTED = "Interrupted. Nothing is lost."
_UNDONE = "An action is not done yet. Nothing is lost."


class LocalApp(App, Protocol):
    """A terminal also starts, pauses and replays its one session."""

    manager: Manager
    clock: Clock


def operator(config: Config) -> Person:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        user = "operator"
    return Person(user, render.one_line(config.environ.get("PANELIST_NAME", "")) or user, admin=True)


def new_place() -> Place:
    """All terminal sessions share a channel, so that an idea from an earlier one is recognised."""
    return Place(TERMINAL, channel=TERMINAL, thread=secrets.token_hex(8), direct=True)


def _equipment(*, no_input: bool, reserved: bool) -> tuple[Screen, Lines | None]:
    """The best that the standard streams allow."""
    stream = None if no_input or sys.stdin is None else Stream(sys.stdin.buffer)
    # What is piped to another program comes back to the terminal at times that no redrawing can allow for.
    piped_on = is_pipe(sys.stdout) and not reserved
    if not sys.stderr.isatty() or os.environ.get("TERM") in ("dumb", "unknown") or piped_on:
        return Screen(reserved=reserved), stream
    from panelist.platforms.terminal.live import LiveScreen

    typing = bool(stream and stream.at_once)
    screen = LiveScreen(reserved=reserved, typing=typing)
    return screen, screen if typing else stream


class TerminalSession:
    """`claim` is given each session's id before this process runs it, and raises if another one does.

    With `reserved`, nothing goes to standard output, and it ends with its first session.
    """

    def __init__(
        self, app: LocalApp, claim: Callable[[str], None], *, no_input: bool, reserved: bool
    ) -> None:
        self._app, self._claim = app, claim
        self._screen, self._lines = _equipment(no_input=no_input, reserved=reserved)
        self._terminal = Terminal(self._screen, app.clock, attended=self._lines is not None)
        self._stays = bool(self._lines and self._lines.at_once) and not reserved
        self._session = ""
        self._told: dict[str, str] = {}
        """The usage that was last printed for each session."""
        self._settling: asyncio.Task[Record] | None = None

    async def start(self, event: Start) -> Record | None:
        """The last session as it was left, or None if the person left before it began."""

        async def begin() -> None:
            self._take_up(await self._app.router.start(event))

        return await self._sit(event.place, event.person, begin)

    async def resume(self, record: Record, model: str = "") -> Record | None:
        """With `model`, an open session goes on with that one."""
        row, place = record.row, record.place

        async def begin() -> None:
            async with self._app.manager.hold(row.id) as run:
                state = run.state
                if model and state.record.is_open:
                    state.choose_model(model)
                await self._terminal.open(place, draw_card(state), again=True)
                for saved in state.posts:
                    if saved.receipt is not None and (post := draw_post(state, saved)).text:
                        await self._terminal.send(place, post, again=True)
            await self._app.manager.resume(row.id)

        self._take_up(row.id)
        self._stays &= row.ended is None or bool(row.actions)
        return await self._sit(place, Person(row.host_id, row.host_name, admin=True), begin)

    async def _sit(self, place: Place, person: Person, begin: Callable[[], Awaitable[None]]) -> Record | None:
        async def work() -> None:
            await begin()  # It may download a model, so nothing is redrawn until it is done.
            async with self._screen.running():
                if self._lines:
                    await self._converse(self._lines, place, person)
                else:
                    await self._settled()

        await self._terminal.run(self._app)
        try:
            with redirect_stdout(sys.stderr):  # A plugin's `print` is no part of the transcript.
                await self._until_interrupted(asyncio.create_task(work()))
        except PanelistError:
            await self._leave(place)
            raise
        record = await self._leave(place)
        if self._screen.fault:
            raise PanelistError(f"The output could not be written: {self._screen.fault}. The archive has it.")
        return record

    async def _leave(self, place: Place) -> Record | None:
        if not (latest := await self._app.router.latest(place)):
            return None
        records = await self._each(latest, self._put_away)
        self._terminal.flush()
        for record in records:
            self._sum_up(record)
        return records[-1]

    async def _put_away(self, session: str) -> Record:
        async with self._app.manager.hold(session) as run:
            run.pause(INTERRUPTED, announce=False)  # It also stops the clock of any open wait.
            if run.state.requests and not run.state.record.is_open:
                return await self._suspend_actions(run)
        return await self._app.manager.settled(session)

    async def _suspend_actions(self, run: Run) -> Record:
        """An ended session has no clock to stop. Its waits open afresh on `resume`, with the answers so far."""
        run.halt()
        run.state.close_waits([wait for wait in run.state.waits if wait.ends > self._app.clock.now()])
        await run.state.commit()
        await run.outbox.drained()
        return run.state.record

    async def _until_interrupted(self, work: "asyncio.Task[None]") -> None:
        def interrupt() -> None:
            if not work.cancelling():
                work.cancel()

        self._screen.on_closed = interrupt
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and not (name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN):
                with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread.
                    asyncio.get_running_loop().add_signal_handler(number, interrupt)
        with suppress(asyncio.CancelledError):
            await work

    async def _converse(self, lines: Lines, place: Place, person: Person) -> None:
        """Deal with the card, the session's end and the person's lines, one at a time."""
        terminal, spawn = self._terminal, self._app.manager.spawn
        dialogue = Dialogue(
            self._app.router, self._app.clock, terminal, lines, place, person, self._delivered
        )
        self._screen.mode = lambda: dialogue.mode() if self._present else None
        reading = spawn(lines.read())
        self._watch()
        while not dialogue.leaving:
            terminal.changed.clear()
            await dialogue.follow()
            typed = reading.result() if reading.done() else None
            # A second question would go unanswered, and an empty line would leave halfway through the answer.
            too_soon = typed and dialogue.over and self._settling and not dialogue.command_in(typed)
            settled = self._settling.result() if self._settling and self._settling.done() else None
            # A script's lines are kept for the waits, but it may ask for an action after the result.
            scripted = typed and settled and dialogue.over and not lines.at_once and dialogue.is_action(typed)
            if settled and not scripted:
                self._settle(settled, dialogue)
            elif typed and (scripted or (not too_soon and (lines.at_once or dialogue.waited_for))):
                await dialogue.take(typed)
                await self._track(place)
                reading = spawn(lines.read())
            elif reading.done() and not typed and (terminal.attended or dialogue.waited_for):
                terminal.attended, dialogue.leaving = False, self._settling is None
                if not dialogue.leaving:
                    await dialogue.move_on()
            else:
                changed = spawn(terminal.changed.wait())
                pending = [task for task in (changed, reading, self._settling) if task and not task.done()]
                await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
                changed.cancel()
        if not lines.at_once and reading.done() and (unused := reading.result()) and unused.text.strip():
            text = f'Nothing asked for the rest of the input, from "{gist(unused.text, 60)}".'
            self._screen.note(render.said(text, "dim"))

    @property
    def _present(self) -> bool:
        return self._terminal.attended and bool(self._lines and self._lines.at_once)

    async def _each(self, latest: str, settle: Callable[[str], Awaitable[Record]]) -> list[Record]:
        """Every session that this process has shown, with the latest last."""
        records = []
        for earlier in [session for session in self._terminal.cards if session != latest]:
            with suppress(UsageError):  # It has been erased.
                records.append(await settle(earlier))
        return [*records, await settle(latest)]

    async def _delivered(self) -> None:
        async def drain(session: str) -> Record:
            async with self._app.manager.hold(session) as run:
                await run.state.commit()
                await run.outbox.drained()
                return run.state.record

        await self._each(self._session, drain)

    async def _settled(self) -> Record:
        return (await self._each(self._session, self._app.manager.settled))[-1]

    def _watch(self) -> None:
        if self._settling:
            self._settling.cancel()
        self._settling = self._app.manager.spawn(self._settled())

    async def _track(self, place: Place) -> None:
        """A line may have resumed the session, asked for an action, or started a session that follows it."""
        if latest := await self._app.router.latest(place):
            if latest != self._session:
                self._take_up(latest)
            self._watch()

    def _settle(self, record: Record, dialogue: Dialogue) -> None:
        """The session has ended or paused. The person stays if there is more that they can do."""
        self._settling, card = None, self._screen.card
        self._screen.previews.clear()
        self._terminal.flush()
        if record.row.status == "running":  # It was resumed meanwhile.
            self._watch()
        elif record.row.status == "paused":
            dialogue.leaving = not (self._present and dialogue.paused)
        elif not (self._present and self._stays):
            dialogue.leaving = True
        elif record.row.id not in self._told:
            self._sum_up(record)
            if card and card.session == record.row.id:
                self._terminal.offer((*self._terminal.next_steps, *card.buttons))

    def _take_up(self, session: str) -> None:
        self._claim(session)
        self._session = session

    def _sum_up(self, record: Record) -> None:
        row = record.row
        if self._told.get(row.id) == str(record.usage) and not row.actions:
            return
        self._told[row.id] = str(record.usage)
        a_question = row.card == "" and row.status == "finished"
        state = "" if a_question else f"Session {row.id} {row.status} · "
        lines = render.aside(f"{state}{record.usage}", self._screen.width)
        if row.status == "paused" or row.actions:
            lines = [
                *render.said(_UNDONE if row.ended else row.reason, "yellow"),
                *lines,
                *render.said(f"To carry on: panelist resume {row.id}", "bold"),
            ]
        self._screen.note([*lines, render.blank()] if self._stays and row.ended else lines)
