"""Raters' marks, and reading them from filled-in sheets."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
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
_NOT_MARKS = ("instructions.txt", "sheet.html")
_MOST_PROBLEMS = 10
_LETTERS_TO_COMPARE = 20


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
        columns = {
            "idea": {idea: sheet.ideas[task][idea] for idea, task in task_of.items()},
            "task": {idea: task.text for idea, task in task_of.items()},
        }
        problems = []
        for idea, (row, mark) in self.rows.items():
            if idea not in task_of:
                problems.append(
                    row.error(
                        f'no idea on this run\'s sheet has the id "{idea}". '
                        "Give --marks to the same command, with the same --output, that wrote the sheet."
                    )
                )
                continue
            for column, texts in columns.items():
                if _is_another_text(row.fields.get(column, ""), texts[idea], texts.values()):
                    raise row.error(
                        f'the {column} for the id "{idea}" should be "{texts[idea]}", not "{row.fields[column]}". '
                        "If some columns were sorted without the others, undo that, or fill in a fresh sheet."
                    )
            problems += [
                row.error(f'same idea as is "{other}", which is not the id of an idea for this task.')
                for other in mark.same_as
                if task_of.get(other) != task_of[idea]
            ]
        _refuse(problems)
        for task in dict.fromkeys(task_of[idea] for idea in self.rows):
            if missing := [idea for idea in sheet.ideas[task] if idea not in self.rows]:
                raise UsageError(
                    f'{self.path} has no row for idea {missing[0]}, "{sheet.ideas[task][missing[0]]}". '
                    "A rater may leave out a whole task, but not part of one."
                )
        return Rater(str(self.path), {idea: mark for idea, (_, mark) in self.rows.items()})


def read_mark_cells(useful: str, fresh: str, same_as: str = "", breaks: str = "") -> Mark:
    """Raises `ValueError`, which names each bad column and its value."""
    problems = [
        f"{column} is " + (f'"{cell}"' if cell else "empty") + ". Give a whole number from 1 to 5"
        for column, cell in (("useful", useful), ("fresh", fresh))
        if not _on_scale(cell)
    ]
    answer = plain_number(breaks) or breaks.casefold()
    if answer not in (*_YES, *_NOTHING):
        problems.append(f'breaks a constraint is "{breaks}". Write yes, or leave it empty')
    if problems:
        raise ValueError("; ".join(problems))
    others = () if same_as.casefold() in _NOTHING else re.findall(r"[^\s,;/&'#]+", same_as.casefold())
    return Mark(_on_scale(useful), _on_scale(fresh), tuple(others), answer in _YES)


def read_filled_sheets(paths: Sequence[Path]) -> list[FilledSheet]:
    """Each file given, and each in a folder given. A file that is named twice is still one rater."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(filter(_is_returned, path.glob("[!.~]*"))) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path} has no filled-in sheets in it.")
        files |= {file.resolve(): file for file in found}
    return [_read(file) for file in files.values()]


def _is_returned(file: Path) -> bool:
    """False for what was sent out and came back untouched, as it does when a rater returns the whole folder."""
    if file.name == "sheet.csv" and file.with_name("sheet.html").exists():
        return any(row.first(_NAMES[1:]) for row in read_table(file, _NAMES[:3]))
    return file.is_file() and file.name not in _NOT_MARKS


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
    problems = []
    for row in rows:
        idea, *cells = (row.fields.get(name, "").removeprefix("'") for name in _NAMES)
        if not (idea := idea.casefold()):
            problems.append(row.error("this row has no id. Put it back, or delete the row."))
        elif idea in marked:
            line = marked[idea][0].line
            problems.append(row.error(f'the id "{idea}" is on line {line} too. Delete one of the rows.'))
        elif not any(cells):
            advice = "Mark it or, to leave out its task, delete all of that task's rows."
            problems.append(row.error(f"idea {idea} has no marks. {advice}"))
        else:
            try:
                marked[idea] = row, read_mark_cells(*cells)
            except ValueError as error:
                problems.append(row.error(f"for idea {idea}, {error}."))
    _refuse(problems)
    return FilledSheet(path, marked)


def _refuse(problems: Sequence[UsageError]) -> None:
    """All at once, since each may mean a message to the rater."""
    if problems:
        rest = len(problems) - _MOST_PROBLEMS
        lines = [*map(str, problems[:_MOST_PROBLEMS]), *([f"And {rest} more."] if rest > 0 else [])]
        raise UsageError("\n".join(lines))


def _on_scale(cell: str) -> int:
    """0 if it is no mark. A percentage or a price is none."""
    number = "" if re.search("[%％$€£]", cell) else plain_number(cell)
    return int(number) if number in ("1", "2", "3", "4", "5") else 0


def _is_another_text(cell: str, own: str, others: Collection[str]) -> bool:
    """Whether a cell holds another row's text, or plainly not its own.

    A spreadsheet may change case and punctuation, cut a text short, turn it into a date or an error,
    and garble whatever is not ASCII.
    """
    for ignored in (r"[\W_]", r"[^a-zA-Z0-9]"):
        found, wanted = (re.sub(ignored, "", text).casefold() for text in (cell, own))
        if found == wanted or not found:
            return False
        if any(found == re.sub(ignored, "", other).casefold() for other in others):
            return True
    likeness = SequenceMatcher(None, found, wanted[: len(found)], autojunk=False).ratio()
    return len(found) >= _LETTERS_TO_COMPARE and not (wanted and wanted in found) and likeness < 0.5
