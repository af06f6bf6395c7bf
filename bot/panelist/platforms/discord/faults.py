"""Discord's failures, sorted into temporary and permanent."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TypeVar

import aiohttp
import discord

from panelist.errors import PlaceGone, PlatformError
from panelist.platforms.kit import retry

T = TypeVar("T")

NETWORK = (aiohttp.ClientError, OSError, TimeoutError)
FAILURES = (discord.HTTPException, PlatformError, *NETWORK)
"""Everything that a call to Discord can raise through no fault of ours."""

LOCKED = "The thread is locked. A moderator can unlock it."
_NO_ACCESS = "The bot cannot see this place. Allow it View Channel or, in a private thread, mention it once."


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MESSAGE = 10008
    UNKNOWN_WEBHOOK = 10015
    OPENING_DMS_TOO_FAST = 40003
    ALREADY_ACKNOWLEDGED = 40060
    NO_ACCESS = 50001
    THREAD_ARCHIVED = 50083
    THREAD_EXISTS = 160004
    THREAD_LOCKED = 160005
    BLOCKED_TEXT = 200000
    BLOCKED_TITLE = 200001


def is_temporary(error: BaseException) -> bool:
    if isinstance(error, discord.HTTPException):
        return error.status >= 500 or error.status == 429
    return isinstance(error, (PlatformError, *NETWORK)) and not isinstance(error, PlaceGone)


def is_content_refused(error: discord.HTTPException) -> bool:
    """Whether Discord objects to this one message, rather than to our posting there."""
    return error.code == Code.BLOCKED_TEXT or (error.status == 400 and error.code != Code.THREAD_LOCKED)


@contextmanager
def platform_errors() -> Iterator[None]:
    """Raise failures as `PlatformError` or `PlaceGone`, without the URL, which may hold a webhook's token."""
    try:
        yield
    except discord.HTTPException as error:
        # A token that was reset is no fault of this thread's.
        if is_temporary(error) or error.status == 401:
            raise PlatformError(f"Discord answered {error.status}.") from None
        if error.code == Code.UNKNOWN_CHANNEL:
            raise PlaceGone("The thread or its channel was deleted.") from None
        if error.code == Code.NO_ACCESS:
            raise PlaceGone(_NO_ACCESS) from None
        if error.code == Code.THREAD_LOCKED:
            raise PlaceGone(LOCKED) from None
        raise PlaceGone(
            f'Discord refused the bot here: "{error.text}". `panelist doctor` shows what to fix.'
        ) from None
    except NETWORK as error:
        raise PlatformError(f"Discord could not be reached ({type(error).__name__}).") from None


async def with_retries(call: Callable[[], Awaitable[T]], pauses: tuple[float, ...] = (0, 0.2, 1, 3)) -> T:
    """Repeat a call that is safe to repeat. discord.py itself gives up on a 503 or a closed connection."""
    return await retry(call, when=is_temporary, pauses=pauses)


async def with_thread_unarchived(client: discord.Client, thread: int, call: Callable[[], Awaitable[T]]) -> T:
    """A quiet thread archives itself, and then refuses edits and reactions. Only a post would reopen it."""
    try:
        return await call()
    except discord.HTTPException as error:
        if error.code != Code.THREAD_ARCHIVED:
            raise
    await client.http.edit_channel(thread, archived=False)
    return await call()
