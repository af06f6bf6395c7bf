"""A session that someone has asked for at a later time, or on a repeat, and how it is kept."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Person, Place, Start
from panelist.timetable import Timetable
from panelist_storage import schedules, tables
from panelist_storage.database import Database


@dataclass(frozen=True)
class Schedule:
    id: str
    place: Place
    owner: Person
    """As they were when they made it."""
    method: str
    topic: str
    options: Mapping[str, str]
    timetable: Timetable
    made: float
    since: float
    """What the clock read when `due` was worked out."""
    due: float | None
    """The first time that has not been dealt with. None unless it is on."""
    status: Literal["on", "paused", "stopped"] = "on"
    note: str = ""
    """Why it stopped, or why its last time came to nothing."""
    untold: float = 0.0
    """When the note was written, until its owner has been sent it."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        owner = Person(**data["owner"] | {"roles": frozenset(data["owner"]["roles"])})
        parts = {"place": Place(**data["place"]), "owner": owner, "timetable": Timetable(**data["timetable"])}
        return cls(**{**data, **parts})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"owner": asdict(self.owner) | {"roles": sorted(self.owner.roles)}}

    def start(self, event_id: str, owner: Person) -> Start:
        return Start(event_id, self.place, owner, self.method, self.topic, self.options)

    def from_time(self, now: float) -> "Schedule":
        """On, and waiting for its next time; or stopped, if it has none."""
        due = self.timetable.next(now)
        return replace(self, since=now, due=due, status="stopped" if due is None else "on")


def read(db: Database, platform: str, key: str) -> Schedule | None:
    data = tables.setting(db, schedules.scope(platform), key)
    return Schedule.from_json(data) if data else None


def in_space(db: Database, place: Place) -> list[Schedule]:
    return [Schedule.from_json(data) for data in schedules.in_space(db, place.platform, place.space)]


def add(db: Database, new: Schedule) -> Schedule:
    """A request that is delivered twice makes one."""
    others = in_space(db, new.place)
    own = [one for one in others if one.owner.id == new.owner.id]
    if repeat := next((one for one in own if one.id == new.id), None):
        return repeat
    if len(own) >= limits.SCHEDULES_A_PERSON:
        raise UsageError(f"You have {len(own)} schedules here, which is the limit. Remove one first.")
    if read(db, new.place.platform, new.id):
        raise UsageError("That could not be given an id of its own. Send it again.")
    tables.set_setting(db, schedules.scope(new.place.platform), new.id, new.to_json())
    return new


def change(db: Database, old: Schedule, how: Callable[[Schedule], Schedule | None]) -> Schedule | None:
    """Change it as it is now, so that one that has been removed stays so. `how` gives None to remove it."""
    platform = old.place.platform
    new = how(current) if (current := read(db, platform, old.id)) else None
    tables.set_setting(db, schedules.scope(platform), old.id, new and new.to_json())
    return new
