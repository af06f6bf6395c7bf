"""Whether `critique`, `debate` and `synthesize` beat one well-written prompt, in the eyes of blind judges.

    python benchmarks/quality/advice.py FOLDER

It runs each task of advice.toml on the configured model, with nobody answering. A judge then reads the session's result
and the rival's reply in each order, and prefers one. FOLDER gets all that was written, to be read.
"""

import argparse
import asyncio
import re
import tempfile
import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from panelist import Panelist
from panelist.events import Person, Place, Start, Upload
from panelist.files.settings import load_config
from panelist.models import Request
from panelist.testing.chat import MemoryChat

HERE = Path(__file__).parent
RIVAL = "You are a seasoned adviser. You are specific, candid and brief, and you invent no facts."
ASKS = {
    "critique": "Give the writer feedback that they can revise from. Answer their question first. Say what works, then "
    "the problems in order of weight, structure before lines, each with a quotation and a fix. At most 700 words.",
    "debate": "Tell them what to do. Weigh the options on their own facts, consider a compromise, and give the reasons "
    "that decide it, the best case against, what would change your mind, and a first step. At most 280 words.",
    "synthesize": "Write a plan that keeps every constraint, with a goal, ordered steps with owners and dates, "
    "the sums, the main risks with responses, open questions, and a first step for today. At most 560 words.",
}
JUDGE = "You judge two answers to someone's request, as that person would. Length is no merit in itself."
WHICH = (
    "Which would help them more: more right, more specific to them, and easier to act on? Check facts, sums and "
    "constraints. Reason briefly, name the main weakness of each, and end with "
    '"BETTER: 1", "BETTER: 2" or "BETTER: neither".'
)


async def compare(app: Panelist, n: int, task: dict[str, Any], folder: Path) -> list[str]:
    piece = (HERE / task["file"]).read_text(encoding="utf-8") if "file" in task else task.get("piece", "")
    asked = f"{task['topic']}\n\n<piece>\n{piece}\n</piece>" if piece else task["topic"]
    place, files = Place("memory", "", str(n)), (Upload.of("piece.md", piece.encode()),) * bool(piece)
    host = Person("host", "Host", trusted=True)

    async def ask(system: str, user: str) -> str:
        return (await app.models.complete(Request(system, user, 2_000))).text

    session = await app.router.start(
        Start(str(n), place, host, task["method"], task["topic"], {"seed": "1"}, files)
    )
    record, rival = await asyncio.gather(
        app.manager.settled(session), ask(RIVAL, f"{asked}\n\n{ASKS[task['method']]}")
    )
    # The ratings, names and counts round a result would show a judge which answer is the panel's.
    result = (record.result() or {}).get("text", record.row.reason)
    ours = re.sub(
        r"(?m)^(Rated |Review 1:|Quotations found|The judge recommends).*\n?|^\*\*(Side .|Middle way):\*\* ",
        "",
        result,
    )
    answers, verdicts, reasons = {"panel": ours.strip(), "rival": rival}, [], []
    orders = (("panel", "rival"), ("rival", "panel"))
    shown = (
        "".join(f"<answer{k}>\n{answers[who]}\n</answer{k}>\n\n" for k, who in enumerate(order, 1))
        for order in orders
    )
    replies = (
        ask(f"{JUDGE} You are judge {k}.", f"{asked}\n\n{both}{WHICH}") for k, both in enumerate(shown, 1)
    )
    for order, reply in zip(orders, await asyncio.gather(*replies), strict=True):
        pick = re.findall(r"BETTER:\W*(\w+)", reply)[-1]
        verdicts.append(order[int(pick) - 1] if pick.isdecimal() else "neither")
        reasons.append(f"# Judge, with the {order[0]} first\n{reply}")
    thread = (f"**{turn.speaker}** {turn.label} {turn.text}" for turn in record.transcript())
    parts = [asked[:2_000], *thread, f"# Rival\n{rival}", *reasons]
    (folder / f"{task['method']}-{n}.md").write_text("\n\n".join(parts), encoding="utf-8")
    print(
        task["method"],
        n,
        verdicts,
        f"{len(ours.split())} words against {len(rival.split())}; {record.usage}",
        flush=True,
    )
    return verdicts


async def main(folder: Path, tasks: Path) -> None:
    listed = tomllib.loads(tasks.read_text(encoding="utf-8"))["task"]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        async with Panelist(replace(load_config(), home=Path(home))) as app:
            chat = MemoryChat()
            chat.attended, chat.local = False, True
            await app.attach(chat)
            verdicts = await asyncio.gather(*(compare(app, n, task, folder) for n, task in enumerate(listed)))
    for method in ASKS:
        own = (
            one
            for task, both in zip(listed, verdicts, strict=True)
            if task["method"] == method
            for one in both
        )
        print(method, dict(Counter(own)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", type=Path, default=HERE / "advice.toml")
    asyncio.run(main(**vars(parser.parse_args())))
