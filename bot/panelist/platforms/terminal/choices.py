"""Choices, as they are listed and as they are typed."""

import re
from collections.abc import Sequence
from typing import TypeGuard

from rich.text import Text as Styled

from panelist.errors import UsageError
from panelist.platforms.terminal.render import Line, blank, one_line
from panelist.views import Choice, Field

_OWN_KEY = re.compile(r"(?:\w+ )??(#\d+|[A-Z]{1,2}(?=[ :]))[:.]?\s+")


def keyed(field: Choice) -> dict[str, tuple[str, str]]:
    """Each option's value and words, by what to type for it: its own label, such as "#4" or "B", or a number."""
    options = [(value, one_line(label)) for value, label in field.options]
    if _all_numbers(field):
        return {label: (value, "") for value, label in options}
    numbered = {str(n): option for n, option in enumerate(options, 1)}
    own = dict(
        (found[1], (value, label[found.end() :])) if (found := _OWN_KEY.match(label)) else (n, (value, label))
        for n, (value, label) in numbered.items()
    )
    # One may go without, as "Undecided" does beside "Side A" and "Side B".
    labelled = own.keys() - numbered.keys()
    distinct = len({key.lstrip("#") for key in own}) == len(options)
    return own if distinct and len(labelled) >= max(len(options) - 1, min(len(options), 2)) else numbered


def picked(field: Choice, line: str) -> tuple[str, ...]:
    """The values that a line chooses, by their keys or, for one option, by its opening words."""
    options = keyed(field)
    values = {key.lstrip("#").casefold(): value for key, (value, _) in options.items()}
    words = [word for word in re.split(r"[\s,;#.、，]+", line.casefold()) if word not in ("", "and")]
    if words and all(word in values for word in words):
        chosen = tuple(dict.fromkeys(values[word] for word in words))
        if len(chosen) > field.most:
            raise UsageError(f"That is {len(chosen)}; choose at most {field.most}.")
        return chosen
    named = [value for value, label in field.options if label.casefold().startswith(line.casefold())]
    if len(named) == 1 and not re.fullmatch(r"[A-Za-z]|#?\d+", line):
        return (named[0],)
    wrong = next((word for word in words if word not in values), line)
    raise UsageError(f'"{wrong}" is not among the choices: {", ".join(options)}. To make a remark, use /say.')


def listing(field: Choice) -> list[Line]:
    options = keyed(field)
    width = max(map(len, options))
    rows = [
        Line(Styled(words), f"  {key:>{width}}  ", lead_style="bold") for key, (_, words) in options.items()
    ]
    return [*rows, blank()]


def chosen_words(field: Choice) -> str:
    return ", ".join(label for value, label in field.options if value in field.value)


def example(field: Choice) -> str:
    keys = " ".join(key.lstrip("#") for key in list(keyed(field))[: min(field.most, 2)])
    return f"{field.label.rstrip('?')}, as in: {keys}"


def is_scale(field: Field) -> TypeGuard[Choice]:
    """One of a run of whole numbers, such as 1 to 5."""
    if not (isinstance(field, Choice) and field.most == 1 and _all_numbers(field)):
        return False
    marks = [int(label) for _, label in field.options]
    return marks == list(range(marks[0], marks[0] + len(marks)))


def _all_numbers(field: Choice) -> bool:
    labels = {label for _, label in field.options}
    return len(labels) == len(field.options) and all(label.isdecimal() for label in labels)


class Scales:
    """One entry's scores, whose labels read "#3 impact: its words" and "#3 effort: its words"."""

    def __init__(self, fields: Sequence[Choice]) -> None:
        self.fields = fields
        heads = [one_line(field.label.partition(": ")[0]) for field in fields]
        self._entry = _entry_of(heads[0])
        self._criteria = [head.removeprefix(self._entry).strip() for head in heads]
        self._marks = {label: value for value, label in fields[0].options}
        self.label = f"{self._entry} {', '.join(self._criteria)}".strip()

    @staticmethod
    def subject_of(field: Field) -> object:
        """Fields in a row share a line if this is the same. It is None for all but scales."""
        if not is_scale(field) or field.name == "picks":  # A poll's options may be numbers too.
            return None
        head, _, words = field.label.partition(": ")
        return _entry_of(head), words or field.name, field.options

    @property
    def how(self) -> str:
        marks = list(self._marks)
        sample = " ".join(marks[-1 - n % len(marks)] for n in range(len(self.fields)))
        return f"{marks[0]} to {marks[-1]}{f' each, as in: {sample}' * (len(self.fields) > 1)}"

    @property
    def given(self) -> str:
        marks = [dict(field.options)[field.value[0]] if field.value else "-" for field in self.fields]
        return " ".join(marks) if any(field.value for field in self.fields) else ""

    def question(self, prompt: str) -> list[Line]:
        """The entry, and the criteria if the prompt has no room for them."""
        words = one_line(self.fields[0].label.partition(": ")[2])
        entry = Line(Styled(words), f"  {self._entry}  " if self._entry else "  ")
        criteria = Line(Styled(", ".join(self._criteria)), "  ")
        return [entry] * bool(words) + [criteria] * (prompt != self.label.rstrip("?"))

    def read(self, line: str) -> dict[str, tuple[str, ...]]:
        """A dash leaves one out. Where every mark is one digit, "42" will do for "4 2"."""
        words = re.findall(r"[^\s,;/、，]" + "+" * any(len(mark) > 1 for mark in self._marks), line)
        pairs = list(zip(self.fields, words, strict=False))
        valid = all(word in self._marks or (word == "-" and not field.required) for field, word in pairs)
        if not (valid and len(words) == len(self.fields)):
            raise UsageError(f"Give {' and '.join(self._criteria)}, {self.how}. To make a remark, use /say.")
        return {field.name: () if word == "-" else (self._marks[word],) for field, word in pairs}


def _entry_of(head: str) -> str:
    return found[0].strip() if (found := _OWN_KEY.match(head)) else ""
