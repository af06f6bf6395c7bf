"""A consistent copy of an archive that may be in use."""

import os
import sqlite3
import tempfile
from pathlib import Path

from sqlite_utils import Database

from panelist_storage.database import StorageError


def backup(db: Database, target: Path) -> None:
    """The copy is one file, only its owner can read it, and it appears whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".panelist-") as folder:
            draft = Path(folder, target.name)
            draft.touch(0o600)
            db.conn.execute("vacuum into ?", [str(draft)])
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
    except (sqlite3.Error, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageError(f"The backup {target} could not be written: {cause}.") from error
