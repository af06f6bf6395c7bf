"""Telling the log and the `on_event` hook what a session has saved."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from panelist.archive.record import Record
from panelist.plugin import Event
from panelist.sessions.tasks import session_log
from panelist_storage.rows import Row, TurnRow

Observe = Callable[[Event], None]


class Observer:
    def __init__(self, record: Record, observe: Observe | None) -> None:
        self._record, self._observe = record, observe
        self._told = None if record.row.card is None else record.row.status

    def saved(self, changes: Sequence[Row]) -> None:
        record, row = self._record, self._record.row
        if self._observe:
            for number in dict.fromkeys(c.number for c in changes if isinstance(c, TurnRow) and c.position):
                if (shown := record.show(number)) and shown.posted:
                    self._observe(Event("turn", row.id, asdict(shown)))
        if row.status != self._told and changes and changes[0] is row:
            self._told = row.status
            # Not the reason, which may name someone. A log outlives `forget`.
            session_log(row.id).info("%s is %s.", row.method, row.status)
            if self._observe:
                self._observe(Event("status", row.id, record.to_json()))
