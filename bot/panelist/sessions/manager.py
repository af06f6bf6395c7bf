"""Which sessions are in memory, and when the rest wake.

A session that is only waiting is parked: it becomes a row and a timer, and is replayed when a person acts
or its deadline comes. The most recently parked stay in memory too, frozen, and go on from where they were if
the archive still agrees with them.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from panelist.archive import lookup
from panelist.archive.record import Record
from panelist.clock import Timer
from panelist.errors import PanelistError, PlaceGone, UsageError
from panelist.output import Output
from panelist.sessions.alerts import Alerts
from panelist.sessions.budget import OwnAccounts
from panelist.sessions.links import Links, Thread, is_shared
from panelist.sessions.listeners import Listeners
from panelist.sessions.missed import Hear, MissedMessages
from panelist.sessions.observers import Observe, Observer
from panelist.sessions.parked import Parked
from panelist.sessions.run import NOT_INSTALLED, Run, Services
from panelist.sessions.state import ALERTS, PAGES, THREAD, SessionState
from panelist.sessions.tasks import log, session_log
from panelist.sessions.thread_changes import ThreadChanges
from panelist.state import Status
from panelist.views import Post
from panelist_storage import listings, tables
from panelist_storage.database import Database, Stale, StorageError
from panelist_storage.rows import FACT, DeliveryRow, Row, TurnRow
from panelist_storage.tables import Saved

LINGER_SECONDS = 3.0
"""How often a session in memory is looked at, to park it if it is at rest."""
_RETRY_SECONDS = 60.0
_PATIENCE_SECONDS = 5.0
UNSAVED = "Panelist cannot save its work just now. Nothing saved is lost, and it will keep trying."

_Totals = Mapping[str, tuple[int, float]]


class Manager:
    def __init__(self, services: Services, listeners: Listeners, observe: Observe | None) -> None:
        self.spawn = services.tasks.spawn
        self.missed = MissedMessages(services.store, services.tasks, self._retry)
        self.platforms: dict[str, Output] = {}
        self._services, self._store, self._clock = services, services.store, services.clock
        self._listeners, self._observe = listeners, observe
        self._alerts = Alerts(self.platforms, services.store, services.clock, services.tasks)
        self._runs: dict[str, Run] = {}
        self._parked = Parked(services.config.cache_megabytes * 2**20)
        self._threads: WeakValueDictionary[str, Thread] = WeakValueDictionary()
        self._loading: dict[str, asyncio.Task[None]] = {}
        self._timers: dict[str, Timer] = {}
        self._watchers: dict[str, list[asyncio.Future[Record]]] = {}
        self._spent: dict[str, OwnAccounts] = {}
        """The accounts of sessions whose spending the archive may not have in full."""
        self._aside: dict[asyncio.Event, Collection[str]] = {}
        self._changes = ThreadChanges(services.store, self.hold, self.platforms)
        self._errands: set[asyncio.Task[None]] = set()

    def platform(self, name: str) -> Output:
        if name not in self.platforms:
            raise PanelistError(f"Panelist is not connected to {name} yet. Try again in a moment.")
        return self.platforms[name]

    async def attach(self, platform: Output, hear: Hear) -> None:
        """`hear` is given each message that its listening sessions' threads got while the bot was down."""
        self.platforms[platform.name] = platform
        if not platform.resumes:
            return
        self._alerts.deliver()
        unfinished = await self._store.run(tables.unfinished, platform.name)
        self.missed.read(platform, [session for session, *_ in unfinished], hear)
        changed = {row.session for row in await self._store.run(tables.deliveries, THREAD)}
        for row in (await self._store.run(listings.sessions, changed)).values():
            if row.platform == platform.name:
                self._tell_thread(row.id)
        self.errand(self._read_on(platform.name))
        for session, status, deadline in unfinished:
            if (session not in self._runs or session in self._parked) and (
                status != Status.PAUSED or deadline is None
            ):
                self._wake_at(session, deadline or 0.0)
        for session, method, status, reason in await self._store.run(tables.open_methods, platform.name):
            installed = method in self._services.methods
            if reason == NOT_INSTALLED.format(method) if installed else status == Status.RUNNING:
                self._wake_at(session, 0.0)  # To carry on, or to pause.

    def create(self, saved: Saved, root: str) -> Run:
        """Take in a session that is not saved yet. `root` is the first session of its thread."""
        return self._admit(saved, {}, root, alone=root == saved.session.id, new=True)

    @asynccontextmanager
    async def hold(self, session: str) -> AsyncIterator[Run]:
        """Have a session in memory for the length of a block, and commit what the block changed."""
        run = await self._get(session)
        run.holds += 1
        try:
            yield run
        finally:
            try:
                await run.state.commit()
            finally:
                run.holds -= 1
                run.check_settled()

    async def resume(self, session: str) -> None:
        """Carry on a session that is paused, or that a process left unfinished."""
        async with self.hold(session) as run:
            await self._reopen(run)
            run.resume()

    async def settled(self, session: str) -> Record:
        """Wait until a session has paused, or has ended and done its actions, and all of its posts are out."""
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
        busy = (
            self._loading
            or self._errands
            or not (self.missed.idle and self._listeners.idle and self._alerts.idle)
        )
        return not busy and all(run.at_rest for run in self._runs.values())

    async def evict(self, session: str) -> None:
        """Stop a session and drop it from memory, so that its rows can be erased."""
        if self._is_active(session):
            async with self.hold(session) as run:
                run.stop("Stopped, because some of it is being erased.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self.settled(session), _PATIENCE_SECONDS)
            self._drop(run)

    @asynccontextmanager
    async def set_aside(self, sessions: Collection[str]) -> AsyncIterator[None]:
        """Keep sessions out of memory while their rows are rewritten. Whoever needs one waits, and it carries on."""
        self._aside[done := asyncio.Event()] = sessions
        busy = [session for session in sessions if self._is_active(session)]
        try:
            await asyncio.gather(*(self._unload(session) for session in sessions if session in self._runs))
            yield
        finally:
            del self._aside[done]
            done.set()
            self.outdate_links()
            for session in sessions:
                if run := self._runs.get(session):  # It was already being read.
                    self._drop(run)
                if run or session in busy:
                    self._wake_at(session, 0.0)

    def outdate_links(self) -> None:
        for thread in self._threads.values():
            thread.version += 1

    async def close(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        await self._listeners.finish()
        await self._services.tasks.close()
        writers = [run.state.writer for run in self._runs.values()]
        await asyncio.gather(*(w.commit() for w in writers if w.pending or w.writing), return_exceptions=True)
        try:
            await self._services.budget.catch_up()
        except StorageError as error:
            log.error("Some spending was not saved. %s", error)

    def _is_active(self, session: str) -> bool:
        return session in self._timers or (session in self._runs and session not in self._parked)

    async def _unload(self, session: str) -> None:
        give_up = asyncio.get_running_loop().time() + _PATIENCE_SECONDS
        while (run := self._runs.get(session)) and run.holds and asyncio.get_running_loop().time() < give_up:
            await asyncio.sleep(0.01)
        if run:
            self._drop(run)
            await run.wind_down()

    async def _get(self, session: str) -> Run:
        while session not in self._runs or session in self._parked:
            if session not in self._loading:
                self._loading[session] = self.spawn(self._load(session))
            await asyncio.shield(self._loading[session])
        return self._runs[session]

    async def _load(self, session: str) -> None:
        def read(db: Database) -> tuple[Saved, _Totals, list[str]]:
            family = [row.id for row in listings.family(db, session)]
            return lookup.whole(db, session), tables.spent_in(db, session), family

        try:
            while waits := [done for done, sessions in self._aside.items() if session in sessions]:
                await waits[0].wait()
            if await self._thaw(session):
                return
            saved, totals, family = await self._store.run(read)
            self._admit(saved, totals, family[0], alone=len(family) == 1)
        finally:
            del self._loading[session]

    async def _thaw(self, session: str) -> bool:
        """Take a parked session back from memory, unless another process has changed or erased it."""
        if not (run := self._runs.get(session)):
            return False
        unchanged = await self._store.run(tables.holds, run.state.row, len(run.state.transcript.rows))
        if not unchanged or self._runs.get(session) is not run:
            self._drop(run)
            return False
        self._parked.discard(session)
        run.links.doubt()
        self._linger(run)
        return True

    def _admit(self, saved: Saved, totals: _Totals, root: str, *, alone: bool, new: bool = False) -> Run:
        state = SessionState(saved, self._store, self._clock, self._listeners.names, new=new)
        links = Links(
            state.id, state.transcript, self._threads.setdefault(root, Thread()), self._store, alone=alone
        )
        platform = self.platform(state.row.platform)
        accounts = self._spent.pop(state.id, None) or OwnAccounts(state.id, totals, saved.calls)
        run = Run(state, accounts, links, platform, self._services)
        run.on_fault = partial(self._abandon, run)
        run.on_settled = partial(self._settle, run)
        state.writer.on_saved = partial(self._saved, run, Observer(state.record, self._observe))
        self._runs[run.id] = run
        self._linger(run)
        return run

    def _saved(self, run: Run, observer: Observer, changes: Sequence[Row]) -> None:
        if fault := run.state.writer.fault:
            self._abandon(run, fault)
            return
        run.outbox.saved(changes)
        observer.saved(changes)
        queues = {row.listener for row in changes if isinstance(row, DeliveryRow)}
        if queues - {THREAD, ALERTS, PAGES}:
            self._listeners.deliver()
        if ALERTS in queues:
            self._alerts.deliver()
        if THREAD in queues or any(isinstance(row, TurnRow) and is_shared(row) for row in changes):
            run.links.changed()
        if run.state.row.method == FACT:
            self.outdate_links()
        if THREAD in queues:
            self._tell_thread(run.id)
        run.check_settled()

    async def _read_on(self, platform: str) -> None:
        """Wake the sessions that were reading links, ended ones too. Any that still must queues itself again."""
        queued = await self._store.run(tables.deliveries, PAGES)
        for row in (await self._store.run(listings.sessions, {one.session for one in queued})).values():
            if row.platform == platform:
                await self._wake(row.id)
                await self._store.run(tables.delivered, *(one for one in queued if one.session == row.id))

    def _tell_thread(self, session: str) -> None:
        async def tell() -> None:
            try:
                await self._changes.spread(session)
            except (UsageError, Stale):  # One of them has been erased meanwhile.
                self._clock.call_at(self._clock.now() + LINGER_SECONDS, partial(self._tell_thread, session))
            except Exception as error:
                self._clock.call_at(self._after(session, error), partial(self._tell_thread, session))

        self.errand(tell())

    def _settle(self, run: Run) -> None:
        for watcher in self._watchers.get(run.id, ()):
            if not watcher.done():
                watcher.set_result(run.state.record)

    def _abandon(self, run: Run, fault: BaseException) -> None:
        """The archive failed, so memory may be ahead of it. Forget that, and try again from the archive."""
        run.budget.owe(run.state.writer.unsaved_spending())
        if self._runs.get(run.id) is not run:
            return
        self._drop(run)
        self._spent[run.id] = run.accounts
        watchers = [watcher for watcher in self._watchers.get(run.id, ()) if not watcher.done()]
        for watcher in watchers:
            watcher.set_exception(fault)
        if watchers and not run.outbox.platform.resumes:
            return  # A command is waiting for it, and will say what is wrong.
        if isinstance(fault, Stale):
            self._wake_at(run.id, self._clock.now() + LINGER_SECONDS)  # Another process erased some of it.
        else:
            self._retry(run.id, fault)
            if run.state.row.card is not None:
                notice = Post(f"{run.id}-unsaved", UNSAVED, kind="notice", created=run.state.row.created)
                self.spawn(run.outbox.platform.send(run.state.record.place, notice, again=True))

    def _linger(self, run: Run) -> None:
        self._clock.call_at(self._clock.now() + LINGER_SECONDS, partial(self._park, run))

    def _park(self, run: Run) -> None:
        if self._services.tasks.closed or self._runs.get(run.id) is not run:
            return
        if not run.at_rest:
            self._linger(run)
        elif run.awake:
            run.freeze()
            run.state.sleep_until(wakes := min(wait.wakes for wait in run.state.waits))
            self._wake_at(run.id, wakes)
            self.spawn(run.state.commit()).add_done_callback(lambda _: self._park(run))
        else:
            for session in self._parked.add(run.state):
                self._drop(self._runs[session])

    def _drop(self, run: Run) -> None:
        run.halt()
        run.outbox.close()
        if self._runs.get(run.id) is run:
            del self._runs[run.id]
            self._parked.discard(run.id)

    def _retry(self, session: str, error: BaseException) -> None:
        self._wake_at(session, self._after(session, error))

    def _after(self, session: str, error: BaseException) -> float:
        """Log a fault, and give the time to try again."""
        trace = None if isinstance(error, StorageError | PanelistError) else error
        session_log(session).error("%s Retrying in %g s.", error, _RETRY_SECONDS, exc_info=trace)
        return self._clock.now() + _RETRY_SECONDS

    def _wake_at(self, session: str, when: float) -> None:
        if earlier := self._timers.pop(session, None):
            earlier.cancel()
        if when <= self._clock.now():
            self.errand(self._wake(session))
        else:
            self._timers[session] = self._clock.call_at(when, partial(self._wake_at, session, 0.0))

    def errand(self, work: Coroutine[Any, Any, None]) -> None:
        """Background work that ends by itself. Until it has, all is not `quiet`."""
        self._errands.add(task := self.spawn(work))
        task.add_done_callback(self._errands.discard)

    async def _wake(self, session: str) -> None:
        if not await self.missed.caught_up(session):
            return  # A deadline must not fire before what was said in time has been heard.
        try:
            async with self.hold(session) as run:
                await self._reopen(run)
                run.wake()
        except (UsageError, Stale):
            return  # It was erased meanwhile, or some of it was and it is being woken anew.
        except Exception as error:
            self._retry(session, error)

    async def _reopen(self, run: Run) -> None:
        if run.state.row.card is None and run.state.record.is_open:
            try:
                await run.outbox.open(again=True)
            except PlaceGone as gone:
                run.state.fail_to_open(str(gone))
        run.outbox.deliver()
