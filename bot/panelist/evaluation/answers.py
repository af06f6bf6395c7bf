"""Whether a reply gives a problem's answer. One rule reads every method's replies."""

import re
from fractions import Fraction

from panelist.evaluation.ngrams import words

_NUMBER = re.compile(
    r"(?:(?<![\w)])[-−][$€£]?)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:/[1-9]\d*)?"
)
_MARKER = re.compile(r"####|\\boxed\{|\banswer\b[\s*]*(?:is\b|[:=])[\s:*]*", re.IGNORECASE)
_LETTER = re.compile(r"\(([A-H])\)|\b([B-H])\b(?!['’])|\b(A)\b(?! [a-z])")
_CHOICE = re.compile(r"^\(([A-H])\) (.+)$", re.MULTILINE)


def is_right(reply: str, key: str, task: str) -> bool:
    return read_answer(reply, key, task) == read_answer(key, key, task)


def read_answer(reply: str, key: str, task: str) -> str:
    """What follows the last "Answer:" or, with no such mark, the reply's last number or choice.

    The key tells only what form an answer has. Equal answers come out spelt alike, and none is "".
    """
    *before, last = _MARKER.split(reply)
    stated = last.strip().partition("\n")[0] if before else ""
    choices = dict(_CHOICE.findall(task))
    if key in choices:
        return "".join(_picks(stated, choices)[:1] or _picks(reply, choices)[-1:])
    if _NUMBER.fullmatch(key):
        # In "Answer: 9 * 2 = 18", the answer is what follows the working.
        return "".join(map(str, _numbers(stated.rpartition("=")[2])[:1] or _numbers(reply)[-1:]))
    return " ".join(words(stated or reply)) or (stated or reply).strip()


def _numbers(text: str) -> list[Fraction]:
    found = (
        re.sub("[,$€£]", "", number).replace("−", "-").partition("/") for number in _NUMBER.findall(text)
    )
    return [Fraction(top) / int(bottom or 1) for top, _, bottom in found if len(top + bottom) < 100]


def _picks(text: str, choices: dict[str, str]) -> list[str]:
    """The choices that the text names, in order: by letter, or else by their words."""
    if text.strip(" .()*").upper() in choices:
        return [text.strip(" .()*").upper()]
    if letters := [letter for found in _LETTER.findall(text) if (letter := "".join(found)) in choices]:
        return letters
    said = f" {' '.join(words(text))} "
    places = {letter: said.rfind(f" {' '.join(words(choice))} ") for letter, choice in choices.items()}
    return sorted((letter for letter in choices if places[letter] >= 0), key=places.__getitem__)
