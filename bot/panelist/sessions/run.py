"""A session in memory: the task that runs its method, and the controls over it.

Cancelling that task is always safe, since running the method again brings it back to the same point.
That is all there is to pausing, parking and shutting down.
"""

import asyncio
import hashlib
import json
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any

from panelist.config import ModelChoice
from panelist.errors import PanelistError
from panelist.hookspecs import Event
from panelist.methods import Method
from panelist.models import Picture, Profile
from panelist.persona import Cue, Persona
from panelist.sessions import agenda
from panelist.sessions.budget import Account
from panelist.sessions.calling import Question
from panelist.sessions.ledger import Ledger
from panelist.sessions.outbox import Outbox
from panelist.sessions.waiting import change_wait, open_wait
from panelist.turns import reference
from panelist.views import Button
from panelist_storage import rows

if TYPE_CHECKING:
    from panelist.app import Panelist

log = logging.getLogger("panelist.sessions")

_MOST_PICTURES = 4


def snapshot(persona: Persona) -> rows.PersonaRow:
    data = json.dumps(persona.to_data(), sort_keys=True)
    return rows.PersonaRow(hashlib.sha256(data.encode()).hexdigest()[:24], json.loads(data))


class Run:
    def __init__(self, app: "Panelist", ledger: Ledger) -> None:
        self.app, self.ledger, self.id = app, ledger, ledger.row.id
        self.platform = app.manager.platform(ledger.row.platform)
        self.outbox = Outbox(self)
        self.account = Account(
            "This session", app.config.caps.session, ledger.usage.tokens, ledger.usage.dollars
        )
        self.holds = 0
        """How many incoming events are being handled."""
        self.aside: asyncio.TaskGroup | None = None
        """Where answers to people run, beside the method."""
        self.answering: set[str] = set()
        self._task: asyncio.Task[None] | None = None
        self._unwinding: set[asyncio.Task[None]] = set()
        self._claimed: set[str] = set()
        self._busy = 0
        self._last_in_line: asyncio.Event | None = None
        self._calls: dict[asyncio.Timeout, Question] = {}
        self._writing: dict[str, str] = {}
        self._nudge = asyncio.Event()
        self._told = None if ledger.row.card is None else ledger.row.status
        ledger.on_saved = self._saved

    def log(self, level: int, message: str, *args: object, exc_info: bool = False) -> None:
        log.log(level, message, *args, exc_info=exc_info, extra={"session": self.id})

    # Who and what it runs with

    @cached_property
    def method(self) -> Method:
        return self.app.registry.method(self.ledger.row.method)

    @cached_property
    def panel(self) -> tuple[Persona, ...]:
        return tuple(map(self._revive, self.ledger.row.setup["panel"]))

    @cached_property
    def chair(self) -> Persona:
        return self._revive(self.ledger.row.setup["chair"])

    @property
    def names(self) -> list[str]:
        return [persona.name for persona in (*self.panel, self.chair)] + [self.ledger.row.host_name]

    @cached_property
    def choice(self) -> ModelChoice:
        default = self.app.config.default
        return replace(default, model=self.ledger.row.setup["chosen_model"] or default.model)

    def choice_for(self, persona: Persona) -> ModelChoice:
        config = self.app.config
        own = config.personas.get(persona.id) or ModelChoice(persona.provider, persona.model)
        if persona.id == self.chair.id and config.chair:
            own = config.chair
        if own.provider in ("", self.choice.provider):
            return replace(self.choice, model=own.model or self.choice.model)
        return own

    def seat(self, personas: Sequence[Persona]) -> None:
        saved = [snapshot(persona) for persona in personas]
        for row in saved:
            self.ledger.personas[row.hash] = row.data
            self.ledger.add(row)
        self.ledger.update(setup=self.ledger.row.setup | {"panel": [row.hash for row in saved]})
        self.panel = tuple(personas)

    def pictures(self, profile: Profile) -> tuple[Picture, ...]:
        shown = [picture for n, picture in self.ledger.pictures.items() if not self.ledger.turns[n].removed]
        return tuple(shown[-_MOST_PICTURES:]) if profile.vision else ()

    def _revive(self, key: str) -> Persona:
        data = self.ledger.personas[key]
        if not data["behaviour"]:
            return Persona.from_data(data)
        installed = self.app.registry.personas.get(data["id"])
        return Persona.from_data(data, (installed and installed.behaviour) or _uninstalled)

    # Steps

    def claim(self, key: str, kind: str) -> rows.StepRow | None:
        """Take a key for this run of the method, and give its saved step if there is one."""
        if key in self._claimed:
            raise RuntimeError(f'The step key "{key}" is used twice.')
        self._claimed.add(key)
        saved = self.ledger.steps.get(key)
        if saved and saved.kind != kind:
            raise PanelistError(f'The method has changed since this session began (at the step "{key}").')
        return saved

    async def step(self, key: str, kind: str, effect: Callable[[], Any]) -> Any:
        """A step whose effect is on the ledger alone, and so is saved together with its result."""
        saved = self.claim(key, kind)
        return saved.result if saved else await self._save(key, kind, effect())

    async def slow_step(self, key: str, kind: str, effect: Callable[[], Awaitable[Any]]) -> Any:
        if saved := self.claim(key, kind):
            return saved.result
        with self.working():
            return await self._save(key, kind, await effect())

    async def _save(self, key: str, kind: str, result: Any) -> Any:
        self.ledger.add_step(key, kind, result)
        await self.ledger.commit()
        return result

    def random(self, key: str) -> Random:
        return Random(f"{self.ledger.row.setup['seed']}/{key}")

    @contextmanager
    def working(self) -> Iterator[None]:
        """Keeps the session from being parked."""
        self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1

    @contextmanager
    def queue_up(self, wanted: bool) -> Iterator[asyncio.Event | None]:
        """Join the line for the transcript. The event is set once all who are ahead have left it."""
        if not wanted:
            yield None
            return
        ahead, mine = self._last_in_line, asyncio.Event()
        self._last_in_line = mine
        try:
            yield ahead
        finally:
            mine.set()

    @contextmanager
    def interruptible(self, limit: asyncio.Timeout, question: Question) -> Iterator[None]:
        self._calls[limit] = question
        try:
            yield
        finally:
            self._calls.pop(limit, None)

    def cut_off(self, phase: str, closing: bool = False) -> bool:
        return not closing and (self.ledger.row.wrapping_up or self.ledger.row.skipped == phase)

    @property
    def writing(self) -> list[str]:
        return list(self._writing.values())

    def note_writing(self, question: Question, writing: bool) -> None:
        if writing:
            self._writing[question.key] = "" if question.audience == "sealed" else question.persona.name
        else:
            self._writing.pop(question.key, None)
        self.outbox.redraw()

    async def nudged(self, by: float) -> None:
        """Sleep until something has changed, or until a time."""
        self._nudge.clear()
        timer = self.app.clock.call_at(by, self._nudge.set)
        try:
            await self._nudge.wait()
        finally:
            timer.cancel()

    # Controls. Each changes the ledger; whoever calls one commits it.

    def wake(self) -> None:
        """Run the method if it should be running, and have any wait look again at what has changed."""
        self._nudge.set()
        if self.ledger.row.status != "running" or self.ledger.row.card is None or self.ledger.fault:
            return
        if self._task:
            agenda.answer_people(self)
            return
        if self.ledger.row.deadline is not None:
            self.ledger.update(deadline=None)
        self._task = self.app.manager.spawn(self._conduct())

    def pause(self, reason: str, *, announce: bool = True) -> None:
        if self.ledger.row.status == "running":
            self.halt()
            self.ledger.update(status="paused", reason=reason, paused_at=self.app.clock.now())
            if announce:
                self.ledger.announce(reason, [Button("Resume", "resume", self.id, "primary")])

    def resume(self) -> None:
        row = self.ledger.row
        if row.status == "paused":
            if wait := open_wait(self.ledger):
                lost = self.app.clock.now() - (row.paused_at or 0.0)
                change_wait(self.ledger, wait, deadline=wait.deadline + lost, ends=wait.ends + lost)
            self.ledger.update(status="running", reason="", paused_at=None)
        self.outbox.deliver(unblock=True)
        self.wake()

    def skip(self) -> None:
        """End the open wait or, if there is none, pass over the rest of this phase."""
        if wait := open_wait(self.ledger):
            change_wait(self.ledger, wait, deadline=0.0, ends=0.0)
        else:
            self.ledger.update(skipped=self.ledger.row.phase)
            self._interrupt()
        self.wake()

    def wrap_up(self, notice: str, *, interrupt: bool = True) -> None:
        if not self.ledger.row.wrapping_up:
            self.ledger.update(wrapping_up=True)
            self.ledger.announce(notice)
        if interrupt:
            self._interrupt()
        self.resume()

    def end(self, status: str, reason: str = "") -> None:
        self.halt()
        if wait := open_wait(self.ledger):
            self.outbox.close_prompt(wait.prompt)
        self.ledger.update(status=status, reason=reason, wait=None, deadline=None, ended=self.app.clock.now())
        if reason:
            self.ledger.announce(reason)
        self.outbox.deliver(unblock=True)

    def reveal(self, *, reviews: bool = False) -> None:
        """Post who wrote each entry and, with `reviews`, each labelled turn about one."""
        hidden = [
            t
            for t in self.ledger.turns.values()
            if t.anonymous and t.audience == "room" and not t.removed and (reviews or t.about is None)
        ]
        by_label = {
            turn.label: turn.number
            for turn in sorted(hidden, key=lambda turn: turn.position or 0)
            if turn.label
        }
        self.ledger.update(revealed=True)
        if by_label:
            self.ledger.announce(
                "\n".join(f"- **{label}** is by {reference('by', n)}" for label, n in by_label.items())
            )

    def halt(self) -> None:
        """Stop running the method, and with it any calls in flight."""
        task, self._task, self.aside = self._task, None, None
        if task:
            self._unwinding.add(task)
            task.add_done_callback(self._unwound)
            if task is not asyncio.current_task():
                task.cancel()

    @property
    def halted(self) -> bool:
        """Whether the calling task has been told to stop running the method."""
        return asyncio.current_task() is not self._task

    def _interrupt(self) -> None:
        for limit, question in list(self._calls.items()):
            if self.cut_off(question.phase, question.closing):
                del self._calls[limit]
                limit.reschedule(0)

    # Its life in memory

    @property
    def awake(self) -> bool:
        return self._task is not None

    @property
    def at_rest(self) -> bool:
        """Nothing will happen until a person acts or a deadline passes."""
        if self.holds or self._busy or self._unwinding or self.ledger.writing or not self.outbox.idle:
            return False
        wait = open_wait(self.ledger)
        return not self._task or bool(wait and not self._nudge.is_set() and wait.ends > self.app.clock.now())

    def check_settled(self) -> None:
        if self.ledger.row.status != "running" and self.at_rest:
            self.app.manager.settle(self)

    async def _conduct(self) -> None:
        if self._unwinding:
            await asyncio.wait(self._unwinding)
        self._claimed.clear()
        self.answering.clear()
        await agenda.conduct(self)

    def _unwound(self, task: "asyncio.Task[None]") -> None:
        self._unwinding.discard(task)
        if self.ledger.unsaved and not self.ledger.fault:  # What cancelled calls cost.
            self.app.manager.spawn(self.ledger.commit())
        self.check_settled()

    def _saved(self, changes: Sequence[rows.Row]) -> None:
        if self.ledger.fault:
            self.app.manager.abandon(self)
            return
        self.outbox.deliver()
        self.outbox.redraw()
        row, registry = self.ledger.row, self.app.registry
        if registry.observed:
            for number in dict.fromkeys(
                c.number for c in changes if isinstance(c, rows.TurnRow) and c.position
            ):
                if (shown := self.ledger.show(number)) and shown.posted:
                    registry.emit(Event("turn", self.id, asdict(shown)))
        if row.status != self._told and changes and changes[0] is row:
            self._told = row.status
            self.log(logging.INFO, "%s is %s. %s", row.method, row.status, row.reason)
            if registry.observed:
                registry.emit(Event("status", self.id, self.ledger.to_json()))
        self.check_settled()


async def _uninstalled(cue: Cue) -> str:
    raise LookupError("The plugin that gave this persona its behaviour is no longer installed.")
