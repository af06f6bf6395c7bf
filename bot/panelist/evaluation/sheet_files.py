"""The rating sheet as files: a folder to hand to raters and, outside it, the key and the judges' marks."""

import csv
import hashlib
import io
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from markupsafe import Markup

from panelist.errors import PanelistError
from panelist.evaluation.marks import MARK_COLUMNS, Mark, Rater
from panelist.evaluation.notebook import Notebook, key_for
from panelist.evaluation.sheet import GUIDANCE, SCALES, Sheet, scale_lines
from panelist.evaluation.templates import render, source

FOLDER = "sheet"
KEY = "sheet-key.csv"
INSTRUCTIONS = """\
Fill in sheet.html in a browser, or sheet.csv in a spreadsheet, and send back the CSV that you save.

{guidance}

{scale}

same idea as: the id of another idea for this task that is the same idea, or nothing.
breaks a constraint: yes if the idea goes against one of the task's stated constraints, or nothing.

A task's brief is on its first row. You may sort the rows. To leave out a task, delete all of its rows.
"""


def write_sheet(sheet: Sheet, output: Path, notebook: Notebook) -> list[str]:
    """Gives a note if the CSV was left alone, as it is once someone has written in it."""
    folder, blank = output / FOLDER, _filled(sheet, None)
    write(folder / "sheet.html", _page(sheet))
    write(folder / "instructions.txt", INSTRUCTIONS.format(guidance=GUIDANCE, scale="\n".join(scale_lines())))
    table = folder / "sheet.csv"
    if table.is_file() and key_for("blank", table.read_bytes()) not in notebook:
        return [f"{table} has been edited, so it was left as it is. Move it away to get a blank one."]
    if (key := key_for("blank", blank.encode())) not in notebook:
        notebook[key] = True
    write(table, blank)
    return []


def write_results(sheet: Sheet, raters: Sequence[Rater], output: Path) -> None:
    write(output / KEY, _csv(_key_rows(sheet, raters)))
    for rater in raters:
        if rater.model:
            write(output / f"{rater.name.replace(' ', '-')}.csv", _filled(sheet, rater.marks))


def write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise PanelistError(f"Cannot write {path}: {error.strerror}.") from None


def _filled(sheet: Sheet, marks: Mapping[str, Mark] | None) -> str:
    """The idea comes last, where a spreadsheet lets its text run on across the screen."""
    rows: list[Sequence[object]] = [("id", "task", "brief", "constraints", *MARK_COLUMNS, "idea")]
    for task, ideas in sheet.ideas.items():
        for n, (idea, text) in enumerate(ideas.items()):
            about = (idea, task.text, "" if n else task.brief, " | ".join(task.constraints))
            if marks is None:
                rows.append((*about, *[""] * len(MARK_COLUMNS), text))
            elif mark := marks.get(idea):
                rows.append(
                    (*about, mark.useful, mark.fresh, " ".join(mark.same_as), "yes" * mark.breaks, text)
                )
    return _csv(rows)


def _key_rows(sheet: Sheet, raters: Sequence[Rater]) -> Iterator[Sequence[object]]:
    yield "id", "task", "method", "place", "useful", "fresh", "keeper", "idea"
    for entry in sheet.key:
        task = entry.work.task
        for place, idea in enumerate(entry.whole, 1):
            marks = [rater.marks[idea] for rater in raters if idea in rater.marks]
            columns = [m.useful for m in marks], [m.fresh for m in marks], [m.is_keeper for m in marks]
            means = (f"{fmean(column):.3g}" if marks else "" for column in columns)
            yield idea, task.text, entry.work.method, place, *means, sheet.ideas[task][idea]


def _csv(rows: Iterable[Sequence[object]]) -> str:
    """The byte-order mark is how Excel knows that it is UTF-8."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_cell, row) for row in rows)
    return "\ufeff" + output.getvalue()


def _cell(value: object) -> str:
    """On one line, so that an error's line is the spreadsheet's row. An apostrophe stops a formula from running."""
    text = " ".join(str(value).split())
    return f"'{text}" if text.startswith(tuple("-=+@－＝＋＠")) else text


def _page(sheet: Sheet) -> str:
    script = source("sheet.js")
    return render(
        "sheet.html",
        tasks=sheet.ideas,
        name=sheet.name,
        headings=",".join(("id", *MARK_COLUMNS)),
        guidance=GUIDANCE,
        scales=SCALES,
        script=Markup(script),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
