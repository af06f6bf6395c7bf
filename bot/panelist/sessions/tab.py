"""One call's reservation, as the `Meter` through which each of its attempts is allowed and charged."""

from collections.abc import Callable
from dataclasses import dataclass

from panelist.sessions.budget import Reservation
from panelist_storage.rows import SpendRow


@dataclass
class Tab:
    held: Reservation
    closing: bool
    save: Callable[[SpendRow], object]
    tokens: int = 0
    dollars: float = 0.0
    """What its attempts have been charged."""
    _metered: bool = False
    _charged: bool = False

    def allow(self, tokens: int, dollars: float) -> bool:
        held, self._metered = self.held, True
        if not self._charged and tokens <= held.tokens and dollars <= held.dollars:
            return True
        if not all(one.can_stretch(held, tokens, dollars, closing=self.closing) for one in held.accounts):
            return False
        for account in held.accounts:
            account.hold(tokens - held.tokens, dollars - held.dollars)
        self.held = Reservation(held.accounts, tokens, dollars)
        return True

    def charge(self, tokens: int, dollars: float) -> None:
        """The reservation stands, since another attempt may follow."""
        self._charged, self.tokens, self.dollars = True, self.tokens + tokens, self.dollars + dollars
        self._settle(Reservation(self.held.accounts, 0, 0.0), tokens, dollars)

    def close(self, tokens: int, dollars: float) -> None:
        """Give back the reservation. The sum is charged only for a model that ignored the meter, as fakes do."""
        self._settle(self.held, *((0, 0.0) if self._metered else (tokens, dollars)))

    def _settle(self, reservation: Reservation, tokens: int, dollars: float) -> None:
        for row in reservation.settle(tokens, dollars):
            self.save(row)
