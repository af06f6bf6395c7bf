"""A consistent copy of an archive that may be in use."""

import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database

from panelist_storage.database import StorageError

_PREFIX = ".panelist-"
_DRAFTS = _PREFIX + "?" * 8
_LOCK = "lock"
_STARTING_SECONDS = 60


def backup(db: Database, target: Path) -> None:
    """The copy is one file, only its owner can read it, and it appears whole or not at all."""
    try:
        _clear_drafts(target.parent)
        with (
            tempfile.TemporaryDirectory(dir=target.parent, prefix=_PREFIX) as folder,
            FileLock(Path(folder, _LOCK)),
        ):
            draft = Path(folder, f"{target.name}.partial")
            draft.touch(0o600)
            db.conn.execute("vacuum into ?", [str(draft)])
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
    except (sqlite3.Error, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageError(f"The backup {target} could not be written: {cause}.") from error


def _clear_drafts(parent: Path) -> None:
    """Remove what killed backups left. One that is still running holds its lock."""
    for folder in parent.glob(_DRAFTS):
        with suppress(OSError):  # Its lock is held, or it is another user's.
            files = [file for file in folder.iterdir() if file.name != _LOCK]
            starting = not files and time.time() - folder.stat().st_mtime < _STARTING_SECONDS
            if not starting and all(map(_is_draft, files)):
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)


def _is_draft(file: Path) -> bool:
    """Release 0.1.0 gave a draft the backup's own name, which is `.db` unless one was chosen."""
    return file.name.removesuffix("-journal").endswith((".partial", ".db"))
