"""What an evaluation has already paid for, so that the same command carries on where it stopped."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from filelock import FileLock, Timeout

from panelist.errors import UsageError

FILE = "progress.jsonl"


def key_for(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:24]


class Notebook:
    """JSON values by key, in an append-only file. The last value for a key stands."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._values: dict[str, Any] = {}
        file.seek(0)
        line = "\n"
        for line in file:
            with suppress(ValueError, TypeError):  # A line torn by a crash is work to do again.
                key, value = json.loads(line)
                self._values[key] = value
        if not line.endswith("\n"):
            file.write("\n")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self._values.get(key, default)

    def __setitem__(self, key: str, value: Any) -> None:
        self._values[key] = value
        self._file.write(json.dumps([key, value]) + "\n")
        self._file.flush()


@contextmanager
def open_notebook(folder: Path) -> Iterator[Notebook]:
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        file = (folder / FILE).open("a+", encoding="utf-8", errors="replace")
    except Timeout:
        raise UsageError(f"Another evaluation is using {folder}. Wait, or give another --output.") from None
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {error.strerror}. Give another --output.") from None
    try:
        with file:
            yield Notebook(file)
    finally:
        lock.release()
