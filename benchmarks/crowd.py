"""A brainstorm of 2,000 ideas from 500 people, on a scripted model: what each stage costs Panelist itself.

python benchmarks/crowd.py [--people 500]
"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from panelist.testing import Room
from panelist.testing.model import improvise


@asynccontextmanager
async def timed(stage: str) -> AsyncIterator[None]:
    """Prints the stage's time, and the most CPU that the event loop used without a break."""
    longest = 0.0

    async def watch() -> None:
        nonlocal longest
        while True:
            before = time.thread_time()
            await asyncio.sleep(0.002)
            longest = max(longest, time.thread_time() - before)

    watcher, began = asyncio.create_task(watch()), time.perf_counter()
    yield
    watcher.cancel()
    print(f"{stage}: {time.perf_counter() - began:.1f} s, longest stall {longest * 1000:.0f} ms", flush=True)


async def main(people: int) -> None:
    names = [f"Person{n}" for n in range(people)]
    with tempfile.TemporaryDirectory() as home:
        async with Room(Path(home)) as room:
            thread = await room.start("brainstorm", wait="2d")
            async with timed("Entries"):
                for name in names:
                    await thread.enter("\n".join(improvise(f"{name}{n}") for n in range(4)), by=name)
            async with timed("The board"):
                await thread.move_on()
            async with timed("Hands"):
                for name in names:
                    [hand] = (await thread.form(by=name)).fields
                    await thread.choose(*(label.split()[0] for _, label in hand.options[:3]), by=name)
            async with timed("One more idea, after parking"):
                await room.advance(60)
                await thread.say("!idea Open late", by=names[0])
            async with timed("The run-off and the result"):
                record = await thread.finish()
            print(
                f"{len(record.board()):,} ideas, {record.usage}, {room.config.archive.stat().st_size / 2**20:.0f} MB"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=500)
    asyncio.run(main(parser.parse_args().people))
