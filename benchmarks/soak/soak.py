"""Put sessions through the Discord and Slack fakes while calls fail, the archive fails and `panelist serve` is killed.

All traffic is on loopback, and the run is bounded in time. It exits with 1 if anything was lost, doubled, leaked or
spent past a cap.
"""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from pathlib import Path

from acts import Moment, take_part
from checks import faults
from evidence import CAP, TOPIC, Evidence, number_in
from hazards import full_disks, locked_archives
from sides import DiscordSide, SlackSide

from panelist.archive import lookup
from panelist.state import Wait, waits_from_json
from panelist.testing.discord import Emulator, Faults
from panelist.testing.model_server import ModelServer
from panelist.testing.slack import FakeSlack
from panelist_storage import listings, tables
from panelist_storage.database import opened
from panelist_storage.rows import SessionRow

REQUESTS = (
    "brainstorm wait=1h",
    "debate rounds=1 wait=1h",
    "review rounds=2 wait=1h",
    "brainstorm wait=1h authors=hidden",
    "discuss rounds=2 wait=1h",
    "synthesize wait=1h",
    "debate rounds=2 wait=5s",  # Only its deadlines move it on.
    "review rounds=20 wait=0",  # Only its cap ends it.
    "brainstorm wait=1h frame=no",
)
NUDGE_SECONDS = 10
LONG_LOCK_SECONDS = 33
"""Longer than the bot waits for a lock."""


class Soak:
    def __init__(self, evidence: Evidence, seed: int) -> None:
        self.evidence, self._seed = evidence, seed
        self._asked: dict[int, int] = {}
        """For each session's number, the life of the process in which it was last asked for."""
        self._met: set[tuple[str, str]] = set()
        self._busy: dict[str, asyncio.Task[None]] = {}
        self._nudged: dict[tuple[str, str], float] = {}

    async def ask_for_sessions(self, life: int, upto: int) -> None:
        """Start the next few. One whose request died with the process is asked for again, as a person would."""
        began, sides = self._begun(), list(self.evidence.sides.values())
        for number in range(upto):
            if number not in began and self._asked.get(number, -9) < life - 1:
                self._asked[number] = life
                request = f"{REQUESTS[number % len(REQUESTS)]} {TOPIC.format(number)}"
                await sides[number % 2].mention(number // 2, request)

    async def go_on_for(self, seconds: float) -> None:
        ends = time.monotonic() + seconds
        while time.monotonic() < ends:
            self._take_part()
            await asyncio.sleep(0.2)

    async def suffer(
        self, hazard: Callable[..., AbstractContextManager[None]], bot: int, seconds: float
    ) -> None:
        began = time.monotonic()
        with hazard(self.evidence.archive, bot):
            await self.go_on_for(seconds)
        self.evidence.hazards.append((began, time.monotonic()))
        self.evidence.done[hazard.__name__.replace("_", " ")] += 1

    async def go_on_to_the_end(self, life: int) -> None:
        sessions = self.evidence.sessions
        while self._take_part() or len(self._begun()) < sessions:
            await self.ask_for_sessions(life := life + 1, sessions)
            await self.go_on_for(5)

    def _begun(self) -> set[int | None]:
        with opened(self.evidence.archive) as db:
            asked = (row for row in listings.newest(db, -1) if not row.parent)
            return {number_in(lookup.partial(db, row).topic) for row in asked}

    def _take_part(self) -> int:
        """Answer each new wait, and resume what is paused. Gives the number of sessions with anything to do."""
        with opened(self.evidence.archive) as db:
            rows = listings.newest(db, -1)
            unfinished = sum(len(tables.unfinished(db, name)) for name in self.evidence.sides)
        for row in (row for row in rows if row.id not in self._busy and not row.parent):
            if row.status == "paused" and self._is_due(row, str(row.paused_at)):
                self._begin(row, self.evidence.sides[row.platform].say(row, "!resume"))
            for wait in waits_from_json(row.wait)[: row.status == "running"]:
                if wait.seconds > 60 and self._is_due(row, wait.key):
                    self._begin(row, self._answer(row, wait))
        return unfinished + len(self._busy)

    def _is_due(self, row: SessionRow, what: str) -> bool:
        """A request to move on may have been refused, and a person would make it again."""
        if due := self._nudged.get((row.id, what), 0) < time.monotonic() - NUDGE_SECONDS:
            self._nudged[row.id, what] = time.monotonic()
        return due

    def _begin(self, row: SessionRow, work: Coroutine[None, None, None]) -> None:
        self._busy[row.id] = asyncio.create_task(work)
        self._busy[row.id].add_done_callback(lambda task: self._busy.pop(row.id).result())

    async def _answer(self, row: SessionRow, wait: Wait) -> None:
        moment = Moment(self.evidence, row, wait)
        with opened(self.evidence.archive) as db:
            record = lookup.partial(db, row, [wait.prompt])
        if (row.id, wait.key) not in self._met:
            self._met.add((row.id, wait.key))
            await asyncio.sleep(0.5)
            await take_part(moment, random.Random(f"{self._seed}/{record.topic}/{wait.key}"))
        # Naming the wait, as its button does, keeps a late "skip" from ending the next one.
        await moment.say(f"!skip {record.turns[wait.prompt].position}{wait.tag}")


@asynccontextmanager
async def serving(
    discord: Emulator, slack: FakeSlack, environ: dict[str, str], log: Path
) -> AsyncIterator[int]:
    """`panelist serve`, connected to both, until SIGKILL. Its log goes by a pipe, which a full disk spares."""

    async def copy_log() -> None:
        with log.open("ab", buffering=0) as output:
            while chunk := await bot.stderr.read(2**16):
                output.write(chunk)

    identifies = discord.gateway.identifies
    bot = await discord.launch(environ, stderr=asyncio.subprocess.PIPE)
    copying = asyncio.create_task(copy_log())
    try:
        await discord.until(lambda: discord.gateway.identifies > identifies or bot.returncode, 120)
        assert bot.returncode is None, f"serve ended by itself; see {log}"
        await slack.connected()
        yield bot.pid
        assert bot.returncode is None, f"serve ended by itself; see {log}"
    finally:
        if bot.returncode is None:
            bot.kill()
        await bot.wait()
        await copying
        await asyncio.sleep(0.1)  # Requests already on the wire.


async def live(soak: Soak, serve: Callable[[], AsyncIterator[int]], options: argparse.Namespace) -> None:
    chance, evidence = random.Random(options.seed), soak.evidence
    for life in range(options.kills):
        async with serve() as bot:
            await soak.ask_for_sessions(life, options.sessions * (life + 1) // (options.kills + 1))
            await soak.go_on_for(chance.uniform(0.5, 4))
            if life % 3 == 1:
                await soak.suffer(chance.choice([full_disks, locked_archives]), bot, chance.uniform(1, 3))
                await soak.go_on_for(1)
        evidence.done["SIGKILLs"] += 1
        evidence.note_saved_calls()
    # No restart follows these two, so the bot has to recover by itself.
    async with serve() as bot:
        await soak.ask_for_sessions(options.kills, options.sessions)
        await soak.go_on_for(3)
        if not options.sabotage:
            await soak.suffer(full_disks, bot, 4)
            await soak.suffer(locked_archives, bot, LONG_LOCK_SECONDS)
        await soak.go_on_to_the_end(options.kills)


async def main(options: argparse.Namespace, home: Path) -> int:
    began = time.monotonic()
    caps = f"[caps.session]\ntokens = {CAP}\n[caps.person_day]\ntokens = {CAP}\n"
    (home / "config.toml").write_text(f'{caps}[tools]\neveryone = ["almanac"]\noffered = ["file_it"]\n')
    (home / "plugins").mkdir()
    for plugin in ("tools.py", *["sabotage.py"] * options.sabotage):
        shutil.copy(Path(__file__).with_name(plugin), home / "plugins")
    async with Emulator() as discord, FakeSlack(speed=100, seed=options.seed) as slack:
        discord.faults = Faults(options.failures, options.seed)
        slack.faults.rate = slack.faults.redeliver = options.failures
        evidence = Evidence(
            home, {"discord": DiscordSide(discord), "slack": SlackSide(slack)}, options.sessions
        )
        async with ModelServer(
            evidence.reply, delay=0.2, chunk_size=60, failure_rate=options.failures, seed=options.seed
        ) as model:
            settings = {
                "PANELIST_HOME": str(home),
                "OPENAI_BASE_URL": model.url,
                "PANELIST_EMBEDDINGS": "lexical",
            }
            soak = Soak(evidence, options.seed)
            with suppress(TimeoutError):
                async with asyncio.timeout(options.minutes * 60):
                    await live(
                        soak,
                        lambda: serving(discord, slack, slack.environ | settings, home / "serve.log"),
                        options,
                    )
        everything, found = evidence.load(), faults(evidence)
        found["platform rules broken"] = len(discord.violations) + len(slack.violations) + len(slack.pings)
    print(f"{len(everything)} sessions in {time.monotonic() - began:.0f} s")
    print(f"{sum(len(s.calls) for s in everything)} saved calls of {len(model.requests)} requests")
    print(f"{sum(len(s.posts) for s in everything)} posts, {len(evidence.contributions)} contributions")
    print(f"{discord.faults.injected.total()} Discord faults, {slack.faults.injected.total()} Slack faults")
    print(", ".join(f"{count} {name}" for name, count in evidence.done.items()))
    for who in ("host", "flooder"):
        most = max((tokens for payer, tokens in evidence.spent.items() if who in payer), default=0)
        print(f"The most that a {who} spent: {most:,} tokens, under a cap of {CAP:,}")
    for name, count in found.items():
        print(f"{name}: {count}")
    return int(found.total() > 0)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sessions", type=int, default=200)
parser.add_argument("--kills", type=int, default=50)
parser.add_argument(
    "--failures", type=float, default=0.1, help="the share of model and platform calls that fail"
)
parser.add_argument("--minutes", type=float, default=20, help="give up after this long")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--sabotage", action="store_true", help="break the bot, to see the checks fail")
folder = Path(tempfile.mkdtemp(prefix="panelist-soak-"))
print(f"The archive and the log are in {folder}.")
sys.exit(asyncio.run(main(parser.parse_args(), folder)))
