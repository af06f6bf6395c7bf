"""Carrying one session's edits, removals and changes to the board through to the rest of its thread."""

import asyncio
from collections.abc import Callable, Container
from contextlib import AbstractAsyncContextManager

from panelist.archive import copies
from panelist.archive.board import BOARD
from panelist.sessions.removal import black_out, drop_sketches
from panelist.sessions.run import Run
from panelist.sessions.state import THREAD
from panelist_storage import listings, tables
from panelist_storage.store import Store


class ThreadChanges:
    def __init__(
        self, store: Store, hold: Callable[[str], AbstractAsyncContextManager[Run]], platforms: Container[str]
    ) -> None:
        self._store, self._hold, self._platforms = store, hold, platforms
        self._blacking_out = asyncio.Lock()

    async def spread(self, session: str) -> None:
        """Have the thread's other sessions draw what this one has changed."""
        queued = [row for row in await self._store.run(tables.deliveries, THREAD) if row.session == session]
        turns = {row.turn for row in queued}
        await self._black_out(session, [turn for turn in turns if turn is not None])
        platforms = {row.id: row.platform for row in await self._store.run(listings.family, session)}
        others = [key for key in platforms if key != session and platforms[key] == platforms[session]]
        if others and turns <= {None}:
            others = await self._store.run(listings.showing, others, BOARD)
        for other in others:
            async with self._hold(other) as run:
                await run.links.sync()
                for link in (links := run.links.to(session, turns)):
                    run.state.save(run.state.transcript.rows[link])  # The SQL views read it as it is stored.
                drop_sketches(run.state, links)
                run.state.redraw_showing(links, board=None in turns)
        await self._store.run(tables.delivered, *queued)

    async def _black_out(self, session: str, turns: list[int]) -> None:
        """Take the copies of any of these turns that have been removed out of the turns that stay."""
        rows = (await self._store.run(listings.turns, session, turns))[0] if turns else []
        if gone := {row.number for row in rows if copies.is_withdrawn(row)}:
            async with self._blacking_out:
                found = await self._store.aside(copies.blacked_out, session, gone)
                for row in (await self._store.run(listings.sessions, found)).values():
                    if row.platform in self._platforms:
                        async with self._hold(row.id) as run:
                            black_out(run.state, found[row.id])
