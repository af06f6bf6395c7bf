"""Files that a chat would show or attach, saved in the current folder."""

import os
from itertools import count
from pathlib import Path

from panelist.errors import PanelistError
from panelist.views import File


def save(file: File, *, reuse: bool = False) -> Path:
    """Write it beside any file that has its name. With `reuse`, one with the same content will do."""
    name = Path(Path(file.name).name or "file")
    for path in (name.with_stem(f"{name.stem}-{n}") if n > 1 else name for n in count(1)):
        try:
            if not os.path.lexists(path):
                path.write_bytes(file.data)
                break
            if reuse and _holds(path, file.data):
                break
        except OSError as error:
            raise PanelistError(f"{path.absolute()} cannot be written: {error.strerror}.") from None
    return path


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
