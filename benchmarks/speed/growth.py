"""What ten times the work costs, in CPU and in the archive, on a scripted model with no platform.

python benchmarks/speed/growth.py [--only NAME] [--repeat 3] [--no-cache] [--profile FILE]

It exits with 1 if either grows more than twelvefold.
"""

import argparse
import asyncio
import cProfile
import sys
import tempfile
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from pathlib import Path
from statistics import median

from panelist.cli.serve import tune_interpreter
from panelist.config import Cap, Caps, Config
from panelist.sessions.manager import LINGER_SECONDS
from panelist.testing import Room, Thread
from panelist.testing.model import improvise

MOST = 12
Trial = Callable[[Room, int], Awaitable[None]]


def prose(seed: str, sentences: int) -> str:
    return " ".join(improvise(f"{zlib.crc32(seed.encode())}/{n}") for n in range(sentences // 2))


async def park(room: Room) -> None:
    await room.advance(LINGER_SECONDS)
    await room.advance(LINGER_SECONDS)


async def chat(room: Room, messages: int) -> None:
    """Each message is a question, which gets one answer of about 50 words or two."""
    room.model.when("Use at most", reply=lambda request: prose(request.user, 8))
    room.model.plain_words = True
    thread = await room.start("chat", messages=500)
    for n in range(messages):
        await park(room)
        await thread.say(f"{prose(str(n), 2)[:-1]}?", by=f"Person{n % 3}")
    record = await thread.finish()
    assert sum(turn.kind == "remark" for turn in record.transcript()) == messages, record.row.reason


async def board_of(room: Room, ideas: int) -> Thread:
    thread = await room.start("brainstorm", wait="2d")
    for n in range(ideas // 4):
        await thread.enter("\n".join(improvise(f"{n}/{k}") for k in range(4)), by=f"Person{n}")
    await thread.move_on()
    assert len((await thread.record()).board()) >= ideas
    return thread


async def vote(thread: Thread, people: int) -> None:
    for name in (f"Voter{n}" for n in range(people)):
        [ballot] = (await thread.form(by=name)).fields
        reply = await thread.choose(*(label.split()[0] for _, label in ballot.options[:3]), by=name)
        assert not reply.error, reply
    assert (await thread.finish()).result()


async def ballots(room: Room, people: int) -> None:
    await vote(await board_of(room, 0), people)


async def hands(room: Room, people: int) -> None:
    await vote(await board_of(room, 40), people)


async def ideas(room: Room, count: int) -> None:
    await vote(await board_of(room, count), 10)


async def actions(room: Room, count: int) -> None:
    thread = await room.start("brainstorm")
    await thread.finish()
    asked = ("more #1", "comment #2 Worth a try.", "combine #3 #4", "idea Open late on day {n}", "more #5")
    for n in range(count):
        await park(room)
        reply = await thread.say(f"!{asked[n % len(asked)].format(n=n)}", by=f"Person{n % 3}")
        assert not getattr(reply, "error", False), reply
    assert not (await thread.record()).row.actions


TRIALS: dict[str, tuple[Trial, int]] = {
    "messages in a chat": (chat, 50),
    "voters, on one ballot": (ballots, 100),
    "voters, in hands": (hands, 100),
    "ideas": (ideas, 200),
    "actions in a thread": (actions, 10),
}


async def measure(trial: Trial, size: int, *, cache: bool) -> tuple[float, int]:
    """Seconds on a CPU, and the bytes by which the archive grew."""

    def used(db) -> int:
        pages, free, each = (
            db.execute(f"pragma {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * each

    with tempfile.TemporaryDirectory() as home:
        async with Room(Path(home)) as room:
            await room.restart(caps=Caps(Cap(), Cap(), Cap()), cache_megabytes=Config.cache_megabytes * cache)
            empty, began = await room.app.store.run(used), time.process_time()
            await trial(room, size)
            return time.process_time() - began, await room.app.store.run(used) - empty


async def main(only: str, repeat: int, cache: bool, profile: str | None) -> int:
    await measure(chat, 2, cache=cache)  # Late imports happen once, whatever the size.
    await measure(actions, 5, cache=cache)
    tune_interpreter()
    worst = 0.0
    print("| | CPU | Ratio | Archive | Ratio |\n|---|--:|--:|--:|--:|")
    with cProfile.Profile() if profile else nullcontext() as profiler:
        for name, (trial, size) in (pair for pair in TRIALS.items() if only in pair[0]):
            runs = [[await measure(trial, n, cache=cache) for n in (size, size * 10)] for _ in range(repeat)]
            cpu, space, more_cpu, more_space = (
                median(run[n][k] for run in runs) for n in (0, 1) for k in (0, 1)
            )
            worst = max(worst, more_cpu / cpu, more_space / space)
            print(
                f"| {size:,} and {size * 10:,} {name} | {cpu:.2f} s, {more_cpu:.2f} s | {more_cpu / cpu:.1f} "
                f"| {space / 1e6:.2f} MB, {more_space / 1e6:.2f} MB | {more_space / space:.1f} |",
                flush=True,
            )
    if profiler:
        profiler.dump_stats(profile)
    return int(worst > MOST)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the trials whose name holds this")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--no-cache", dest="cache", action="store_false", help="read a parked session anew")
    parser.add_argument("--profile", help="write cProfile's figures to this file")
    sys.exit(asyncio.run(main(**vars(parser.parse_args()))))
