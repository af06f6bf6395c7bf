"""Typed events for plugins, delivered at least once.

An event is queued in the commit that holds its cause, and leaves the queue once its listener has returned.
It holds no words until it is delivered, when they come through the read path.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from panelist.archive import lookup
from panelist.archive.record import Record, Shown
from panelist.clock import Clock
from panelist.errors import UsageError
from panelist.events import Place
from panelist.sessions.tasks import Tasks, log
from panelist.state import Status
from panelist_storage import tables
from panelist_storage.database import StorageError
from panelist_storage.rows import DeliveryRow
from panelist_storage.store import Store

_FIRST_RETRY, _LONGEST_RETRY = 5.0, 3600.0
_PATIENCE = 60.0
_LAST_CHANCE = 2.0


@dataclass(frozen=True)
class SessionEvent:
    id: int
    """The same each time that this event is delivered to this listener."""
    session: str
    place: Place


@dataclass(frozen=True)
class TurnShown(SessionEvent):
    """The room saw a turn: a post, a remark, a board item, or a new version of a live post."""

    turn: Shown


@dataclass(frozen=True)
class StatusChanged(SessionEvent):
    status: Status
    result: Mapping[str, Any] | None
    """As `Record.result` gives it, once the session has finished."""


@dataclass(frozen=True)
class DecisionRecorded(SessionEvent):
    decision: Shown


@dataclass(frozen=True)
class ActionFinished(SessionEvent):
    action: str
    request: Shown
    """Who asked, and for what."""


@dataclass(frozen=True)
class Listener:
    name: str
    """Its queue is kept under this name, through restarts."""
    handle: Callable[[Any], Awaitable[None] | None]
    """If it raises, or takes a minute, it gets the event again later. That session's next events wait."""
    events: tuple[type[SessionEvent], ...] = (SessionEvent,)


class Listeners:
    def __init__(self, listeners: Mapping[str, Listener], store: Store, clock: Clock, tasks: Tasks) -> None:
        self.names = tuple(listeners)
        self._listeners, self._store, self._clock, self._tasks = listeners, store, clock, tasks
        self._running: dict[str, asyncio.Task[None]] = {}
        self._due: set[str] = set()
        self._resting: dict[tuple[str, str], tuple[float, float]] = {}
        """By listener and session, when to try again and how long that wait is."""

    @property
    def idle(self) -> bool:
        return not self._running

    def deliver(self) -> None:
        self._due.update(self.names)
        for name in self._due - self._running.keys():
            self._running[name] = self._tasks.spawn(self._drain(self._listeners[name]))

    async def finish(self) -> None:
        """A command that is about to exit gives its listeners a moment. What is left stays queued."""
        if self._running:
            await asyncio.wait(self._running.values(), timeout=_LAST_CHANCE)

    async def _drain(self, listener: Listener) -> None:
        try:
            while listener.name in self._due:
                self._due.remove(listener.name)
                by_session: dict[str, list[DeliveryRow]] = {}
                for row in await self._store.run(tables.deliveries, listener.name):
                    by_session.setdefault(row.session, []).append(row)
                for session, rows in by_session.items():
                    if self._resting.get((listener.name, session), (0.0, 0.0))[0] <= self._clock.now():
                        await self._deliver(listener, session, rows)
        except StorageError as error:
            log.error("Events could not be delivered: %s", error)
            self._clock.call_at(self._clock.now() + _FIRST_RETRY, self.deliver)
        finally:
            del self._running[listener.name]

    async def _deliver(self, listener: Listener, session: str, rows: list[DeliveryRow]) -> None:
        _, waited = self._resting.pop((listener.name, session), (0.0, 0.0))
        with suppress(UsageError):  # The session has been erased, and its events with it.
            record = Record(await self._store.run(lookup.whole, session))
            for row in rows:
                try:
                    if isinstance(event := _event(record, row), listener.events):
                        await self._call(listener, event)
                except (Exception, SystemExit):
                    wait = min(max(2 * waited, _FIRST_RETRY), _LONGEST_RETRY)
                    log.exception("The listener %s failed. Retrying in %g s.", listener.name, wait)
                    self._resting[listener.name, session] = (self._clock.now() + wait, wait)
                    self._clock.call_at(self._clock.now() + wait, self.deliver)
                    return
                await self._store.run(tables.delivered, row)

    async def _call(self, listener: Listener, event: SessionEvent) -> None:
        if inspect.isawaitable(outcome := listener.handle(event)):
            await asyncio.wait_for(outcome, _PATIENCE)


def _event(record: Record, row: DeliveryRow) -> SessionEvent | None:
    """None if its turn has been removed since."""
    head = (row.id or 0, row.session, record.place)
    if row.turn is None:
        status = Status(row.detail)
        return StatusChanged(*head, status, record.result() if status is Status.FINISHED else None)
    if not (turn := record.show(row.turn)):
        return None
    if row.kind == "action":
        return ActionFinished(*head, row.detail, turn)
    return DecisionRecorded(*head, turn) if row.kind == "decision" else TurnShown(*head, turn)
