"""Writing one session's changes to the archive.

Changes reach the disk at the next `commit`, and whatever is changed with no `await` in between is committed
together. One write is in flight at a time, and after a failed one nothing more is written, so the archive
always holds some earlier state of the session, whole.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from panelist.archive.record import Record
from panelist_storage import tables
from panelist_storage.rows import Row, SpendRow
from panelist_storage.store import Store


class Writer:
    def __init__(self, record: Record, store: Store, *, new: bool) -> None:
        self.pending: list[Row] = []
        self.writing = False
        self.fault: BaseException | None = None
        self.on_saved: Callable[[Sequence[Row]], None] = lambda _: None
        """Called after each write, failed or not."""
        self._record, self._store, self._new = record, store, new
        self._written_row = None if new else record.row
        self._next_write: asyncio.Future[None] | None = None

    async def commit(self) -> None:
        if not self.fault and (self.pending or self.writing or self._record.row is not self._written_row):
            written = self._next_write = self._next_write or asyncio.get_running_loop().create_future()
            if not self.writing:
                self._write(written)
            await asyncio.shield(written)
        if self.fault:
            raise self.fault

    def unsaved_spending(self) -> list[SpendRow]:
        """After a fault the session goes back to its last saved state, but the money is spent. Each is given once."""
        spending = [row for row in self.pending if isinstance(row, SpendRow)]
        self.pending = []
        return spending

    def _write(self, written: "asyncio.Future[None]") -> None:
        self._next_write = None
        if self.fault:
            written.set_result(None)
            return
        row, changes, self.pending = self._record.row, self.pending, []
        if row is not self._written_row:
            changes.insert(0, row)
            self._written_row = row
        if self._new:
            job = self._store.run(tables.create, changes)
        else:
            job = self._store.run(tables.save, row.id, row.epoch, changes)
        self._new, self.writing = False, True
        job.add_done_callback(partial(self._wrote, written, changes))

    def _wrote(
        self, written: "asyncio.Future[None]", changes: list[Row], job: "asyncio.Future[None]"
    ) -> None:
        self.writing = False
        if error := job.exception():
            self.fault = error
            self.pending += changes
        written.set_result(None)
        if self._next_write:
            self._write(self._next_write)
        self.on_saved(changes)
