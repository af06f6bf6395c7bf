"""Reading the messages that open sessions' threads got while the bot was down."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from panelist.archive.record import place_of
from panelist.errors import PlatformError
from panelist.events import Said
from panelist.output import Output
from panelist.sessions.outbox import with_retries
from panelist.sessions.tasks import Tasks, session_log
from panelist_storage import lookups
from panelist_storage.database import StorageError
from panelist_storage.store import Store

_OVERLAP_SECONDS = 600.0
"""How far before the last message heard to read a thread again, in case messages came out of order."""
_READERS = 4
_TRIES = 9

Hear = Callable[[Said], Awaitable[None]]


class MissedMessages:
    def __init__(self, store: Store, tasks: Tasks, retry: Callable[[str, StorageError], None]) -> None:
        """`retry` is to call `caught_up` again later."""
        self._store, self._tasks, self._retry = store, tasks, retry
        self._failed: dict[str, tuple[Output, Hear]] = {}
        self._unread: dict[str, tuple[Output, Hear]] = {}
        self._reading: dict[str, asyncio.Task[None]] = {}

    @property
    def idle(self) -> bool:
        return not (self._unread or self._reading)

    def read(self, platform: Output, sessions: Sequence[str], hear: Hear) -> None:
        async def reader() -> None:
            for session in sessions:
                if session in self._unread:
                    await self.caught_up(session)

        self._unread |= {session: (platform, hear) for session in sessions if session not in self._reading}
        for _ in range(_READERS):
            self._tasks.spawn(reader())

    async def caught_up(self, session: str) -> bool:
        """Return once its messages have been dealt with, or with False if the archive could not take them.

        It goes ahead of the sessions that nobody needs yet.
        """
        failed = self._failed.pop(session, None)
        if source := self._unread.pop(session, failed):
            self._reading[session] = self._tasks.spawn(self._read(session, *source))
        if session in self._reading:
            await asyncio.wait([self._reading[session]])
        return session not in self._failed

    async def _read(self, session: str, platform: Output, hear: Hear) -> None:
        try:
            found = await self._store.run(lookups.last_heard, session)
            if found and (row := found[0]).card is not None and (row.ended is None or row.wait):
                # After the result only an action listens, and what was said before it is not for it.
                since = max(row.created, found[1] - (0 if row.ended else _OVERLAP_SECONDS))
                missed = await with_retries(session, lambda _: platform.history(place_of(row), since), _TRIES)
                for said in missed:
                    await hear(said)
        except StorageError as error:
            self._failed[session] = (platform, hear)
            self._retry(session, error)
        except PlatformError as error:
            session_log(session).warning("Missed messages could not be read: %s", error)
        finally:
            del self._reading[session]
