"""What a model's tokens cost: as its server reports, else as its server lists, else by the price table."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from typing import Any

from panelist.models.addresses import is_local

ONLY_HOSTED = re.compile(r"gpt-\d|o\d\b|claude|gemini|grok", re.IGNORECASE)


@dataclass(frozen=True)
class Tokens:
    """Those read from the cache, and those stored in it, are among `read`."""

    read: int
    written: int
    cached: int = 0
    stored: int = 0


@dataclass(frozen=True)
class Rates:
    """In dollars a token."""

    input: float
    output: float
    cached: float
    stored: float

    def cost(self, tokens: Tokens) -> float:
        fresh = tokens.read - tokens.cached - tokens.stored
        caching = tokens.cached * self.cached + tokens.stored * self.stored
        return fresh * self.input + caching + tokens.written * self.output


_USUAL_SHAPE = Rates(1, 5, 1, 1)
"""For sharing out a reported cost, where nothing gives the rates: output costs about five times input."""


@dataclass(frozen=True)
class Listed:
    """A row of the price table. Its rates are asked for each time, since some change with the hour."""

    context: int | None = None
    rates: Callable[[], Rates | None] = lambda: None


class Tariff:
    """One model's prices. Reported costs correct them, so that later calls reserve enough."""

    def __init__(self, entry: Mapping[str, Any], listed: Listed, *, remote: bool = False) -> None:
        """`entry` is the model's in /models, where OpenRouter gives its rates."""
        self._may_charge = remote or "pricing" in entry
        self._own, self._listed = None, listed
        if isinstance(pricing := entry.get("pricing"), Mapping):
            self._own = _rates(
                *map(pricing.get, ("prompt", "completion", "input_cache_read", "input_cache_write"))
            )
        self._reported = self._expected = 0.0

    @property
    def rates(self) -> Rates | None:
        known = self._known()
        if not self._expected:
            return known
        factor = max(self._reported / self._expected, 1 if known else 0)
        return Rates(*(rate * factor for rate in astuple(known or _USUAL_SHAPE)))

    @property
    def in_doubt(self) -> bool:
        """Whether calls may cost money, though the price table does not say how much."""
        return self._may_charge and not self._listed.rates()

    def settle(self, tokens: Tokens, reported: object) -> float | None:
        """The cost of one attempt, given any `usage.cost`. None if it is unknown."""
        if (dollars := _dollars(reported)) is None:
            return rates.cost(tokens) if (rates := self.rates) else None
        self._reported += dollars
        self._expected += (self._known() or _USUAL_SHAPE).cost(tokens)
        return dollars

    def _known(self) -> Rates | None:
        return self._own or self._listed.rates()


def look_up(url: str, model: str) -> Listed:
    """Slow the first time. An open model's price depends on who serves it, so its name alone is not enough."""
    model = model.removeprefix("models/")  # As Gemini lists them.
    by_name = bool(ONLY_HOSTED.match(model))
    if is_local(url) and not by_name:
        return Listed()
    from genai_prices.data_snapshot import get_snapshot

    for address in (url, None) if by_name else (url,):
        try:
            _, row = get_snapshot().find_provider_model(model, None, None, address)
        except LookupError:
            continue
        return Listed(row.context_window, lambda: _in_table(row.get_prices(_now())))  # noqa: B023
    return Listed()


def _now() -> datetime:
    return datetime.now(UTC)


def _in_table(prices: Any) -> Rates | None:
    """A tiered rate counts at its base: the higher tiers begin at prompts far longer than ours."""
    rates = (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok, prices.cache_write_mtok)
    return _rates(*(None if rate is None else float(getattr(rate, "base", rate)) / 1e6 for rate in rates))


def _rates(*given: object) -> Rates | None:
    reading, writing, cached, stored = map(_dollars, given)
    if reading is None or writing is None:
        return None
    return Rates(reading, writing, reading if cached is None else cached, stored or reading)


def _dollars(value: object) -> float | None:
    """None for what is no price, such as the -1 by which OpenRouter says that it varies."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        dollars = float(value)
    except (ValueError, OverflowError):
        return None
    return dollars if math.isfinite(dollars) and dollars >= 0 else None
