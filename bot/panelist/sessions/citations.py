"""Checking what a persona cites against what the source really says. No I/O."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from urllib.parse import quote

from panelist.archive.record import credit, gist
from panelist.turns import reference

CITE = (
    "At the end of a sentence that takes a claim from a background with an id, cite a few of its exact words, "
    'as in [S1 "a few exact words"].'
)
CHECKED = "📎"
_CITATION = re.compile(r"""[ \t]*\[(S\d{1,3})\b[\s:,]*(?:["“„«']([^\n]{1,400}?)["”“»'])?\s*\]""")
_URL = re.compile(r"https?://\S+")
_ELLIPSIS = re.compile(r"…|\.\.\.")
_LEAST_LETTERS = 6


def headed(title: str, url: str, text: str) -> str:
    """A source as it is stored: its title, then any address, then its text."""
    return f"{' '.join(title.split())}\n{url if _URL.fullmatch(url) else ''}\n{text}"


def name_of(source: str) -> str:
    """As Markdown. Any text has a name: its first line."""
    title, _, rest = source.lstrip().partition("\n")
    name, url = credit([gist(title, 50)]), rest.partition("\n")[0]
    return f"[{name}]({quote(url, safe=':/?#&=%+~,;@')})" if _URL.fullmatch(url) else name


def checked(reply: str, sources: Mapping[str, str], quoted: Callable[[str, str], str] = lambda *_: "") -> str:
    """The reply with each citation as people see it. Only this can give one its mark.

    A model often builds its sentence on what it cites, so `quoted` gives those words, by the source's id.
    """
    letters_of, cited = cache(_letters), [""]

    def shown(citation: re.Match[str]) -> str:
        if (source := sources.get(citation[1])) is None:
            return " (⚠ no such source)"
        stretches = [_letters(one) for one in _ELLIPSIS.split(citation[2] or "")]
        whole = letters_of(source)
        if sum(map(len, stretches)) < _LEAST_LETTERS or not all(one in whole for one in stretches):
            return f" (⚠ not found in {name_of(source)})"
        cited.append(citation[1])
        before = _letters(citation.string[max(0, citation.start() - 2 * len(citation[2])) : citation.start()])
        if before.endswith("".join(stretches)) or not (words := quoted(citation[1], citation[2])):
            return f" ({CHECKED} {name_of(source)})"
        return f" ({CHECKED} {f'{name_of(source)}: ' * (cited[-2] != cited[-1])}“{words}”)"

    return _CITATION.sub(shown, re.sub(f"{CHECKED} ?", "", reply))


def pointing_at(words: str, turn: int, text: str) -> str:
    """The words as references into the turn's text, so that they go when it does. Empty if they are not found."""
    found = []
    for stretch in filter(str.strip, _ELLIPSIS.split(words)):
        pattern = r"[\W_]{0,8}".join(map(re.escape, re.findall(r"[^\W_]+", stretch)))
        if not (pattern and (match := re.search(f"[$€£]?{pattern}%?", text, re.IGNORECASE))):
            return ""
        found.append(reference("gist", turn, match.span()))
    return " … ".join(found)


def _letters(text: str) -> str:
    """Case, spacing and markup may differ. Figures stay whole, so that 4.5 is not found in 45 or in 14.5."""
    pieces = re.findall(r"(\d+(?:[.,]\d+)*)|([^\W\d_]+)", unicodedata.normalize("NFKC", text).casefold())
    return "".join(f"<{figure}>" if figure else word for figure, word in pieces)
