"""What a critique found in one piece."""

from collections.abc import Sequence
from dataclasses import dataclass

from panelist import Turn
from panelist_plugins.critique.quotations import rating

_MOST_NAMED = 6


@dataclass(frozen=True)
class Report:
    piece: Turn
    reviews: Sequence[Turn]
    unread: int
    """How many parts no persona reviewed."""
    changes: Turn | None = None
    disagreement: Turn | None = None
    letter: Turn | None = None
    """All of the advice as one text, in place of those two."""

    @property
    def ratings(self) -> list[float]:
        return [value for value in map(rating, self.reviews) if value]

    def in_a_line(self) -> str:
        return " · ".join(filter(None, (self._heading, self._rated, self._gaps)))

    def in_full(self) -> str:
        lines = [
            self._heading,
            f"{self.letter.ref}\n\n*Letter by {self.letter.byline}*\n" if self.letter else "",
        ]
        if self.changes:
            lines.append(f"**What to change**\n{self.changes.ref}")
        if self.disagreement:
            lines.append(f"**Where reviewers differ**\n{self.disagreement.ref}")
        lines.append(self._rated)
        if len(self.reviews) <= _MOST_NAMED:
            lines.append(" · ".join(f"Review {n}: {turn.byline}" for n, turn in enumerate(self.reviews, 1)))
        return "\n".join(filter(None, (*lines, self._gaps)))

    @property
    def _heading(self) -> str:
        return f"**{self.piece.label}** {self.piece.gist}" if self.piece.label else ""

    @property
    def _rated(self) -> str:
        if not (ratings := self.ratings):
            return ""
        low, high = min(ratings), max(ratings)
        return f"Rated {low:g}/5" if low == high else f"Rated from {low:g}/5 to {high:g}/5"

    @property
    def _gaps(self) -> str:
        if not self.reviews:
            return "No review came."
        return f"⚠️ The panel left {self.unread} of its parts unread." if self.unread else ""
