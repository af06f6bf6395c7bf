"""Tasks, from a bundled suite or from a file. Every row is checked before any model is called."""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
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


@dataclass(frozen=True)
class Task:
    text: str
    key: str = ""
    """The right answer: a number, a choice's letter, or a few words."""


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
    rows = read_rows(path, _TASK)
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
    return Suite(path.name, kind, different, (f"Repeated tasks left out: {repeats}.",) if repeats else ())


def _task(row: Row) -> Task:
    question, choices = row.first(_TASK), row.fields.get("choices")
    if isinstance(question, dict):  # CommonsenseQA, as its authors publish it.
        choices, question = question.get("choices"), question.get("stem")
    if not isinstance(question, str) or not plain(question):
        raise row.error(
            f"there is no task here. It goes under {', '.join(_TASK[:3])} or {_TASK[3]}, as text."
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
    return Task(text, key)


def _key(row: Row) -> str:
    answer = row.first(_ANSWER)
    if answer is None:
        return ""
    if isinstance(answer, bool | list | dict) or (isinstance(answer, float) and not math.isfinite(answer)):
        raise row.error("the answer must be a number or a text.")
    if isinstance(answer, float):
        return _number(repr(answer))
    key = plain(str(answer)).rpartition("####")[2].strip()  # GSM8K puts its working first.
    if re.fullmatch(r"-?[1-9]\d{0,2}\.\d\d0", key):
        raise row.error(f'"{key}" could be {float(key):g} or {key.replace(".", "")}. Write one of those.')
    return "" if key.casefold() in _BLANKS else _number(key) or key


def _number(text: str) -> str:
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
