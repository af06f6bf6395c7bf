"""What a fetch gives, apart from the client that makes one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Fetched:
    name: str
    """The last part of the path that it came from."""
    data: bytes
    media_type: str = ""
    charset: str = ""


Fetch = Callable[[str], Awaitable[Fetched]]
"""Raises `UsageError`, saying why in a sentence."""
