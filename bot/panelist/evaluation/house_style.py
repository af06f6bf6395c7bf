"""Removing the habits of form by which a rater could tell one method's ideas from another's."""

import re

from panelist.files.text import straightened
from panelist.titles import without_emphasis

_MARKER = re.compile(
    r"\A(?:(?:#\d+|\d+[.)]|[-*•>]|#+)\s+|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f\u200d]+\s*)+"
)
_EMPHASIS = re.compile(r"(?<![\w*])(\*|__?|`)(?=[^\s_*])(.+?)(?<=\S)\1(?![\w*])")
_CITATION = re.compile(r" \[\d+(?:, ?\d+)*\]")
_TITLE = re.compile(r"((?:[^\s:]+ ){0,7}?[^\s:]+)(?: ?: | [-–—] )(.+)")
_COPIED_FORM = re.compile(r"\Ashort name ?: ?|(?<=: )what to do ?[:,] ?|\A\W*: ", re.IGNORECASE)


def uniform(idea: str) -> str:
    """One line with no markup, number or closing full stop. If it has a title, "The Title: The rest"."""
    text = " ".join(straightened(without_emphasis(_MARKER.sub("", idea))).split())
    text = _CITATION.sub("", _EMPHASIS.sub(r"\2", text)).removesuffix(".")
    text = _COPIED_FORM.sub("", re.sub(r"\A([^:：]{1,60})： ?", r"\1: ", text)).rstrip(": ")
    if titled := _TITLE.fullmatch(text):
        title = re.sub(r'\A"([^"]*)"\Z', r"\1", titled[1])
        return f"{' '.join(map(_capital, title.split()))}: {_capital(titled[2])}"
    return _capital(text) or idea


def _capital(text: str) -> str:
    """A word such as "iPad" stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text
