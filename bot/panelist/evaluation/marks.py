"""Raters' marks, and reading them from filled-in sheets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from panelist.errors import UsageError
from panelist.evaluation.rows import Row, heading_name, read_table
from panelist.evaluation.sheet import Sheet
from panelist.evaluation.tasks import plain_number

MARK_COLUMNS = ("useful", "fresh", "same idea as", "breaks a constraint")
_NAMES = tuple(map(heading_name, ("id", *MARK_COLUMNS)))
_NOTHING = ("", "-", "–", "—", "no", "n", "none", "n/a", "na", "null", "0", "false")
_YES = ("yes", "y", "x", "1", "true", "✓")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Mark:
    useful: int
    fresh: int
    same_as: tuple[str, ...] = ()
    breaks: bool = False

    @property
    def is_keeper(self) -> bool:
        return self.useful >= 4 and self.fresh >= 3

    @property
    def is_usable(self) -> bool:
        return self.useful >= 2


@dataclass(frozen=True)
class Rater:
    name: str
    marks: Mapping[str, Mark]
    """By id. Of each task's ideas it holds all or none."""
    model: str = ""
    """Empty unless it is a judge."""

    def groups(self) -> dict[str, frozenset[str]]:
        """For each idea, all that this rater holds to be the same idea, directly or by way of others."""
        groups = {idea: frozenset([idea]) for idea in self.marks}
        for idea, mark in self.marks.items():
            joined = groups[idea].union(*(groups[other] for other in mark.same_as))
            groups.update(dict.fromkeys(joined, joined))
        return groups


@dataclass(frozen=True)
class FilledSheet:
    """A file whose marks are well formed. Whether they are for this sheet is known only after the run."""

    path: Path
    rows: Mapping[str, tuple[Row, Mark]]

    def rater(self, sheet: Sheet) -> Rater:
        task_of = {idea: task for task, ideas in sheet.ideas.items() for idea in ideas}
        for idea, (row, mark) in self.rows.items():
            if idea not in task_of:
                raise row.error(
                    f'no idea on this run\'s sheet has the id "{idea}". '
                    "Give --marks to the same command, with the same --output, that wrote the sheet."
                )
            for other in mark.same_as:
                if task_of.get(other) != task_of[idea]:
                    raise row.error(
                        f'same idea as is "{other}", which is not the id of an idea for this task.'
                    )
        for task in dict.fromkeys(task_of[idea] for idea in self.rows):
            if missing := [idea for idea in sheet.ideas[task] if idea not in self.rows]:
                raise UsageError(
                    f'{self.path} has no row for idea {missing[0]}, "{sheet.ideas[task][missing[0]]}". '
                    "A rater may leave out a whole task, but not part of one."
                )
        return Rater(str(self.path), {idea: mark for idea, (_, mark) in self.rows.items()})


def read_mark_cells(useful: str, fresh: str, same_as: str = "", breaks: str = "") -> Mark:
    """Raises `ValueError`, which names the column and its value."""
    answer = plain_number(breaks) or breaks.casefold()
    if answer not in (*_YES, *_NOTHING):
        raise ValueError(f'breaks a constraint is "{breaks}". Write yes, or leave it empty')
    others = () if same_as.casefold() in _NOTHING else re.findall(r"[^\s,;/&'#]+", same_as.casefold())
    return Mark(_on_scale("useful", useful), _on_scale("fresh", fresh), tuple(others), answer in _YES)


def read_filled_sheets(paths: Sequence[Path]) -> list[FilledSheet]:
    """Each file given, and each in a folder given. A file that is named twice is still one rater."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(f for f in path.glob("[!.~]*") if f.is_file()) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path} has no sheets in it.")
        files |= {file.resolve(): file for file in found}
    return [_read(file) for file in files.values()]


def _read(path: Path) -> FilledSheet:
    if path.suffix.casefold() in _WORKBOOKS:
        raise UsageError(f"{path} is a workbook. Save its sheet as CSV, and give that file.")
    rows = read_table(path, _NAMES[:3])
    if not rows:
        raise UsageError(f"{path} has no marks in it.")
    for name, heading in zip(_NAMES, ("id", *MARK_COLUMNS), strict=True):
        if not any(name in row.fields for row in rows):
            raise UsageError(f'{path} has no column headed "{heading}". Keep the sheet\'s headings.')
    marked: dict[str, tuple[Row, Mark]] = {}
    for row in rows:
        idea, *cells = (row.fields.get(name, "").removeprefix("'") for name in _NAMES)
        if not (idea := idea.casefold()):
            raise row.error("this row has no id. Put it back, or delete the row.")
        if idea in marked:
            raise row.error(f'the id "{idea}" is on line {marked[idea][0].line} too. Delete one of the rows.')
        try:
            marked[idea] = row, read_mark_cells(*cells)
        except ValueError as error:
            raise row.error(f"for idea {idea}, {error}.") from None
    return FilledSheet(path, marked)


def _on_scale(column: str, cell: str) -> int:
    if (number := plain_number(cell)) not in ("1", "2", "3", "4", "5"):
        value = f'"{cell}"' if cell else "empty"
        raise ValueError(f"{column} is {value}. Give a whole number from 1 to 5")
    return int(number)
