"""A vote's full count, as text for chat."""

from panelist import limits
from panelist.archive.record import Record, gist
from panelist.archive.turn_table import is_vote
from panelist.state import Kind


def last_count(record: Record) -> str:
    """The entries that got a vote, best first. Empty if the session has held none."""
    counts = [row for row in record.turns.of(Kind.TALLY) if is_vote(row) and not row.removed]
    if not (count := counts[-1].data if counts else None):
        return ""
    sides = [side for side in ("people", "panel") if count[side]["voters"]]
    lines = []
    for entry in count["entries"]:
        row = record.turns.at(entry["id"])
        if row and not row.removed and any(entry[side] for side in sides):
            votes = " · ".join(f"{side} {entry[side]}" for side in sides)
            lines.append(
                f"- {f'**{row.label}** ' * bool(row.label)}{gist(record.text(row.number), 60)} ({votes})"
            )
    turnout = " · ".join(f"{side.capitalize()}: {count[side]['voters']:,} voted" for side in sides)
    rest = ["Nothing else got a vote."] * (0 < len(lines) < len(count["entries"]))
    if len(lines) > limits.BALLOT:
        lines, rest = lines[: limits.BALLOT], ["`!export` has the rest."]
    return "\n".join([f"**The last vote.** {turnout or 'Nobody voted'}.", *lines, *rest])
