"""Finding the session that a place is about."""

from panelist.actions import Action
from panelist.archive import lookup
from panelist.archive.record import Record
from panelist.events import Place
from panelist.methods import Methods
from panelist.persona import Persona
from panelist_storage import listings, tables
from panelist_storage.database import Database
from panelist_storage.rows import SessionRow
from panelist_storage.store import Store
from panelist_storage.tables import Saved

_LONG = 500


class Finder:
    def __init__(self, store: Store, methods: Methods) -> None:
        self._store, self._methods = store, methods

    async def record(self, session: str) -> Record:
        """As it is after every write that is queued. A long one is read beside the archive's thread."""

        def if_short(db: Database) -> Saved | None:
            return lookup.whole(db, session) if tables.count_turns(db, session) < _LONG else None

        if saved := await self._store.run(if_short):
            return Record(saved)
        return await self._store.aside(lambda db: Record(lookup.whole(db, session)))

    async def row(self, session: str) -> SessionRow | None:
        return (await self._store.run(listings.sessions, [session])).get(session)

    async def latest(self, place: Place, *, acting: bool = False) -> str | None:
        """The id of a thread's open session, or else of its newest.

        With `acting`, one that is busy with an action comes between: that is where input and controls go.
        """
        if not place.thread:
            return None
        return await self._store.run(tables.latest_in, place.platform, place.channel, place.thread, acting)

    async def origin(self, place: Place) -> str | None:
        """The id of the session that a thread is about, looking past a question that followed it."""
        row = await self.row(latest) if (latest := await self.latest(place)) else None
        return (row and self.asked_about(row)) or latest

    async def steered(self, place: Place) -> str | None:
        """The id of the session that a control is for. A question that has been answered is past steering."""
        row = await self.row(latest) if (latest := await self.latest(place, acting=True)) else None
        return (row and row.ended is not None and self.asked_about(row)) or latest

    async def with_entries(self, record: Record) -> Record:
        """This session or, if it has no entries, the one before it that has, as a workshop is to a critique."""
        if record.row.parent and not record.row.direct:
            found = await self._store.run(listings.with_entries, record.row)
            if found and found != record.row.id:
                return await self.record(found)
        return record

    async def panellists(self, record: Record) -> list[Persona]:
        """Who can be asked in a session's thread: its panel and, once it is over, that of the thread's first."""
        row, earlier = record.row, list[Persona]()
        if row.parent and not (row.direct or record.is_open):
            first, *_ = await self._store.run(listings.in_thread, row)
            earlier += (await self.record(first.id)).at_table
        return list({one.id: one for one in (*earlier, *record.at_table)}.values())

    async def actions(self, place: Place) -> dict[str, tuple[str, Action]]:
        """Those that can be typed in a thread, by name, each with the newest session that offers it."""
        latest = await self.latest(place)
        return {
            name: (row.id, action)
            for row in (await self._store.run(listings.family, latest) if latest else ())
            if (row.platform, row.thread) == (place.platform, place.thread)
            for name, action in self._methods.actions(row.method).items()
            if name not in self._methods
        }

    async def seen(self, place: Place, event_id: str) -> str | None:
        """The id of the session that has dealt with this event."""
        event = await self._store.run(tables.event, place.platform, place.channel, event_id)
        return event.session if event else None

    def asked_about(self, row: SessionRow) -> str | None:
        """If this session is a question about an earlier one, that one's id."""
        return row.parent if row.method == self._methods.in_role("question") else None
