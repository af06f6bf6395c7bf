"""Checking what a persona cites against what the source really says. No I/O."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from urllib.parse import quote

from panelist.archive.record import credit, gist

CITE = (
    "Right after a claim that comes from a background with an id, cite it with a few of its exact words, "
    'as in [S1 "a few exact words"].'
)
CHECKED = "📎"
_CITATION = re.compile(r"""[ \t]*\[(S\d{1,3})\b[\s:,]*(?:["“„«']([^\n]{1,400}?)["”“»'])?\s*\]""")
_URL = re.compile(r"https?://\S+")
_LEAST_LETTERS = 6


def headed(title: str, url: str, text: str) -> str:
    """A source as it is stored: its title, then any address, then its text."""
    return f"{' '.join(title.split())}\n{url if _URL.fullmatch(url) else ''}\n{text}"


def name_of(source: str) -> str:
    """As Markdown. Any text has a name: its first line."""
    title, _, rest = source.lstrip().partition("\n")
    name, url = credit([gist(title, 50)]), rest.partition("\n")[0]
    return f"[{name}]({quote(url, safe=':/?#&=%+~,;@')})" if _URL.fullmatch(url) else name


def checked(reply: str, sources: Mapping[str, str]) -> str:
    """The reply with each citation as people see it. Only this can give one its mark."""
    letters_of, named = cache(_letters), [""]

    def shown(citation: re.Match[str]) -> str:
        # A model often builds its sentence on the words that it cites, so they stay.
        words = f"“{citation[2]}”" if citation[2] else ""
        if (source := sources.get(citation[1])) is None:
            return f" (⚠ no such source{': ' * bool(words)}{words})"
        stretches = [_letters(one) for one in re.split(r"…|\.\.\.", citation[2] or "")]
        whole = letters_of(source)
        if sum(map(len, stretches)) < _LEAST_LETTERS or not all(one in whole for one in stretches):
            return f" (⚠ not found in {name_of(source)}{': ' * bool(words)}{words})"
        named.append(citation[1])
        return (
            f" ({CHECKED} {words})" if named[-2] == named[-1] else f" ({CHECKED} {name_of(source)}: {words})"
        )

    return _CITATION.sub(shown, re.sub(f"{CHECKED} ?", "", reply))


def _letters(text: str) -> str:
    """Case, spacing and markup may differ. Figures stay whole, so that 4.5 is not found in 45 or in 14.5."""
    pieces = re.findall(r"(\d+(?:[.,]\d+)*)|([^\W\d_]+)", unicodedata.normalize("NFKC", text).casefold())
    return "".join(f"<{figure}>" if figure else word for figure, word in pieces)
