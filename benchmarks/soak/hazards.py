"""What befalls the archive while the bot runs. Each lasts for the length of a block."""

import resource
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def locked_archives(archive: Path, _bot: int) -> Iterator[None]:
    with closing(sqlite3.connect(archive, timeout=30)) as other:
        other.execute("begin immediate")
        yield


@contextmanager
def full_disks(_archive: Path, bot: int) -> Iterator[None]:
    """The system refuses every write to a file by that one process. It needs Linux."""
    before = resource.prlimit(bot, resource.RLIMIT_FSIZE)
    resource.prlimit(bot, resource.RLIMIT_FSIZE, (1, before[1]))
    try:
        yield
    finally:
        resource.prlimit(bot, resource.RLIMIT_FSIZE, before)
