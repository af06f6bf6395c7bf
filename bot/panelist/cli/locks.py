"""Locks between processes. The system releases one when its process dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from panelist.errors import PanelistError


class Taken(PanelistError):
    """Another process holds the lock."""


def _file(home: Path, name: str) -> Path:
    return home / "locks" / f"{name}.lock"


def retire(home: Path, name: str) -> None:
    """Remove the file of a lock that no longer guards anything."""
    with suppress(OSError):
        _file(home, name).unlink()


@contextmanager
def exclusive(home: Path, name: str, refusal: str) -> Iterator[None]:
    folder = _file(home, name).parent
    lock = FileLock(_file(home, name), blocking=False, mode=0o600)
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
