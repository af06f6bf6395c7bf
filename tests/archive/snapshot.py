"""Save a small archive in this release's format: python tests/archive/snapshot.py

Run it once for each release that adds a migration. Every later release must open what it saves.
"""

import asyncio
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from fingerprints import fingerprints
from scenes import contest, pitch, take_part

from panelist.events import Edited
from panelist.testing import Room
from panelist_storage.backup import backup
from panelist_storage.database import opened

RELEASES = Path(__file__).with_name("releases")


async def fill(room):
    await room.install(pitch, contest)
    thread = await take_part(room, "brainstorm", "Lend telescopes; 望远镜 at the café", by="Bo")
    await thread.say("!decide Try it for a month")
    await thread.say("Artist, why?")
    await take_part(room, "review", "It was a dark night.", by="Bo", rounds=2)
    for name in ("debate", "critique"):
        await take_part(room, name, "Keep it cheap", by="Dee")
    await room.run("contest", reveal="never")
    thread = await room.start("pitch")
    await thread.enter("Free pizza\nA board game night", by="Dee")
    await room.send(said := thread.message("No budgt", by="Dee"))
    await room.send(Edited(said.id, thread.place, "No budget"))
    await thread.move_on()
    await thread.choose("#1", by="Kim")
    await thread.say("!remove #2")
    await thread.finish()
    await (await room.start("pitch")).say("pause")
    # Left open, with a sealed entry. The method is the tests' own, so its version never changes.
    await (await room.start("pitch", wait="30d")).enter("A sealed pangolin", by="Dee")


async def main():
    target = RELEASES / f"{version('panelist')}.db"
    if target.exists():
        raise SystemExit(f"{target} exists, and a released archive never changes.")
    RELEASES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        async with Room(Path(home)) as room:
            await fill(room)
        with opened(room.config.archive) as db:
            backup(db, target)
            target.with_suffix(".json").write_text(json.dumps(fingerprints(db), indent=2) + "\n")


if __name__ == "__main__":
    asyncio.run(main())
