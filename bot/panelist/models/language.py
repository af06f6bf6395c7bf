"""Which language a topic is in. A wrong answer makes the whole panel switch language, so doubt gives ""."""

import re
import unicodedata
from collections import Counter
from functools import cache
from typing import Any

# Languages that chat models write well. Leaving out their small neighbours makes short texts far surer.
_NAMES = {
    "af": "Afrikaans", "am": "Amharic", "ar": "Arabic", "az": "Azerbaijani", "be": "Belarusian",
    "bg": "Bulgarian", "bn": "Bengali", "ca": "Catalan", "cs": "Czech", "cy": "Welsh", "da": "Danish",
    "de": "German", "el": "Greek", "en": "English", "es": "Spanish", "et": "Estonian", "eu": "Basque",
    "fa": "Persian", "fi": "Finnish", "fr": "French", "ga": "Irish", "gu": "Gujarati", "he": "Hebrew",
    "hi": "Hindi", "hr": "Croatian", "hu": "Hungarian", "hy": "Armenian", "id": "Indonesian",
    "is": "Icelandic", "it": "Italian", "ja": "Japanese", "ka": "Georgian", "kk": "Kazakh", "km": "Khmer",
    "kn": "Kannada", "ko": "Korean", "lo": "Lao", "lt": "Lithuanian", "lv": "Latvian", "mk": "Macedonian",
    "ml": "Malayalam", "mn": "Mongolian", "mr": "Marathi", "my": "Burmese", "ne": "Nepali", "nl": "Dutch",
    "no": "Norwegian", "pa": "Punjabi", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian",
    "si": "Sinhala", "sk": "Slovak", "sl": "Slovenian", "sq": "Albanian", "sr": "Serbian", "sv": "Swedish",
    "sw": "Swahili", "ta": "Tamil", "te": "Telugu", "th": "Thai", "tl": "Tagalog", "tr": "Turkish",
    "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip

# Common in English, and no word of another language above.
_ENGLISH = re.compile(
    r"\b(the|and|with|without|how|what|why|which|who|where|when|should|would|could|our|your|their|you|they"
    r"|this|that|these|from|about|into|does|ways|names|new|make|improve|better|ideas? (for|to)|(for|of) (an?|my)"
    r"|is it|(can|do) (we|i))\b"
)
LEAD = 3
"""How much likelier than the next a language must be."""
ODDS = 50
"""How much likelier than English another language in Latin letters must be."""
_NOT_PROSE = re.compile(r"```.*?```|`[^`]*`|https?://\S+|<[@#!][^>]*>|(?<!\S)[^\s@]*@\S+|à la \w+", re.DOTALL)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_WORD = re.compile(r"[^\W\d_]+")


def detect_language(text: str) -> str:
    """The language's English name, such as "Polish", or "" when unsure.

    Plain English, Chinese, Japanese and Korean take microseconds. The first other text loads a model, which
    takes about a second, so call this off the event loop.
    """
    prose = _NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text[:2000]))
    if len(_WORD.findall(unquoted := _QUOTED.sub(" ", prose))) >= 3:
        prose = unquoted
    words = _WORD.findall(prose)
    if not words:
        return ""
    english = len(_ENGLISH.findall(prose.lower()))
    if prose.isascii() and english * 6 >= len(words):
        return "English"
    if not english and (name := _by_script(prose)):
        return name
    latin = sum(c < "\u0250" for word in words for c in word) * 2 > sum(map(len, words))
    if latin and not english and len(words) < 3 and prose.isascii():
        return ""
    chances = _chances(prose if latin else re.sub("[A-Za-z]+", "", prose))
    (code, best), (_, second) = chances.most_common(2)
    if code == "en":
        return "English" if english or prose.isascii() or best > LEAD * second else ""
    if latin:
        # Names say nothing of the language around them: "Kraków or Łódź offsite" is English.
        unnamed = _chances(" ".join(word for word in words if not word.istitle()))
        if english * 6 >= len(words) or best < ODDS * chances["en"] or unnamed[code] < LEAD * unnamed["en"]:
            return ""
    return _NAMES[code] if best > LEAD * second else ""


def _chances(text: str) -> Counter[str]:
    chances = Counter({code: round(chance * 1e9) for code, chance in _identifier().rank(text.lower())})
    chances["ru"] *= 4  # Short Cyrillic texts look much alike, and most are Russian.
    return chances


def _by_script(prose: str) -> str:
    scripts = Counter(unicodedata.name(c, "?").split()[0] for c in prose if c.isalpha())
    kana = scripts["HIRAGANA"] + scripts["KATAKANA"]
    # One of these characters says about as much as three Latin letters.
    if 3 * (kana + scripts["CJK"] + scripts["HANGUL"]) <= scripts["LATIN"] + scripts["CYRILLIC"]:
        return ""
    if scripts["HANGUL"] > kana:
        return "Korean"
    return "Japanese" if kana else "Chinese" if scripts["CJK"] else ""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(_NAMES))
    return identifier
