"""Panelist, with its journal on disk, its caps checked, and every post and card drawn."""

import asyncio
import tempfile
from pathlib import Path

import rounds
from workload import MODEL, TOPIC, arguments, measure

from panelist import Config, Panelist
from panelist.config import ModelChoice, Provider
from panelist.events import Person, Place, Start
from panelist.registry import Registry
from panelist.testing.chat import MemoryChat


class Chat(MemoryChat):
    card_interval = 2.0

    def preview(self, *_: object) -> None:
        """Keeping every token's preview would measure the list that they are kept in."""


async def main(home: Path) -> None:
    url, sessions = arguments()
    config = Config(home, ModelChoice("bench", MODEL), providers={"bench": Provider(url, concurrency=1000)})
    async with Panelist(config, registry=Registry(extra=[rounds])) as app:
        await app.attach(chat := Chat())

        async def converse(number: int) -> None:
            host, place = (
                Person(f"p{number}", "Host", trusted=True),
                Place(chat.name, f"s{number // 100}", "c"),
            )
            session = await app.router.start(
                Start(str(number), place, host, "rounds", TOPIC.format(number=number))
            )
            record = await app.manager.settled(session)
            assert record.row.status == "finished", record.row.reason

        await measure(converse, sessions)


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(Path(folder)))
