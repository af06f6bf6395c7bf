"""The `ideas` export: a CSV with one clean row an idea, for a spreadsheet or a tracker's import."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from panelist.archive.formats import Document, spreadsheet
from panelist.archive.outline import Item, in_hands
from panelist.archive.standings import Cell, charts
from panelist.archive.unmarking import titled, unmarked
from panelist.errors import UsageError

_T = TypeVar("_T")

_NO_NOTES: Item = dict.fromkeys(
    ("theme", "warning", "owner", "decision", "due", "comments", "parents", "wordings"), ""
)


def as_ideas(session: Document) -> str:
    ranked = session["result"]["items"] if session["result"] else ()
    if not (items := session["board"] or _off_the_board(session, ranked)):
        raise UsageError(
            f"Session {session['id']} has no ideas to export: no board, and no items in a result. "
            "The csv format has its turns."
        )
    ranks = {item["id"]: rank for rank, item in reversed(list(enumerate(ranked, 1)))}
    # A count from a hand cannot be compared with one from a ballot that everybody saw, so they are kept apart.
    hands = _counts(vote for vote in session["votes"] if in_hands(vote))
    votes = _counts(vote for vote in session["votes"] if not in_hands(vote))
    scores = _scores(session)

    def row(item: Item) -> dict[str, Any]:
        title, description = titled(item["text"])
        # An idea may have been scored or voted on under the number of a duplicate, before they were merged.
        ids, labels = ([one[key] for one in (item, *item["wordings"])] for key in ("id", "label"))
        vote, hand = (_first(counts, ids) or {} for counts in (votes, hands))
        return {
            "number": item["label"],
            "title": title,
            "description": description,
            "theme": unmarked(item["theme"]),
            "authors": item["authors"],
            "rank": min((ranks[number] for number in ids if number in ranks), default=None),
            "people_votes": vote.get("people"),
            "panel_votes": vote.get("panel"),
            **({"hand_votes": hand.get("people"), "hand_shown": hand.get("shown")} if hands else {}),
            **_means(scores, labels),
            "builds_on": item["parents"],
            "other_wordings": _attributed(item["wordings"]),
            "comments": _attributed(item["comments"]),
            "warning": unmarked(item["warning"]),
            "decision": unmarked(item["decision"]),
            "owner": item["owner"],
            "due": item["due"],
            "link": session["url"],
        }

    rows = [row(item) for item in items]
    return spreadsheet([list(rows[0]), *(one.values() for one in rows)])


def _off_the_board(session: Document, items: Sequence[Item]) -> list[Item]:
    """A result's items, in the shape of a board's."""
    labels = {turn["id"]: turn["label"] for turn in session["turns"] if turn["label"]}
    return [
        {**_NO_NOTES, **item, "parents": [labels[parent] for parent in item["parents"] if parent in labels]}
        for item in items
    ]


def _counts(votes: Iterable[Mapping[str, Any]]) -> dict[int, Item]:
    return {option["turn"]: option for vote in votes for option in vote["options"]}


def _scores(session: Document) -> dict[str, dict[str, Cell]]:
    """By criterion and label, from the latest chart that has both."""
    found: dict[str, dict[str, Cell]] = {}
    for chart in charts(session).values():
        for n, criterion in enumerate(chart.criteria):
            cells = {row.label: row.cells[n] for row in chart.rows if row.label}
            found.setdefault(" ".join(criterion.lower().split()), {}).update(cells)
    return found


def _means(scores: Mapping[str, Mapping[str, Cell]], labels: Sequence[str]) -> dict[str, str]:
    means = {}
    for criterion, cells in scores.items():
        cell = _first(cells, labels)
        for side, mean in (("people", cell and cell.people), ("panel", cell and cell.panel)):
            means[f"{criterion}_{side}"] = f"{round(mean, 2):g}" if mean else ""
    return means


def _first(found: Mapping[Any, _T], keys: Iterable[Any]) -> _T | None:
    return next((found[key] for key in keys if key in found), None)


def _attributed(said: Iterable[Item]) -> str:
    return "\n".join(f"{' '.join(unmarked(s['text']).split())} ({', '.join(s['authors'])})" for s in said)
