"""How long the embedded model takes to show the first words of a brainstorm, once it is downloaded."""

import asyncio
import tempfile
import time
from pathlib import Path

from panelist import Config, Panelist
from panelist.config import Local
from panelist.events import Person, Place, Start
from panelist.testing.chat import MemoryChat
from panelist.views import Preview


class Watcher(MemoryChat):
    def __init__(self) -> None:
        super().__init__()
        self.written = asyncio.Event()

    def preview(self, place: Place, preview: Preview) -> None:
        if preview.text:
            self.written.set()


async def main(home: Path) -> None:
    began = time.perf_counter()
    async with Panelist(Config(home, local=Local("smollm2-1.7b"))) as app:
        await app.attach(chat := Watcher())
        host, place = Person("host", "Host", trusted=True), Place(chat.name, "space", "channel")
        topic = "How can a town library get more teenagers through the door?"
        await app.router.start(Start("1", place, host, "brainstorm", topic, {"wait": "0"}))
        loaded = time.perf_counter()
        await chat.written.wait()
        print(f"Loaded in {loaded - began:.1f} s; first text {time.perf_counter() - loaded:.1f} s later")


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(Path(folder)))
