"""Starting scheduled sessions.

A session is started before its schedule moves on, under an event id made of the schedule and the time. That id
outlives even the session's erasure, so no crash or change of the clock can start one time twice.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count, takewhile

from panelist import schedules
from panelist.archive.record import credit, gist
from panelist.clock import Timer
from panelist.errors import PanelistError, PlaceGone, UsageError
from panelist.events import Person, Place
from panelist.output import Output
from panelist.schedules import Schedule
from panelist.sessions.finder import Finder
from panelist.sessions.manager import Manager
from panelist.sessions.run import Services
from panelist.sessions.start import Starter
from panelist.sessions.tasks import log
from panelist.state import Status
from panelist.views import Post
from panelist_storage.database import StorageError
from panelist_storage.schedules import pending

Refusal = Callable[[Person, Place], str]

_LOOK_SECONDS = 60.0
"""A timer counts time awake, and not the wall clock, so none is set for longer. It is also the pause after a fault."""
_DAY = 86400.0
_LEFT = "Its owner has left, or can no longer see its channel."
_TOO_LATE = "Panelist, its model or the chat service was unavailable until it was too late."


class Scheduler:
    def __init__(self, services: Services, manager: Manager, finder: Finder, starter: Starter) -> None:
        self._store, self._clock, self._config = services.store, services.clock, services.config
        self._manager, self._finder, self._starter = manager, finder, starter
        self._refusals: dict[str, Refusal] = {}
        self._timers: dict[str, Timer] = {}
        self._busy: set[tuple[str, str]] = set()

    def attach(self, platform: Output, refusal: Refusal) -> None:
        """Only a platform that is being served has schedules. A terminal command never starts one."""
        if platform.resumes and not platform.local:
            self._refusals[platform.name] = refusal
            self._look_soon(platform.name)

    def serves(self, platform: str) -> bool:
        return platform in self._refusals

    async def add(self, new: Schedule) -> Schedule:
        await self._starter.check(new.start(new.id, new.owner))
        saved = await self._store.run(schedules.add, new)
        self._look_soon(new.place.platform)
        return saved

    async def pause(self, one: Schedule) -> Schedule | None:
        return await self._store.run(
            schedules.change, one, lambda now: replace(now, status="paused", due=None) if now.due else now
        )

    async def resume(self, one: Schedule) -> Schedule | None:
        """It goes on from its next time, and does not make up for those that it has missed."""
        if one.status == "on":
            return one
        if (moved := one.from_time(self._clock.now())).due is None:
            raise UsageError("Its time has passed. Remove it, and make another.")
        if isinstance(owner := await self._owner(one), str):
            raise UsageError(f"It cannot resume. {owner}")
        await self._starter.check(one.start(one.id, owner))
        saved = await self._store.run(schedules.change, one, lambda _: replace(moved, note="", untold=0.0))
        self._look_soon(one.place.platform)
        return saved

    async def remove(self, one: Schedule) -> None:
        await self._store.run(schedules.change, one, lambda _: None)

    def _look_soon(self, platform: str) -> None:
        self._manager.errand(self._look(platform))

    async def _look(self, platform: str) -> None:
        now = self._clock.now()
        wakes = [now + _LOOK_SECONDS]
        try:
            if not (waiting := await self._store.run(pending, platform, now + _DAY)):
                return
            for key, due in waiting:
                if due > now:
                    wakes.append(due)
                elif (platform, key) not in self._busy:
                    self._busy.add((platform, key))
                    self._manager.errand(self._attend(platform, key))
        except Exception as error:
            _log_fault("The schedules could not be read", error)
        if earlier := self._timers.get(platform):
            earlier.cancel()
        # The clock may have been set back since `now` was read.
        wake = min(*wakes, self._clock.now() + _LOOK_SECONDS)
        self._timers[platform] = self._clock.call_at(wake, partial(self._look_soon, platform))

    async def _attend(self, platform: str, key: str) -> None:
        """Whatever fails here is still pending at the next look."""
        try:
            one, now = await self._store.run(schedules.read, platform, key), self._clock.now()
            if one and one.due is not None and one.since > now + _DAY:  # The clock was far ahead.
                one = await self._move(one, one.from_time(now))
            if one and one.due is not None and one.due <= now:
                one = await self._move(one, await self._fire(one, one.due, now))
            if one and one.untold:
                await self._tell(one)
        except Exception as error:
            _log_fault(f"Schedule {key} is held up", error)
        finally:
            self._busy.discard((platform, key))

    async def _move(self, old: Schedule, new: Schedule | None) -> Schedule | None:
        """A pause that came meanwhile stands."""
        return await self._store.run(schedules.change, old, lambda now: new if now == old else now)

    async def _fire(self, one: Schedule, due: float, now: float) -> Schedule | None:
        """Deal with the latest time that has come, and give what the schedule then is."""
        table, moved = one.timetable, one.from_time(now)
        moment = max([due, *takewhile(lambda time: time <= now, table.times(due))])
        done = replace(moved, note=one.note if one.untold else "") if table.repeats else None

        def skipped(why: str) -> Schedule:
            log.warning("Schedule %s did not start its session.", one.id)
            return replace(
                moved, note=f"The session of {table.spelt(moment)} did not start. {why}", untold=now
            )

        def stopped(why: str) -> Schedule:
            log.warning("Schedule %s has stopped.", one.id)
            return replace(one, status="stopped", due=None, note=why, untold=now)

        if not (attempt := await self._attempt(one, moment)):
            return done
        if now - moment > (_DAY if moved.due is None else min(_DAY, (moved.due - moment) / 2)):
            return skipped(_TOO_LATE)
        event_id, not_before = attempt
        if now < not_before < now + _DAY:
            return one
        try:
            if isinstance(owner := await self._owner(one), str):
                return stopped(owner)
            if await self._store.run(schedules.read, one.place.platform, one.id) != one:
                return one  # It was paused or removed while the platform was being asked.
            await self._starter.start(one.start(event_id, owner))
        except PlaceGone as gone:
            return stopped(self._config.without_home(str(gone)))
        except UsageError as refused:
            return skipped(self._config.without_home(str(refused)))
        return done

    async def _attempt(self, one: Schedule, moment: float) -> tuple[str, float] | None:
        """The event id to start this time under, and how soon; None if it has started.

        A session whose card could not be posted has failed and spent its id, so each retry waits twice as long.
        """
        not_before = 0.0
        for tries in count():
            event_id = f"schedule/{one.id}/{moment:.0f}/{tries}"
            if not (session := await self._finder.seen(one.place, event_id)):
                break
            row = await self._finder.row(session)
            if not (row and row.status == Status.FAILED and not row.card):
                return None
            not_before = row.created + _LOOK_SECONDS * 2 ** min(tries, 6)
        return event_id, not_before

    async def _owner(self, one: Schedule) -> Person | str:
        """The owner as they are now, or why they may not start it."""
        platform = self._manager.platform(one.place.platform)
        owner = await platform.member(one.place, one.owner.id) if platform.knows_members else one.owner
        if owner is None:
            return _LEFT
        refused = self._refusals[platform.name](owner, one.place)
        return f"Its owner has lost access: {refused}" if refused else owner

    async def _tell(self, one: Schedule) -> None:
        platform = self._manager.platform(one.place.platform)
        lines = (
            f"**Your scheduled {one.method}{' has stopped' * (one.status == 'stopped')}:** "
            + credit([gist(one.topic)]),
            credit([one.note]),
            f"`{platform.slash} schedule` lists your schedules.",
        )
        post = Post(f"{one.id}-{int(one.untold):x}", "\n".join(lines), kind="notice", created=one.untold)
        try:
            await platform.alert(one.place, one.owner.id, post, openly=False)
        except PlaceGone as gone:
            log.warning("The owner of schedule %s cannot be reached: %s", one.id, gone)
        await self._store.run(
            schedules.change, one, lambda now: replace(now, untold=0.0) if now.untold == one.untold else now
        )


def _log_fault(what: str, error: Exception) -> None:
    trace = None if isinstance(error, StorageError | PanelistError) else error
    log.error("%s, and will be retried in %g s: %s", what, _LOOK_SECONDS, error, exc_info=trace)
