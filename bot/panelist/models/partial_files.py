"""Removing what a download or a conversion leaves half written."""

import atexit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def cleared(partial_files: Callable[[], Iterable[Path]]) -> Iterator[None]:
    """Remove them when the block ends, or the program does.

    Such work runs in a daemon thread, so that Ctrl-C need not wait for it, and there no `finally` runs at exit.
    """

    def clear() -> None:
        remove(partial_files())

    atexit.register(clear)
    try:
        yield
    finally:
        atexit.unregister(clear)
        clear()


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # Windows does not remove a file that is open.
            path.unlink()
