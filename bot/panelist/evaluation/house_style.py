"""Removing the habits of form by which a rater could tell one method's ideas from another's."""

import re

from panelist.files.text import straightened

_BOLD_TITLE = re.compile(
    r"\A\*\*([^*\n]+?)(?:[.:]\*\*\s+|\*\*(?:\s*[.:–—]\s*|\s+-\s+|\s*\n|\s+(?=[A-Z])))(?=\S)"
)
_MARKER = re.compile(
    r"\A(?:(?:#\d+|\d+[.)]|[-*•>]|#+)\s+|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f\u200d]+\s*)+"
)
_EMPHASIS = re.compile(r"(?<![\w*])(\*|__?|`)(?=[^\s_*])(.+?)(?<=\S)\1(?![\w*])")
_CITATION = re.compile(r" \[\d+(?:, ?\d+)*\]")
_TITLE = re.compile(r"((?:[^\s:]+ ){0,7}?[^\s:]+)(?:: | [-–—] )(.+)")


def without_emphasis(idea: str) -> str:
    """Without bold type. A title that only its bold type set apart gets a colon."""
    return _BOLD_TITLE.sub(r"\1: ", idea).replace("**", "")


def uniform(idea: str) -> str:
    """One line with no markup, number or closing full stop. If it has a title, "The Title: The rest"."""
    text = " ".join(straightened(without_emphasis(_MARKER.sub("", idea))).split())
    text = _CITATION.sub("", _EMPHASIS.sub(r"\2", text)).removesuffix(".")
    if titled := _TITLE.fullmatch(text):
        return f"{' '.join(map(_capital, titled[1].split()))}: {_capital(titled[2])}"
    return _capital(text) or idea


def _capital(text: str) -> str:
    """A word such as "iPad" stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text
