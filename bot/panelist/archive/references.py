"""A bound on what stored references can expand to, whoever wrote them."""

import re

from panelist.turns import REFERENCE

_SLACK = 1_000_000
_DEEPEST = 12
_SHORT = 100
"""What a name, or an opening, is taken to cost."""


def defuse(wordings: dict[int, list[str]]) -> None:
    """Blank the references of each turn that quotes itself, or that would grow far past the whole session.

    The text keeps its length, because prompts point into it by offset.
    """
    quoting = {turn: versions[-1] for turn, versions in wordings.items() if REFERENCE.search(versions[-1])}
    limit = _SLACK + 2 * sum(len(versions[-1]) for versions in wordings.values())
    sizes: dict[int, int] = {}

    def size(turn: int, depth: int) -> int:
        if turn not in quoting:
            return len(wordings.get(turn, [""])[-1])
        if turn not in sizes:
            sizes[turn] = total = limit + 1  # What a turn that leads back to this one finds.
            if depth < _DEEPEST:
                total = len(quoting[turn]) + sum(
                    cost(found, depth) for found in REFERENCE.finditer(quoting[turn])
                )
            if total > limit:
                wordings[turn][-1] = REFERENCE.sub(lambda match: " " * len(match[0]), quoting[turn])
                total = len(quoting[turn])
            sizes[turn] = total
        return sizes[turn]

    def cost(found: re.Match[str], depth: int) -> int:
        kind, number, start, stop = found.groups()
        if kind == "by" or (kind == "gist" and int(number) not in quoting):
            return _SHORT
        whole = size(int(number), depth + 1)
        return min(whole, max(int(stop) - int(start), 0)) if stop and int(number) not in quoting else whole

    for turn in quoting:
        size(turn, 0)
