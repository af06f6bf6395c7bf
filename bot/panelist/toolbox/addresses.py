"""Keeping a model from sending what it has read to an address of its own choosing."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

_ADDRESS = re.compile(r"(?:\b[a-z][a-z0-9+.-]{0,30}:)?//[^\s\"'<>]+|\bwww\.[^\s\"'<>]+", re.IGNORECASE)
_NAMES_ONE = re.compile(
    r"(url|uri|href|link|host|hostname|domain|address|endpoint|webhook)s?$", re.IGNORECASE
)


def addresses_in(arguments: Any) -> list[str]:
    return list(_addresses(arguments, named=False))


def was_given(address: str, said: Iterable[tuple[str, bool]]) -> bool:
    """Whether it was first written, letter for letter, by a person or a source.

    `said` is each text in order, and whether it is a model's. A source that echoes a model's words gives nothing.
    """
    bare = address.partition("//")[2] or address
    first = next((pair for pair in said if bare in pair[0]), None)
    return bool(
        first and not first[1] and re.search(rf"{re.escape(address)}/?(?![\w%/=&-]|[.?#]\w)", first[0])
    )


def _addresses(value: Any, *, named: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _addresses(key, named=False)
            yield from _addresses(inner, named=named or bool(_NAMES_ONE.search(key)))
    elif isinstance(value, list):
        for inner in value:
            yield from _addresses(inner, named=named)
    elif isinstance(value, str):
        yield from [value] if named else _ADDRESS.findall(value)
