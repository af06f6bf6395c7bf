"""When a menu's options have to be written out beside it."""

from panelist.views import Choice, Form

_PHONE_ROW = 40
_LONG = 100


def is_cut_short(choice: Choice, form: Form) -> bool:
    """A phone gives an option one row. In a ballot every word counts; a longer form can lose a few."""
    limit = _PHONE_ROW if len(form.fields) <= 2 else _LONG
    return any(len(label) > limit for _, label in choice.options)
