"""How soon `panelist serve` answers people, with a model that takes one second and the platforms' fakes."""

import argparse
import asyncio
import json
import tempfile
import time
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from typing import Any

from process import launch, report, running

from panelist.routing.meanings import SYSTEM
from panelist.testing.discord import Emulator
from panelist.testing.model import improvise, improvise_for
from panelist.testing.model_server import Body, ModelServer
from panelist.testing.slack import FakeSlack

TOPIC = "How can a library bring in teenagers?"
AUTHORS, VOTERS_A_SECOND, REPEATS = 10, 10, 5
REQUESTS = {
    "tom owns 1": {"kind": "command", "name": "decide", "text": "#1 owner=Tom"},
    "summarise so far": {"kind": "ask", "name": "chair"},
    "combine 2 and 3": {"kind": "command", "name": "combine", "text": "#2 #3"},
    "more like 4": {"kind": "command", "name": "more", "text": "#4"},
}


def reply(body: Body) -> str:
    system, user = (message["content"] for message in body["messages"])
    if system == SYSTEM:
        return json.dumps(next(meant for words, meant in REQUESTS.items() if f"<message>\n{words}\n" in user))
    if "FINAL" in user:
        return "FINAL\n" + "\n".join(f"{n}. {improvise(f'{time.time()}/{n}')}" for n in range(1, 10))
    return improvise_for(body)


def ideas(author: int) -> str:
    return "\n".join(improvise(f"{author}/{n}") for n in range(20))


async def in_a_stream(people: Sequence[Any], vote: Callable[[Any], Coroutine[None, None, None]]) -> None:
    async with asyncio.TaskGroup() as group:
        for person in people:
            group.create_task(vote(person))
            await asyncio.sleep(1 / VOTERS_A_SECOND)


async def plain_words(environ: dict[str, str], _voters: int) -> None:
    """From a message to the next post in its thread, which is its result."""
    async with FakeSlack(speed=1) as slack, running(await launch(environ | slack.environ)):
        host = slack.person("host")
        channel = slack.channel("general", host)
        await slack.connected()
        await host.slash(channel, f"brainstorm {TOPIC} wait=0")
        card = await slack.until(
            lambda: next((m for m in channel.messages if "Finished" in m.text), None), 90
        )

        async def timed(words: str) -> float:
            await asyncio.sleep(
                3
            )  # Slack takes a post a second in a channel, and the last request's come first.
            began, said = time.perf_counter(), await host.say(card, words)
            await slack.until(lambda: card.replies[-1] is not said)
            return time.perf_counter() - began

        for words in REQUESTS:
            seconds = [await timed(words) for _ in range(REPEATS)]
            shown = " ".join(card.replies[-1].text.split())[:50]
            print(f"{words}: median {median(seconds):.2f} s, slowest {max(seconds):.2f} s ({shown})")


async def slack_vote(environ: dict[str, str], voters: int) -> None:
    async with FakeSlack() as slack, running(await launch(environ | slack.environ)):
        people = [slack.person(f"p{n}") for n in range(voters)]
        channel = slack.channel("general", *people)
        await slack.connected()
        await people[0].slash(channel, f"brainstorm {TOPIC} wait=1d")
        card = await slack.until(lambda: next(iter(channel.messages), None))

        async def post(button: str) -> Any:
            return await slack.until(lambda: next((m for m in card.replies if button in m.buttons), None), 90)

        adding = await post("Add ideas privately")
        for n, person in enumerate(people[:AUTHORS]):
            await person.press(adding, "Add ideas privately")
            await person.submit({"text": ideas(n)})
        await people[0].press(adding, "Move on")
        voting = await post("Vote")

        async def vote(person: Any) -> None:
            await person.press(voting, "Vote")
            [field] = (await person.form()).fields.values()
            await person.submit({"picks": [one["value"] for one in field["element"]["options"][:3]]})

        slack.acks.clear()
        await in_a_stream(people, vote)
        await slack.until(lambda: f"({voters} answered)" in card.text)
        report("Slack", slack.acks)


async def discord_vote(environ: dict[str, str], voters: int) -> None:
    async with Emulator() as discord:
        people, channel = [discord.person(f"p{n}") for n in range(voters)], discord.channel("general")
        async with running(await discord.launch(environ, stderr=DEVNULL)):
            await discord.until(lambda: discord.commands and discord.gateway.identifies, 60)
            await asyncio.sleep(3)  # discord.py waits two seconds for more servers before it is ready.
            await people[0].slash(channel, "panel brainstorm", topic=TOPIC, wait="1d")
            [thread] = await discord.until(lambda: discord.threads(channel))

            async def post(button: str) -> Any:
                posts = discord.read
                return await discord.until(
                    lambda: next((m for m in posts(thread) if button in m.buttons), None), 90
                )

            adding, acks = await post("Add ideas privately"), []
            for n, person in enumerate(people[:AUTHORS]):
                form = await person.press(adding, "Add ideas privately")
                await person.submit(form, {"Ideas, one a line": ideas(n)})
            await people[0].press(adding, "Move on")
            voting = await post("Vote")

            async def timed(act: Coroutine[None, None, Any]) -> Any:
                began, answer = time.time(), await act
                callback = f"/interactions/{answer.result._interaction.id}/"
                acks.append(
                    next(call.at for call in reversed(discord.calls) if callback in call.route) - began
                )
                return answer

            async def vote(person: Any) -> None:
                form = await timed(person.press(voting, "Vote"))
                [(name, select)] = form.fields.items()
                await timed(person.submit(form, {name: [one["label"] for one in select["options"][:3]]}))

            await in_a_stream(people, vote)
            await discord.until(lambda: f"({voters} answered)" in discord.read(channel)[0].text)
            report("Discord", acks)


async def main() -> None:
    trials = {"plain-words": plain_words, "slack-vote": slack_vote, "discord-vote": discord_vote}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--voters", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        async with ModelServer(reply, delay=1.0, plain_words=True) as model:
            Path(home, "config.toml").write_text(f'[providers.bench]\nbase_url = "{model.url}"\n')
            await trials[options.trial]({"PANELIST_HOME": home}, options.voters)


asyncio.run(main())
