"""Reading the messages, edits and deletions that open sessions' threads got while the bot was down."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

from panelist.archive.record import place_of
from panelist.errors import PlatformError
from panelist.events import Place, Said
from panelist.output import Output
from panelist.sessions.outbox import with_retries
from panelist.sessions.tasks import Tasks, session_log
from panelist.state import Kind
from panelist_storage import listings, lookups
from panelist_storage.codec import select
from panelist_storage.database import Database, StorageError
from panelist_storage.rows import PostRow, SessionRow, TurnRow, WordingRow
from panelist_storage.store import Store

_OVERLAP_SECONDS = 600.0
"""How far before the last message heard to read a thread again, in case messages came out of order."""
_READERS = 4
_TRIES = 9

Hear = Callable[[Said], Awaitable[None]]


@runtime_checkable
class ReportsChanges(Protocol):
    """A platform whose service does not replay the edits and deletions that the bot was away for."""

    async def report_changes(self, place: Place, known: Mapping[str, str]) -> None:
        """Give the router an `Edited` or a `Deleted` for each of these messages that has changed or gone.

        `known` has words that were kept of each, by id. They are empty for a post of the bot's own.
        """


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
            if found and _listens(row := found[0]):
                if isinstance(platform, ReportsChanges) and (known := await self._store.run(_known, row)):
                    report = platform.report_changes
                    await with_retries(session, lambda _: report(place_of(row), known), _TRIES)
                # After the result only an action listens, and what was said before it is not for it.
                since = max(row.created, found[1] - (0 if row.ended else _OVERLAP_SECONDS))
                missed = await with_retries(session, lambda _: platform.history(place_of(row), since), _TRIES)
                for said in missed:
                    if not said.person.bot:
                        await hear(said)
        except StorageError as error:
            self._failed[session] = (platform, hear)
            self._retry(session, error)
        except PlatformError as error:
            session_log(session).warning("Missed messages could not be read: %s", error)
        finally:
            del self._reading[session]


def _listens(row: SessionRow) -> bool:
    """A question that is answered where it was asked has no thread of its own."""
    return row.card is not None and (row.ended is None or bool(row.wait)) and not row.setup.get("reply_to")


def _known(db: Database, row: SessionRow) -> dict[str, str]:
    """The messages whose edit or deletion would change what the sessions of this thread hold."""
    known: dict[str, str] = {}
    for session in (one.id for one in listings.in_thread(db, row)):
        turns = select(db, TurnRow, "session = ? and not removed order by number", [session])
        # An action's words and a question carry the id of their request, which for a press or a form is no message.
        for turn in (t for t in turns if t.message_id and t.key != "/words" and t.kind != Kind.TOPIC):
            wordings = select(
                db, WordingRow, "session = ? and turn = ? order by version", [session, turn.number]
            )
            known.setdefault(turn.message_id or "", wordings[-1].text if wordings else "")
        entries = {turn.number for turn in turns if turn.label}
        for post in select(db, PostRow, "session = ? and receipt != '' and live = ''", [session]):
            if entries.intersection(post.turns):
                known[(post.receipt or "").partition(",")[0]] = ""
    return known
