"""How well a brainstorm merges people's duplicates, against the key points that people matched them to.

    python benchmarks/quality/merging.py FOLDER [--plain]

FOLDER holds the development files of IBM/KPA_2021_shared_task. The model is the configured one; `--plain`
merges as a small model's brainstorm does, by embeddings alone.
"""

import argparse
import asyncio
import csv
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from random import Random

from panelist import Author, Result, Session, method
from panelist.events import Start
from panelist.files.settings import load_config
from panelist.models.pool import ModelPool
from panelist.testing import Room
from panelist_plugins.brainstorm import brainstorm
from panelist_plugins.brainstorm.sifter import sift

Row = dict[str, str]


def read(folder: Path, name: str) -> list[Row]:
    with (folder / f"{name}_dev.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


async def merged(topic: str, rows: list[Row], plain: bool) -> list[list[str]]:
    """The ids of the arguments, in the groups that they were put in."""

    @method(panel=["chair"], options=brainstorm.options)
    async def merging(session: Session) -> Result:
        people = ((row, Author(row["arg_id"], "", "person")) for row in rows)
        sent = [await session.note(who.id, row["argument"], by=who, audience="sealed") for row, who in people]
        ids = {turn.number: turn.author.id for turn in sent}
        ideas = (await sift(session, "sift", sent)).ideas
        return Result(
            "Done.", data={"groups": [[ids[n] for n in (one.number, *one.merged)] for one in ideas]}
        )

    with tempfile.TemporaryDirectory() as home:
        room = Room(Path(home))
        room.config = replace(load_config(), home=Path(home))
        async with room:
            room.models = ModelPool(room.config)
            await room.install(merging)
            question = f"What are the arguments for and against this? {topic}"
            start = Start(
                "start", room.place, room.person("Host"), "merging", question, {"frame": str(not plain)}
            )
            record = await room.app.manager.settled(await room.app.router.start(start))
            return list(record.result()["data"]["groups"])


async def main(folder: Path, plain: bool) -> None:
    arguments, points, topics = read(folder, "arguments"), defaultdict(set), defaultdict(list)
    for label in read(folder, "labels"):
        if label["label"] == "1":
            points[label["arg_id"]].add(label["key_point_id"])
    Random(0).shuffle(arguments)
    for row in arguments:
        topics[row["topic"]].append(row)
    found = await asyncio.gather(*(merged(topic, rows, plain) for topic, rows in topics.items()))
    groups = [group for own in found for group in own]

    stance = {row["arg_id"]: row["stance"] for row in arguments}
    pairs = [pair for group in groups for pair in combinations(group, 2)]
    judged = [(a, b) for a, b in pairs if points[a] and points[b]]
    right = sum(bool(points[a] & points[b]) for a, b in judged)
    true = sum(bool(points[a] & points[b]) for a, b in combinations(stance, 2))
    print(f"{len(arguments)} arguments, {len(arguments) - sum(map(len, groups))} held, {len(groups)} ideas")
    print(f"precision {right / len(judged):.2f} of {len(judged)} pairs that both have a key point")
    print(
        f"precision {right / len(pairs):.2f} of all {len(pairs)} pairs; recall {right / true:.2f} of {true}"
    )
    print(f"{sum(stance[a] != stance[b] for a, b in pairs)} pairs take opposite sides")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plain", action="store_true")
    asyncio.run(main(**vars(parser.parse_args())))
