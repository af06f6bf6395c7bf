"""A session's rows in memory, written through to the archive.

Changes take effect in memory at once and reach the disk at the next `commit`. Whatever is changed with no
`await` in between is committed together. One write is in flight at a time, and after a failed one nothing
more is written, so the archive always holds some earlier state of the session, whole.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, cast

from panelist.archive.record import Record
from panelist.clock import Clock
from panelist.events import Person, Place
from panelist.models import Picture
from panelist.turns import BOT, Author, Turn, plain
from panelist.views import Button
from panelist_storage import rows, tables
from panelist_storage.store import Store

Piece = tuple[str, int | None, int | None, int | None, int | None]
"""Literal text, and then a turn, version, start and stop, as in `PieceRow`."""

Pin = list[Any]
"""A turn as a step returned it, so that a replay returns the same even after an edit."""


def author_of(person: Person) -> Author:
    return Author(person.id, plain(person.name), "person")


class Ledger(Record):
    def __init__(self, saved: tables.Saved, store: Store, clock: Clock, *, new: bool = False) -> None:
        super().__init__(saved)
        self.steps = {step.key: step for step in saved.steps}
        self.posts = list(saved.posts)
        self.saved_posts = len(self.posts)
        self.ballots = {(b.vote, b.voter_kind, b.voter_id): b for b in saved.ballots}
        self.pictures = {p.turn: Picture(p.media_type, p.content) for p in saved.pictures}
        self.on_saved: Callable[[Sequence[rows.Row]], None] = lambda _: None
        self.fault: BaseException | None = None
        self._events = {event.id for event in saved.events}
        self._pieces = {(p.text, p.turn, p.version, p.start, p.stop): p.number for p in saved.pieces}
        self._positions = 1 + max((t.position for t in saved.turns if t.position is not None), default=-1)
        self._store, self._clock, self._new = store, clock, new
        self._written_row = None if new else self.row
        self._pending: list[rows.Row] = list(saved.personas) if new else []
        self.writing = False
        self._next_write: asyncio.Future[None] | None = None

    @property
    def place(self) -> Place:
        row = self.row
        return Place(row.platform, row.space, row.channel, row.thread, row.direct)

    @property
    def is_open(self) -> bool:
        return self.row.status in rows.OPEN

    @property
    def unsaved(self) -> bool:
        return bool(self._pending)

    def update(self, **changes: Any) -> None:
        self.row = replace(self.row, **changes)

    def add(self, row: rows.Row) -> None:
        self._pending.append(row)

    def add_turn(
        self,
        key: str,
        kind: str,
        author: Author,
        text: str,
        audience: str,
        *,
        held: bool = False,
        **rest: Any,
    ) -> int:
        """Store a turn. Unless it is sealed or `held`, it takes the next place in the transcript."""
        number = len(self.turns)
        rest.setdefault("phase", self.row.phase)
        if not held and audience != "sealed":
            rest["position"] = self._next_position()
        self.turns[number] = row = rows.TurnRow(
            self.row.id,
            number,
            key,
            kind,
            author_id=author.id,
            author_name=author.name,
            author_kind=author.kind,
            audience=audience,
            created=self._clock.now(),
            **rest,
        )
        self.add(row)
        self.reword(number, text)
        return number

    def reword(self, number: int, text: str) -> None:
        versions = self.wordings.setdefault(number, [])
        self.add(rows.WordingRow(self.row.id, number, len(versions), text))
        versions.append(text)

    def change_turn(self, number: int, *, place: bool = False, **changes: Any) -> None:
        if place:
            changes["position"] = self._next_position()
        self.turns[number] = replace(self.turns[number], **changes)
        self.add(self.turns[number])

    def add_picture(self, number: int, picture: Picture) -> None:
        self.pictures[number] = picture
        self.add(rows.PictureRow(self.row.id, number, picture.media_type, picture.data))

    def add_step(self, key: str, kind: str, result: Any) -> None:
        self.steps[key] = rows.StepRow(self.row.id, key, kind, result)
        self.add(self.steps[key])

    def add_post(
        self, turns: Sequence[int], buttons: Sequence[Button] = (), deadline: float | None = None
    ) -> None:
        drawn = [asdict(button) for button in buttons]
        self.posts.append(
            rows.PostRow(self.row.id, len(self.posts), list(turns), drawn, deadline, self._clock.now())
        )
        self.add(self.posts[-1])

    def add_receipt(self, number: int, receipt: str) -> None:
        self.posts[number] = replace(self.posts[number], receipt=receipt)
        self.add(self.posts[number])

    def announce(self, text: str, buttons: Sequence[Button] = (), kind: str = "notice", **rest: Any) -> int:
        """Post as the bot."""
        number = self.add_turn(rest.pop("key", ""), kind, BOT, text, "room", **rest)
        self.add_post([number], buttons)
        return number

    def add_ballot(self, vote: str, voter: Author, picks: Sequence[int]) -> None:
        ballot = rows.BallotRow(self.row.id, vote, voter.kind, voter.id, voter.name, list(picks))
        self.ballots[vote, voter.kind, voter.id] = ballot
        self.add(ballot)

    def add_call(self, system: Sequence[Piece], user: Sequence[Piece], **rest: Any) -> None:
        call = rows.CallRow(
            self.row.id, self.usage.calls, system=self._spell(system), user=self._spell(user), **rest
        )
        self.usage = self.usage.plus(call)
        self.add(call)

    def add_event(self, event_id: str, kind: str, person: Person) -> bool:
        """Note an incoming event. False means that it is a repeat."""
        if event_id in self._events:
            return False
        self._events.add(event_id)
        row = self.row
        self.add(
            rows.EventRow(row.platform, row.channel, event_id, row.id, kind, person.id, self._clock.now())
        )
        return True

    def pin(self, number: int) -> Pin:
        row = self.turns[number]
        return [number, len(self.wordings[number]) - 1, row.label, row.merged]

    def turn(self, pin: Pin) -> Turn:
        number, version, label, merged = pin
        row = self.turns[number]
        author = Author(row.author_id, row.author_name, cast(Any, row.author_kind))
        text = self.wordings[number][version]
        return Turn(
            number, author, text, row.kind, label, row.about, tuple(row.parents), tuple(merged), row.addressee
        )

    def of_kind(self, *kinds: str) -> list[Turn]:
        """The turns of these kinds, as they read now."""
        return [
            self.turn(self.pin(n)) for n, row in self.turns.items() if row.kind in kinds and not row.removed
        ]

    def wrote(self, who: Author, number: int) -> bool:
        """Whether this is one of the turn's authors, counting duplicates merged into it."""
        credited = (self.turns[n] for n in (number, *self.turns[number].merged))
        return any((row.author_kind, row.author_id) == (who.kind, who.id) for row in credited)

    async def commit(self) -> None:
        if not self.fault and (self._pending or self.writing or self.row is not self._written_row):
            written = self._next_write = self._next_write or asyncio.get_running_loop().create_future()
            if not self.writing:
                self._write()
            await asyncio.shield(written)
        if self.fault:
            raise self.fault

    def _write(self) -> None:
        written, self._next_write = self._next_write, None
        assert written
        if self.fault:
            written.set_result(None)
            return
        changes, self._pending = self._pending, []
        if self.row is not self._written_row:
            changes.insert(0, self.row)
            self._written_row = self.row
        if self._new:
            job = self._store.run(tables.create, changes)
        else:
            job = self._store.run(tables.save, self.row.id, self.row.epoch, changes)
        self._new, self.writing = False, True
        job.add_done_callback(partial(self._wrote, written, changes, len(self.posts)))

    def _wrote(
        self,
        written: "asyncio.Future[None]",
        changes: list[rows.Row],
        posts: int,
        job: "asyncio.Future[None]",
    ) -> None:
        self.writing, self.fault = False, job.exception()
        if not self.fault:
            self.saved_posts = posts
        written.set_result(None)
        if self._next_write:
            self._write()
        self.on_saved(changes)

    def _next_position(self) -> int:
        self._positions += 1
        return self._positions - 1

    def _spell(self, pieces: Sequence[Piece]) -> str:
        """Store the pieces not yet stored, and list them all as runs of numbers."""
        runs: list[list[int]] = []
        for piece in pieces:
            if (number := self._pieces.get(piece)) is None:
                number = self._pieces[piece] = len(self._pieces)
                self.add(rows.PieceRow(self.row.id, number, *piece))
            if runs and runs[-1][1] == number - 1:
                runs[-1][1] = number
            else:
                runs.append([number, number])
        return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
