"""How the archive behaves as it grows: python benchmarks/archive.py [TURNS ...]

Sessions are made up and go through the journal's own write path. Each has 50 turns of 40 words, drawn from
50,000 by Zipf's law, and one model call a turn. Every read is timed from opening the file.
"""

import asyncio
import platform
import sqlite3
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import accumulate, islice, product
from pathlib import Path
from random import Random
from statistics import median

from panelist import Persona, Session, Turn, method
from panelist.archive import lookup
from panelist.archive.document import document
from panelist.archive.erasure import Erasure, sweep
from panelist.archive.recall import earlier
from panelist.archive.search import search, search_within
from panelist.config import Cap, Caps
from panelist.events import Place
from panelist.state import Setup
from panelist.testing import Room
from panelist_storage import rows, tables
from panelist_storage.database import opened, transaction
from panelist_storage.index import Scope
from panelist_storage.store import Store

TURNS, WORDS, REPEATS = 50, 40, 15
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
VOCABULARY = ["".join(parts) for parts in islice(product(SYLLABLES, repeat=3), 50_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
PERSONA = rows.PersonaRow("p", Persona("p", "Persona").to_data())
SETUP = asdict(Setup(panel=["p"], chair="p", model="none", language="English"))
QUERIES = {
    "a word only in the 20 oldest sessions": "needle",
    "the commonest word": VOCABULARY[0],
    "the 1,000th word": VOCABULARY[999],
    "the commonest word and the oldest": f"{VOCABULARY[0]} needle",
    "the 100th and 101st words": f"{VOCABULARY[99]} {VOCABULARY[100]}",
    "the same two as a phrase": f'"{VOCABULARY[99]} {VOCABULARY[100]}"',
    "a word that is nowhere": "absent",
}


def prose(random: Random, words: int = WORDS) -> str:
    return " ".join(random.choices(VOCABULARY, cum_weights=WEIGHTS, k=words))


def session_rows(number: int) -> Iterator[rows.Row]:
    random, key = Random(number), f"s{number:07}"
    place = ("chat", f"space{number % 10}", f"channel{number % 100}", key, False)
    yield rows.SessionRow(key, "brainstorm", 1, *place, "h", "Host", number, SETUP, status="finished")
    for n in range(TURNS):
        kind = "topic" if not n else "idea" if n % 3 else "speech"
        yield rows.TurnRow(key, n, f"k{n}", kind, "", "p", "Persona", "persona", "room", number, position=n)
        yield rows.WordingRow(key, n, 0, prose(random) + " needle" * (number < 20 and n == 1))
        yield rows.PieceRow(key, n, "\nPersona: ", n, 0, None, None)
        yield rows.CallRow(key, n, f"k{n}", "", "p", "", "none", "0", f"0-{n}", {}, n, None, 1, 1, 0, 0, 1, n)


def fill(path: Path, sessions: range) -> None:
    with opened(path) as db:
        for first in sessions[::20]:
            with transaction(db):
                for number in range(first, min(first + 20, sessions.stop)):
                    tables.create(db, [PERSONA, *session_rows(number)])


async def timed(work: Callable[[], Awaitable[object]], repeats: int = REPEATS) -> str:
    """The median CPU time and, in brackets, the median wall time, in milliseconds."""
    wall, cpu = [], []
    for _ in range(repeats):
        began, used = time.perf_counter(), time.process_time()
        await work()
        wall.append(time.perf_counter() - began)
        cpu.append(time.process_time() - used)
    return f"{median(cpu) * 1000:,.0f} ({median(wall) * 1000:,.0f})"


async def measure(path: Path, victim: str) -> dict[str, str]:
    async def anyone(_: rows.SessionRow) -> bool:
        return True

    async def forget() -> None:
        await store.aside(Erasure([victim]).apply, 0)
        await store.aside(sweep, 0)

    store = Store(path)
    here, ideas = ("chat", "space1", "channel1"), [prose(Random(-n), 20) for n in range(1, 17)]
    reads: dict[str, Callable[[], Awaitable[object]]] = {
        **{f"search: {name}": partial(store.aside, search, query, 20) for name, query in QUERIES.items()},
        "search in chat: the commonest word": partial(
            search_within, store, VOCABULARY[0], 6, Scope(*here), anyone
        ),
        "show --prompts": partial(
            store.aside, lambda db: document(lookup.whole(db, "s0000007"), prompts=True)
        ),
        "recall for 16 ideas": partial(earlier, store, Place(*here), "new", ideas),
    }
    figures = {name: await timed(read) for name, read in reads.items()}
    figures["file size, MB"] = f"{path.stat().st_size / 1e6:,.0f}"
    figures["forget a session (once)"] = await timed(forget, 1)
    await store.close()
    return figures


async def session_bytes(home: Path, turns: int) -> int:
    """What one real session adds to the file, when each turn's prompt holds every turn before it."""

    @method(panel=["artist"])
    async def talk(session: Session) -> Turn:
        said: list[Turn] = []
        for n in range(turns):
            said.append(await session.ask(f"turn/{n}", session.panel[0], "Go on.", seeing=said))
        return said[-1]

    async with Room(home) as room:
        room.model.context, room.model.price = 10**6, 0.0
        room.model.when("Go on.", reply=lambda request: prose(Random(len(request.user))))
        await room.install(talk)
        await room.restart(caps=Caps(Cap(), Cap(), Cap()))
        empty = room.config.archive.stat().st_size
        assert (await room.run("talk")).usage.calls == turns
    return room.config.archive.stat().st_size - empty


async def main(sizes: list[int]) -> None:
    print(f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}. Milliseconds: CPU (wall).\n")
    with tempfile.TemporaryDirectory() as folder:
        path, columns, filled = Path(folder, "panelist.db"), [], 0
        for size in sizes:
            fill(path, range(filled, filled := size // TURNS))
            columns.append(await measure(path, f"s{filled - 1:07}"))
        print("| Turns |", " | ".join(f"{size:,}" for size in sizes), "|\n|---|" + "--:|" * len(sizes))
        for name in columns[0]:
            print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
        print()
        for turns in (100, 200, 400):
            print(
                f"A session of {turns} turns: {await session_bytes(Path(folder, str(turns)), turns):,} bytes"
            )


if __name__ == "__main__":
    asyncio.run(main(sorted(map(int, sys.argv[1:])) or [100_000, 1_000_000]))
