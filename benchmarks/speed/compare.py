"""Time Panelist beside the bare SDK and AutoGen, all streaming, against one loopback model."""

import argparse
import asyncio
import json
import resource
import sys
from pathlib import Path
from statistics import median
from subprocess import PIPE

from server import SlowModel
from workload import PERSONAS, ROUNDS

CALLS = ROUNDS * len(PERSONAS)


async def run(model: SlowModel, command: list[str], sessions: int) -> dict[str, float]:
    python, script, *rest = command
    path = str(Path(__file__).with_name(script))
    child = await asyncio.create_subprocess_exec(
        python, path, model.url, str(sessions), *rest, stdin=PIPE, stdout=PIPE
    )
    assert child.stdout
    await child.stdout.readline()
    model.arrivals.clear()
    model.replies.clear()
    output, _ = await child.communicate(b"go\n")
    assert child.returncode == 0
    assert len(model.replies) == sessions * CALLS, f"{script} made {len(model.replies)} calls"
    return json.loads(output) | {"span": model.replies[-1] - model.arrivals[0]}


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--autogen", metavar="PYTHON", help="a Python with autogen-agentchat and autogen-ext[openai]"
    )
    parser.add_argument("--sessions", type=int, nargs="+", default=[1, 200])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--only", default="", help="run only the contenders whose name holds this")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 16384), most_files))
    contenders = {
        "Panelist": [sys.executable, "with_panelist.py"],
        "Bare SDK, aiohttp transport": [sys.executable, "with_sdk.py", "aiohttp"],
        "Bare SDK, default transport": [sys.executable, "with_sdk.py", "default"],
    }
    if options.autogen:
        contenders["AutoGen round robin"] = [options.autogen, "with_autogen.py", "round-robin"]
        contenders["AutoGen GraphFlow"] = [options.autogen, "with_autogen.py", "graph"]
    print("| | Sessions | First call to last reply | Start to finish | CPU a call |\n|---|---|---|---|---|")
    async with SlowModel() as model:
        for sessions in options.sessions:
            for name in (name for name in contenders if options.only in name):
                runs = [
                    await run(model, contenders[name], sessions)
                    for _ in range(options.repeat if sessions > 1 else 1)
                ]
                span, wall, cpu = (median(r[key] for r in runs) for key in ("span", "wall", "cpu"))
                print(
                    f"| {name} | {sessions} | {span:.2f} s | {wall:.2f} s | {cpu / sessions / CALLS * 1000:.1f} ms |",
                    flush=True,
                )


asyncio.run(main())
