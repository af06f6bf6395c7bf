"""The archive as a file: backups, and what happens when it cannot be used."""

import asyncio
import os
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from filelock import FileLock

from panelist_storage import tables
from panelist_storage.database import StorageError, connect, explain
from tests.archive.scenes import pitched, sql


async def test_a_backup_made_while_sessions_write_is_whole(room, cli, as_json, tmp_path, monkeypatch):
    done = await pitched(room, "Free pizza")
    copy = tmp_path / "restored" / "panelist.db"
    copy.parent.mkdir()
    writing = asyncio.gather(*(room.start("pitch", wait=0) for _ in range(10)))
    await asyncio.to_thread(cli, "backup", copy)
    await writing
    assert list(copy.parent.iterdir()) == [copy]
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with closing(sqlite3.connect(copy)) as restored:
        assert restored.execute("pragma integrity_check").fetchall() == [("ok",)]
    monkeypatch.setenv("PANELIST_HOME", str(copy.parent))
    assert [hit["id"] for hit in as_json("search", "pizza")] == [done.id]
    assert all(as_json("show", session["id"])["topic"] for session in as_json("sessions"))


async def test_a_backup_overwrites_nothing(room, cli, tmp_path):
    assert (tmp_path / cli("backup").stdout.strip()).stat().st_size
    assert "already exists" in cli("backup", room.config.archive, status=2).stderr
    assert "no folder" in cli("backup", "missing/", status=2).stderr
    assert "No such file" in cli("backup", "missing/copy.db", status=1).stderr


async def test_a_backup_clears_what_a_killed_one_left_and_nothing_else(room, cli, tmp_path):
    left = {
        "killed00": "a.db.partial",
        "older000": "a.db",
        "running0": "b.db.partial",
        "settings": "notes.txt",
    }
    for folder, name in left.items():
        (tmp_path / f".panelist-{folder}").mkdir()
        (tmp_path / f".panelist-{folder}" / name).write_text("words")
    with FileLock(tmp_path / ".panelist-running0" / "lock"):
        cli("backup")
    assert {path.name for path in tmp_path.glob(".*")} == {".panelist-running0", ".panelist-settings"}


def test_there_is_nothing_to_back_up_before_the_first_session(cli):
    assert "no archive" in cli("backup", status=2).stderr


def _not_a_database(path):
    path.write_text("Dear diary, " * 100)


def _foreign(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("create table recipes (name)")


def _newer(path):
    with closing(connect(path)) as db, db.conn:
        db.execute("insert into _sqlite_migrations (migration_set, name) values ('panelist', 'future')")


def _truncated(path):
    connect(path).close()
    os.truncate(path, 6000)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (_not_a_database, "is not a SQLite database"),
        (_foreign, "another program's database"),
        (_newer, "newer Panelist"),
        (_truncated, "is damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(make, cause, cli, tmp_path):
    path = tmp_path / "home" / "panelist.db"
    path.parent.mkdir()
    make(path)
    before = path.read_bytes()
    for arguments in (["sessions"], ["search", "x"], ["forget", "x", "--yes"], ["backup"]):
        assert cause in cli(*arguments, status=1).stderr
    assert path.read_bytes() == before


def test_a_folder_that_cannot_be_written_is_named(cli, tmp_path):
    home = tmp_path / "home"
    home.mkdir(0o500)
    if os.access(home, os.W_OK):
        pytest.skip("This user can write anywhere.")
    assert "writable" in cli("sessions", status=1).stderr


def test_a_refusal_by_the_system_says_what_to_do(tmp_path):
    assert "writable" in str(explain(tmp_path, PermissionError(13, "Permission denied")))
    assert "disk is full" in str(explain(tmp_path, OSError(28, "No space left on device")))


async def test_a_full_disk_loses_nothing_that_was_saved(room, as_json):
    thread = await pitched(room, "Free pizza")
    before, store = as_json("show", thread.id), room.app.store
    await store.run(lambda db: db.execute("pragma max_page_count = 1").fetchall())
    with pytest.raises(StorageError, match="disk is full"):
        await store.run(tables.set_setting, "scope", "key", "x" * 10**6)
    await store.run(lambda db: db.execute("pragma max_page_count = 100000").fetchall())
    await pitched(room, "Late hours")
    assert as_json("show", thread.id) == before
    assert sql(room, "pragma integrity_check") == [{"integrity_check": "ok"}]


def test_several_commands_can_meet_at_a_new_archive(tmp_path):
    together = Barrier(6)

    def tables(path):
        together.wait()
        with closing(connect(path)) as db:
            return db.table_names()

    with ThreadPoolExecutor(6) as pool:
        for attempt in range(5):
            assert all("session" in names for names in pool.map(tables, [tmp_path / f"{attempt}.db"] * 6))
