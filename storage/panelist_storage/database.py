"""Opening the archive, and saying plainly what is wrong when that fails."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

from panelist_storage.schema import migrations


class StorageError(Exception):
    """The archive cannot be read or written. The message says why, and what to do."""


class Stale(StorageError):
    """The session was erased, in whole or in part, since it was read."""


_CAUSES = {
    "SQLITE_NOTADB": "is not a SQLite database. Move it away, or point PANELIST_HOME elsewhere",
    "SQLITE_CORRUPT": "is damaged. Restore it from a backup",
    "SQLITE_FULL": "cannot grow, because the disk is full. What was saved is safe: free some space and resume",
    "SQLITE_READONLY": "is read-only. Make it and its folder writable, or point PANELIST_HOME elsewhere",
    "SQLITE_CANTOPEN": "cannot be opened. Make it and its folder writable, or point PANELIST_HOME elsewhere",
    "SQLITE_BUSY": "is locked by another program. Close that one and try again",
}


def explain(path: Path, error: sqlite3.Error | OSError) -> StorageError:
    name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    cause = _CAUSES.get(name) or f"cannot be used: {getattr(error, 'strerror', None) or error}"
    return StorageError(f"The archive {path} {cause}.")


def connect(path: Path) -> Database:
    """Open the archive for this thread, creating or migrating it first if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        db = Database(sqlite3.connect(path, timeout=30), execute_plugins=False)
        try:
            _prepare(db, path)
        except BaseException:
            db.close()
            raise
    except (sqlite3.Error, OSError) as error:
        raise explain(path, error) from error
    return db


def _prepare(db: Database, path: Path) -> None:
    applied = {migration.name for migration in migrations.applied(db)}
    with Database(memory=True, execute_plugins=False) as blank:
        known = {migration.name for migration in migrations.pending(blank)}
    if applied - known:
        raise StorageError(f"The archive {path} was written by a newer Panelist. Upgrade to open it.")
    if not applied and set(db.table_names()) - {migrations.migrations_table}:
        raise StorageError(f"{path} is another program's database. Point PANELIST_HOME elsewhere.")
    for pragma in ("journal_mode = wal", "synchronous = full", "secure_delete = on"):
        db.conn.execute(f"pragma {pragma}")
    if known - applied:
        with transaction(db):
            migrations.apply(db)


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Takes the write lock at once: a transaction that reads first cannot wait for another process."""
    db.conn.execute("begin immediate")
    try:
        yield
        db.conn.commit()
    except BaseException:
        db.conn.rollback()
        raise


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    """A connection of one's own, for commands and slow reads."""
    db = connect(path)
    try:
        yield db
    except sqlite3.Error as error:
        raise explain(path, error) from error
    finally:
        db.close()
