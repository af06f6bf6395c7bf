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


@pytest.mark.parametrize("release", sorted(RELEASES.glob("*.db")), ids=lambda path: path.stem)
async def test_a_released_archive_opens_whole_and_carries_on(release, tmp_path, cli, as_json):
    expected = json.loads(release.with_suffix(".json").read_text())
    (tmp_path / "home").mkdir()
    with opened(shutil.copy(release, tmp_path / "home" / "panelist.db")) as db:
        assert fingerprints(db) == expected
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
