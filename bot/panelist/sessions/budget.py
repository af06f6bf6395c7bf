"""Spending caps, checked before each call.

A call reserves the most that it could cost, so that concurrent calls cannot pass a cap between them.
Ordinary calls stop short of a cap; what is left is for the closing calls that give a session its result.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

from panelist.clock import Clock
from panelist.config import Cap, Caps
from panelist.errors import PanelistError
from panelist_storage import journal
from panelist_storage.rows import SessionRow, SpendRow
from panelist_storage.store import Store

ORDINARY_SHARE = 0.8


class CapReached(PanelistError):
    pass


@dataclass
class Account:
    """What has been spent or reserved under one cap."""

    title: str
    cap: Cap
    tokens: int
    dollars: float
    day: str = ""
    scope: str = ""

    def check(self, tokens: int, dollars: float, *, closing: bool = False) -> None:
        share = 1.0 if closing else ORDINARY_SHARE
        if self.cap.tokens and self.tokens + tokens > self.cap.tokens * share:
            raise CapReached(f"{self.title} is near its cap of {self.cap.tokens:,} tokens.")
        if self.cap.dollars and self.dollars + dollars > self.cap.dollars * share:
            raise CapReached(f"{self.title} is near its cap of ${self.cap.dollars:.2f}.")


class Reservation:
    def __init__(self, accounts: list[Account], tokens: int, dollars: float, *, closing: bool) -> None:
        for account in accounts:
            account.check(tokens, dollars, closing=closing)
        self._accounts, self._tokens, self._dollars = accounts, 0, 0.0
        self.settle(tokens, dollars)

    def settle(self, tokens: int, dollars: float) -> list[SpendRow]:
        """Replace what was reserved by what was spent, and give the rows that record it."""
        for account in self._accounts:
            account.tokens += tokens - self._tokens
            account.dollars += dollars - self._dollars
        self._tokens, self._dollars = tokens, dollars
        return [SpendRow(a.day, a.scope, tokens, dollars) for a in self._accounts if a.scope and tokens]


class Budget:
    """The daily accounts. A day runs from midnight UTC, and a session's calls count against its host."""

    def __init__(self, caps: Caps, store: Store, clock: Clock) -> None:
        self._caps, self._store, self._clock = caps, store, clock
        self._day = ""
        self._accounts: dict[str, Account] = {}

    async def accounts(self, session: SessionRow) -> list[Account]:
        day = datetime.fromtimestamp(self._clock.now(), UTC).date().isoformat()
        if day != self._day:
            self._day, self._accounts = day, {}
        today = self._accounts
        wanted = {
            f"person:{session.platform}:{session.host_id}": (
                "The host's spending today",
                self._caps.person_day,
            )
        }
        if session.space:
            wanted[f"space:{session.platform}:{session.space}"] = (
                "This server's spending today",
                self._caps.space_day,
            )
        for scope, (title, cap) in wanted.items():
            if scope not in today:
                tokens, dollars = await self._store.run(journal.spent, day, scope)
                today.setdefault(scope, Account(title, cap, tokens, dollars, day, scope))
        return [today[scope] for scope in wanted]
