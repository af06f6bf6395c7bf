"""A saved call's exact prompt, put back together from its pieces."""

from collections.abc import Callable, Iterable

from panelist.archive.record import REMOVED, Record
from panelist_storage.rows import PieceRow


def speller(record: Record, pieces: Iterable[PieceRow]) -> Callable[[str], str]:
    """Gives the text of a call's `system` or `user`. That may hold sealed words: see `keeps_secrets`."""

    def words(piece: PieceRow) -> str:
        if piece.turn is None:
            return ""
        if record.turns[piece.turn].removed:
            return REMOVED
        return record.wordings[piece.turn][piece.version or 0][piece.start : piece.stop]

    texts = {piece.number: piece.text + words(piece) for piece in pieces}

    def spell(runs: str) -> str:
        ends = (run.split("-") for run in runs.split(",") if run)
        return "".join(texts[n] for run in ends for n in range(int(run[0]), int(run[-1]) + 1))

    return spell
