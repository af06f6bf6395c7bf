"""When a failed request to one server is tried again, and after how long."""

import asyncio
import logging
import random
from asyncio import sleep
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from panelist.models.faults import Fault, Kind

T = TypeVar("T")
log = logging.getLogger(__name__)

FIRST_WAIT = 0.25
ATTEMPTS = {Kind.PASSING: 6, Kind.UNREACHABLE: 6, Kind.BUSY: 12}
"""Twelve outlast a limit by the minute, where the server does not say how long to wait."""
PATIENCE_SECONDS = 300.0
"""The longest that a call waits on a rate limit while no other gets through."""
MOST_ATTEMPTS = 100


class Retries:
    def __init__(self, server: str) -> None:
        self._server = server
        self._successes = 0
        self.reached = False
        """Whether anything has ever answered at this address."""

    async def run(self, call: Callable[[], Awaitable[T]], seconds: float, most: int | None = None) -> T:
        """Raises the last `Fault`. Unless `most` bounds the attempts, waiting on a rate limit uses no `seconds`."""
        now = asyncio.get_running_loop().time
        deadline = now() + seconds
        failures, successes = 0, self._successes
        fruitless: list[float] = []  # The waits on a rate limit since any call last got through.

        async def attempt() -> T:
            try:
                async with asyncio.timeout_at(deadline):
                    result = await call()
            except TimeoutError:
                raise Fault(Kind.PASSING, f"no full answer within {seconds:g} seconds", late=True) from None
            except Fault as fault:
                self.reached |= fault.kind is not Kind.UNREACHABLE
                raise
            self.reached = True
            self._successes += 1
            return result

        def gives_up(state: RetryCallState) -> bool:
            nonlocal deadline, failures, successes
            kind, wait = _fault(state).kind, state.upcoming_sleep
            # A server that was never there is a wrong address, not a passing fault.
            if not self.reached or state.attempt_number >= (most or MOST_ATTEMPTS):
                return True
            if kind is not Kind.BUSY or most:
                failures += 1
                return failures >= ATTEMPTS.get(kind, 1) or now() + wait >= deadline
            if successes != self._successes:
                successes = self._successes
                fruitless.clear()
            fruitless.append(wait)
            deadline += wait
            return len(fruitless) >= ATTEMPTS[kind] or sum(fruitless) > PATIENCE_SECONDS

        return await AsyncRetrying(
            sleep=sleep,
            retry=retry_if_exception_type(Fault),
            wait=_wait,
            stop=gives_up,
            before_sleep=self._report,
            reraise=True,
        )(attempt)

    def _report(self, state: RetryCallState) -> None:
        log.info("%s failed (%s); retrying in %.1f s", self._server, _fault(state), state.upcoming_sleep)


def _fault(state: RetryCallState) -> Fault:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Fault)
    return fault


def _wait(state: RetryCallState) -> float:
    backoff = wait_exponential(FIRST_WAIT, max=16)(state) * random.uniform(0.75, 1)
    return max(_fault(state).retry_after or 0, backoff)
