"""Every bundled method's sessions can be read, exported and erased."""

import pytest

from panelist.registry import Registry
from tests.archive.scenes import on_disk, sql, take_part

WORDS = "Quokka sleepovers under the xylophone staircase"


@pytest.mark.parametrize("name", Registry().methods)
async def test_a_session_is_reconstructed_exported_and_rid_of_a_person(name, room, model, cli, as_json):
    thread = await take_part(room, name, WORDS, by="Wilhelmina")
    private = name == "workshop"  # Its feedback stays sealed, and so its prompts are held back.
    whole = as_json("show", thread.id, *["--prompts"] * (not private))
    assert whole["status"] == "finished"
    if not private:
        sent = sorted(request.user for request in model.requests)
        assert sorted(call["user"] for call in whole["calls"]) == sent
        assert sorted(call["user"] for call in sql(room, "select user from calls")) == sent

    assert b"quokka" in on_disk(room)
    cli("forget", "--person", "Wilhelmina", "--yes")
    assert not [trace for trace in (b"quokka", b"xylophon", b"wilhelmina") if trace in on_disk(room)]
    for ending in ("md", "json", "csv", "html"):
        assert whole["topic"] in cli("export", thread.id, "--format", ending).stdout


async def test_a_reviews_report_sets_each_draft_beside_its_revision(room, cli):
    record = await room.run("review", rounds=3)
    assert cli("export", record.row.id, "--format", "html").stdout.count("<h3>After</h3>") == 2 * len(
        record.panel
    )
