"""Checking that a method survives a crash at every step."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from panelist.archive import lookup
from panelist.archive.record import Record
from panelist.archive.saved_prompts import prompt_reader
from panelist.methods import Method
from panelist.testing.room import Room, Thread
from panelist.views import Notice
from panelist_storage import tables
from panelist_storage.database import Stale
from panelist_storage.rows import StepRow
from panelist_storage.store import Store

Player = Callable[[Thread], Awaitable[object]]


class _CrashingStore(Store):
    """Dies straight after the write that holds its nth step, losing all that was in flight."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.steps_left: int | None = None
        self.crashed = False

    def run(self, job: Any, *args: Any, **kwargs: Any) -> "asyncio.Future[Any]":
        if job is not tables.save:
            return super().run(job, *args, **kwargs)
        if self.steps_left is not None and self.steps_left <= 0:
            self.crashed = True
            return super().run(_refuse)
        if self.steps_left is not None:
            self.steps_left -= sum(isinstance(row, StepRow) for row in args[2])
        return super().run(job, *args, **kwargs)


def _refuse(_: object) -> None:
    raise Stale("A simulated crash.")


async def check_resumable(
    room: Room,
    method: str | Method,
    *topic: str,
    people: Player | None = None,
    afterwards: Sequence[str] = (),
    **options: Any,
) -> int:
    """Run a method once straight through, and once crashing and restarting after every step.

    Both must give the same transcript and the same posts, with no saved call made twice. `people` is called
    at each wait, to act in the thread. The host says each line of `afterwards`, such as "!more" or a
    follow-up's "!debate #1", once all before it is over. Gives the number of crashes.
    """
    options.setdefault("seed", 1)
    with _no_bugs():
        steady = await room.start(method, *topic, place=replace(room.place, channel="steady"), **options)
        await _play(steady, people, afterwards, lambda: asyncio.sleep(0))
    expected = await steady.record()
    assert expected.row.status == "finished", expected.row.reason

    crashes = count()
    asked_before = len(room.model.requests)

    def one_step_only(path: Path) -> Store:
        store = _CrashingStore(path)
        store.steps_left = 1
        return store

    async def recover() -> None:
        """Restart until the session comes to rest unharmed, and then let people act in safety."""
        while isinstance(store := room.app.store, _CrashingStore) and store.crashed:
            assert next(crashes) < 10_000, "The session makes no progress."
            saved = await _saved_prompts(room, shaken.id)
            asked = len(room.model.requests)
            await room.restart()
            again = Counter(request.user for request in room.model.requests[asked:])
            usual = Counter(request.user for request in room.model.requests[:asked_before])
            repeated = [prompt for prompt in again if prompt in saved and saved[prompt] >= usual[prompt]]
            assert not repeated, (
                f"A saved call was made again. Is its key the same on every run? It asked:\n{repeated[0]}"
            )

    room.make_store = one_step_only
    try:
        await room.restart()
        shaken = await room.start(method, *topic, place=replace(room.place, channel="shaken"), **options)
        await _play(shaken, people, afterwards, recover)
    finally:
        room.make_store = Store
        await room.restart()

    actual = await shaken.record()
    for backstage in (False, True):
        want, got = (
            [(t.speaker, t.phase, t.label, t.text) for t in r.transcript(backstage=backstage)]
            for r in (expected, actual)
        )
        assert (sorted(got) if backstage else got) == (sorted(want) if backstage else want), (
            f"{got}\n!=\n{want}"
        )
    assert shaken.text == steady.text, f"The posts differ:\n{shaken.text}\n!=\n{steady.text}"
    assert actual.usage.calls == expected.usage.calls
    return next(crashes)


@contextmanager
def _no_bugs() -> Iterator[None]:
    """A session only logs what its method or an action raises, and an action would fail alike in both runs."""
    bugs: list[tuple[str, BaseException]] = []

    def note(record: logging.LogRecord) -> bool:
        if record.exc_info and (error := record.exc_info[1]):
            bugs.append((record.getMessage(), error))
        return True

    log = logging.getLogger("panelist.sessions")
    log.addFilter(note)
    try:
        yield
    finally:
        log.removeFilter(note)
        if bugs:
            what, error = bugs[0]
            raise AssertionError(f"{what} {type(error).__name__}: {error}") from error


async def _play(
    thread: Thread, people: Player | None, afterwards: Sequence[str], recover: Callable[[], Awaitable[None]]
) -> None:
    room, lines = thread.room, list(afterwards)

    def allow(steps: int | None) -> None:
        if isinstance(store := room.app.store, _CrashingStore):
            store.steps_left = steps

    while True:
        await recover()
        thread = await room.thread(await room.app.router.latest(thread.place, acting=True) or thread.id)
        row = (await thread.record()).row
        if row.status == "paused" or not (row.wait or row.status == "running" or lines):
            return
        if not row.wait:
            assert row.status != "running", "The session is stuck."
            allow(1)
            reply = await thread.say(line := lines.pop(0))
            if isinstance(reply, Notice) and not isinstance(room.app.store, _CrashingStore):
                assert not reply.error, f"{line!r} was refused: {reply.text}"
            continue
        allow(None)
        if people:
            await people(thread)
        allow(1)
        after = (await thread.record()).row.wait
        if after and after["key"] == row.wait["key"]:
            await thread.move_on()


async def _saved_prompts(room: Room, session: str) -> Counter[str]:
    saved = await room.app.store.run(lookup.whole, session)
    spell = prompt_reader(Record(saved), saved.pieces)
    return Counter(spell(call.user) for call in saved.calls)
