"""Checking a review's quotations against the text, and reading its rating."""

import re
import unicodedata
from collections.abc import Iterable

from panelist import Turn

_QUOTED = re.compile(
    r'"([^"\n]+)"|„([^“”"\n]+)[“”"]|“([^”\n]+)”|«([^»\n]+)»|»([^«\n]+)«|「([^」\n]+)」|『([^』\n]+)』'
    r"|(?<!\w)['‘]((?:[^'’\n]|(?<=\w)['’](?=\w))+)['’](?!\w)|^> ?(.+)$",
    re.MULTILINE,
)
_ELLIPSIS = re.compile(r"\.{3}|…|\[[^\]]*\]")
_RATING = re.compile(r"(?<![\d.,/])([1-5](?:[.,]\d)?) ?[/／] ?5(?![\d/])")


def skeleton(text: str) -> str:
    """Only the letters and digits, so that case, line breaks and styles of punctuation make no difference."""
    return "".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def quotations(review: Turn) -> list[Turn]:
    quoted = (review.excerpt(*match.span(match.lastindex or 0)) for match in _QUOTED.finditer(review.text))
    return [quotation for quotation in quoted if skeleton(quotation.text)]


def is_in(quotation: Turn, skeletons: Iterable[str]) -> bool:
    """Whether one of the texts has these words. An ellipsis may stand for any stretch of it."""
    stretches = [skeleton(stretch) for stretch in _ELLIPSIS.split(quotation.text)]

    def holds(text: str) -> bool:
        at = 0
        for stretch in stretches:
            if (at := text.find(stretch, at)) < 0:
                return False
            at += len(stretch)
        return True

    return any(map(holds, skeletons))


def rating(review: Turn) -> float | None:
    match = _RATING.search(review.text)
    return min(float(match[1].replace(",", ".")), 5) if match else None
