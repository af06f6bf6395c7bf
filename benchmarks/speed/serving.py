"""`panelist serve` under load: how soon it acknowledges, and what 10,000 waiting sessions cost. Linux only."""

import argparse
import asyncio
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL

from process import launch, report, running
from server import SlowModel
from workload import PERSONAS, ROUNDS, TOPIC

from panelist import Config, Opened, Panelist, limits
from panelist.config import Cap, Caps
from panelist.events import Person, Place, Start
from panelist.testing import ScriptedModel
from panelist.testing.chat import MemoryChat
from panelist.testing.discord import Emulator
from panelist.testing.slack import FakeSlack, Message
from panelist.testing.slack.workspace import BOT_USER, TEAM

CHANNELS = 20
SLACK_SPEED = 20
"""Slack's limits would spread the load over minutes. At the fake's usual speed, each status is renewed nonstop."""


def environment(home: Path, model: SlowModel) -> dict[str, str]:
    (home / "plugins").mkdir()
    shutil.copy(Path(__file__).with_name("rounds.py"), home / "plugins")
    (home / "config.toml").write_text(f'[providers.bench]\nbase_url = "{model.url}"\nconcurrency = 1000\n')
    return {"PANELIST_HOME": str(home), "PYTHONPATH": str(Path(__file__).parent)}


async def probe(
    name: str,
    model: SlowModel,
    sessions: int,
    start: Callable[[int], Coroutine[None, None, None]],
    click: Callable[[], Coroutine[None, None, float]],
) -> None:
    """Start sessions at 100 a second, and time a click every 50 ms until all their calls are answered."""
    await start(-1)
    while len(model.replies) < ROUNDS * len(PERSONAS):
        await asyncio.sleep(0.1)
    model.replies.clear()

    async def start_all() -> None:
        async with asyncio.TaskGroup() as group:
            for number in range(sessions):
                group.create_task(start(number))
                await asyncio.sleep(0.01)

    async with asyncio.timeout(300), asyncio.TaskGroup() as group:
        group.create_task(start_all())
        clicks = []
        while len(model.replies) < sessions * ROUNDS * len(PERSONAS):
            clicks.append(group.create_task(click()))
            await asyncio.sleep(0.05)
    report(name, [task.result() for task in clicks])


async def on_slack(home: Path, model: SlowModel, sessions: int) -> None:
    async with FakeSlack(speed=SLACK_SPEED) as slack:
        people = [slack.person(f"p{n}") for n in range(sessions + 1)]
        channels = [slack.channel(f"c{n}", *people) for n in range(CHANNELS)]

        async def start(n: int) -> None:
            await people[n].slash(channels[n % CHANNELS], f"rounds {TOPIC.format(number=n)}")

        async def click() -> float:
            began = time.perf_counter()
            await people[0].slash(channels[0], "help")
            return time.perf_counter() - began

        async with running(await launch(environment(home, model) | slack.environ)):
            await slack.connected()
            await probe("Slack", model, sessions, start, click)


async def on_discord(home: Path, model: SlowModel, sessions: int) -> None:
    async with Emulator() as discord:
        people = [discord.person(f"p{n}") for n in range(sessions + 1)]
        channels = [discord.channel(f"c{n}") for n in range(CHANNELS + 1)]

        async def start(n: int) -> None:
            people[n].say(channels[n % CHANNELS], f"{discord.mention} rounds {TOPIC.format(number=n)}")

        async def click() -> float:
            began = time.time()
            answer = await people[0].slash(channels[-1], "panel help")
            callback = f"/interactions/{answer.result._interaction.id}/"
            return next(call.at for call in reversed(discord.calls) if callback in call.route) - began

        async with running(await discord.launch(environment(home, model), stderr=DEVNULL)):
            await discord.until(lambda: discord.commands and discord.gateway.identifies, 60)
            await asyncio.sleep(3)  # discord.py waits two seconds for more servers before it is ready.
            await probe("Discord", model, sessions, start, click)


async def waiting(home: Path, model: SlowModel, sessions: int) -> None:
    async with FakeSlack() as slack:
        host = slack.person("host")
        channel = slack.channel("general", host)

        class Seeder(MemoryChat):
            """Gives each session a real thread in the fake, far faster than its API would."""

            name = "slack"

            async def open(self, place, card, *, again):
                root = channel.add(
                    Message([], channel, slack.workspace.new_ts(), BOT_USER, "Panelist", "Card")
                )
                return Opened(replace(place, thread=root.ts), root.ts)

        # One workspace stands for many.
        limits.OPEN_SESSIONS_A_SPACE = limits.OPEN_SESSIONS_A_PERSON = sessions
        async with Panelist(Config(home, caps=Caps(Cap(), Cap(), Cap())), models=ScriptedModel()) as app:
            await app.attach(Seeder())
            person, place = Person(host.id, "host", trusted=True), Place("slack", TEAM, channel.id)
            starts = [
                Start(str(n), place, person, "brainstorm", f"Topic {n}", {"wait": "24h", "frame": "no"})
                for n in range(sessions)
            ]
            for first in range(0, sessions, 200):
                await asyncio.gather(*map(app.router.start, starts[first : first + 200]))
            await asyncio.sleep(8)  # For the last of them to be parked.

        began = time.perf_counter()
        async with running(await launch(environment(home, model) | slack.environ)) as bot:
            await slack.connected()
            said = await host.say(channel.messages[-1], "Are you there?")
            await slack.until(lambda: said.reactions)
            taken = time.perf_counter() - began
            print(f"{sessions} waiting: a reply in the last thread was taken {taken:.1f} s after launch")
            await slack.until(lambda: slack.calls["conversations.replies"] >= sessions, 600)
            await asyncio.sleep(10)
            before = cpu_seconds(bot.pid)
            await asyncio.sleep(20)
            status = dict(
                line.split(":", 1) for line in Path(f"/proc/{bot.pid}/status").read_text().splitlines()
            )
            megabytes = int(status["VmHWM"].split()[0]) / 1024
            print(f"Peak memory {megabytes:.0f} MB; idle CPU {(cpu_seconds(bot.pid) - before) / 20:.2%}")


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def main() -> None:
    trials = {"slack": (on_slack, 200), "discord": (on_discord, 200), "waiting": (waiting, 10_000)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--sessions", type=int)
    options = parser.parse_args()
    trial, sessions = trials[options.trial]
    with tempfile.TemporaryDirectory() as home:
        async with SlowModel() as model:
            await trial(Path(home), model, options.sessions or sessions)


asyncio.run(main())
