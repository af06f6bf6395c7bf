"""Condensing a long conversation, so that a message costs about the same however many came before it."""

from collections.abc import Iterator, Sequence

from panelist.models import context, count_tokens
from panelist.sessions.job import Job
from panelist.sessions.persona_turns import ask
from panelist.sessions.question import Question
from panelist.sessions.transcript import Transcript
from panelist.state import Kind
from panelist.turns import Turn

NOTES = (
    "Write notes on the conversation so far, which will stand in for it from now on. Carry over all that still "
    "matters from your earlier notes, if there are any. First keep what people have said, with their names: facts, "
    "figures, wishes, choices, and what they turned down. Then the panel's main proposals, and what is still open."
)
LABEL = "Notes on the earlier talk, by"
_WORDS, _SMALL_WORDS = 250, 100
_MOST_TOKENS, _KEPT_TOKENS, _KEPT_TURNS = 1_500, 500, 3
"""Past the first, all but the newest turns are condensed. "Make it shorter" needs those word for word."""
_REREAD_TOKENS = 6_000
"""The most that is read again after a deletion, so that deleting cannot use up a session."""


async def condense(job: Job, key: str, said: Sequence[Turn]) -> list[Turn]:
    transcript = job.state.transcript
    if not (plan := await job.step(key, "condense", lambda: _plan(transcript, said))):
        return list(said)
    cut, old = plan[0], [transcript.current(number) for number in plan[1]]
    words = _SMALL_WORDS if job.state.setup.small else _WORDS
    notes = await ask(
        job,
        Question(
            f"{key}//notes",
            job.seats.chair,
            NOTES,
            job.phase,
            seeing=old,
            parents=old,
            audience="backstage",
            kind=Kind.DIGEST,
            label=LABEL,
            words=words,
        ),
    )
    if not notes:
        return list(said)
    changed = (turn for turn in old if transcript.rows[turn.number].removed or not _stands(transcript, turn))
    if any(changed) and not transcript.rows[notes.number].removed:  # While the chair was writing.
        transcript.remove(notes.number)
    return [notes, *said[cut:]]


def _plan(transcript: Transcript, said: Sequence[Turn]) -> tuple[int, list[int]] | None:
    """How many of the turns give way to notes, and the turns to read for those."""
    sizes = [0 if turn.kind == Kind.DIGEST else _size(turn) for turn in said]
    lost = any(turn.kind == Kind.DIGEST and transcript.rows[turn.number].removed for turn in said)
    cut = len(said) - _KEPT_TURNS
    while cut > 0 and sum(sizes[cut - 1 :]) <= _KEPT_TOKENS:
        cut -= 1
    if not lost and (cut <= 0 or sum(sizes) <= _MOST_TOKENS or sum(sizes[:cut]) < _KEPT_TOKENS):
        return None
    cut = max(cut, 1)
    old = [
        transcript.current(number) for number in _sources(transcript, [turn.number for turn in said[:cut]])
    ]
    if lost:
        first = [turn.author.is_person or turn.kind == Kind.DIGEST for turn in old]
        caps = context.condense(list(map(_size, old)), first, _REREAD_TOKENS)
        old = [
            turn
            for turn, cap in zip(old, caps, strict=True)
            if cap >= _size(turn) or turn.kind == Kind.DIGEST
        ]
    return (cut, [turn.number for turn in old]) if old else None


def _sources(transcript: Transcript, numbers: Sequence[int]) -> Iterator[int]:
    """Those that stand and, in place of notes that have gone, what they were made from."""
    waiting = list(reversed(numbers))
    while waiting:
        row = transcript.rows[waiting.pop()]
        if not row.removed:
            yield row.number
        elif row.kind == Kind.DIGEST:
            waiting += reversed(row.parents)


def _stands(transcript: Transcript, turn: Turn) -> bool:
    return transcript.current(turn.number).text == turn.text


def _size(turn: Turn) -> int:
    return count_tokens(turn.text) + context.QUOTING_TOKENS
