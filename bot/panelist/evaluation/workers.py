"""Running an evaluation's jobs side by side. The first failure cancels the rest, and is raised as it is."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[str, int], Callable[[str], None]]
"""Given a stage's name and size, gives what to call, with a few words, as each step is done."""


async def some_at_a_time(most: int, jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Results in order. `jobs` must be lazy, so that none is left unawaited when one fails."""
    results: dict[int, T] = {}
    numbered = enumerate(jobs)

    async def worker() -> None:
        for index, job in numbered:
            results[index] = await job

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(most):
                group.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[index] for index in sorted(results)]


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    started = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*started)
    finally:
        for job in started:
            job.cancel()
        await asyncio.gather(*started, return_exceptions=True)
