"""Errors whose message is fit to show a person: it says what, where, and what to do."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")
_LINK = re.compile(r"(?<=\])(?=\()|(?<=<)(?=\w+://)")


class PanelistError(Exception):
    """Something failed for a reason that the message explains. Shown with no traceback."""


class UsageError(PanelistError):
    """Wrong usage or input. `field` names the option or form field at fault, when there is one."""

    def __init__(self, message: str, field: str = "") -> None:
        # It often repeats what was typed, or a file's name, and the bot must not vouch for a link in that.
        super().__init__(_LINK.sub(" ", message))
        self.field = field


class PlatformError(PanelistError):
    """A chat platform failed in a way that may pass. The core tries again."""


class PlaceGone(PlatformError):
    """The thread is deleted or locked, or a permission is lost. Trying again will not help."""


def expect(value: object, kind: type, what: str, advice: str = "") -> None:
    """Refuse a plugin's value of the wrong type where it is given, and not where it would first break something."""
    if not isinstance(value, kind):
        raise TypeError(
            f"{what} must be of type {kind.__name__}, not {type(value).__name__}. {advice}".strip()
        )


def called(name: str) -> Callable[[Callable[_P, _T]], Callable[_P, _T]]:
    """For a decorator that takes settings, so that leaving out its brackets gets an error that says so."""

    def checked(decorator: Callable[_P, _T]) -> Callable[_P, _T]:
        @wraps(decorator)
        def call(*given: _P.args, **settings: _P.kwargs) -> _T:
            if given:
                raise TypeError(f"Write @{name}(...) with brackets, and give its settings by name.")
            return decorator(*given, **settings)

        return call

    return checked


def nearest(word: str, known: Iterable[str]) -> str:
    """The end of a sentence about an unknown word: the closest known one, or else the choices."""
    names = sorted(known)
    if close := get_close_matches(word.casefold(), names, n=1):
        return f'; did you mean "{close[0]}"?'
    if not names:
        return "."
    return f"; choose from {', '.join(names[:30])}{' and more' if len(names) > 30 else ''}."
