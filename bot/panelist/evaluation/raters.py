"""Holding the rating study: write the sheet, gather the judges' and people's marks, and work out the figures."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from panelist.evaluation.judges import Judge, Unmarked
from panelist.evaluation.marks import Mark, Rater
from panelist.evaluation.notebook import Notebook
from panelist.evaluation.sheet import Sheet
from panelist.evaluation.sheet_files import FOLDER, write_results, write_sheet
from panelist.evaluation.study import Study, build_study
from panelist.evaluation.tasks import Task
from panelist.evaluation.workers import Progress, together

HOW_TO_RATE = (
    "To count keepers, send {folder} to people and run the same command with --marks FILE for each sheet that "
    "comes back, or run it with --judge MODEL --metrics keepers. What is done is not run again."
)


async def hold_study(
    sheet: Sheet,
    judges: Sequence[Judge],
    people: Sequence[Rater],
    *,
    pairs: Sequence[tuple[str, str]],
    output: Path,
    notebook: Notebook,
    progress: Progress,
) -> Study:
    notes = write_sheet(sheet, output, notebook)
    judged = []
    if judges:
        step = progress("Judging", len(judges) * len(sheet.ideas))
        judged = await together(_judged(judge, sheet, step) for judge in judges)
    models = [rater for rater, _ in judged]
    copies = _copies(people, models)
    people = [rater for rater in people if rater.name not in copies]
    notes += [
        f"{copy} only repeats marks of {original}, so it is not counted as another rater."
        for copy, original in copies.items()
    ]
    notes += _near_copies(people, sheet)
    raters = [*people, *models]
    write_results(sheet, raters, output)
    how_to_rate = HOW_TO_RATE.format(folder=output / FOLDER)
    study = await asyncio.to_thread(build_study, sheet, raters, pairs, how_to_rate)
    return replace(study, notes=[*(note for _, note in judged if note), *study.notes, *notes])


def _copies(people: Sequence[Rater], judges: Sequence[Rater]) -> dict[str, str]:
    """For each file that is a copy or an earlier save, the name of the rater who has all of its marks."""
    counted, copies = list(judges), {}
    # Of two alike, the one with the longer name, such as "marks (1).csv", is the copy.
    for rater in sorted(people, key=lambda rater: (-len(rater.marks), len(rater.name))):
        if original := next((other for other in counted if rater.marks.items() <= other.marks.items()), None):
            copies[rater.name] = original.name
        else:
            counted.append(rater)
    return copies


def _near_copies(people: Sequence[Rater], sheet: Sheet) -> Iterator[str]:
    """A rater who saves, changes a mark and saves again leaves two files that differ."""
    for one, other in combinations(people, 2):
        alike = {idea for idea, _ in one.marks.items() & other.marks.items()}
        if tasks := sum(ideas.keys() <= alike for ideas in sheet.ideas.values()):
            yield (
                f"{one.name} and {other.name} have the very same marks on {tasks} of {len(sheet.ideas)} tasks. "
                "If they are one rater's, give only the later file."
            )


async def _judged(judge: Judge, sheet: Sheet, step: Callable[[str], None]) -> tuple[Rater, str]:
    """The judge as a rater, and a note on any tasks that it failed. Those are left out for every method."""
    name = f"judge {judge.number}"

    async def mark(task: Task) -> dict[str, Mark] | str:
        try:
            return await judge.mark(task, sheet.ideas[task])
        except Unmarked as problem:
            return str(problem)
        finally:
            step(name)

    outcomes = await together(map(mark, sheet.ideas))
    marks = {idea: mark for given in outcomes if isinstance(given, dict) for idea, mark in given.items()}
    problems = [outcome for outcome in outcomes if isinstance(outcome, str)]
    note = (
        f"The marks of {name} could not be used on {len(problems)} of {len(outcomes)} tasks ({problems[0]}). "
        "Run the same command to ask it again."
        if problems
        else ""
    )
    return Rater(name, marks, await judge.model()), note
