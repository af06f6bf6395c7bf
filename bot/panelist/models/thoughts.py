"""Separates a model's answer from the thoughts that it writes inline."""

import re

_NAMES = ("think", "thinking", "thought", "reasoning")
_TAGS = (*(f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")), "[THINK]", "[/THINK]")
# A tag after a backtick is being quoted, not used.
_TAG = re.compile(rf"(?<!`)(?:<(/?)(?i:{'|'.join(_NAMES)})>|\[(/?)THINK\])")
_LONGEST = max(map(len, _TAGS))


def answer_in(raw: str) -> str:
    """The text outside thoughts. A thought may lack its opening tag, or never be closed."""
    if "<" not in raw and "[" not in raw:
        return raw.strip()
    kept: list[str] = []
    start, thinking, first = 0, False, True
    for tag in _TAG.finditer(raw):
        closes = bool(tag[1] or tag[2])
        if not thinking and not (closes and first):
            kept.append(raw[start : tag.start()])
        start, thinking, first = tag.end(), not closes, False
    if not thinking:
        kept.append(raw[start:])
    return "".join(kept).strip()


def answer_so_far(raw: str, starts_thinking: bool) -> str:
    """What is safe to show of an unfinished reply, whose last characters may be half a tag."""
    if starts_thinking and not _TAG.search(raw):
        return ""
    cut = max(raw.rfind("<", -_LONGEST), raw.rfind("[", -_LONGEST))
    if cut >= 0:
        tail = raw[cut:].lower()
        if any(tag.lower().startswith(tail) and len(tag) > len(tail) for tag in _TAGS):
            raw = raw[:cut]
    return answer_in(raw)


def has_thoughts(raw: str) -> bool:
    return _TAG.search(raw) is not None


def lacks_opener(raw: str) -> bool:
    """Whether the chat template opened the thought, so that only its end shows."""
    tag = _TAG.search(raw)
    return tag is not None and bool(tag[1] or tag[2])
