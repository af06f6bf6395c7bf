"""The one thread that writes.

Jobs run in the order they were queued, so a job sees all that was queued before it. Whatever is waiting
shares one commit, and a job's future resolves only once that commit is on disk. A queued job runs even if
the task that queued it is cancelled.
"""

import asyncio
import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlite_utils import Database

from panelist_storage import index
from panelist_storage.database import StorageError, connect, explain, opened, transaction

P = ParamSpec("P")
T = TypeVar("T")

_Job = tuple[Callable[[Database], Any], "asyncio.Future[Any]"]
_Outcome = tuple["asyncio.Future[Any]", Any, BaseException | None]
_BATCH = 512
_A_PASS = 3
_LULL_SECONDS = 0.02


class Store:
    def __init__(self, path: Path) -> None:
        connect(path).close()  # Fail here, where the caller can hear it, and not in the thread.
        self.path = path
        self._loop = asyncio.get_running_loop()
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()
        self._outcomes: deque[_Outcome] = deque()
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="panelist-writer", daemon=True)
        self._thread.start()

    def run(
        self, job: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> "asyncio.Future[T]":
        """Queue a quick job. It happens whole or not at all."""
        future: asyncio.Future[T] = self._loop.create_future()
        if self._closed:
            future.set_exception(StorageError("Panelist is shutting down. Try again in a moment."))
        else:
            self._queue.put((lambda db: job(db, *args, **kwargs), future))
        return future

    async def aside(self, job: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a slow job, such as a search, on a connection and a thread of its own."""

        def work() -> T:
            with opened(self.path) as db:
                return job(db, *args, **kwargs)

        return await asyncio.to_thread(work)

    async def close(self) -> None:
        self._closed = True
        self._queue.put(None)
        await asyncio.to_thread(self._thread.join)

    def _work(self) -> None:
        with opened(self.path) as db:
            while True:
                taken = [self._next(db)]
                with suppress(Empty):
                    while len(taken) < _BATCH:
                        taken.append(self._queue.get_nowait())
                if jobs := [job for job in taken if job]:
                    self._loop.call_soon_threadsafe(self._report, self._commit(db, jobs))
                if None in taken:
                    while self._index_one(db):
                        pass
                    return

    def _next(self, db: Database) -> _Job | None:
        """Long texts are indexed in the lulls, so that no run of quick jobs waits for more than one."""
        while True:
            try:
                return self._queue.get(timeout=_LULL_SECONDS)
            except Empty:
                if not self._index_one(db):
                    return self._queue.get()

    def _index_one(self, db: Database) -> bool:
        # It is tried again after the next job, which meets the same fault openly.
        with suppress(sqlite3.Error):
            if index.is_behind(db):
                with transaction(db):
                    index.catch_up(db)
                return True
        return False

    def _commit(self, db: Database, jobs: list[_Job]) -> list[_Outcome]:
        try:
            with transaction(db):
                return [(future, job(db), None) for job, future in jobs]
        except Exception as error:
            # A lock is no one job's fault, and each would wait for it all over again.
            locked = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if len(jobs) > 1 and not locked:  # Rare, and cheaper than a savepoint for every job.
                return [outcome for job in jobs for outcome in self._commit(db, [job])]
            return [
                (future, None, explain(self.path, error) if isinstance(error, sqlite3.Error) else error)
                for _, future in jobs
            ]

    def _report(self, outcomes: list[_Outcome]) -> None:
        idle = not self._outcomes
        self._outcomes += outcomes
        if idle:
            self._settle_some()

    def _settle_some(self) -> None:
        """A few in each pass of the event loop. Hundreds of sessions going on at once would hold up a click."""
        for _ in range(min(_A_PASS, len(self._outcomes))):
            future, result, error = self._outcomes.popleft()
            if future.cancelled():
                continue
            if error:
                future.set_exception(error)
            else:
                future.set_result(result)
        if self._outcomes:
            self._loop.call_soon(self._settle_some)
