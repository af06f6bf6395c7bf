"""A vote's winners and its full count, as text for chat."""

from typing import Any

from panelist import limits
from panelist.archive.record import SHORT_NAME, Record, gist
from panelist.archive.turn_table import is_vote
from panelist.state import Kind

_NAMED = 3


def winners(record: Record) -> str:
    """What won the last vote that anyone voted in. Empty if there was none."""
    if not (counts := [count for count in _counts(record) if count["decided_by"] != "nobody"]):
        return ""
    places = [entry["id"] for entry in counts[-1]["entries"] if entry["winner"]]
    won = [row for row in map(record.turns.at, places) if row and not row.removed]
    texts = [(row.label, record.text(row.number)) for row in won[:_NAMED]]
    titles = (
        (label, name[1] if (name := SHORT_NAME.match(text)) else _first_line(text)) for label, text in texts
    )
    named = [f"{label} {gist(title, min(90, 120 // len(texts)))}".strip() for label, title in titles]
    named += [f"and {len(won) - _NAMED:,} more"] * (len(won) > _NAMED)
    lead = "Winner" if counts[-1]["decided_by"] == "people" else "The panel's pick"
    return f"{'Tied' if won[1:] else lead}: {' · '.join(named)}" if won else ""


def last_count(record: Record) -> str:
    """The entries that got a vote, best first. Empty if the session has held none."""
    if not (count := next(reversed(_counts(record)), None)):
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


def _counts(record: Record) -> list[dict[str, Any]]:
    return [row.data for row in record.turns.of(Kind.TALLY) if row.data and is_vote(row) and not row.removed]


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
