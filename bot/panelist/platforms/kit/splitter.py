"""Fit Markdown into messages of a limited length.

Nothing is cut: only the white space at a break is lost. A code block stays whole if any one message could
hold it. Otherwise each of its parts gets both fences.
"""

import re
import unicodedata
from collections.abc import Iterator

_FENCED = re.compile(
    r"^(?P<indent> {0,8})(?P<fence>`{3,8}|~{3,8})(?![`~])(?P<info>[^`\n]*)\n"
    # Chat clients, unlike CommonMark, also close a block at the end of a line of code.
    r"(?P<code>.*?)(?:(?P<end>(?P=fence))[`~]*[ \t]*$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_PROSE_BREAKS = (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")
_CODE_BREAKS = (r"\n", r"\s")
_LONGEST_LANGUAGE = 20
_JOINER = "\u200d"
SMALLEST_LIMIT = 60


def split(text: str, limit: int) -> list[str]:
    """Parts of at most `limit` characters, none blank, each with balanced fences. Blank text has no parts."""
    if limit < SMALLEST_LIMIT:
        raise ValueError(f"limit must be at least {SMALLEST_LIMIT}, to leave room for fences")
    parts = [""]
    for piece in _pieces(text.replace("\r\n", "\n"), limit):
        if len((parts[-1] + piece).strip("\n").rstrip()) > limit:
            parts.append("")
        parts[-1] += piece
    return [part.strip("\n").rstrip() for part in parts if part.strip()]


def _pieces(text: str, limit: int) -> Iterator[str]:
    at = 0
    for block in _FENCED.finditer(text):
        yield from _wrap(text[at : block.start()], limit, _PROSE_BREAKS)
        yield from _code(block, limit)
        at = block.end()
    yield from _wrap(text[at:], limit, _PROSE_BREAKS)


def _code(block: re.Match[str], limit: int) -> Iterator[str]:
    fence, info, code = block["fence"], block["info"], block["code"]
    whole = block[0] if block["end"] else f"{block[0].rstrip()}\n{fence}"
    if len(whole) <= limit:
        yield whole
        return
    if len(info) > _LONGEST_LANGUAGE:
        info, code = "", f"{info}\n{code}"
    opening = f"{fence}{info}\n"
    for lines in _wrap(code, limit - len(opening) - len(fence) - 1, _CODE_BREAKS):
        if lines.strip():
            yield f"{opening}{lines.rstrip()}\n{fence}\n"


def _wrap(text: str, limit: int, breaks: tuple[str, ...]) -> Iterator[str]:
    at = 0
    while len(text) - at > limit:
        length = _best_break(text[at : at + limit + 1], breaks)
        yield text[at : at + length]
        at += length
    yield text[at:]


def _best_break(window: str, breaks: tuple[str, ...]) -> int:
    """Where to end a piece: before the window's last character, and not so early as to waste a message."""
    limit = len(window) - 1
    for pattern in breaks:
        ends = [found.end() for found in re.finditer(pattern, window[:limit])]
        if ends and ends[-1] > limit // 3:
            return ends[-1]
    return next((end for end in range(limit, limit // 2, -1) if _is_safe_break(window, end)), limit)


def _is_safe_break(text: str, at: int) -> bool:
    """Whether a break here leaves accents on their letters and joined emoji in one piece."""
    return _JOINER not in text[at - 1 : at + 1] and unicodedata.category(text[at]) not in ("Mn", "Mc", "Sk")
