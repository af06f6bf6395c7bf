"""What one call has spent, over all of its attempts."""

from dataclasses import replace

from panelist.models import Completion, Meter
from panelist.models.prices import Tokens


class Bill:
    def __init__(self, meter: Meter | None = None) -> None:
        self._meter = meter
        self._attempts: list[tuple[Tokens, float | None]] = []
        self.failure = ""
        """Why the last attempt failed, to be told if there is no money for another."""

    def allows(self, tokens: int, dollars: float | None) -> bool:
        return self._meter is None or self._meter.allow(tokens, dollars or 0.0)

    def add(self, tokens: Tokens, dollars: float | None) -> None:
        self._attempts.append((tokens, dollars))
        if self._meter:
            self._meter.charge(tokens.read + tokens.written, dollars or 0.0)

    def added_to(self, completion: Completion) -> Completion:
        costs = [dollars for _, dollars in self._attempts if dollars is not None]
        return replace(
            completion,
            input_tokens=sum(tokens.read for tokens, _ in self._attempts),
            output_tokens=sum(tokens.written for tokens, _ in self._attempts),
            cached_tokens=sum(tokens.cached for tokens, _ in self._attempts),
            cost=sum(costs) if costs else None,
        )
