"""Choosing a font that can draw some words. Pillow's own has little beyond ASCII, and draws boxes for the rest."""

import unicodedata
from collections.abc import Iterator

from PIL import ImageFont

Font = ImageFont.FreeTypeFont

_SYSTEM_FONTS = ("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "arial.ttf")
_NO_GLYPH = "\U0010ffff"


def bundled(size: float) -> Font:
    font = ImageFont.load_default(size)
    if not isinstance(font, Font):
        raise OSError("Pillow was built without FreeType, and cannot letter a chart. Install its wheel.")
    return font


def legible(text: str, size: float) -> tuple[str, Font] | None:
    """The words and a font that has them all, at the price of their accents if need be."""
    text = unicodedata.normalize("NFC", text)
    # An emoji beside a word is decoration, and no reason to lose the word.
    text = " ".join("".join(c for c in text if not _is_emoji(c)).split())
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    attempts = ((words, font) for words in (text, bare) if words for font in _fonts(size))
    return next(((words, font) for words, font in attempts if _can_draw(font, words)), None)


def _is_emoji(letter: str) -> bool:
    """Or part of one: a skin tone, a joiner or a variation selector."""
    return unicodedata.category(letter) in ("So", "Sk") or letter in "\u200d\ufe0f"


def _fonts(size: float) -> Iterator[Font]:
    yield bundled(size)
    for name in _SYSTEM_FONTS:
        try:
            yield ImageFont.truetype(name, size)
        except OSError:
            continue


def _can_draw(font: Font, text: str) -> bool:
    # Without Raqm, Arabic and Hebrew come out backwards, and marks land beside their letters.
    shaped = any(unicodedata.bidirectional(c) in ("R", "AL", "NSM") for c in text)
    if shaped and font.layout_engine != ImageFont.Layout.RAQM:
        return False
    box = bytes(font.getmask(_NO_GLYPH))
    return all(bytes(font.getmask(letter)) != box for letter in set(text) - {" "})
