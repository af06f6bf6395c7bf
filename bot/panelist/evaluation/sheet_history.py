"""Which command wrote each sheet in an output folder, so that marks for another are refused before a session runs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from panelist.errors import UsageError
from panelist.evaluation.marks import FilledSheet
from panelist.evaluation.notebook import Notebook
from panelist.evaluation.sheet import Sheet
from panelist.evaluation.sheet_files import KEY

_SHEETS = "sheets"


@dataclass(frozen=True)
class Command:
    """All that decides which sessions are run."""

    settings: Mapping[str, str]
    """By the name that an error gives them."""
    tasks: list[str]
    """A hash of each."""

    def changes_from(self, earlier: "Command") -> Iterator[str]:
        for name, value in self.settings.items():
            if (before := earlier.settings.get(name, "")) != value:
                yield f"{name} was {before or 'not given'}, and is now {value or 'not given'}"
        if len(earlier.tasks) != len(self.tasks):
            yield f"the number of tasks (--limit) was {len(earlier.tasks)}, and is now {len(self.tasks)}"
        if any(old != new for old, new in zip(earlier.tasks, self.tasks, strict=False)):
            yield "the tasks, their briefs or their constraints have changed"


def record_sheet(sheet: Sheet, command: Command, notebook: Notebook) -> None:
    entry, entries = [asdict(command), sheet.ids], notebook.get(_SHEETS, [])
    if entry not in entries:
        notebook[_SHEETS] = [*entries, entry]


def check_command(command: Command, filled: Sequence[FilledSheet], notebook: Notebook, output: Path) -> None:
    """Refuse marks unless this command has been run to its sheet, and they are not plainly another's."""
    sheets = [(Command(**fields), ids) for fields, ids in reversed(notebook.get(_SHEETS, []))]
    if not sheets and (output / KEY).exists():
        return  # The sheet's command is not on record, so only the ids can tell.
    for file in filled:
        if not sheets:
            raise UsageError(
                f"No sheet has been written in {output}, so {file.path} cannot be for one there. "
                "Give the --output of the run that wrote the sheet."
            )
        fits = [(_misfits(file.rows, ids), earlier) for earlier, ids in sheets]
        fewest, origin = min(fits, key=lambda fit: (fit[0], fit[1] != command))
        # A file that fits no sheet exactly has faults of its own, which are named later by their lines.
        if origin == command or (fewest and any(earlier == command for earlier, _ in sheets)):
            continue
        raise UsageError(
            f"{file.path} is not from this command's sheet: {'; '.join(command.changes_from(origin))}. "
            "Nothing was run. Give --marks to the command that wrote the sheet, or run this one without "
            "--marks to get its own."
        )


def _misfits(marked: Collection[str], tasks: Sequence[Sequence[str]]) -> int:
    """How many ids are unknown to a sheet, or missing from those of its tasks that were marked."""
    return len({idea for ids in tasks if any(i in marked for i in ids) for idea in ids} ^ set(marked))
