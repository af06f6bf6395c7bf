"""Ids from names."""

import unicodedata

LONGEST = 48
"""An id has to fit in a chat button's payload."""


def slug(name: str) -> str:
    """The id that a name goes by, in any script: "Dr. Zoë" is "dr-zoë". It is safe as a file name."""
    letters = unicodedata.normalize("NFKC", name).casefold().replace("\ufe0f", "")
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else "" if c in "'’" else " " for c in letters)
    return "-".join(words.split())[:LONGEST].rstrip("-")
