"""What every contender does: four personas talk for three rounds, each seeing the rounds before."""

import asyncio
import gc
import json
import sys
import time
from collections.abc import Awaitable, Callable

ROUNDS = 3
PERSONAS = {
    "ecologist": "You look for cycles, niches and what feeds on what.",
    "artist": "You look for the image that people will remember.",
    "economist": "You look for incentives and hidden costs.",
    "builder": "You look for what could be working by Friday.",
}
TOPIC = "How can a library bring in teenagers? (session {number})"
INSTRUCTION = "Add one point that has not been made."
MODEL = "bench"

Converse = Callable[[int], Awaitable[object]]


def arguments() -> tuple[str, int]:
    """The server's address, and how many sessions to run at once."""
    return sys.argv[1], int(sys.argv[2])


async def measure(converse: Converse, sessions: int) -> None:
    """Run one session unmeasured, so that imports and connections are no part of it, and then the rest."""
    await converse(-1)
    # As `panelist serve` sets it, for every contender alike.
    gc.freeze()
    gc.set_threshold(2_000, 10, 100)
    sys.setswitchinterval(0.0005)
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.readline)
    wall, cpu = time.perf_counter(), time.process_time()
    await asyncio.gather(*map(converse, range(sessions)))
    print(json.dumps({"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}), flush=True)
