"""Spending caps, checked before each call.

A call reserves the most that it could cost, so that concurrent calls cannot pass a cap between them. Most
cost far less, so a call that only others' reservations keep out waits for them and is not refused.
Ordinary calls stop short of a cap; what is left is for the closing calls that give a session its result.
While any spending is unsaved, nothing more is reserved: a reply that cannot be saved would be paid for again.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from panelist import limits
from panelist.clock import Clock
from panelist.config import Cap, Caps
from panelist.errors import PanelistError
from panelist.events import Place
from panelist.preferences import tightest
from panelist.spaces import Spaces
from panelist_storage import tables
from panelist_storage.database import Database
from panelist_storage.rows import CallRow, SpendRow
from panelist_storage.store import Store

ORDINARY_SHARE = 0.8

AFRESH = "It starts afresh at midnight UTC, unless it is raised."


class CapReached(PanelistError):
    pass


class TooFast(CapReached):
    """It passes within a minute, unlike a day's cap."""


@dataclass
class Account:
    """What has been spent under one cap, and what calls in flight have reserved."""

    title: str
    cap: Cap
    tokens: int
    dollars: float
    day: str = ""
    """For a session's own account, the session's id."""
    scope: str = ""
    reserved_tokens: int = 0
    reserved_dollars: float = 0.0
    freed: asyncio.Event = field(default_factory=asyncio.Event)

    def has_room(self, tokens: int, dollars: float, *, closing: bool = False) -> bool:
        """False while others' reservations are in the way. Raises `CapReached` if what is spent is."""
        if passed := self._passed(tokens, dollars, closing):
            how = "has reached" if self._passed(0, 0.0, closing=True) else "is near"
            raise CapReached(f"{self.title} {how} its cap of {passed}.")
        return not self._passed(tokens + self.reserved_tokens, dollars + self.reserved_dollars, closing)

    def hold(self, tokens: int, dollars: float) -> None:
        """Add to what is reserved, or take from it. The last to leave clears any error of rounding."""
        self.reserved_tokens += tokens
        self.reserved_dollars = self.reserved_dollars + dollars if self.reserved_tokens else 0.0

    def can_stretch(self, held: "Reservation", tokens: int, dollars: float, *, closing: bool) -> bool:
        """Whether a call in flight may go on to need this much. It cannot wait, so it may use the margin."""
        in_all = (self.reserved_tokens - held.tokens + tokens, self.reserved_dollars - held.dollars + dollars)
        return not (self._passed(tokens, dollars, closing) or self._passed(*in_all, closing=True))

    def _passed(self, tokens: int, dollars: float, closing: bool) -> str:
        return _limit_passed(self.cap, self.tokens + tokens, self.dollars + dollars, closing)


def covers(cap: Cap, tokens: int, dollars: float) -> bool:
    """Whether ordinary calls may spend this much in all under it."""
    return not _limit_passed(cap, tokens, dollars, closing=False)


def _limit_passed(cap: Cap, tokens: int, dollars: float, closing: bool) -> str:
    share = 1.0 if closing else ORDINARY_SHARE
    if cap.tokens and tokens > cap.tokens * share:
        return f"{cap.tokens:,} tokens"
    return f"${cap.dollars:.2f}" if cap.dollars and dollars > cap.dollars * share else ""


@dataclass(frozen=True)
class Reservation:
    accounts: list[Account]
    tokens: int
    dollars: float

    def settle(self, tokens: int, dollars: float) -> list[SpendRow]:
        """Replace what was reserved by what was spent, and give the rows that record it."""
        for account in self.accounts:
            account.hold(-self.tokens, -self.dollars)
            account.tokens += tokens
            account.dollars += dollars
            account.freed.set()
        kept = (account for account in self.accounts if account.scope and tokens)
        return [SpendRow(account.day, tables.alias(account.scope), tokens, dollars) for account in kept]


def scope_of(kind: str, platform: str, *ids: str) -> str:
    return ":".join([kind, platform, *ids])


class Budget:
    """The daily accounts. A day runs from midnight UTC."""

    def __init__(self, caps: Caps, store: Store, clock: Clock, spaces: Spaces) -> None:
        self.caps, self._store, self._clock, self._spaces = caps, store, clock, spaces
        self._day = ""
        self._requests: dict[tuple[str, str], deque[float]] = {}
        self._accounts: dict[str, Account] = {}
        self._unsaved: list[SpendRow] = []
        self._catching_up = asyncio.Lock()

    def owe(self, rows: Iterable[SpendRow]) -> None:
        """Keep spending that could not be saved, for `catch_up`."""
        self._unsaved += rows

    async def record(self, rows: list[SpendRow]) -> None:
        """Save spending that is no session's."""
        await self._save(tables.create, rows)

    async def catch_up(self) -> None:
        """Save what is owed. Raises `StorageError` while the archive has no room for more."""

        def save(db: Database, rows: list[SpendRow]) -> None:
            tables.create(db, rows)
            tables.prove_room(db)

        async with self._catching_up:
            if rows := self._unsaved:
                self._unsaved = []
                await self._save(save, rows)

    def pace(self, place: Place, person: str) -> None:
        """Count one request that calls the model, or raise `CapReached` if this person is making too many."""
        now, recent = self._clock.now(), self._requests.setdefault((place.platform, person), deque())
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= limits.REQUESTS_A_MINUTE:
            raise TooFast(f"That is over {limits.REQUESTS_A_MINUTE} requests in a minute. Wait a little.")
        recent.append(now)

    def session_cap(self, place: Place) -> Cap:
        rules = self._spaces.rules(place)
        return tightest(self.caps.session, rules.server.session, rules.channel.session)

    async def accounts(self, place: Place, person: str) -> dict[str, Account]:
        """The "person" and, in a server, "space", "channel" and, if its admin has capped each, "member"."""
        day = datetime.fromtimestamp(self._clock.now(), UTC).date().isoformat()
        if day != self._day:
            self._day, self._accounts = day, {}
            self._requests.clear()
        today, caps, rules, platform = self._accounts, self.caps, self._spaces.rules(place), place.platform
        wanted = {scope_of("person", platform, person): ("This person's spending today", caps.person_day)}
        if place.space:
            server = tightest(caps.space_day, rules.server.day)
            wanted[scope_of("space", platform, place.space)] = ("This server's spending today", server)
            wanted[scope_of("channel", platform, place.channel)] = (
                "This channel's spending today",
                rules.channel.day,
            )
        if (each := rules.server.person_day) != Cap():
            wanted[scope_of("member", platform, place.space, person)] = (
                "This person's spending here today",
                each,
            )
        for scope, (title, cap) in wanted.items():
            if scope not in today:
                tokens, dollars = await self._store.run(tables.spent, day, scope)
                today.setdefault(scope, Account(title, cap, tokens, dollars, day, scope))
            today[scope].cap = cap
        return {scope.partition(":")[0]: today[scope] for scope in wanted}

    async def _save(self, job: Callable[[Database, list[SpendRow]], None], rows: list[SpendRow]) -> None:
        saving = self._store.run(job, rows)
        saving.add_done_callback(lambda _: self.owe(rows if saving.exception() else ()))
        await asyncio.shield(saving)


class OwnAccounts:
    """A session's method has the session's cap to itself, and so has each request for an action."""

    def __init__(
        self,
        session: str,
        spent: Mapping[str, tuple[int, float]],
        calls: Sequence[CallRow],
    ) -> None:
        self._session, self._spent, self._calls = session, spent, calls
        self._accounts: dict[int | None, Account] = {}

    def of(self, request: int | None, save: Callable[[SpendRow], object]) -> Account:
        """`request` is None for the method."""
        if request not in self._accounts:
            scope, title = f"@{request or ''}", "This request" if request else "This session"
            if not (spent := self._spent.get(tables.alias(scope))):
                # Release 0.1.0 kept no total, so its saved calls make one. A guest's answers are not the host's.
                own = [] if request else [c for c in self._calls if not c.key.startswith(("@", "/answer/"))]
                spent = sum(c.input_tokens + c.output_tokens for c in own), sum(c.cost or 0.0 for c in own)
                if own:
                    save(SpendRow(self._session, tables.alias(scope), *spent))
            self._accounts[request] = Account(title, Cap(), *spent, self._session, scope)
        return self._accounts[request]


@dataclass(frozen=True)
class Payer:
    """A method's calls count against its session and its host; an action's against itself and its asker."""

    budget: Budget
    own: Account | None
    place: Place
    person: str

    async def reserve(self, tokens: int, dollars: float, *, closing: bool) -> Reservation:
        """Raises `CapReached` if what has been spent leaves no room, or `StorageError` if it cannot be saved."""
        await self.budget.catch_up()
        if self.own:  # An admin may have changed it since the last call.
            self.own.cap = self.budget.session_cap(self.place)
        daily = await self.budget.accounts(self.place, self.person)
        accounts = [*filter(None, [self.own]), *daily.values()]
        while crowded := [one for one in accounts if not one.has_room(tokens, dollars, closing=closing)]:
            crowded[0].freed.clear()
            await crowded[0].freed.wait()
        for account in accounts:
            account.hold(tokens, dollars)
        return Reservation(accounts, tokens, dollars)
