"""Which sessions are in memory, and when the rest wake.

A session that is only waiting is parked: it becomes a row and a timer, and is replayed when a person acts
or its deadline comes.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from panelist.archive.record import Record
from panelist.clock import Timer
from panelist.errors import PanelistError, PlaceGone, PlatformError, UsageError
from panelist.events import Place
from panelist.output import Output
from panelist.sessions.ledger import Ledger
from panelist.sessions.run import Run
from panelist.sessions.waiting import open_wait
from panelist.views import Post
from panelist_storage import lookups, tables
from panelist_storage.database import Stale, StorageError

if TYPE_CHECKING:
    from panelist.app import Panelist

T = TypeVar("T")
log = logging.getLogger("panelist.sessions")

LINGER_SECONDS = 3.0
"""How often a session in memory is looked at, to park it if it is at rest."""
_RETRY_SECONDS = 60.0
_OVERLAP_SECONDS = 600.0
"""How far before the last message heard to read a thread again, in case messages came out of order."""
_READERS = 4
_HISTORY_DELAYS = (0.25, 1, 4, 15, 60)


class Manager:
    def __init__(self, app: "Panelist") -> None:
        self._app = app
        self._platforms: dict[str, Output] = {}
        self._runs: dict[str, Run] = {}
        self._loading: dict[str, asyncio.Task[Run]] = {}
        self._timers: dict[str, Timer] = {}
        self._behind: dict[str, asyncio.Task[None] | None] = {}
        self._watchers: dict[str, list[asyncio.Future[Record]]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._waking: set[asyncio.Task[None]] = set()
        self._closed = False

    def platform(self, name: str) -> Output:
        if name not in self._platforms:
            raise PanelistError(f"Panelist is not connected to {name} yet. Try again in a moment.")
        return self._platforms[name]

    async def attach(self, platform: Output) -> None:
        self._platforms[platform.name] = platform
        if not platform.resumes:
            return
        unfinished = await self._app.store.run(tables.unfinished, platform.name)
        for session, status, deadline in unfinished:
            if status in ("running", "paused"):
                self._behind.setdefault(session, None)
            if session not in self._runs and (status != "paused" or deadline is None):
                self._wake_at(session, deadline or 0.0)
        for _ in range(_READERS):
            self.spawn(self._read_missed([session for session, *_ in unfinished]))

    @asynccontextmanager
    async def hold(self, session: str | Ledger) -> AsyncIterator[Run]:
        """Have a session in memory for the length of a block, and commit what the block changed."""
        run = self._admit(session) if isinstance(session, Ledger) else await self._get(session)
        run.holds += 1
        try:
            yield run
        finally:
            try:
                await run.ledger.commit()
            finally:
                run.holds -= 1
                run.check_settled()

    async def resume(self, session: str) -> None:
        """Carry on a session that is paused, or that a process left unfinished."""
        async with self.hold(session) as run:
            await self._carry_on(run)
            run.resume()

    async def settled(self, session: str) -> Record:
        """Wait until a session has ended or paused, and all that it had to post is posted."""
        watcher: asyncio.Future[Record] = asyncio.get_running_loop().create_future()
        self._watchers.setdefault(session, []).append(watcher)
        try:
            (await self._get(session)).check_settled()
            return await watcher
        finally:
            self._watchers[session].remove(watcher)
            if not self._watchers[session]:
                del self._watchers[session]

    @property
    def quiet(self) -> bool:
        """Whether every session is waiting for a person or a deadline, or is over."""
        busy = self._loading or self._behind or self._waking
        return not busy and all(run.at_rest for run in self._runs.values())

    async def evict(self, session: str) -> None:
        """Stop a session and drop it from memory, so that its rows can be erased."""
        if session in self._runs or session in self._timers:
            async with self.hold(session) as run:
                if run.ledger.is_open:
                    run.end("stopped", "Stopped, because some of it is being erased.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self.settled(session), 5)
            self._drop(run)

    async def caught_up(self, session: str) -> None:
        """Return once the messages that a thread got while the bot was down have been dealt with."""
        if session in self._behind:
            task = self._behind[session] = self._behind[session] or self.spawn(self._catch_up(session))
            await asyncio.wait([task])

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Run something in the background until it ends or Panelist closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        if self._closed:
            task.cancel()
        return task

    def settle(self, run: Run) -> None:
        for watcher in self._watchers.get(run.id, ()):
            if not watcher.done():
                watcher.set_result(run.ledger)

    def abandon(self, run: Run) -> None:
        """A write failed, so memory is ahead of the archive. Forget it, and try again later from the archive."""
        fault = run.ledger.fault
        if fault is None or self._runs.get(run.id) is not run:
            return
        self._drop(run)
        watchers = [watcher for watcher in self._watchers.get(run.id, ()) if not watcher.done()]
        for watcher in watchers:
            watcher.set_exception(fault)
        if not (watchers or isinstance(fault, Stale)):
            run.log(logging.ERROR, "%s", fault)
            self._wake_at(run.id, self._app.clock.now() + _RETRY_SECONDS)
            if run.ledger.row.card is not None:
                text = (
                    "Panelist cannot save its work just now. Nothing saved is lost, and it will keep trying."
                )
                notice = Post(f"{run.id}-unsaved", text, kind="notice", created=run.ledger.row.created)
                self.spawn(run.platform.send(run.ledger.place, notice, again=True))

    async def close(self) -> None:
        self._closed = True
        for timer in self._timers.values():
            timer.cancel()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        unsaved = (run.ledger for run in self._runs.values() if run.ledger.unsaved or run.ledger.writing)
        await asyncio.gather(*(ledger.commit() for ledger in unsaved), return_exceptions=True)

    async def _get(self, session: str) -> Run:
        while session not in self._runs:
            if session not in self._loading:
                self._loading[session] = self.spawn(self._load(session))
            await asyncio.shield(self._loading[session])
        return self._runs[session]

    async def _load(self, session: str) -> Run:
        try:
            if not (saved := await self._app.store.run(tables.load, session)):
                raise UsageError(f'There is no session "{session}". It may have been erased.')
            return self._admit(Ledger(saved, self._app.store, self._app.clock))
        finally:
            del self._loading[session]

    def _admit(self, ledger: Ledger) -> Run:
        run = self._runs[ledger.row.id] = Run(self._app, ledger)
        self._linger(run)
        return run

    def _linger(self, run: Run) -> None:
        self._app.clock.call_at(self._app.clock.now() + LINGER_SECONDS, partial(self._park, run))

    def _park(self, run: Run) -> None:
        if self._closed or self._runs.get(run.id) is not run:
            return
        ledger = run.ledger
        if not run.at_rest:
            self._linger(run)
        elif run.awake and (wait := open_wait(ledger)):
            run.halt()
            ledger.update(deadline=wait.ends)
            self._wake_at(run.id, wait.ends)
            self.spawn(ledger.commit()).add_done_callback(lambda _: self._park(run))
        else:
            self._drop(run)

    def _drop(self, run: Run) -> None:
        run.halt()
        run.outbox.close()
        if self._runs.get(run.id) is run:
            del self._runs[run.id]

    def _wake_at(self, session: str, when: float) -> None:
        if earlier := self._timers.get(session):
            earlier.cancel()
        if when <= self._app.clock.now():
            self._due(session)
        else:
            self._timers[session] = self._app.clock.call_at(when, partial(self._due, session))

    def _due(self, session: str) -> None:
        self._timers.pop(session, None)
        self._waking.add(task := self.spawn(self._wake(session)))
        task.add_done_callback(self._waking.discard)

    async def _wake(self, session: str) -> None:
        await self.caught_up(session)
        with suppress(UsageError):  # It was erased meanwhile.
            async with self.hold(session) as run:
                await self._carry_on(run)
                run.wake()

    async def _carry_on(self, run: Run) -> None:
        if run.ledger.row.card is None and run.ledger.is_open:
            try:
                await run.outbox.open(again=True)
            except PlaceGone as gone:
                run.ledger.update(card="")
                run.end("failed", str(gone))
            except PlatformError:
                self._wake_at(run.id, self._app.clock.now() + _RETRY_SECONDS)
                raise
        run.outbox.deliver()

    async def _read_missed(self, sessions: list[str]) -> None:
        for session in sessions:
            if self._behind.get(session, True) is None:
                await self.caught_up(session)

    async def _catch_up(self, session: str) -> None:
        try:
            found = await self._app.store.run(lookups.last_heard, session)
            if not found or found[0].card is None:
                return
            row, heard = found
            place = Place(row.platform, row.space, row.channel, row.thread, row.direct)
            for delay in _HISTORY_DELAYS:
                try:
                    missed = await self.platform(row.platform).history(
                        place, max(row.created, heard - _OVERLAP_SECONDS)
                    )
                except PlaceGone:
                    return  # The next post will find the same, and say so.
                except PlatformError as error:
                    log.warning("Missed messages could not be read: %s", error, extra={"session": session})
                    await asyncio.sleep(delay)
                else:
                    for said in missed:
                        await self._app.router.missed(said)
                    return
        finally:
            del self._behind[session]

    def _reap(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, PlatformError):
            log.warning("%s", error)
        elif error and not isinstance(error, StorageError | PanelistError):  # Those reach whoever asked.
            log.error("A background task failed.", exc_info=error)
