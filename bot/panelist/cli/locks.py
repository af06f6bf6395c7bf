"""Locks between processes. The system releases one when its process dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from panelist.errors import PanelistError


class Taken(PanelistError):
    """Another process holds the lock."""


@contextmanager
def exclusive(home: Path, name: str, refusal: str) -> Iterator[None]:
    folder = home / "locks"
    lock = FileLock(folder / f"{name}.lock", blocking=False, mode=0o600)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise Taken(refusal) from None
    except OSError as error:
        raise PanelistError(f"{folder} cannot be written to: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
