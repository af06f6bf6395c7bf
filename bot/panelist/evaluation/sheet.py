"""The blind rating sheet: every method's ideas for each task, shuffled, with nothing that says whose they are."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from panelist.evaluation.house_style import uniform
from panelist.evaluation.notebook import key_for
from panelist.evaluation.scores import Work
from panelist.evaluation.tasks import Task

USEFUL = (
    "Does not answer, or would not work",
    "Weak or gimmicky",
    "Sensible",
    "I would shortlist it",
    "I would do it, or pick it",
)
FRESH = (
    "The first thing that anyone says",
    "I would have thought of it in five minutes",
    "I might not have thought of it",
    "Surprising",
    "I have seen nothing like it",
)
SCALES = {"useful": USEFUL, "fresh": FRESH}
GUIDANCE = (
    "Put yourself in the place of the person who asked. Read all of a task's ideas before you mark any, "
    "and then mark each from 1 to 5 for how useful and how fresh it is. Length and polish earn nothing. "
    "Two ideas are the same if they work in the same way, so that the asker would shortlist only one of them, "
    "however they are worded."
)
_ID_LETTERS = "bcdfghjkmnpqrstvwxyz"
"""With no digit and no vowel, a spreadsheet takes no id for a number, a date or a word to correct."""
_ID_LENGTH = 4


@dataclass(frozen=True)
class Entry:
    """One method's ideas for one task, as ids on the sheet and in the method's own order."""

    work: Work
    first: tuple[str, ...]
    whole: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    ideas: Mapping[Task, Mapping[str, str]]
    """Each task's ideas by id, in shuffled order. This is all that a rater sees."""
    key: Sequence[Entry]
    first_length: int
    whole_length: int

    @property
    def ids(self) -> list[list[str]]:
        return [list(ideas) for ideas in self.ideas.values()]

    @property
    def name(self) -> str:
        """The same for two sheets only if they hold the same tasks and ideas."""
        return key_for(self.ids)


def build_sheet(works: Sequence[Work], length: int, more: int) -> Sheet:
    """An id is made from the idea's words, so marks for another run's sheet cannot pass for marks for this one.

    An idea that two methods gave in the same words has one row.
    """
    longest = length * (1 + more)
    texts = [[uniform(idea) for idea in (*work.items, *work.later)[:longest]] for work in works]
    pooled: dict[Task, set[str]] = {}
    for work, own in zip(works, texts, strict=True):
        pooled.setdefault(work.task, set()).update(own)
    ids: dict[tuple[Task, str], str] = {}
    taken: set[str] = set()
    for task, ideas in pooled.items():
        for idea in sorted(ideas):
            ids[task, idea] = next(i for n in count() if (i := _id(task, idea, n)) not in taken)
            taken.add(ids[task, idea])
    key = []
    for work, own in zip(works, texts, strict=True):
        whole = tuple(ids[work.task, idea] for idea in own)
        key.append(Entry(work, whole[: min(length, len(work.items))], whole))
    # The ids are hashes, so their alphabetical order is a shuffle, and one in which an id is easy to find.
    rows = {task: dict(sorted((ids[task, idea], idea) for idea in ideas)) for task, ideas in pooled.items()}
    return Sheet(rows, key, length, longest)


def scale_lines() -> Iterable[str]:
    for name, meanings in SCALES.items():
        yield f"{name.capitalize()}:"
        yield from (f"{mark} = {meaning}" for mark, meaning in enumerate(meanings, 1))


def _id(task: Task, idea: str, attempt: int) -> str:
    number, base = int(key_for(task.in_full, idea, attempt), 16), len(_ID_LETTERS)
    return "".join(_ID_LETTERS[number // base**place % base] for place in range(_ID_LENGTH))
