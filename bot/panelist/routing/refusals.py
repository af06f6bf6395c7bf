"""Who has lately been told that they may not use the bot. A reply to each message would let them flood a channel."""

from panelist.clock import Clock
from panelist.events import Said

_QUIET_SECONDS = 600


class Refusals:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._told: dict[tuple[str, ...], float] = {}

    def is_news(self, said: Said, reason: str) -> bool:
        now, key = self._clock.now(), (said.place.platform, said.place.channel, said.person.id, reason)
        if self._told.get(key, 0.0) > now:
            return False
        self._told = {other: until for other, until in self._told.items() if until > now}
        self._told[key] = now + _QUIET_SECONDS
        return True
