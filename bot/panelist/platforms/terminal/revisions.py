"""What has changed in a live post, as Markdown. A terminal cannot edit what has scrolled away."""

import re
import textwrap
from collections.abc import Iterable
from difflib import get_close_matches

from panelist.archive.board_text import A_FEW

_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?P<words>(?:\*\*(?P<label>[^*]+)\*\*)?.*)")
_REMINDER = 60

_Path = tuple[str, ...]
"""A line, after those that it stands under: its paragraph's heading and, if it is indented, its list item."""


def changes(before: str, after: str, elsewhere: Iterable[str] = ()) -> str:
    """The new and changed lines under the post's title, or "" if there are none.

    Lines that the texts `elsewhere` have are no news: each session of a thread has a copy of the board.
    """
    old, new = _paths(before), _paths(after)
    known = {_identity(path) for text in (before, *elsewhere) for path in _paths(text)}
    fresh = [path for path in new if _identity(path) not in known]
    kept = set(old) & set(new)
    if [path for path in old if path in kept] != [path for path in new if path in kept]:
        fresh = new  # A ranking has changed, which only the whole list can show.
    gone = [name for path in old if (name := _removed(path[-1], [path[-1] for path in new]))]
    # An item that was merged, or that a crowded board leaves out, still stands.
    gone = [
        name
        for name in gone
        if A_FEW not in after and not re.search(rf"also [#\d, ]*{re.escape(name)}\b", after)
    ]
    if not (fresh or gone):
        return ""
    title = new[0][0] if new and not _ITEM.match(new[0][0]) else ""
    lines = [f"{title} (updated)" if title else "Updated:"]
    printed: set[_Path] = {(title,)}
    for path in fresh:
        for above in (path[:n] for n in range(1, len(path) + 1) if path[:n] not in printed):
            printed.add(above)
            line = above[-1] if above == path else textwrap.shorten(above[-1], _REMINDER, placeholder="…")
            lines += [line] if _ITEM.match(line) else ["", line]
    return "\n".join([*lines, *(f"Removed: {name}" for name in gone)])


def _paths(text: str) -> list[_Path]:
    paths: list[_Path] = []
    heading: _Path = ()
    parent: _Path = ()
    for line in text.split("\n"):
        if not line.strip():
            heading = parent = ()
        elif line[0].isspace():
            paths.append((*parent, line))
        elif _ITEM.match(line):
            paths.append(parent := (*heading, line))
        else:
            paths.append(heading := (line,))
            parent = heading
    return paths


def _identity(path: _Path) -> _Path:
    """A comment is no news merely because the item above it has been given a score."""
    return (*(_label(line) or line for line in path[:-1]), path[-1])


def _label(line: str) -> str:
    return (item["label"] or "") if (item := _ITEM.match(line)) else ""


def _removed(line: str, standing: list[str]) -> str:
    """What to call a list item that has gone, as opposed to one that was reworded."""
    if not (item := _ITEM.match(line)) or line in standing or line[0].isspace():
        return ""
    if label := item["label"]:
        return "" if label in map(_label, standing) else label
    opening = "".join(item["words"].partition(": ")[:2])  # A field such as "Due: Friday" keeps its name.
    reworded = any(opening in other for other in standing) or get_close_matches(line, standing, 1)
    return "" if reworded else textwrap.shorten(item["words"], _REMINDER, placeholder="…")
