"""People's ballots in a vote: what each person is shown, and taking their picks.

A ballot has no authors, an order of its own, and never the voter's own entry. If there are too many entries
it is a hand. What a person holds, and all that they have marked, are stored beside their picks.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from random import Random

from panelist import limits
from panelist.archive.record import REMOVED, gist
from panelist.errors import UsageError
from panelist.sessions import hands
from panelist.sessions.state import SessionState
from panelist.state import Kind, Wait
from panelist.turns import Author
from panelist.views import Choice

OPTION_CHARACTERS = 300
ONLY_YOUR_OWN = "There is nothing here but your own work, and nobody judges their own."
IN_HANDS = (
    f"There are too many to read, so each of you gets a hand of {hands.HAND}, and can ask for more. "
    f"The best {hands.RUN_OFF} go to a run-off."
)


def standing(state: SessionState, wait: Wait) -> list[int]:
    """The entries as they are now: none that is removed, and a merged one as the item that it joined."""
    rows, folded = state.transcript.rows, state.record.folded()
    joined = (row.number for row in rows.on_board() if wait.grows and not row.source)
    numbers = dict.fromkeys(folded.get(number, number) for number in (*wait.turns, *joined))
    return [number for number in numbers if rows[number].position is not None and not rows[number].removed]


def in_hands(state: SessionState, wait: Wait) -> bool:
    return len(standing(state, wait)) > limits.BALLOT


def announce_hands(state: SessionState) -> None:
    """Say, once, that an open vote has outgrown one ballot."""
    for wait in state.waits:
        key = f"{wait.key}//outgrown"
        if (
            wait.grows
            and len(wait.turns) <= limits.BALLOT
            and key not in state.steps
            and in_hands(state, wait)
        ):
            news = (
                f"**The vote now has over {limits.BALLOT} ideas.** {IN_HANDS} Votes so far count towards it."
            )
            state.add_step(key, "notice", state.announce(news))


def marks_so_far(state: SessionState, wait: Wait) -> list[dict[int, bool]]:
    voters = (person for vote, kind, person in state.ballots if (vote, kind) == (wait.key, "person"))
    return [_marks_of(state, wait, person) for person in voters]


def ballot_for(state: SessionState, wait: Wait, voter: Author) -> Choice:
    offered = [number for number in standing(state, wait) if not _is_barred(state, wait, voter, number)]
    if not offered:
        raise UsageError(ONLY_YOUR_OWN)
    if in_hands(state, wait):
        hand = _hand(state, wait, voter, offered)
        return Choice("picks", "Choose all that you would back", _options(state, hand), (), len(hand), False)
    folded, most = state.record.folded(), min(wait.picks, len(offered))
    before = {folded.get(number, number) for number in _stored(state, wait.key, voter.id)}
    offered.sort(key=lambda number: Random(f"{state.setup.seed}/{wait.key}/{voter.id}/{number}").random())
    chosen = tuple(str(state.transcript.rows[n].position) for n in offered if n in before)[:most]
    label = "Choose one" if most == 1 else f"Choose up to {most}"
    return Choice("picks", label, _options(state, offered), chosen, most, required=False)


def cast_vote(state: SessionState, wait: Wait, voter: Author, values: Iterable[str], *, typed: bool) -> str:
    """`values` are the entries' places in the transcript. A typed vote names its own, and leaves a hand alone."""
    rows, folded, allowed = state.transcript.rows, state.record.folded(), set(standing(state, wait))
    named = (rows.at(int(value)) if re.fullmatch("[0-9]{1,9}", value) else None for value in values)
    picks = list(dict.fromkeys(folded.get(row.number, row.number) if row else -1 for row in named))
    if gone := [number for number in picks if number not in allowed]:
        name = rows[gone[0]].label if gone[0] in rows else ""
        raise UsageError(f"{name or 'That'} is not on the ballot.", "picks")
    if len(picks) > (most := hands.HAND if len(allowed) > limits.BALLOT else wait.picks):
        raise UsageError(f"You chose {len(picks)}. Keep at most {most}.", "picks")
    if own := [number for number in picks if _is_barred(state, wait, voter, number)]:
        if not (typed and any(rows[number].anonymous for number in own)):
            raise UsageError("You cannot choose your own entry.", "picks")
        # A refusal in the thread would tell everyone who wrote it.
        state.tell([voter.id], "Your vote for your own entry was not counted. You can vote again.")
        if not (picks := [number for number in picks if number not in own]):
            return "Your choice is in."  # What anyone would be told.
    labels = ", ".join(filter(None, (rows[number].label for number in picks)))
    if len(allowed) <= limits.BALLOT:
        state.cast_ballot(wait.key, voter, picks)
        return f"Your choice is in{f': {labels}' if labels else ''}." if picks else "You abstain."
    hand = [folded.get(number, number) for number in _stored(state, f"{wait.key}/hand", voter.id)]
    marks = before = _marks_of(state, wait, voter.id)
    if not typed and set(hand) >= set(picks):  # Otherwise it is an old form, sent again.
        marks = dict.fromkeys(hand, False) | marks
        state.cast_ballot(f"{wait.key}/hand", voter, [])
    marks = marks | dict.fromkeys(picks, True)
    state.dealers[wait.key].note(len(marks) - len(before))
    state.cast_ballot(f"{wait.key}/seen", voter, list(marks))
    state.cast_ballot(wait.key, voter, [number for number, backed in marks.items() if backed])
    return f"You backed {labels or 'none of those'}. You have seen {len(marks)} of {len(allowed):,}."


def _is_barred(state: SessionState, wait: Wait, voter: Author, number: int) -> bool:
    return not wait.own and state.transcript.wrote(voter, number)


def _hand(state: SessionState, wait: Wait, voter: Author, offered: Sequence[int]) -> list[int]:
    """It stays the same until it is marked, so that opening the form again is no way to shop around."""
    marks = _marks_of(state, wait, voter.id)
    unseen = [number for number in offered if number not in marks]
    if not unseen:
        raise UsageError("You have seen every entry. The run-off comes when this round closes.")
    if not (hand := [number for number in _stored(state, f"{wait.key}/hand", voter.id) if number in unseen]):
        random = Random(f"{state.setup.seed}/{wait.key}/{voter.id}/{len(unseen)}")
        hand = state.dealers[wait.key].deal(unseen, partial(marks_so_far, state, wait), random)
        state.cast_ballot(f"{wait.key}/hand", voter, hand)
    return hand


def _marks_of(state: SessionState, wait: Wait, person: str) -> dict[int, bool]:
    """One who voted before the ballot outgrew its limit saw all that it first held."""
    if not (ballot := state.ballots.get((wait.key, "person", person))):
        return {}
    folded, seen = (
        state.record.folded(),
        _stored(state, f"{wait.key}/seen", person) or wait.turns[: limits.BALLOT],
    )
    return {folded.get(n, n): False for n in seen} | {folded.get(n, n): True for n in ballot.picks}


def _stored(state: SessionState, key: str, person: str) -> Sequence[int]:
    return ballot.picks if (ballot := state.ballots.get((key, "person", person))) else ()


def _options(state: SessionState, numbers: Sequence[int]) -> tuple[tuple[str, str], ...]:
    record, words = state.record, limits.BALLOT_WORDS // len(numbers)
    notes = (row for row in record.turns.of(Kind.WARNING) if row.about in numbers)
    warnings = {row.about: record.text(row.number) for row in notes if not (row.key or row.removed)}
    marked = {number: bool(text) and REMOVED not in text for number, text in warnings.items()}

    def label(number: int) -> str:
        whole = gist(
            f"{record.turns[number].label} {'⚠' * marked.get(number, False)} {record.text(number)}",
            OPTION_CHARACTERS,
        )
        return whole if len(whole.split()) <= words else " ".join(whole.split()[:words]) + "…"

    return tuple((str(record.turns[number].position), label(number)) for number in numbers)
