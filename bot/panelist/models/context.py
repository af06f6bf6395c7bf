"""Sharing out a model's context. Sizes and caps are in tokens."""

import re
from collections.abc import Sequence

from panelist.models import count_tokens

QUOTING_TOKENS = 12
"""What the name or the tags round a turn cost."""
_OPENING = 40
"""What is kept of a turn that is shortened rather than dropped."""


def fair_cap(sizes: Sequence[int], room: int) -> int:
    """The largest cap under which all the sizes fit: short items stay whole, long ones give way equally."""
    for index, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - index) > room:
            return max(room // (len(sizes) - index), 1)
        room -= size
    return max(sizes, default=0)


def condense(sizes: Sequence[int], by_people: Sequence[bool], room: int) -> list[int]:
    """A cap for each turn of a conversation; 0 drops it.

    People come first. Of the panel's turns the newest stay whole, older ones keep their opening, and the
    oldest go.
    """
    if sum(sizes) <= room:
        return list(sizes)
    caps = [0] * len(sizes)
    people = [index for index, person in enumerate(by_people) if person]
    panel = [index for index, person in enumerate(by_people) if not person]
    share = room - min(room // 4, sum(sizes[index] for index in panel))
    cap = max(fair_cap([sizes[index] for index in people], share), _OPENING)
    for index in reversed(people):
        if (size := min(sizes[index], cap)) <= share:
            caps[index] = size
            share -= size
    room -= sum(caps)
    for_whole = room * 2 // 3
    for age, index in enumerate(reversed(panel)):
        size = sizes[index]
        if size > for_whole:
            size = min(size, _OPENING if age else for_whole)
        for_whole = for_whole - size if size == sizes[index] else 0
        if size > room:
            break
        caps[index] = max(size, 0)
        room -= size
    return caps


def spans(text: str, tokens: int) -> list[tuple[int, int]]:
    """Cut text into stretches of at most `tokens`, at paragraphs or sentences where it can. Nothing is lost."""
    found, start = [], 0
    while start < len(text):
        window = text[start : start + tokens * 4]
        while len(window) > 1 and count_tokens(window) > tokens:
            window = window[: len(window) * 9 // 10]
        length = len(window)
        if start + length < len(text):
            for boundary in (r"\n\s*\n", r"[.!?]\s|[。！？\n]", r"\s"):
                ends = [match.end() for match in re.finditer(boundary, window)]
                if ends and ends[-1] > length // 2:
                    length = ends[-1]
                    break
        found.append((start, start + length))
        start += length
    return found


def batches(sizes: Sequence[int], room: int) -> list[list[int]]:
    """Group indexes, in order, so that each group fits. A group has at least two, so that judging ends."""
    groups: list[list[int]] = [[]]
    for index, size in enumerate(sizes):
        if len(groups[-1]) >= 2 and size + sum(sizes[other] for other in groups[-1]) > room:
            groups.append([])
        groups[-1].append(index)
    return groups
