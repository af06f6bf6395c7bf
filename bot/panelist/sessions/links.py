"""How the sessions of a thread share its brief and its board.

A turn stays in the session where it was written. Any other session that needs it holds a link: a turn with
no words of its own, which reads as its source does now. So a seal, an edit, a removal or an erasure holds
throughout the thread. Sessions are in one thread if one follows the other, or both follow a third.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from math import inf

from panelist.archive import lookup
from panelist.archive.board import NOTES
from panelist.archive.record import Record
from panelist.archive.turn_table import role_of
from panelist.models import Picture
from panelist.sessions.transcript import Transcript
from panelist.state import Kind
from panelist_storage import listings
from panelist_storage.database import Database
from panelist_storage.rows import TurnRow
from panelist_storage.store import Store

FILE_KEY = "/file"
"""The key of a remark that is a shared file."""
FACT_KEY = "/fact"
"""The key of a remark that holds for the whole thread."""
REMARKED = "remarked"
"""In a link's data: it stands for a remark, which anyone may have made."""
_KINDS = (
    Kind.BRIEF,
    Kind.FILE_NAME,
    Kind.PAGE,
    Kind.REMARK,
    Kind.CONSTRAINT,
    Kind.EXCHANGE,
    Kind.FINDING,
    *NOTES,
)
_KEYS = ("", FILE_KEY, FACT_KEY)


def is_shared(row: TurnRow) -> bool:
    return not row.source and bool(row.item or (row.kind in _KINDS and row.key in _KEYS))


@dataclass(eq=False)
class Thread:
    """What the sessions of a thread have in common while any of them is in memory."""

    version: int = 0
    """Raised whenever one of them has saved something that the others may link to."""
    acting: asyncio.Lock = field(default_factory=asyncio.Lock)
    numbering: asyncio.Lock = field(default_factory=asyncio.Lock)
    reading: dict[asyncio.Task[None], TurnRow] = field(default_factory=dict)
    """Each task that is reading pages, and the turn of the first of them."""


@dataclass(frozen=True)
class Source:
    record: Record
    shared: Sequence[int]
    pictures: dict[int, Picture]


def read_thread(db: Database, session: str, besides: str, linked: Sequence[TurnRow] = ()) -> list[Source]:
    """What each session in the thread shares, and what these links point at, oldest session first."""
    sources = []
    with listings.snapshot(db):
        family = {row.id: row for row in listings.family(db, session)}
        elsewhere = listings.sessions(db, {link.source for link in linked if link.source} - family.keys())
        for row in (*family.values(), *elsewhere.values()):
            sharing = row.id != besides and row.id in family
            shared = listings.shared_turns(db, row.id, _KINDS, _KEYS) if sharing else []
            if wanted := [*shared, *(link.source_turn or 0 for link in linked if link.source == row.id)]:
                pictures = {p.turn: Picture(p.media_type, p.content) for p in listings.pictures(db, row.id)}
                sources.append(Source(lookup.partial(db, row, wanted), shared, pictures))
    return sources


class Links:
    """One session's links."""

    def __init__(
        self, session: str, transcript: Transcript, thread: Thread, store: Store, *, alone: bool
    ) -> None:
        self.thread = thread
        self._session, self._transcript, self._store = session, transcript, store
        self._numbers = {(t.source, t.source_turn): n for n, t in transcript.rows.items() if t.source}
        self._seen = thread.version if alone else None

    def changed(self) -> None:
        """This session has saved something that the others may link to."""
        self._seen = self.thread.version + 1 if self._seen == self.thread.version else None
        self.thread.version += 1

    def doubt(self) -> None:
        """Another process may have changed what the links point at."""
        self._seen = None if self._numbers else self._seen

    async def sync(self) -> None:
        """Link to all that the thread shares, and bring every link up to date."""
        if (version := self.thread.version) != self._seen:
            links = [self._transcript.rows[number] for number in self._numbers.values()]
            sources = await self._store.run(read_thread, self._session, self._session, links)
            records = {source.record.row.id: source.record for source in sources}
            for number in (link.number for link in links):
                link = self._transcript.rows[number]
                self._transcript.link(*lookup.as_it_stands(link, records.get(link.source or "")))
            self.take(sources)
            self._seen = version

    @asynccontextmanager
    async def numbering(self) -> AsyncIterator[None]:
        """Commit inside this block, and no other session can give out the same numbers."""
        async with self.thread.numbering:
            await self.sync()
            yield

    def take(self, sources: Sequence[Source]) -> None:
        # Items first and in order, since a note or an item may point at an item in a later session.
        wanted = [(source, number) for source in sources for number in source.shared]
        for source, number in sorted(wanted, key=lambda pair: pair[0].record.turns[pair[1]].item or inf):
            link = self.link(source.record, number, shared=True)
            if number in source.pictures:
                self._transcript.pictures[link] = source.pictures[number]
            if (row := source.record.turns[number]).item:
                merged = [self._duplicate(source.record, one) for one in row.merged]
                self._transcript.merge(link, merged)

    def link(self, source: Record, number: int, *, shared: bool = False, placed: bool = True) -> int:
        """The number here of another session's turn. A `shared` one joins the brief or the board."""
        row = source.turns[number]
        if (known := self._here(source, number)) is not None:
            return known
        merged = [self._duplicate(source, duplicate) for duplicate in row.merged]
        role = Kind.CONTEXT if row.kind in (Kind.BRIEF, Kind.REMARK) else role_of(row)
        role = Kind.PAGE if row.kind == Kind.BRIEF and row.data else role
        # Only its key shows that a method chose an item's kind, and a link has no key.
        if row.item and role in _KINDS:
            role = Kind.QUOTE
        data = (row.data or {}) if shared and role in (Kind.SCORE, Kind.DECISION, Kind.PAGE) else {}
        link = replace(
            row,
            session=self._session,
            number=len(self._transcript.rows),
            key="",
            kind=Kind.QUOTE.value,
            audience="backstage",
            position=row.position if placed else None,
            label=row.label if shared else "",
            about=None if row.about is None else self._here(source, row.about),
            parents=[here for parent in row.parents if (here := self._here(source, parent)) is not None],
            merged=merged,
            addressee="",
            message_id=None,
            data=data
            | {"kind": str(role if shared else Kind.QUOTE)}
            | ({REMARKED: True} if row.kind == Kind.REMARK else {}),
            source=source.row.id,
            source_turn=number,
        )
        self._transcript.link(*lookup.as_it_stands(link, source))
        self._numbers[source.row.id, number] = link.number
        return link.number

    def to(self, session: str, turns: Iterable[int | None]) -> set[int]:
        """The numbers here of any links to these turns of another session."""
        return {self._numbers[session, turn] for turn in turns if (session, turn) in self._numbers}

    def _duplicate(self, source: Record, number: int) -> int:
        numbered = bool(source.turns[number].item)
        return self.link(source, number, shared=numbered, placed=numbered)

    def _here(self, source: Record, number: int) -> int | None:
        row = source.turns[number]
        home = (row.source, row.source_turn) if row.source else (source.row.id, number)
        return home[1] if home[0] == self._session else self._numbers.get(home)
