"""Archives that earlier releases wrote, as `snapshot.py` saved them."""

import json
import shutil
from pathlib import Path

import pytest

from panelist.testing import Room
from panelist_storage.database import opened
from tests.archive.fingerprints import fingerprints
from tests.archive.scenes import contest, on_disk, pitch, sql

RELEASES = Path(__file__).with_name("releases")
VERSIONS = sorted({"0.1.0", *(path.stem for path in RELEASES.glob("[0-9]*.*"))})
"""The first is named, so that a missing folder fails and is not skipped."""


def schema(db):
    return sorted(db.conn.execute("select name, sql from sqlite_master where sql is not null"))


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_released_archive_opens_whole_and_carries_on(version, tmp_path, cli, as_json):
    release = RELEASES / f"{version}.db"
    expected = json.loads(release.with_suffix(".json").read_text())
    (tmp_path / "home").mkdir()
    with opened(shutil.copy(release, tmp_path / "home" / "panelist.db")) as db:
        assert fingerprints(db) == expected
        with opened(tmp_path / "new.db") as new:
            assert schema(db) == schema(new), "The schema has changed with no migration."
    for session in expected:
        for ending in ("md", "json", "csv", "html"):
            assert session in cli("export", session, "--format", ending).stdout
    assert as_json("search", "望远镜 cafe")
    assert not as_json("search", "pangolin")

    async with Room(tmp_path / "home") as room:
        await room.install(pitch, contest)
        assert all(
            sql(room, f"select * from {view}") for view in ("sessions", "turns", "ideas", "votes", "calls")
        )
        [waiting] = (session for session, found in expected.items() if found["status"] == "running")
        assert (await (await room.thread(waiting)).finish()).row.status == "finished"
        assert as_json("search", "pangolin")
        cli("forget", "--person", "Bo", "--yes")
        assert b"telescop" not in on_disk(room)
