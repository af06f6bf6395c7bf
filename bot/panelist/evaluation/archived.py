"""The work of sessions that people have already held."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from panelist.archive import lookup
from panelist.archive.record import Record
from panelist.archive.sketches import is_sketch
from panelist.errors import UsageError
from panelist.evaluation.runner import work_of
from panelist.evaluation.scores import Work
from panelist.evaluation.tasks import Task
from panelist.metrics import Kind
from panelist.models import Picture
from panelist_storage import listings
from panelist_storage.database import opened

ARCHIVE = "archive"
_NEWEST = 100_000


def kind_of(method: str) -> Kind:
    kinds: dict[str, Kind] = {"cocreate": "captions", "review": "stories", "teach": "stories"}
    return kinds.get(method, "ideas")


def archived_works(path: Path, ids: Sequence[str], methods: Sequence[str], most: int | None) -> list[Work]:
    """The named sessions, or else the newest finished ones of these methods (or of any) that hold items."""
    if not path.exists():
        raise UsageError(f"There is no archive at {path} yet. Hold a session first.")
    works: list[Work] = []
    with opened(path) as db:
        newest = (row for row in listings.newest(db, 0 if ids else _NEWEST) if row.status == "finished")
        wanted = [lookup.identify(db, typed) for typed in ids]
        for session in dict.fromkeys(
            wanted or (row.id for row in newest if row.method in methods or not methods)
        ):
            saved = lookup.whole(db, session)
            record = Record(saved)
            work = work_of(record.row.method, Task(record.topic), [record], kind_of(record.row.method))
            if work.items:
                shown = (
                    p for p in saved.pictures if record.show(p.turn) and not is_sketch(record.turns[p.turn])
                )
                works.append(replace(work, pictures=tuple(Picture(p.media_type, p.content) for p in shown)))
            elif ids:
                raise UsageError(
                    f"Session {session} has nothing to score: it is {record.row.status}, with no items."
                )
            if len(works) == most:
                break
    if not works:
        raise UsageError(
            f"The archive has no finished {' or '.join(methods)} session to score.".replace("  ", " ")
        )
    return works
