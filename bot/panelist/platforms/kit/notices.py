"""Turn an exception into a reply, so that a person who pressed or typed always gets an answer."""

import logging
from collections.abc import Awaitable
from typing import TypeVar

from panelist.errors import PanelistError
from panelist.views import Notice

T = TypeVar("T")

log = logging.getLogger(__name__)


async def or_notice(work: Awaitable[T]) -> T | Notice:
    """A `PanelistError` is shown. Any other exception may hold a secret, so it is only logged."""
    try:
        return await work
    except PanelistError as error:
        return Notice(str(error), error=True)
    except Exception:
        log.exception("An interaction could not be handled.")
        return Notice("Something went wrong in Panelist. Its operator will find it in the log.", error=True)
