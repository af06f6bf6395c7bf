"""Repeat a call that is safe to repeat."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    stop_never,
    wait_chain,
    wait_fixed,
)

T = TypeVar("T")


async def retry(
    call: Callable[[], Awaitable[T]],
    *,
    when: Callable[[BaseException], bool],
    pauses: Sequence[float],
    forever: bool = False,
    log: logging.Logger | None = None,
) -> T:
    """Call again after each pause, in seconds, while `when` accepts the error. Then raise the last error.

    With `forever` the last pause repeats. With `log`, each retry is a warning there.
    """

    async def attempt() -> T:  # tenacity would not await what a lambda returns.
        return await call()

    def warn(state: RetryCallState) -> None:
        if log and state.outcome:
            log.warning("%s Trying again in %g s.", state.outcome.exception(), state.upcoming_sleep)

    return await AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, Exception) and when(error)),
        wait=wait_chain(*map(wait_fixed, pauses or (0,))),
        stop=stop_never if forever else stop_after_attempt(len(pauses) + 1),
        before_sleep=warn,
        reraise=True,
    )(attempt)
