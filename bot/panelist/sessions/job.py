"""One run, from the top, of a method or of an action.

Cancelling a job is always safe, since running it again brings it back to the same point. That is all there
is to pausing, parking and shutting down.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import Any

from panelist.clock import Clock, Timer
from panelist.errors import PanelistError
from panelist.methods import Method
from panelist.models import Models
from panelist.sessions.budget import CapReached, Payer
from panelist.sessions.links import Links
from panelist.sessions.outbox import Outbox
from panelist.sessions.pages import Pages
from panelist.sessions.seats import Seats
from panelist.sessions.state import SessionState
from panelist.state import ActionRequest, Kind
from panelist.toolbox.box import Toolbox
from panelist.turns import BOT, Turn
from panelist_storage.rows import StepRow, TurnRow
from panelist_storage.store import Store

CAPPED, HURRIED = "/capped", "/hurried"
"""The steps that say that a cap began the wrap-up, and that the host has since asked for one too."""


@dataclass(eq=False)
class Job:
    state: SessionState
    method: Method
    seats: Seats
    outbox: Outbox
    links: Links
    payer: Payer
    models: Models
    store: Store
    clock: Clock
    toolbox: Toolbox
    pages: Pages
    request: ActionRequest | None = None
    """None for the method itself."""
    phase: str = ""
    on_nudge: Callable[[], None] = lambda: None
    _claimed: set[str] = field(default_factory=set)
    _busy: int = 0
    _sleepers: dict[asyncio.Event, float] = field(default_factory=dict)
    _timers: dict[asyncio.Event, Timer] = field(default_factory=dict)
    _calls: dict[asyncio.Timeout, str] = field(default_factory=dict)
    _last_in_line: asyncio.Event | None = None
    _queueing: asyncio.Lock = field(default_factory=asyncio.Lock)
    _turnstile: asyncio.Lock = field(default_factory=asyncio.Lock)
    _has_floor: bool = False

    def key(self, key: str) -> str:
        return f"@{self.request.number}/{key}" if self.request else key

    def claim(self, key: str, kind: str) -> StepRow | None:
        """Take a key for this run, and give its saved step if there is one."""
        if key in self._claimed:
            raise RuntimeError(f'The step key "{key}" is used twice.')
        self._claimed.add(key)
        saved = self.state.steps.get(key)
        if saved and saved.kind != kind:
            raise PanelistError(f'The method has changed since this session began (at the step "{key}").')
        return saved

    async def step(self, key: str, kind: str, effect: Callable[[], Any]) -> Any:
        """A step whose effect is on the session's state alone, and so is saved together with its result."""
        saved = self.claim(key, kind)
        return saved.result if saved else await self.save(key, kind, effect())

    async def slow_step(self, key: str, kind: str, effect: Callable[[], Awaitable[Any]]) -> Any:
        saved = self.claim(key, kind)
        with self.working():
            if saved:
                # To run a crowd's session again is too much for one pass of the event loop.
                await asyncio.sleep(0)
                return saved.result
            return await self.save(key, kind, await effect())

    async def save(self, key: str, kind: str, result: Any) -> Any:
        self.state.add_step(key, kind, result)
        await self.state.commit()
        return result

    async def stagger(self) -> None:
        """Let one caller through in each pass of the event loop, so that a round's prompts are not built in one."""
        async with self._turnstile:
            await asyncio.sleep(0)

    def remarks(self, where: Callable[[TurnRow], object]) -> list[Turn]:
        """What people have said for the panel to hear. A request to the chair, such as to sum up, is not that."""
        said = (
            turn for turn in self.state.transcript.of_kind(Kind.REMARK, where=where) if turn.author != BOT
        )
        return [turn for turn in said if not (self.method.is_interpreted and turn.to == self.seats.chair.id)]

    async def pages_of(self, said: Sequence[Turn]) -> None:
        """Wait until the links that these turns' authors had sent by then are read."""
        with self.working():
            await self.pages.sent_with([self.state.transcript.rows[turn.number] for turn in said])

    def random(self, key: str) -> Random:
        return Random(f"{self.state.setup.seed}/{key}")

    @contextmanager
    def queue_up(self, wanted: bool) -> Iterator[asyncio.Event | None]:
        """Join the line for the transcript. The event is set once all who are ahead have left it."""
        ahead, mine = self._last_in_line if wanted else None, asyncio.Event()
        if wanted:
            self._last_in_line = mine
        try:
            yield ahead
        finally:
            mine.set()

    def cut_off(self, phase: str) -> bool:
        """Whether the host or a cap has ended this work. Neither reaches an action, which was asked for."""
        return not self.request and (self.state.row.wrapping_up or self.state.row.skipped == phase)

    def wrap_up_at(self, cap: CapReached) -> None:
        self.state.add_step(CAPPED, "notice", None)
        self.state.wrap_up(f"{cap} Wrapping up with what we have.")
        self.nudge()

    def spares_vote(self, phase: str) -> bool:
        """Whether only a cap has cut this work off. People's votes cost nothing, so they are still taken."""
        steps = self.state.steps
        return CAPPED in steps and HURRIED not in steps and self.state.row.skipped != phase

    @contextmanager
    def interruptible(self, limit: asyncio.Timeout, phase: str) -> Iterator[None]:
        self._calls[limit] = phase
        try:
            yield
        finally:
            self._calls.pop(limit, None)

    def interrupt(self) -> None:
        for limit in [limit for limit, phase in self._calls.items() if self.cut_off(phase)]:
            del self._calls[limit]
            limit.reschedule(0)

    async def take_floor(self) -> None:
        """A thread runs one action at a time. One that is waiting for people lets the next go ahead."""
        async with self._queueing:
            if self.request and not self._has_floor:
                self._has_floor = await self.links.thread.acting.acquire()

    def yield_floor(self) -> None:
        if self._has_floor:
            self._has_floor = False
            self.links.thread.acting.release()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Keeps the session from being parked."""
        self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1

    async def sleep(self, until: float) -> None:
        """Sleep until something has changed, or until a time."""
        alarm = asyncio.Event()
        self._sleepers[alarm], self._timers[alarm] = until, self.clock.call_at(until, alarm.set)
        try:
            await alarm.wait()
        finally:
            del self._sleepers[alarm]
            self._timers.pop(alarm).cancel()

    def freeze(self) -> None:
        """Sleep on past any time, until the next `nudge`."""
        for timer in self._timers.values():
            timer.cancel()

    def nudge(self) -> None:
        for alarm in self._sleepers:
            alarm.set()
        self.on_nudge()

    @property
    def asleep(self) -> bool:
        """Nothing will happen until a person acts or a deadline passes."""
        dozing = (not alarm.is_set() and until > self.clock.now() for alarm, until in self._sleepers.items())
        return bool(self._sleepers) and not self._busy and all(dozing)
