"""Slack speaks of emoji by name, as in :seedling:, both in icons and in what people type."""

import re
from functools import cache

_NAMED = re.compile(r"(?<![A-Za-z0-9]):([a-z0-9_+-]+):(?![A-Za-z0-9])")


def name_of(emoji: str) -> str:
    """Empty if Slack has no name for it."""
    return tables()[0].get(_bare(emoji), "")


def spelt_out(text: str) -> str:
    """With each emoji in place of its name. A workspace's own emoji stay as names."""
    return _NAMED.sub(lambda found: tables()[1].get(found[1], found[0]), text)


@cache
def tables() -> tuple[dict[str, str], dict[str, str]]:
    """Names by emoji, and emoji by name. The first call reads a large file."""
    from emoji_data_python import emoji_data

    names = {_bare(emoji.char): emoji.short_name for emoji in emoji_data if _bare(emoji.char)}
    return names, {name: emoji.char for emoji in emoji_data for name in emoji.short_names}


def _bare(emoji: str) -> str:
    """Without the variation selector and skin tones, which are no part of a name."""
    return "".join(c for c in emoji if c != "\ufe0f" and not "\U0001f3fb" <= c <= "\U0001f3ff")
