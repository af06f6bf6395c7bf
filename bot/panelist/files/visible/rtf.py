"""RTF without hidden and deleted text, and with its raised digits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from panelist.files.raised import shifted

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CHARACTERS = frozenset(b"u tab line emdash endash lquote rquote ldblquote rdblquote bullet".split())
_TABLES = frozenset(b"fonttbl colortbl stylesheet listtable listoverridetable pict fldinst".split())
"""Groups whose contents are definitions, whatever formatting they name."""


class _Looks(NamedTuple):
    hidden: bool = False
    deleted: bool = False
    height: int = 0
    is_table: bool = False


def visible(data: bytes) -> bytes:
    return b"".join(_shown(data))


def _shown(data: bytes) -> Iterator[bytes]:
    looks, outer, at = _Looks(), [], 0
    while token := _TOKEN.match(data, at):
        text, word, at = token[0], token[1], token.end()
        unseen = (looks.hidden or looks.deleted) and not looks.is_table
        if text == b"{":
            outer.append(looks)
        elif text == b"}":
            looks = outer.pop() if outer else looks
        elif word == b"bin":  # Raw bytes follow, which may look like anything.
            at += max(int(token[2] or 0), 0)
            continue
        elif word and word not in _CHARACTERS:
            looks = _after(looks, word, int(token[2] or 1))
            # What ended the word may be dropped, and it would then run into the text that follows.
            text = text.rstrip() + b" "
            if unseen and word == b"footnote":
                looks, text = looks._replace(deleted=True), b"\\*\\unseen "
        elif unseen and text != b"\\*":
            continue
        elif looks.height and not looks.is_table and text.isascii() and not text.startswith(b"\\"):
            raised = shifted(text.decode(), up=looks.height > 0)
            text = b"".join(c.encode() if c.isascii() else b"{\\uc0\\u%d }" % ord(c) for c in raised)
        yield text


def _after(looks: _Looks, word: bytes, value: int) -> _Looks:
    match word:
        case b"v":
            return looks._replace(hidden=bool(value))
        case b"deleted":
            return looks._replace(deleted=bool(value))
        case b"super" | b"sub" | b"nosupersub":
            return looks._replace(height={b"super": 1, b"sub": -1}.get(word, 0))
        case b"plain":
            return _Looks(is_table=looks.is_table)
    return looks._replace(is_table=True) if word in _TABLES else looks
