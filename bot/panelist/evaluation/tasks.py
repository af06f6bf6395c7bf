"""Tasks, from a bundled suite or from a file. Every row is checked before any model is called."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from panelist import limits
from panelist.errors import UsageError, nearest
from panelist.evaluation.rows import Row, read_rows
from panelist.metrics import Kind
from panelist.turns import plain

SUITES = ("topics", "uses", "instances", "similarities", "science", "stories")
_TASK = ("task", "question", "topic", "prompt", "problem", "text", "tasks", "questions", "topics", "prompts")
_ANSWER = ("answerkey", "answer", "answers")
_BLANKS = ("n/a", "#n/a", "null", "nan", "-", "?")
_MOST_CHOICES = 8
_LABEL = re.compile(r"(?:[-*•] +)?(brief|constraint)s? *:\s*(.*)", re.IGNORECASE)
_LIKE_A_LABEL = re.compile(r"[\W_]*([^\W_]+)[*_]*\s*(?:[:：=]|[-–—]\s)")
_FLUSH_BRIEF = "flush brief"
"""Set on a row whose "Brief:" is not indented, so that a second paragraph would look like the next task."""
_LIKENESS = {"Brief": 0.75, "Constraints": 0.85}
_TOTAL = re.compile(r"\W*((grand |sub-?)?totals?|sum|average)[\W\d]*", re.IGNORECASE)
_BULLET = re.compile(r"\A(?:[-*•–]|\d+[.)])\s+")


@dataclass(frozen=True)
class Task:
    text: str
    key: str = ""
    """The right answer: a number, a choice's letter, or a few words."""
    brief: str = ""
    constraints: tuple[str, ...] = ()

    @property
    def in_full(self) -> str:
        """The task with its brief and constraints, as the rival and the judges read it."""
        brief = self.brief and f"Brief:\n{self.brief}"
        return "\n\n".join(filter(None, [self.text, brief, self.listed_constraints]))

    @property
    def listed_constraints(self) -> str:
        return "\n- ".join(["Constraints:", *self.constraints]) if self.constraints else ""


def split_constraints(text: str) -> tuple[str, ...]:
    """One to a line, or with " | " between them."""
    parts = (_BULLET.sub("", part.strip()) for part in re.split(r"\n| \| ", plain(text)))
    return tuple(dict.fromkeys(part for part in parts if not _is_blank(part)))


@dataclass(frozen=True)
class Suite:
    name: str
    kind: Kind
    tasks: tuple[Task, ...]
    notes: tuple[str, ...] = ()


def load_suite(name: str, kind: Kind | None = None) -> Suite:
    """A bundled suite by its name, or else a file. Tasks with answers are problems, and others want ideas."""
    if name in SUITES:
        rows = read_rows(Path(__file__).with_name("suites") / f"{name}.txt", _TASK)
        kind = kind or ("stories" if name == "stories" else "ideas")
        return Suite(name, kind, tuple(map(_task, rows)), ("The tasks are model-written.",))
    path = Path(name)
    if re.fullmatch(r"\w{1,50}", name) and not path.exists():
        raise UsageError(f'There is no file or bundled suite "{name}"{nearest(name, SUITES)}')
    rows = _with_details(read_rows(path, _TASK))
    totals = ", ".join(str(row.line) for row in rows if _is_total(row))
    rows = [row for row in rows if not _is_total(row)]
    tasks = [_task(row) for row in rows]
    if not tasks:
        raise UsageError(f"{name} has no tasks in it.")
    kind = kind or ("problems" if any(task.key for task in tasks) else "ideas")
    in_two_parts = kind == "problems" and any(row.fields.get("body") for row in rows)
    for row, task in zip(rows, tasks, strict=True):
        if in_two_parts and not row.fields.get("body"):
            raise row.error("this problem has a question but, unlike the others, no body.")
        if kind == "problems" and not task.key:
            raise row.error("this problem has no answer. Give it one, or use --kind ideas.")
    # A repeat would count as fresh evidence, and narrow the intervals.
    different = tuple(dict.fromkeys(tasks))
    repeats = len(tasks) - len(different)
    notes = [f"Repeated tasks left out: {repeats}."] if repeats else []
    if totals:
        notes.append(
            f"Lines of {path.name} that look like a spreadsheet's totals, and were left out: {totals}."
        )
    if lines := ", ".join(map(str, _doubtful_lines(rows))):
        notes.append(
            f"Lines of {path.name} that were read as tasks, but may belong to the task above: {lines}. "
            'To make one part of a brief, indent it under "Brief:".'
        )
    return Suite(path.name, kind, different, tuple(notes))


def _is_total(row: Row) -> bool:
    """A row of a table with "Total" in a cell, and no other words."""
    cells = [str(cell) for cell in row.fields.values()] if row.indent is None else []
    worded = [cell for cell in cells if any(map(str.isalpha, cell))]
    return len(worded) == 1 and bool(_TOTAL.fullmatch(worded[0])) and worded[0] != row.first(_ANSWER)


def _with_details(rows: list[Row]) -> list[Row]:
    """In a text file, the "Brief:" and "Constraints:" lines under a task become fields of its row."""
    if not rows or rows[0].indent is None or _LABEL.fullmatch(rows[0].fields["task"]):
        return rows
    tasks: list[Row] = []
    field, indent, last_line = "", 0, 0
    for row in rows:
        text, depth = row.fields["task"], row.indent or 0
        adjoins = row.line == last_line + 1
        # One space may be a slip, so it does not count.
        is_under_task = bool(tasks) and depth > (tasks[-1].indent or 0) + 1
        last_line = row.line
        if label := _LABEL.fullmatch(text):
            field, text, indent, joint = label[1].casefold(), label[2], depth, "\n"
        elif tasks and (meant := _misspelt_label(text)):
            raise row.error(f'did you mean "{meant}:"? If this is a task, start it with another word.')
        elif field and _BULLET.match(text) and not _BULLET.match(tasks[-1].fields["task"]):
            joint = "\n"
        elif field and depth > indent:
            joint = " " if _wraps(field, tasks[-1].fields[field]) and not _BULLET.match(text) else "\n"
        elif field and (is_under_task or (depth == indent and adjoins)):
            raise row.error(
                f"is this more of the {field} above, or the next task? Indent it further than its label, "
                "or else line it up with the task above and put a blank line before it."
            )
        elif is_under_task and adjoins:
            raise row.error(
                'is this indented line part of the task above? Start it with "Brief:" or "Constraints:", '
                "or join it to that line. If it is a task, take out the indent."
            )
        else:
            tasks.append(row)
            field = ""
            continue
        fields = tasks[-1].fields
        if label and field == "brief" and depth <= (tasks[-1].indent or 0):
            fields = {**fields, _FLUSH_BRIEF: True}
        tasks[-1] = replace(tasks[-1], fields={**fields, field: f"{fields.get(field, '')}{joint}{text}"})
    return tasks


def _misspelt_label(text: str) -> str:
    """The label that a line seems to start with. The first letter must match, since "Grief:" may open a task."""
    word = found[1].capitalize() if (found := _LIKE_A_LABEL.match(text)) else ""
    for label, least in _LIKENESS.items():
        if word[:1] == label[0] and SequenceMatcher(None, word, label).ratio() >= least:
            return label
    return ""


def _doubtful_lines(tasks: Sequence[Row]) -> Iterator[int]:
    """Lines that a good file may hold as tasks, and so cannot be refused."""
    for above, row in pairwise(tasks):
        follows_brief = _FLUSH_BRIEF in above.fields and "brief" not in row.fields
        if follows_brief or (row.indent or 0) > (above.indent or 0):
            yield row.line


def _wraps(field: str, so_far: str) -> bool:
    """Whether an indented line carries on the line above. In a list without bullets, it is the next constraint."""
    return field == "brief" or bool(_BULLET.match(so_far.rpartition("\n")[2]))


def _task(row: Row) -> Task:
    question, choices = row.first(_TASK), row.fields.get("choices")
    if isinstance(question, dict):  # CommonsenseQA, as its authors publish it.
        choices, question = question.get("choices"), question.get("stem")
    if not isinstance(question, str) or not plain(question):
        raise row.error(
            f"there is no task here. It goes under {', '.join(_TASK[:3])} or {_TASK[3]}, as text. "
            "Fill it in, or delete the row."
        )
    text, key = plain(question), _key(row)
    if isinstance(body := row.fields.get("body"), str) and (body := plain(body)):  # SVAMP.
        text = f"{body}{'' if body[-1] in '.?!,' else '.'} {text}"
    if choices:
        lettered = _lettered(row, choices)
        text += "".join(f"\n({letter}) {choice}" for letter, choice in lettered.items())
        key = next((letter for letter, choice in lettered.items() if choice == key), key.upper())
        if key and key not in lettered:
            raise row.error(f'the answer "{key}" is not one of the choices, {", ".join(lettered)}.')
    if len(text) > limits.TOPIC_CHARACTERS:
        raise row.error(f"this task is over the limit of {limits.TOPIC_CHARACTERS:,} characters.")
    brief = _text(row, ("brief",))
    if len(brief) > limits.MESSAGE_CHARACTERS:
        raise row.error(f"this brief is over the limit of {limits.MESSAGE_CHARACTERS:,} characters.")
    return Task(text, key, brief, split_constraints(_text(row, ("constraints", "constraint"))))


def _text(row: Row, names: Sequence[str]) -> str:
    value = row.first(names) or ""
    lines = value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        raise row.error(f"the {names[0]} must be a text, or a list of texts.")
    text = plain("\n".join(lines))
    return "" if _is_blank(text) else text


def _is_blank(text: str) -> bool:
    return text.casefold() in ("", "none", *_BLANKS)


def _key(row: Row) -> str:
    answer = row.first(_ANSWER)
    if answer is None:
        return ""
    if isinstance(answer, bool | list | dict) or (isinstance(answer, float) and not math.isfinite(answer)):
        raise row.error("the answer must be a number or a text.")
    if isinstance(answer, float):
        return plain_number(repr(answer))
    key = plain(str(answer)).rpartition("####")[2].strip()  # GSM8K puts its working first.
    if re.fullmatch(r"-?[1-9]\d{0,2}\.\d\d0", key):
        raise row.error(f'"{key}" could be {float(key):g} or {key.replace(".", "")}. Write one of those.')
    return "" if key.casefold() in _BLANKS else plain_number(key) or key


def plain_number(text: str) -> str:
    """A number as spreadsheets and people write it, in plain digits. Empty if it is no number."""
    digits = re.sub(r"[\s'’$€£%]", "", unicodedata.normalize("NFKC", text)).replace("−", "-")
    digits = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", digits)
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"[-+]?(\d+(\.\d{3})*,\d+([eE].+)?|\d+(\.\d{3}){2,})", digits):
        digits = digits.replace(".", "").replace(",", ".")
    return (
        f"{Decimal(digits).normalize():f}" if re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d\d?)?", digits) else ""
    )


def _lettered(row: Row, choices: Any) -> dict[str, str]:
    """From a list of texts, a list of `{label, text}`, or one `{label: [...], text: [...]}`."""
    texts = choices.get("text") if isinstance(choices, dict) else choices
    if isinstance(texts, list):
        if all(isinstance(choice, dict) for choice in texts):
            texts = [c.get("text") for c in sorted(texts, key=lambda choice: str(choice.get("label")))]
        if 2 <= len(texts) <= _MOST_CHOICES and all(isinstance(text, str) and text.strip() for text in texts):
            return {
                letter: " ".join(plain(t).split()) for letter, t in zip(ascii_uppercase, texts, strict=False)
            }
    raise row.error(f"the choices must be a list of 2 to {_MOST_CHOICES} texts.")
