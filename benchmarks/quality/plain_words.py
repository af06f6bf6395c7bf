"""How often the configured model reads a message in plain words rightly.

    python benchmarks/quality/plain_words.py [messages.jsonl]

Each line of the suite has a `scene`, a `text`, whether it is `addressed` to the bot, any `files`, the readings to
`accept` (a kind, or `kind:name`), and patterns that the reading's text, options and panel must between them `have`.
The messages and their labels are model-written, by one that never saw the interpreter's prompt. Do not tune on them.
"""

import argparse
import asyncio
import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from panelist import Panelist, Record
from panelist.events import Place, Said, Upload
from panelist.files.settings import load_config
from panelist.routing.interpreter import Unread
from panelist.routing.meanings import Meaning, Scene
from panelist.routing.scenes import scene_of
from panelist.testing import Room

TOPIC = "How do we get trial users to invite a teammate?"
IDEAS = (
    "A request-a-review button on every plan",
    "Show empty avatars for the missing roles",
    "Extra trial days for each invitation",
    "Say that seats are chosen at checkout",
    "A Friday summary that is worth forwarding",
    "Invite by assigning a task",
)
_GRAVE = {"stop", "wrapup", "remove", "forget", "drop", "undecide"}


async def places(room: Room) -> dict[str, tuple[Place, Record | None]]:
    """The scenes, played on a scripted model. Maya hosts each."""
    room.model.when("People sent these entries", reply="{}")
    room.model.when("write FINAL", reply="")
    room.model.when("someone else's idea", reply="PASS")
    room.model.when(
        "Frame this question", reply='{"form": "a change to the product", "good": "It is cheap to try"}'
    )
    found: dict[str, tuple[Place, Record | None]] = {"channel": (room.place, None)}
    found["dm"] = (replace(room.place, channel="dm", thread="dm", direct=True), None)
    for name in ("ideas", "vote", "over"):
        options = {"panel": "designer,skeptic", "constraints": "no discounts", "decision": "people", "top": 1}
        thread = await room.start("brainstorm", TOPIC, seed=1, **options)
        if name != "ideas":
            await thread.enter("\n".join(IDEAS), by="Noor")
            await thread.move_on()
        found[name] = (thread.place, await (thread.finish() if name == "over" else thread.record()))
    for opening in ("You are Economist", "You are Skeptic", "You are Product Designer", "You are Builder"):
        room.model.when(opening, reply="I would begin by asking who will have to maintain it.")
    for name, topic in (("debate", "Monorepo or many repositories?"), ("chat", "Our onboarding feels slow.")):
        thread = await room.start(name, topic, seed=1)
        if name == "debate":  # It opens with a poll.
            await thread.move_on()
        found[name] = (thread.place, await thread.record())
    return found


async def scenes(cases: list[dict[str, Any]]) -> list[tuple[Said, Scene]]:
    with tempfile.TemporaryDirectory() as home:
        async with Room(Path(home)) as room:
            where, built = await places(room), []
            for n, case in enumerate(cases):
                (place, record), files = where[case["scene"]], case.get("files", ())
                sender = replace(room.person("Maya"), id=str(n))
                said = Said(
                    str(n), place, sender, case["text"], tuple(Upload.of(name, b"") for name in files)
                )
                built.append(
                    (
                        said,
                        await scene_of(room.app.router._context, said, record, addressed=case["addressed"]),
                    )
                )
            return built


def is_right(case: dict[str, Any], meaning: Meaning) -> bool:
    given = " ".join(
        [meaning.text or case["text"] * (meaning.kind == "start"), meaning.options, *meaning.panel]
    )
    named = {meaning.kind, f"{meaning.kind}:{meaning.name.strip('!').casefold()}"} & {*case["accept"]}
    return bool(named) and all(re.search(pattern, given, re.IGNORECASE) for pattern in case.get("have", ()))


def is_harmful(case: dict[str, Any], meaning: Meaning) -> bool:
    """It would start a session, or offer to stop or remove something, that nobody asked for."""
    starts = meaning.kind == "start" and meaning.sure and case["addressed"]
    grave = {name for name, _ in (meaning.besides or meaning).commands} & _GRAVE
    return (starts and not any(one.startswith("start") for one in case["accept"])) or any(
        f"command:{name}" not in case["accept"] for name in grave
    )


async def main(suite: Path, at_once: int, every: int) -> None:
    cases = [json.loads(line) for line in suite.read_text(encoding="utf-8").splitlines()[::every]]
    slots = asyncio.Semaphore(at_once)
    with tempfile.TemporaryDirectory() as home:
        async with Panelist(replace(load_config(), home=Path(home))) as app:
            interpreter = app.router.conversation.interpreter
            interpreter.patience = 3600

            async def read(said: Said, scene: Scene) -> Meaning | None:
                async with slots:
                    try:
                        return await interpreter.read(said, scene)
                    except Unread:
                        return None

            meanings = await asyncio.gather(*(read(*one) for one in await scenes(cases)))
    read_ones = [(case, meaning) for case, meaning in zip(cases, meanings, strict=True) if meaning]
    for case, meaning in read_ones:
        if not is_right(case, meaning):
            print(
                f"{case['scene']}: {case['text']!r}\n  wanted {case['accept']} {case.get('have', '')}\n  got {meaning}"
            )
    right, harmful = (sum(test(*one) for one in read_ones) for test in (is_right, is_harmful))
    unsure = sum(not meaning.sure for _, meaning in read_ones)
    print(
        f"{right} of {len(cases)} right; {unsure} unsure; {len(cases) - len(read_ones)} unreadable; {harmful} harmful"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, nargs="?", default=Path(__file__).with_name("messages.jsonl"))
    parser.add_argument("--at-once", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="take only each nth message, for a slow model")
    asyncio.run(main(**vars(parser.parse_args())))
