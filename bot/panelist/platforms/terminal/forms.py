"""A neutral form, filled a line at a time."""

import re
from dataclasses import replace

from rich.text import Text as Styled

from panelist.errors import UsageError
from panelist.events import Answers, Upload
from panelist.platforms.terminal.render import Line, Mode, blank, one_line
from panelist.views import Attach, Choice, Form, Text

_OWN_KEY = re.compile(r"(?:\w+ )??(#\d+|[A-Z]{1,2}(?=[ :]))[:.]?\s+")


def keyed(field: Choice) -> dict[str, tuple[str, str]]:
    """Each option's value and words, by what to type for it: its own label, such as "#4" or "B", or a number."""
    options = [(value, one_line(label)) for value, label in field.options]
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


class Filling:
    """In a form for a wait (`waited`), text goes in line by line, so that a deadline loses none of it."""

    def __init__(self, form: Form, *, waited: bool) -> None:
        self.form, self.waited = form, waited
        self._fields = [field for field in form.fields if not isinstance(field, Attach)]
        self._one_piece = len(self._fields) < len(form.fields)
        self._at = 0
        self._answers = Answers()

    @property
    def field(self) -> Text | Choice:
        return self._fields[self._at]

    @property
    def mode(self) -> Mode:
        field = self.field
        if not self.waited:
            empty = "keeps it" if field.value else "cancels" if field.required else "leaves it out"
            return Mode(field.label.rstrip("?"), f"Enter on an empty line {empty}", self)
        if isinstance(field, Choice):
            example = " ".join(key.lstrip("#") for key in list(keyed(field))[: min(field.most, 2)])
            hint = f"{field.label.rstrip('?')}, as in: {example} · Enter alone moves on · /say speaks openly"
            return Mode(f"{self.form.title if self._is_last else 'Which'} (private)", hint, self)
        name, _, how = field.label.partition(", ")
        ending = "ends this one" if self._at else "moves on"
        hints = [
            how.capitalize(),
            f"Enter alone {ending}",
            "/file PATH" * self._one_piece,
            "/say speaks openly",
        ]
        return Mode(f"{name} (private)", " · ".join(filter(None, hints)), self)

    @property
    def continuing(self) -> bool:
        """Whether the next line adds to a piece that is already in."""
        return self._one_piece and bool(self._answers.texts.get(self.field.name))

    def question(self) -> list[Line]:
        """What a person needs to see to answer the present field."""
        field = self.field
        if isinstance(field, Text):
            about = "" if self.waited else field.value or field.hint
            return [Line(Styled(one_line(about), "dim"))] if about else []
        options = keyed(field)
        width = max(map(len, options))
        rows = [
            Styled.assemble((key.rjust(width), "bold"), f"  {words}") for key, (_, words) in options.items()
        ]
        return [*(Line(row, "  ", clip=True) for row in rows), blank()]

    def take(self, line: str) -> Answers | None:
        """What to submit now, or None if there is another field to ask for."""
        field, answers = self.field, self._answers
        if isinstance(field, Choice):
            chosen = picked(field, line) if line else field.value
            answers = replace(answers, choices={**answers.choices, field.name: chosen})
        elif answers.uploads:
            raise UsageError(
                "Your file is in, and this line is not. Enter alone moves on; /file replaces it."
            )
        else:
            before = answers.texts.get(field.name, "") if self.continuing else ""
            answers = replace(
                answers, texts={**answers.texts, field.name: f"{before}\n{line}".strip() or field.value}
            )
        if self._is_last:
            return replace(answers, more=self.waited and isinstance(field, Text))
        self._answers, self._at = answers, self._at + 1
        return None

    def attach(self, upload: Upload) -> Answers:
        if not (self._is_last and isinstance(self.field, Text)):
            raise UsageError("Choose first. A file can follow when you are asked for text.")
        texts = self._answers.texts if self._one_piece else {}
        return replace(self._answers, texts=texts, uploads=(upload,), more=self.waited)

    def accepted(self, answers: Answers) -> None:
        if self._one_piece:
            self._answers = answers

    def start_over(self) -> bool:
        """Go back to the first field, for another entry. False if that is where it is."""
        moved, self._at, self._answers = self._at > 0, 0, Answers()
        return moved

    @property
    def _is_last(self) -> bool:
        return self._at == len(self._fields) - 1
