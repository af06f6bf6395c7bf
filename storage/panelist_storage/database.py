"""Opening the archive, and saying plainly what is wrong when that fails."""

import errno
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database as Database  # Callers name the type, and pass it back here.

from panelist_storage.health import sqlite_fault
from panelist_storage.listings import snapshot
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
_SAME_CAUSE = {errno.EACCES: "SQLITE_CANTOPEN", errno.EROFS: "SQLITE_READONLY", errno.ENOSPC: "SQLITE_FULL"}


def explain(path: Path, error: sqlite3.Error | OSError) -> StorageError:
    name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    name = _SAME_CAUSE.get(getattr(error, "errno", 0), name)
    cause = _CAUSES.get(name) or f"cannot be used: {getattr(error, 'strerror', None) or error}"
    return StorageError(f"The archive {path} {cause}.")


def connect(path: Path) -> Database:
    """Open the archive for this thread, creating or migrating it first if need be."""
    if fault := sqlite_fault():
        raise StorageError(fault)
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        db = Database(sqlite3.connect(path, timeout=_patience(path)), execute_plugins=False)
        try:
            _prepare(db, path)
        except BaseException:
            db.close()
            raise
    except (sqlite3.Error, OSError) as error:
        raise explain(path, error) from error
    return db


def _patience(path: Path) -> float:
    """How long to wait for a lock. An erasure holds it while it rewrites the whole file."""
    return 30 + path.stat().st_size / 5e6


def _prepare(db: Database, path: Path) -> None:
    with snapshot(db):  # Another process may be creating the archive at this moment.
        tables = set(db.table_names()) - {migrations.migrations_table}
        applied = {migration.name for migration in migrations.applied(db)}
    with Database(memory=True, execute_plugins=False) as blank:
        known = {migration.name for migration in migrations.pending(blank)}
    if applied - known:
        raise StorageError(f"The archive {path} was written by a newer Panelist. Upgrade to open it.")
    if not applied and tables:
        raise StorageError(f"{path} is another program's database. Point PANELIST_HOME elsewhere.")
    _use_wal(db)
    for pragma in ("synchronous = full", "secure_delete = on"):
        db.conn.execute(f"pragma {pragma}")
    if known - applied:
        with transaction(db):
            migrations.apply(db)


def _use_wal(db: Database) -> None:
    """SQLite does not wait its turn for this, when two processes meet at a new archive."""
    for attempts_left in reversed(range(100)):
        try:
            db.conn.execute("pragma journal_mode = wal")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.02)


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
