"""Copying a rated report, or a sheet that may have been sent out, before a run writes over it."""

import json
import shutil
from itertools import count
from pathlib import Path

from panelist.errors import PanelistError
from panelist.evaluation.notebook import Notebook, key_for
from panelist.evaluation.sheet import Sheet
from panelist.evaluation.sheet_files import FOLDER, KEY

_FILES = ("report.*", KEY, "judge-*.csv", f"{FOLDER}/*")
_LAST_RUN = "last run"


def back_up(output: Path, sheet: Sheet | None, basis: object, notebook: Notebook) -> list[str]:
    """Gives a note if it made a copy. `basis` is all else that the new report's figures rest on."""
    run = key_for(sheet and sheet.name, basis)
    if notebook.get(_LAST_RUN) == run:
        return []
    page, notes = output / FOLDER / "sheet.html", []
    try:
        at_risk = ["rated report"] if _is_rated(output / "report.json") else []
        if sheet and page.is_file() and sheet.name.encode() not in page.read_bytes():
            at_risk.append("sheet")
        if at_risk:
            folder = next(path for n in count(1) if not (path := output / f"earlier-{n}").exists())
            for file in [file for pattern in _FILES for file in output.glob(pattern) if file.is_file()]:
                copy = folder / file.relative_to(output)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, copy)
            notes.append(f"This run replaces an earlier {' and '.join(at_risk)}. A copy is in {folder}.")
    except OSError as error:
        raise PanelistError(
            f"Cannot copy the earlier results in {output}: {error.strerror}. Give another --output."
        ) from None
    notebook[_LAST_RUN] = run
    return notes


def _is_rated(report: Path) -> bool:
    try:
        return bool(json.loads(report.read_bytes())["study"]["raters"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return False
