"""A real `panelist serve`, and a summary of how soon it acknowledged."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from statistics import quantiles
from subprocess import DEVNULL


async def launch(environ: dict[str, str]) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        sys.executable, "-m", "panelist", "serve", env=os.environ | environ, stderr=DEVNULL
    )


@asynccontextmanager
async def running(bot: asyncio.subprocess.Process) -> AsyncIterator[asyncio.subprocess.Process]:
    try:
        yield bot
    finally:
        bot.kill()
        await bot.wait()


def report(name: str, seconds: Sequence[float]) -> None:
    cuts = quantiles([one * 1000 for one in seconds], n=100, method="inclusive")
    print(
        f"{name}: {len(seconds)} acknowledgements, median {cuts[49]:.0f} ms, 99th percentile {cuts[98]:.0f} ms"
    )
