"""Prompts, stored as pieces that point at turns, and put back together."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from panelist.archive.record import MASK, REMOVED, Record
from panelist_storage.rows import PieceRow


class Piece(NamedTuple):
    """Literal text, and then `[start:stop]` of a version of a turn, if there is one."""

    text: str
    turn: int | None = None
    version: int | None = None
    start: int | None = None
    stop: int | None = None


class Pieces:
    """A session's pieces, each stored once however many prompts hold it."""

    def __init__(self, session: str, stored: Iterable[PieceRow], save: Callable[[PieceRow], None]) -> None:
        self._session, self._save = session, save
        self._numbers = {Piece(p.text, p.turn, p.version, p.start, p.stop): p.number for p in stored}

    def store(self, pieces: Sequence[Piece]) -> str:
        """Gives them as runs of numbers, such as "0-12,15"."""
        runs: list[list[int]] = []
        for piece in pieces:
            if (number := self._numbers.get(piece)) is None:
                number = self._numbers[piece] = len(self._numbers)
                self._save(PieceRow(self._session, number, *piece))
            if runs and runs[-1][1] == number - 1:
                runs[-1][1] = number
            else:
                runs.append([number, number])
        return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def blacked_out(record: Record, turn: int) -> str:
    """A turn's words if a copy has been taken out of them, in which case no earlier wording may be read."""
    versions = record.wordings[turn]
    return versions[-1] if versions[1:] and MASK in versions[-1] else ""


def prompt_reader(record: Record, pieces: Iterable[PieceRow]) -> Callable[[str], str]:
    """Gives the text of a call's `system` or `user`. That may hold sealed words: see `keeps_secrets`."""

    def words(piece: PieceRow) -> str:
        if piece.turn is None:
            return ""
        if record.turns[piece.turn].removed:
            return REMOVED
        text = blacked_out(record, piece.turn) or record.wordings[piece.turn][piece.version or 0]
        return text[piece.start : piece.stop]

    texts = {piece.number: piece.text + words(piece) for piece in pieces}

    def read(runs: str) -> str:
        ends = (run.split("-") for run in runs.split(",") if run)
        return "".join(texts[n] for run in ends for n in range(int(run[0]), int(run[-1]) + 1))

    return read
