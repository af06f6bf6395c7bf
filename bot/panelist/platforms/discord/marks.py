"""An invisible mark at the end of each message says which post it is.

Webhooks take no nonce, and two posts may have the same words. After a crash or a lost reply, the mark is the
only way to tell whether a post arrived.
"""

import re
from hashlib import sha256

_DIGITS = "\u2061\u2062\u2063\u2064"
_LENGTH = 16
_MARK = re.compile(f" ?([{_DIGITS}]{{{_LENGTH}}})$")

ROOM = _LENGTH + 1
"""The characters that a mark adds."""


def mark(key: str, part: int = 0) -> str:
    number = int(nonce(key, part), 16)
    return "".join(_DIGITS[number >> 2 * place & 3] for place in range(_LENGTH))


def nonce(key: str, part: int = 0) -> str:
    return sha256(f"{key}/{part}".encode()).hexdigest()[:25]


def marked(text: str, mark: str) -> str:
    # The space keeps the mark out of a link that ends the text.
    return f"{text} {mark}"


def mark_of(content: str) -> str:
    return found[1] if (found := _MARK.search(content)) else ""


def unmarked(content: str) -> str:
    return _MARK.sub("", content)


DRAFT = _DIGITS[0] * _LENGTH
"""The mark of a reply that is still being written."""
