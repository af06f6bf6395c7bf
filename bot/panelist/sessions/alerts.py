"""Reaching people who are not watching the thread.

An alert is saved with its cause, holds no words, and is sent at least once. It has a queue of its own, so
that a crowd's alerts never hold up the thread's posts.
"""

import asyncio
from collections.abc import Mapping

from panelist.archive import lookup
from panelist.archive.record import Record, credit, gist
from panelist.clock import Clock
from panelist.errors import PlatformError
from panelist.output import Output
from panelist.sessions.letters import opened
from panelist.sessions.outbox import with_retries
from panelist.sessions.render import title
from panelist.sessions.state import ALERTS
from panelist.sessions.tasks import Tasks, log, session_log
from panelist.state import Alert, waits_from_json
from panelist.views import Post
from panelist_storage import listings, tables
from panelist_storage.database import Database, StorageError
from panelist_storage.rows import DeliveryRow
from panelist_storage.store import Store

_LEADS = {Alert.OPENED: "It is your turn:", Alert.CLOSING: "This closes soon, and you have not answered:"}
_RETRY_SECONDS = 60.0


class Alerts:
    def __init__(self, platforms: Mapping[str, Output], store: Store, clock: Clock, tasks: Tasks) -> None:
        self._platforms, self._store, self._clock, self._tasks = platforms, store, clock, tasks
        self._sender: asyncio.Task[None] | None = None
        self._due = False

    @property
    def idle(self) -> bool:
        return not self._sender

    def deliver(self) -> None:
        self._due = True
        self._sender = self._sender or self._tasks.spawn(self._drain())

    async def _drain(self) -> None:
        try:
            while self._due:
                self._due = False
                for row in await self._store.run(tables.deliveries, ALERTS):
                    record = await self._store.run(_read, row)
                    # Another process may be the one that is connected to its platform.
                    if record and (platform := self._platforms.get(record.row.platform)):
                        await _send(platform, record, row)
                        await self._store.run(tables.delivered, row)
        except StorageError as error:
            log.error("Alerts could not be sent: %s", error)
            self._clock.call_at(self._clock.now() + _RETRY_SECONDS, self.deliver)
        finally:
            self._sender = None


def _read(db: Database, row: DeliveryRow) -> Record | None:
    session = listings.sessions(db, [row.session]).get(row.session)
    return lookup.partial(db, session, [row.turn or 0]) if session else None


async def _send(platform: Output, record: Record, row: DeliveryRow) -> None:
    session, why, text = record.row, Alert(row.kind), record.text(row.turn or 0)
    wait = next((wait for wait in waits_from_json(session.wait) if wait.prompt == row.turn), None)
    if why is Alert.LETTER:
        text = opened(record, row.turn or 0)
    elif why is not Alert.NOTE:
        if not wait:
            return
        text = f"{_LEADS[why]} {text.splitlines()[0]}"
    link = f"[Open the thread]({session.url})" if session.url else ""
    way_out = "To stop these alerts, type `!unfollow` there." if wait else ""
    lines = (f"**{title(record)}:** {credit([gist(record.topic)])}", text, link, way_out)
    post = Post(
        f"{session.id}-a{row.id}",
        "\n".join(filter(None, lines)),
        None,
        "notice",
        (),
        wait.ends if wait else None,
        record.turns[row.turn or 0].created,
    )
    # To name anyone else in the thread, or the host for a step that only entrants take, could show who entered.
    openly = bool(wait and wait.among is None) and row.detail == session.host_id
    try:
        await with_retries(
            session.id, lambda _: platform.alert(record.place, row.detail, post, openly=openly)
        )
    except PlatformError as error:
        session_log(session.id).warning("An alert could not be sent: %s", error)
    except Exception:
        session_log(session.id).exception("An alert could not be sent.")
