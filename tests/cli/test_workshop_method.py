"""A workshop of one, at a real terminal."""

import re

from tests.cli.harness import until

DRAFT = "Draft (private)"


async def test_a_writer_asks_reads_their_feedback_and_edits_their_draft(sit, tty, model):
    model.when("Give the writer", "Is it too short?", "Once\nupon", reply="It is QUOKKA short.")
    sitting = sit("workshop")
    await tty.answer(DRAFT, "Once", "upon", "")
    await tty.shows("What would you like feedback on?")
    await tty.answer("Your note (private)", "Is it too short?")
    await tty.shows("My feedback", "/edit fills in your draft")
    await tty.answer(DRAFT, re.search(r"(/\d+)  My feedback", tty.text)[1])
    await tty.shows("It is QUOKKA short.")
    await tty.answer(DRAFT, "/edit")
    await until(lambda: "Once" in tty.text.partition("› /edit")[2], lambda: tty.text)
    tty.type(" a time\r")
    await tty.answer(DRAFT, "")
    await tty.answer("Maya", "")
    assert [item["text"] for item in (await sitting).result()["items"]] == ["Once\nupon a time"]
