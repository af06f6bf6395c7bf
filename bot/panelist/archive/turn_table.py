"""A session's turns, indexed so that the work of one event does not grow with the session's length."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property

from panelist.state import DONE, DROPPED, SHORTLIST, SUBJECT, Kind
from panelist_storage.rows import TurnRow

_ON_BOARD, _LABELLED, _BLIND = object(), object(), object()


def role_of(row: TurnRow) -> str:
    """A turn's kind or, for a link, the kind of the turn that it stands for."""
    return str(row.data["kind"]) if row.source and row.data else row.kind


def is_vote(row: TurnRow) -> bool:
    """Whether it holds the count of a vote. A poll's count is a tally too, but nobody decides by it."""
    return row.kind == Kind.TALLY and "decided_by" in (row.data or ())


def is_shortlist(row: TurnRow) -> bool:
    return SHORTLIST in (row.data or ())


def is_dropped(row: TurnRow) -> bool:
    return DROPPED in (row.data or ())


def has_duty(row: TurnRow) -> bool:
    """Whether a decision has an owner or a date."""
    return any((row.data or {}).get(name) for name in ("owner", "due"))


def is_closed(row: TurnRow) -> bool:
    return is_dropped(row) or DONE in (row.data or ())


class TurnTable(dict[int, TurnRow]):
    """Rows by number, changed only by `put`. Each lookup gives them in order, removed and sealed ones included."""

    def __init__(self, rows: Iterable[TurnRow]) -> None:
        super().__init__((row.number, row) for row in rows)
        self._groups: dict[Hashable, set[int]] = defaultdict(set)
        self._places: dict[int, int] = {}
        for row in self.values():
            self._index(row)

    def put(self, row: TurnRow) -> None:
        self[row.number] = row
        self._index(row)
        if row.item:
            vars(self).pop("folded", None)

    def of(self, *roles: str) -> list[TurnRow]:
        return self._rows(*roles)

    def under(self, key: str, author: str | None = None) -> list[TurnRow]:
        """People's answers to a wait, or one person's."""
        return self._rows((key, author))

    def count_under(self, key: str) -> int:
        """How many of those stand."""
        return len(self._groups[key, None]) - len(self._groups[key, False])

    def on_board(self) -> list[TurnRow]:
        return self._rows(_ON_BOARD)

    def labelled(self) -> list[TurnRow]:
        return [row for row in self._rows(_LABELLED) if row.label]

    def blind(self) -> list[TurnRow]:
        return [row for row in self._rows(_BLIND) if row.anonymous]

    def at(self, position: int) -> TurnRow | None:
        """The turn that has this place in the transcript."""
        row = self.get(self._places.get(position, -1))
        return row if row and row.position == position else None

    def subject(self, decision: TurnRow) -> tuple[object, ...]:
        """A decision replaces any other with the same subject.

        That is one idea in a whole thread. A task, which has an owner or a date, is a subject of its own.
        All the other words of a session share one, and so do its shortlists.
        """
        data, home = decision.data or {}, decision.source or decision.session
        if decision.about is not None:
            item = self[decision.about]
            return item.source or item.session, "idea", item.item
        if SUBJECT in data:
            return tuple(data[SUBJECT])
        is_task = has_duty(decision) and not is_shortlist(decision)
        return (
            (home, "task", decision.source_turn or decision.number)
            if is_task
            else (home, is_shortlist(decision))
        )

    def decisions(self) -> list[TurnRow]:
        """The latest on each subject in the thread, oldest first."""
        # A method may file a turn under this kind too, but its turns have keys.
        made = (row for row in self.of(Kind.DECISION) if not (row.key or row.removed))
        latest = {self.subject(row): row for row in sorted(made, key=lambda row: row.created)}
        return sorted(latest.values(), key=lambda row: (row.created, row.number))

    def undropped_decisions(self) -> list[TurnRow]:
        """Those that people have not taken back, which a later one can change or close."""
        return [row for row in self.decisions() if not is_dropped(row)]

    def newest(self) -> Iterator[TurnRow]:
        return reversed(self.values())

    @cached_property
    def folded(self) -> dict[int, int]:
        standing = [row for row in self.on_board() if row.merged and not row.removed]
        joined = {number for row in standing for number in row.merged if self[number].item}
        return {
            n: row.number for row in standing if row.number not in joined for n in row.merged if n in joined
        }

    def _index(self, row: TurnRow) -> None:
        if row.position is not None:
            self._places[row.position] = row.number
        marks = ((_ON_BOARD, row.item), (_LABELLED, row.label), (_BLIND, row.anonymous))
        groups: list[Hashable] = [role_of(row), *(group for group, marked in marks if marked)]
        if row.author_kind == "person":
            groups += [(row.key, None), (row.key, row.author_id), *[(row.key, False)] * row.removed]
        for group in groups:
            self._groups[group].add(row.number)

    def _rows(self, *groups: Hashable) -> list[TurnRow]:
        return [
            self[number] for number in sorted(n for group in {*groups} for n in self._groups.get(group, ()))
        ]
