"""Making every string of an incoming event inert, so that no way in has to remember to."""

from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

from panelist.turns import inert

T = TypeVar("T")


def cleaned(value: T) -> T:
    found: Any = value
    if isinstance(found, str):
        found = inert(found)
    elif isinstance(found, Mapping):
        found = {cleaned(key): cleaned(item) for key, item in found.items()}
    elif isinstance(found, tuple | list | frozenset):
        found = type(found)(map(cleaned, found))
    elif is_dataclass(found) and not isinstance(found, type):
        found = replace(found, **{name: cleaned(item) for name, item in vars(found).items()})
    result: T = found
    return result
