"""What counts as the same word, in any script.

FTS5's own tokenizers cannot split Chinese or Thai, and fold only some Latin accents, so text is folded here
and the index only splits on spaces and stems. Changing a fold needs a migration that rebuilds the index.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_REFERENCE = "\ufdd0[^\ufdd1]*\ufdd1"
_CHARACTER = re.compile(f"{_REFERENCE}|.[\u3099\u309a\uff9e\uff9f]?", re.DOTALL)
_WORD = re.compile("[0-9a-z\x80-\U0010ffff]+")
# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han and Hangul, whose particles join the word before.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3005-\u31ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff]"
)
# Accents, Hebrew and Arabic vowel points, and invisible marks. Other scripts' marks are part of the spelling.
_OPTIONAL = re.compile(
    "[\xad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u200c\u200d\ufe00-\ufe0f]"
)
_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


class Word(NamedTuple):
    """A folded word, and where it stands in the original."""

    text: str
    start: int
    stop: int


def fold(text: str) -> str:
    """Text without case, accents or references, and with a space around each unspaced character."""
    if text.isascii():
        return text.lower()
    text = re.sub(_REFERENCE, " ", unicodedata.normalize("NFKC", text))
    return text.translate({ord(one): _fold(one) for one in set(text) if not one.isascii()}).lower()


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def located(text: str) -> list[Word]:
    if text.isascii():
        return [Word(match[0], *match.span()) for match in _WORD.finditer(text.lower())]
    parts: list[str] = []
    origins: list[tuple[int, int]] = []
    for match in _CHARACTER.finditer(text):
        parts.append(_fold(match[0]))
        origins += [match.span()] * len(parts[-1])
    found = _WORD.finditer("".join(parts))
    return [Word(match[0], origins[match.start()][0], origins[match.end() - 1][1]) for match in found]


def _fold(unit: str) -> str:
    return " " if unit[0] == "\ufdd0" else _fold_character(unit)


@lru_cache(maxsize=2**14)
def _fold_character(character: str) -> str:
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", character).casefold()).translate(_LETTERS)
    return "".join(map(_spaced, unicodedata.normalize("NFC", bare)))


def _spaced(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LMN":
        return f" {character} " if _UNSPACED.match(character) else character
    return f" {character} " if category == "So" else " "
