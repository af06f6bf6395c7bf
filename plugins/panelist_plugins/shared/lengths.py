"""How long feedback on a piece should be."""

from panelist import Session, Turn

_BYTES_A_LENGTH = 4_200
"""Each 700 words or so of a piece earn it another `length` of feedback."""
_FEWEST_LENGTHS, _MOST_LENGTHS = 2, 5


def feedback_words(session: Session, piece: Turn) -> int:
    lengths = min(_FEWEST_LENGTHS + len(piece.text.encode()) / _BYTES_A_LENGTH, _MOST_LENGTHS)
    return int(round(session.options.length * lengths, -1))
