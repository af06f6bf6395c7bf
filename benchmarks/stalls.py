"""The largest input of each kind that the limits allow, and how long it holds up everyone else.

python benchmarks/stalls.py [--only PART] [--trace]

A stall is the longest that the event loop went without a turn. A bystander meanwhile writes in another thread, again
and again, and their slowest reply is given too. Both count only time in which this process was on a CPU, so
that a busy machine does not add to them. It exits with 1 if any stall is over 100 ms.
"""

import argparse
import asyncio
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from random import Random

from panelist import limits
from panelist.cli.serve import tune_interpreter
from panelist.config import Cap, Caps, Config
from panelist.events import Edited, Invoked
from panelist.models import Completion, Embeddings, Request
from panelist.testing import Room
from panelist.testing.model import ScriptedModel, improvise

MOST_SECONDS = 0.1
PEOPLE = 500


def prose(characters: int, seed: int = 0) -> str:
    return "\n".join(improvise(f"{seed}/{n}") for n in range(characters // 80 + 1))[:characters]


def chinese(characters: int) -> str:
    return "".join(map(chr, Random(0).choices(range(0x4E00, 0x5E00), k=characters)))


AWKWARD = {
    "prose": prose,
    "Chinese": chinese,
    "spaces": lambda size: f"a{' ' * (size - 2)}b",
    "brackets": lambda size: "[(" * (size // 2),
    "stars": lambda size: "*_ " * (size // 3),
    "numbers": lambda size: "#1, " * (size // 4 - 1) + "x",
    "many numbers": lambda size: " ".join(f"#{n}" for n in range(size))[:size],
    "lines": lambda size: f"a{chr(10) * (size - 2)}b",
    "one word": lambda size: "a" * size,
}


class Remote(ScriptedModel):
    """Like a real model, it lets the event loop go on while it works."""

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        await asyncio.sleep(0.005)
        done = await asyncio.to_thread(asyncio.run, super().complete(request))
        self.requests.clear()
        return done

    async def embed(self, texts: Sequence[str], language: str = "English") -> Embeddings:
        return await asyncio.to_thread(asyncio.run, super().embed(texts, language))


class Bench:
    def __init__(self, room: Room, *, trace: bool) -> None:
        self.room, self.worst, self._trace = room, 0.0, trace

    @asynccontextmanager
    async def timed(self, name: str) -> AsyncIterator[None]:
        longest = {"stall": 0.0, "bystander": 0.0}
        room = self.room
        other = await room.start("debate", by=f"Bystander {room.next_id()}", wait="30d")

        async def watch(what: str, wait: Callable[[], Awaitable[object]], rest: float) -> None:
            while True:
                wall, cpu = time.perf_counter(), time.process_time()
                await wait()
                longest[what] = max(longest[what], min(time.perf_counter() - wall, time.process_time() - cpu))
                await asyncio.sleep(rest)

        def press() -> Awaitable[object]:
            return room.app.router.handle(Invoked(room.next_id(), other.place, room.person("By"), "follow"))

        async def tick() -> None:
            wall, cpu = time.perf_counter(), time.process_time()
            while True:
                if self._trace:
                    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS * 0.7, 0.03)
                await asyncio.sleep(0.001)
                gap = min(time.perf_counter() - wall, time.process_time() - cpu)
                longest["stall"] = max(longest["stall"], gap)
                wall, cpu = time.perf_counter(), time.process_time()

        watchers = [asyncio.create_task(tick()), asyncio.create_task(watch("bystander", press, 0.03))]
        await asyncio.sleep(0)
        yield
        await asyncio.sleep(0.01)
        for watcher in watchers:
            watcher.cancel()
        if self._trace:
            signal.setitimer(signal.ITIMER_PROF, 0)
        self.worst = max(self.worst, longest["stall"])
        figures = ", ".join(f"{what} {seconds * 1000:.0f} ms" for what, seconds in longest.items())
        print(f"{name}: {figures}", flush=True)

    async def messages(self) -> None:
        room = self.room
        for number, (kind, make) in enumerate(AWKWARD.items()):
            text, host = make(limits.MESSAGE_CHARACTERS), f"Host {number}"
            async with self.timed(f"Topic and options, {kind}"):
                topic = make(limits.TOPIC_CHARACTERS)
                thread = await room.start("brainstorm", topic, by=host, wait="1d")
                for option in ("panel", "sides", "constraints", "language", "wait"):
                    await room.command("debate", f'Tea? {option}="{text}"', by=host)
                await room.command("debate", text, by=host)
            async with self.timed(f"Messages and entries, {kind}"):
                await room.send(said := thread.message(text, by=host))
                await room.send(Edited(said.id, thread.place, text[::-1]))
                await thread.enter(text[: text.find("\n")], by=host)
                await thread.move_on()
            async with self.timed(f"Commands, {kind}"):
                for name in (
                    "idea",
                    "comment #1",
                    "more",
                    "combine",
                    "score",
                    "vote",
                    "remove",
                    "merge",
                    "board",
                ):
                    await thread.say(f"!{name} {text[:-20]}", by=host)
                for name in ("constraint", "decide", "decide #1 due=", "search", "decisions", "seat", ""):
                    await thread.say(f"!{name}{' ' * bool(name)}{text[:-20]}", by=host)
                await thread.say("!stop", by=host)

    async def files(self) -> None:
        room = self.room
        files = [(f"{n}.txt", prose(limits.FILE_CHARACTERS, n).encode()) for n in range(limits.FILES)]
        async with self.timed("Ten files of 500,000 characters, in a brainstorm"):
            thread = await room.start("brainstorm", files=files, by="Reader")
            await thread.finish()
        async with self.timed("A follow-up to it"):
            await thread.say("!debate #1", by="Reader")
            await (await thread.latest()).finish()
        await self.reading(thread.id, "Reader", "those files")
        for kind in ("prose", "Chinese"):
            entry = AWKWARD[kind](limits.FILE_CHARACTERS - 2).encode()
            async with self.timed(f"An entry of 500,000 characters in a review, {kind}"):
                thread = await room.start("review", by=f"Writer of {kind}", rounds=1)
                await thread.enter(files=[("a.txt", entry)])
                await thread.finish()

    async def crowd(self) -> None:
        room = self.room
        thread = await room.start("brainstorm", wait="2d")
        for n in range(PEOPLE - 1):
            await thread.enter("\n".join(improvise(f"{n}/{k}") for k in range(4)), by=f"Person{n}")
        async with self.timed("The last entries of 2,000, and the board"):
            await thread.enter(prose(320), by="Last")
            await thread.move_on()
        async with self.timed("Hands of that board"):
            for name in (f"Person{n}" for n in range(30)):
                [hand] = (await thread.form(by=name)).fields
                await thread.choose(*(label.split()[0] for _, label in hand.options[:3]), by=name)
        async with self.timed("An idea, a comment and a removal, after parking"):
            for line in ("!idea Open late", "!comment #7 Good", "!remove #9", "!board", "!vote 1 2 3"):
                await room.advance(60)
                await room.advance(60)
                await thread.say(line)
        async with self.timed("Its run-off and result"):
            await thread.finish()
        async with self.timed("A question about it"):
            await thread.say("Chair, what of #1?")
        await self.reading(thread.id, "Person3", "that board")

    async def reading(self, session: str, author: str, what: str) -> None:
        room = self.room
        async with self.timed(f"Each export of {what}"):
            for name in room.app.registry.exporters:
                await room.command("export", f"{session} {name}")
        async with self.timed(f"Searches of {what}"):
            for query in (prose(80).split()[0], prose(limits.TOPIC_CHARACTERS)):
                await room.command("search", query)
        async with self.timed(f"Erasing an author of {what}"):
            await room.command("forget", "confirmed:me", by=author)


def print_stacks(*_: object) -> None:
    for frame in sys._current_frames().values():
        print("Thread:", *traceback.format_stack(frame, 14), sep="\n", file=sys.stderr)


async def main(only: str, trace: bool) -> int:
    if trace:
        signal.signal(signal.SIGPROF, print_stacks)
    with tempfile.TemporaryDirectory() as home:
        async with Room(Path(home), Remote()) as room:
            await room.restart(caps=Caps(Cap(), Cap(), Cap()), cache_megabytes=Config.cache_megabytes)
            warm = await room.run("brainstorm", "Où acheter du bon pain en ville, le dimanche matin ?")
            await room.command("export", warm.row.id)  # Late imports happen once, whatever the input.
            tune_interpreter()
            bench = Bench(room, trace=trace)
            for part in (bench.messages, bench.files, bench.crowd):
                if only in part.__name__:
                    await part()
    return int(bench.worst > MOST_SECONDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", choices=["messages", "files", "crowd"])
    parser.add_argument("--trace", action="store_true", help="print every thread's stack during a stall")
    sys.exit(asyncio.run(main(**vars(parser.parse_args()))))
