"""Ids, paths and addresses, as people write them."""

import os
import unicodedata
from pathlib import Path
from urllib.parse import urlsplit

MAX_ID_LENGTH = 48
"""An id has to fit in a chat button's payload."""


def slug(name: str) -> str:
    """An id made from a name in any script: "Dr. Zoë" is "dr-zoë". It is safe as a file name."""
    letters = unicodedata.normalize("NFKC", name).casefold().replace("\ufe0f", "")
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else "" if c in "'’" else " " for c in letters)
    return "-".join(words.split())[:MAX_ID_LENGTH].rstrip("-")


def expand_user(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path.expanduser raises for an unknown user.


def is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
