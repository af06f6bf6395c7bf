"""Giving a form back with what was wrong, and all that was typed."""

from dataclasses import replace

from panelist.errors import UsageError
from panelist.events import Answers
from panelist.views import Choice, Field, Form, Pick, Text


def with_error(form: Form, answers: Answers, error: UsageError, *, otherwise: str = "") -> Form:
    """The error goes to the field that it names, or else to the field `otherwise`, or else to the first."""
    names = [field.name for field in form.fields]
    at_fault = next((name for name in (error.field, otherwise) if name in names), names[0])

    def refill(field: Field) -> Field:
        if isinstance(field, Text):
            field = replace(field, value=answers.texts.get(field.name, ""))
        elif isinstance(field, Choice):
            chosen, offered = answers.choices.get(field.name, ()), dict(field.options)
            field = replace(field, value=tuple(value for value in chosen if value in offered))
        elif isinstance(field, Pick):
            field = replace(field, value=answers.choices.get(field.name, ()))
        return replace(field, error=str(error)) if field.name == at_fault else field

    return replace(form, fields=tuple(map(refill, form.fields)))


def filled(answers: Answers) -> dict[str, str]:
    """Each field's answer as it would be typed."""
    return {**answers.texts, **{name: " ".join(values) for name, values in answers.choices.items()}}
