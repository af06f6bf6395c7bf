"""A neutral form, filled a line at a time."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import groupby

from rich.text import Text as Styled

from panelist.errors import UsageError
from panelist.events import Answers, Upload
from panelist.platforms.terminal.choices import Scales, chosen_words, example, is_scale, listing, picked
from panelist.platforms.terminal.render import Line, Mode, one_line
from panelist.views import Attach, Choice, Form, Text

_LONGEST_PROMPT = 32
_OPENLY = "/say speaks openly"


class Filling(ABC):
    """What is typed for a wait (`waited`) is sent as soon as it can be, so that a deadline loses none of it."""

    continuing = False
    """Whether the next line adds to a piece that is already in."""

    def __init__(self, form: Form, *, waited: bool) -> None:
        self.form, self.waited = form, waited
        self._fields = [field for field in form.fields if isinstance(field, Text | Choice)]
        self._takes_file = any(isinstance(field, Attach) for field in form.fields)
        self._at = 0
        self._answers = Answers()

    @property
    @abstractmethod
    def mode(self) -> Mode: ...

    @abstractmethod
    def question(self) -> list[Line]:
        """What a person needs to see to write the next line."""

    @abstractmethod
    def take(self, line: str) -> Answers | None:
        """What to submit now, if anything."""

    @abstractmethod
    def attach(self, upload: Upload) -> Answers: ...

    @abstractmethod
    def left_by_empty_line(self) -> bool: ...


def filling_for(form: Form, *, waited: bool) -> Filling:
    """A wait for entries asks for a piece, which may be a file, or for a list."""
    last = form.fields[-1]
    entries = isinstance(last, Attach) or (isinstance(last, Text) and last.label.endswith(", one a line"))
    return Entries(form) if waited and entries else Questions(form, waited=waited)


class Entries(Filling):
    """Private entries, each perhaps about something that is chosen first."""

    def __init__(self, form: Form) -> None:
        super().__init__(form, waited=True)
        self._piece = next(n for n, field in enumerate(self._fields) if isinstance(field, Text))
        self.draft = str(self._fields[self._piece].value)
        """What the form came with, for the person to edit."""

    @property
    def mode(self) -> Mode:
        field = self._fields[self._at]
        if isinstance(field, Choice):
            return Mode("Which (private)", f"{example(field)} · Enter alone moves on · {_OPENLY}", self)
        if self._at > self._piece:
            return Mode("Your note (private)", f"One line · Enter alone leaves it out · {_OPENLY}", self)
        name, _, how = field.label.partition(", ")
        ending = "ends this one" if not self.left_by_empty_line() else "moves on"
        hints = [how.capitalize(), f"Enter alone {ending}", "/file PATH" * self._takes_file, _OPENLY]
        hints.insert(0, "/edit fills in your draft" * bool(self.draft and not self._is_in))
        return Mode(f"{name} (private)", " · ".join(filter(None, hints)), self)

    def question(self) -> list[Line]:
        if isinstance(field := self._fields[self._at], Choice):
            return listing(field)
        return [Line(Styled(one_line(field.label)))] * (self._at > self._piece)

    def take(self, line: str) -> Answers | None:
        field, answers = self._fields[self._at], self._answers
        if self._at > self._piece:
            return replace(answers, texts={**answers.texts, field.name: line}, more=False)
        if not line and self._note_follows:
            self._at, self.continuing = self._at + 1, False
        elif not line:
            self._at, self._answers, self.continuing = 0, Answers(), False
        elif isinstance(field, Choice):
            self._at, self._answers = self._at + 1, Answers(choices={field.name: picked(field, line)})
        elif answers.uploads:
            raise UsageError(
                "Your file is in, and this line is not. Enter alone moves on; /file replaces it."
            )
        else:
            text = f"{answers.texts.get(field.name, '')}\n{line}".strip()
            return replace(answers, texts={field.name: text}, more=True)
        return None

    def attach(self, upload: Upload) -> Answers:
        if isinstance(self._fields[self._at], Choice):
            raise UsageError("Choose first. A file can follow when you are asked for text.")
        return replace(self._answers, uploads=(upload,), more=True)

    def accepted(self, answers: Answers) -> None:
        if self._takes_file:
            self._answers, self.continuing = answers, bool(answers.texts)

    def left_by_empty_line(self) -> bool:
        return self._at > self._piece or (self._at == 0 and not self._note_follows)

    @property
    def _is_in(self) -> bool:
        return bool(self._answers.texts or self._answers.uploads)

    @property
    def _note_follows(self) -> bool:
        return self._is_in and self._piece < len(self._fields) - 1


class Questions(Filling):
    """Any fields, in order. An entry's scores on all criteria take one line."""

    def __init__(self, form: Form, *, waited: bool) -> None:
        super().__init__(form, waited=waited)
        self._steps: list[Text | Choice | Scales] = []
        for subject, run in groupby(self._fields, Scales.subject_of):
            fields = list(run)
            self._steps += [Scales([f for f in fields if is_scale(f)])] if subject else fields
        self._at = next((n for n in range(len(self._steps)) if any(f.error for f in self._asked(n))), 0)
        self._begun = self._at > 0
        self._answers = Answers(
            {field.name: field.value for field in self._fields if isinstance(field, Text)},
            {field.name: field.value for field in self._fields if isinstance(field, Choice)},
        )

    @property
    def mode(self) -> Mode:
        step, several = self._steps[self._at], len(self._steps) > 1
        if self.left_by_empty_line():
            empty = "moves on" if self.waited else "cancels"
        elif any(field.value for field in self._asked(self._at)):
            empty = "keeps it"
        else:
            empty = "" if self._needed(self._at) else "leaves it out"
        hints = [
            f"{self._at + 1} of {len(self._steps)}" * several,
            step.how if isinstance(step, Scales) else example(step) if isinstance(step, Choice) else "",
            f"Enter alone {empty}" * bool(empty),
            (_OPENLY if self.left_by_empty_line() else "/skip moves on") * self.waited,
        ]
        return Mode(f"{self._name}{' (private)' * self.waited}", " · ".join(filter(None, hints)), self)

    def question(self) -> list[Line]:
        step = self._steps[self._at]
        if isinstance(step, Scales):
            lines, now = step.question(self._name), step.given
        else:
            lines = [Line(Styled(one_line(step.label)))] * (not self._is_ballot and self._name != _bare(step))
            now = step.value if isinstance(step, Text) else chosen_words(step)
        about = f"So far: {now}" if now else step.hint if isinstance(step, Text) else ""
        lines += [Line(Styled(one_line(about), "dim"))] * bool(about)
        return [*lines, *listing(step)] if isinstance(step, Choice) else lines

    def take(self, line: str) -> Answers | None:
        step, answers = self._steps[self._at], self._answers
        if not line:
            if self._needed(self._at):
                raise UsageError("This needs an answer. /skip leaves the whole form unsent.")
        elif isinstance(step, Text):
            answers = replace(answers, texts={**answers.texts, step.name: line})
        else:
            chosen = step.read(line) if isinstance(step, Scales) else {step.name: picked(step, line)}
            answers = replace(answers, choices={**answers.choices, **chosen})
        self._answers, self._begun = answers, self._begun or bool(line)
        if not (rest := range(self._at + 1, len(self._steps))):
            return answers
        self._at += 1
        complete = self.waited and line and not any(map(self._needed, rest))
        return replace(answers, more=True) if complete else None

    def attach(self, upload: Upload) -> Answers:
        if not self._takes_file:
            raise UsageError("This form takes no file. Share it with the panel once the form is done.")
        return replace(self._answers, uploads=(upload,))

    def left_by_empty_line(self) -> bool:
        if self._needed(self._at):
            return not (self.waited and self._begun)
        return self.waited and not self._begun and self._at == len(self._steps) - 1

    @property
    def _is_ballot(self) -> bool:
        """Its prompt has put the question, and its label only says how many to choose."""
        return self.waited and len(self._steps) == 1 and isinstance(self._steps[0], Choice)

    @property
    def _name(self) -> str:
        name = _bare(self._steps[self._at])
        return self.form.title if self._is_ballot or len(name) > _LONGEST_PROMPT else name

    def _asked(self, at: int) -> list[Text | Choice]:
        return [*step.fields] if isinstance(step := self._steps[at], Scales) else [step]

    def _needed(self, at: int) -> bool:
        return any(field.required and not field.value for field in self._asked(at))


def _bare(step: Text | Choice | Scales) -> str:
    return step.label.rstrip("?")
