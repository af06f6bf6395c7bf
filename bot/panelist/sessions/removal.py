"""Taking entries out of a session, at the host's word or because a moderator has deleted their post."""

from collections.abc import Iterable

from panelist.archive.copies import Edit
from panelist.archive.sketches import drawn_from, is_sketch
from panelist.sessions import held
from panelist.sessions.state import SessionState


def take_out(state: SessionState, turns: Iterable[int]) -> None:
    """Remove these, and every other draft under one of their labels."""
    transcript, going = state.transcript, set(turns)
    labels = {transcript.rows[number].label for number in going} - {""}
    own = [row for row in transcript.rows.values() if not (row.source or row.removed)]
    going |= {row.number for row in own if row.label in labels and (row.item or row.about is None)}
    going |= drawn_from(own, going)
    for number in going:
        transcript.remove(number)
    # The author of a removed duplicate no longer shares the credit.
    losing = [row for row in own if row.number not in going and going.intersection(row.merged)]
    for row in losing:
        transcript.merge(row.number, (number for number in row.merged if number not in going))
    state.amended([*going, *(row.number for row in losing)])
    held.redraw(state)


def drop_sketches(state: SessionState, links: Iterable[int]) -> None:
    """Remove what was drawn from any of these links whose turn another session has removed."""
    rows = state.transcript.rows
    standing = [row for row in rows.values() if not row.removed]
    if going := drawn_from(standing, (number for number in links if rows[number].removed)):
        take_out(state, going)


def black_out(state: SessionState, edits: Iterable[Edit]) -> None:
    """As new wordings, so that the method, when it runs again, still reads what it read before."""
    current = [edit for edit in edits if state.record.wordings[edit.turn][-1] == edit.before]
    for edit in current:
        state.transcript.reword(edit.turn, edit.after)
    state.amended([edit.turn for edit in current])


def withdraw_post(state: SessionState, message: str) -> None:
    """One of the bot's messages has been deleted. The entries that it showed must not stay on a ballot."""
    rows = state.transcript.rows
    for post in state.posts:
        # When a redraw shortens a post, it is the bot that deletes the later messages.
        messages = (post.receipt or "").split(",")[: 1 if post.revision else None]
        if message in messages and not post.live:
            shown = [rows[number] for number in post.turns]
            if sketches := [row.number for row in shown if is_sketch(row) and not row.removed]:
                take_out(state, sketches)
            entries = [row for row in shown if row.label and (row.item or row.about is None)]
            if entries := [row for row in entries if not (row.removed or row.source)]:
                take_out(state, [row.number for row in entries])
                labels = ", ".join(row.label for row in entries)
                state.announce(f"The post of {labels} was deleted, so that is withdrawn.")
