"""Put sessions through the Discord and Slack fakes while calls fail and `panelist serve` is killed.

All traffic is on loopback, and the run is bounded in time. It exits with 1 if anything was lost or doubled.
"""

import argparse
import asyncio
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sides import DiscordSide, SlackSide

from panelist.archive.record import Record
from panelist.archive.saved_prompts import prompt_reader
from panelist.testing.discord import Emulator, Faults
from panelist.testing.model import improvise_for
from panelist.testing.model_server import ModelServer
from panelist.testing.slack import FakeSlack
from panelist_storage import listings, tables
from panelist_storage.database import opened
from panelist_storage.rows import SessionRow

METHODS = ("brainstorm", "debate rounds=1", "review rounds=2", "discuss rounds=2", "synthesize")


class Soak:
    def __init__(
        self, home: Path, model: ModelServer, sides: list[DiscordSide | SlackSide], sessions: int
    ) -> None:
        self.archive, self.model, self.sessions = home / "panelist.db", model, sessions
        self.sides = {side.name: side for side in sides}
        self.asked: dict[int, int] = {}
        """For each session's number, the life of the process in which it was last asked for."""
        self.contributions: list[tuple[str, str]] = []
        self.answered: set[tuple[str, str]] = set()
        self.saved_by: dict[str, int] = {}
        """For each saved prompt, how many requests the model had had when it was found saved."""
        self.resumed = 0
        self.acting: set[asyncio.Task[None]] = set()

    def load(self) -> list[tables.Saved]:
        with opened(self.archive) as db:
            return [tables.load(db, row.id) for row in listings.newest(db, 10 * self.sessions)]

    async def ask_for_sessions(self, life: int, upto: int) -> None:
        """Start the next few. One whose request died with the process is asked for again, as a person would."""
        began = self._begun()
        for number in range(upto):
            if number not in began and self.asked.get(number, -9) < life - 1:
                self.asked[number] = life
                side = list(self.sides.values())[number % 2]
                text = f"{METHODS[number % len(METHODS)]} wait=1h How should we run fair number {number}?"
                await side.mention(number // 2, text)

    async def go_on_for(self, seconds: float) -> None:
        ends = time.monotonic() + seconds
        while time.monotonic() < ends:
            self._take_part()
            await asyncio.sleep(0.2)

    async def go_on_to_the_end(self, life: int) -> None:
        while self._take_part() or len(self._begun()) < self.sessions:
            await self.ask_for_sessions(life := life + 1, self.sessions)
            await self.go_on_for(5)

    def _begun(self) -> set[int]:
        return {int(re.search(r"number (\d+)", Record(saved).topic)[1]) for saved in self.load()}

    def _take_part(self) -> int:
        """Answer each new wait, and resume what an outage paused. Gives the number of unfinished sessions."""
        with opened(self.archive) as db:
            rows = listings.newest(db, 10 * self.sessions)
            unfinished = sum(len(tables.unfinished(db, name)) for name in self.sides)
        for row in rows:
            moment = (row.id, str(row.paused_at) if row.status == "paused" else row.wait and row.wait["key"])
            if moment[1] and moment not in self.answered:
                self.answered.add(moment)
                self.acting.add(task := asyncio.create_task(self._act(row)))
                task.add_done_callback(self.acting.discard)
        return unfinished

    async def _act(self, row: SessionRow) -> None:
        side = self.sides[row.platform]
        if row.status == "paused":
            self.resumed += 1
            await side.say(row, "resume")
            return
        words = f"Contribution {row.id} {len(self.answered)} {row.wait['kind']}"
        await asyncio.sleep(0.5)
        if row.wait["kind"] == "collect" and not row.wait["turns"]:
            # A form can fail, or find the bot dead. The person sees that, so only a confirmed entry counts.
            with suppress(Exception):
                if await asyncio.wait_for(side.enter(row, f"{words} in private"), 3):
                    self.contributions.append((row.id, f"{words} in private"))
        self.contributions.append((row.id, words))
        await side.say(row, words)
        if row.wait["kind"] != "hear":
            # Naming the prompt, as its button does, keeps a late "skip" from ending the next wait.
            with opened(self.archive) as db:
                prompt = tables.load(db, row.id).turns[row.wait["prompt"]]
            await side.say(row, f"!skip {prompt.position}")

    def note_saved_calls(self) -> None:
        for saved in self.load():
            spell = prompt_reader(Record(saved), saved.pieces)
            for call in saved.calls:
                self.saved_by.setdefault(spell(call.user), len(self.model.requests))

    def faults(self) -> Counter[str]:
        found = Counter({"posts doubled": 0})
        everything = self.load()
        records = {saved.session.id: Record(saved) for saved in everything}
        found["sessions missing"] = self.sessions - len({record.topic for record in records.values()})
        found["sessions unfinished"] = sum(record.row.status != "finished" for record in records.values())
        for session, words in self.contributions:
            copies = sum(versions[-1] == words for versions in records[session].wordings.values())
            found["contributions lost"] += copies == 0
            found["contributions doubled"] += copies > 1
        for saved in everything:
            shown = dict(self.sides[saved.session.platform].posts(saved.session))
            receipts = [part for post in saved.posts for part in (post.receipt or "none").split(",")]
            letters = re.sub(r"\W", "", "".join(shown.values()))
            spoken = [
                t.text
                for t in records[saved.session.id].transcript()
                if t.speaker_kind in ("persona", "anonymous")
            ]
            found["posts lost"] += len(set(receipts) - shown.keys())
            found["turns missing from a thread"] += sum(
                re.sub(r"\W", "", text)[-30:] not in letters for text in spoken
            )
            # A "skip" that comes too late gets a reply, which is no post of the session's.
            for extra in (
                key for key in shown.keys() - set(receipts) if "already moved on" not in shown[key]
            ):
                print(
                    f"Not from the archive, in {saved.session.id} on {saved.session.platform}: {shown[extra][:200]!r}"
                )
                found["posts doubled"] += 1
            found["threads out of order"] += [id_ for id_ in shown if id_ in receipts] != [
                r for r in receipts if r in shown
            ]
        cards = [card for side in self.sides.values() for card in side.cards()]
        found["cards wrong"] = abs(len(cards) - len(records)) + sum("Finished" not in card for card in cards)
        prompts = (request["messages"][-1]["content"] for request in self.model.requests)
        found["saved calls repeated"] = sum(
            n >= self.saved_by.get(prompt, n + 1) for n, prompt in enumerate(prompts)
        )
        return found


@asynccontextmanager
async def serving(
    discord: Emulator, slack: FakeSlack, environ: dict[str, str], log: Path
) -> AsyncIterator[None]:
    """`panelist serve`, connected to both, until SIGKILL."""
    identifies = discord.gateway.identifies
    with log.open("a") as output:
        bot = await discord.launch(environ, stderr=output)
    try:
        await discord.until(lambda: discord.gateway.identifies > identifies or bot.returncode, 120)
        assert bot.returncode is None, f"serve ended by itself; see {log}"
        await slack.connected()
        yield
    finally:
        if bot.returncode is None:
            bot.kill()
        await bot.wait()
        await asyncio.sleep(0.1)  # Requests already on the wire.


async def main(options: argparse.Namespace, home: Path) -> int:
    chance, began = random.Random(options.seed), time.monotonic()
    async with (
        ModelServer(
            improvise_for, delay=0.2, chunk_size=60, failure_rate=options.failures, seed=options.seed
        ) as model,
        Emulator() as discord,
        FakeSlack(speed=100, seed=options.seed) as slack,
    ):
        discord.faults = Faults(options.failures, options.seed)
        slack.faults.rate = slack.faults.redeliver = options.failures
        soak = Soak(home, model, [DiscordSide(discord), SlackSide(slack)], options.sessions)
        environ = slack.environ | {
            "PANELIST_HOME": str(home),
            "OPENAI_BASE_URL": model.url,
            "PANELIST_EMBEDDINGS": "lexical",
        }
        kills = 0
        with suppress(TimeoutError):
            async with asyncio.timeout(options.minutes * 60):
                while kills < options.kills:
                    async with serving(discord, slack, environ, home / "serve.log"):
                        await soak.ask_for_sessions(kills, options.sessions * (kills + 1) // options.kills)
                        await soak.go_on_for(chance.uniform(0.5, 4))
                    kills += 1
                    soak.note_saved_calls()
                async with serving(discord, slack, environ, home / "serve.log"):
                    await soak.go_on_to_the_end(kills)
        everything, faults = soak.load(), soak.faults()
        faults["platform rules broken"] = len(discord.violations) + len(slack.violations) + len(slack.pings)
        print(f"{len(everything)} sessions, {kills} SIGKILLs, {time.monotonic() - began:.0f} s")
        print(f"{sum(len(s.calls) for s in everything)} saved calls of {len(model.requests)} requests")
        print(f"{sum(len(s.posts) for s in everything)} posts, {len(soak.contributions)} contributions")
        print(
            f"{discord.faults.injected.total()} Discord faults, {slack.faults.injected.total()} Slack faults"
        )
        print(f"{soak.resumed} pauses")
        for name, count in faults.items():
            print(f"{name}: {count}")
        return int(faults.total() > 0)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sessions", type=int, default=200)
parser.add_argument("--kills", type=int, default=50)
parser.add_argument(
    "--failures", type=float, default=0.1, help="the share of model and platform calls that fail"
)
parser.add_argument("--minutes", type=float, default=20, help="give up after this long")
parser.add_argument("--seed", type=int, default=1)
folder = Path(tempfile.mkdtemp(prefix="panelist-soak-"))
print(f"The archive and the log are in {folder}.")
sys.exit(asyncio.run(main(parser.parse_args(), folder)))
