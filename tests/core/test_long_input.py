"""Input that names so much that looking it all up would hold up everyone else. benchmarks/stalls.py times the rest."""

import pytest

from panelist import UsageError
from tests.core.scenes import walled

MANY = " ".join(f"#{n}" for n in range(1, 200))


async def test_a_command_names_only_so_many_entries_and_a_repeat_counts_once(room):
    thread = await walled(room, "Guitars", "Telescopes")
    assert "Name at most 50" in (await thread.say(f"!remove {MANY}")).text
    await thread.say(f"!remove {'#1, ' * 200}")
    assert [item.text for item in (await thread.record()).board()] == ["Telescopes"]


async def test_a_panel_of_hundreds_is_refused_and_any_spacing_is_read(room):
    with pytest.raises(UsageError, match="too many names"):
        await room.start("talk", panel="artist, " * 200)
    record = await room.run("talk", rounds=1, panel=f"artist{' ' * 5000}and\n builder")
    assert [persona.id for persona in record.panel] == ["artist", "builder"]
