"""Holding the rating study: write the sheet, gather the judges' and people's marks, and work out the figures."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from panelist.evaluation.judges import Judge, Unmarked
from panelist.evaluation.marks import FilledSheet, Mark, Rater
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
    filled: Sequence[FilledSheet],
    *,
    pairs: Sequence[tuple[str, str]],
    output: Path,
    notebook: Notebook,
    progress: Progress,
) -> Study:
    people = [file.rater(sheet) for file in filled]
    notes = write_sheet(sheet, output, notebook)
    judged = []
    if judges:
        step = progress("Judging", len(judges) * len(sheet.ideas))
        judged = await together(_judged(judge, sheet, step) for judge in judges)
    raters = [*people, *(rater for rater, _ in judged)]
    write_results(sheet, raters, output)
    how_to_rate = HOW_TO_RATE.format(folder=output / FOLDER)
    study = await asyncio.to_thread(build_study, sheet, raters, pairs, how_to_rate)
    return replace(study, notes=[*(note for _, note in judged if note), *study.notes, *notes])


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
