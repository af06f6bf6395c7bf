"""The parked sessions that stay in memory, so that a long one is not read and replayed for every message."""

from panelist.sessions.state import SessionState

_ROW_BYTES, _VECTOR_BYTES = 1_000, 3_000


class Parked:
    """The most recently parked, up to about a number of bytes."""

    def __init__(self, most: int) -> None:
        self._most, self._total = most, 0
        self._sizes: dict[str, int] = {}

    def add(self, state: SessionState) -> list[str]:
        """Gives those that no longer fit, which may be this one."""
        transcript = state.transcript
        rows = len(transcript.rows) + len(state.steps) + len(state.posts) + len(state.ballots)
        pictures = sum(len(picture.data) for picture in transcript.pictures.values())
        size = rows * _ROW_BYTES + transcript.characters + pictures + len(state.vectors) * _VECTOR_BYTES
        if size > self._most:
            return [state.id]
        self._sizes[state.id], self._total = size, self._total + size
        evicted = []
        while self._total > self._most:
            evicted.append(next(iter(self._sizes)))
            self.discard(evicted[-1])
        return evicted

    def discard(self, session: str) -> None:
        self._total -= self._sizes.pop(session, 0)

    def __contains__(self, session: str) -> bool:
        return session in self._sizes
