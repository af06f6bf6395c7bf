"""Finding a person's name in a text, and hiding it. No I/O."""

import re
from collections.abc import Collection, Iterable

HIDDEN_NAME = "[name]"


def name_pattern(names: Iterable[str]) -> str:
    """A regular expression for any of these names as a whole word. It matches nothing if there are none."""
    spelt = sorted({name for name in names if len(name) > 1}, key=len, reverse=True)
    return f"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, spelt))})(?![A-Za-z0-9])" if spelt else "(?!)"


def signature_pattern(names: Collection[str]) -> str:
    """A name anywhere, and a first name or a name in any case where it signs a line or is part of an address.

    Hiding those everywhere would give their owner away, as "[name] you dance?" does. So would hiding a
    username that is one word in lower case, as "it rains [name]" does.
    """
    signed = name_pattern({*names, *(name.split()[0] for name in names if name.strip())})
    opening = r"\A(?=.*\n)|(?<=\n)|(?<=[Bb]y )|(?<=[-–—~,] )|(?<=[-–—~(])"
    handle = handle_pattern(names)
    anywhere = name_pattern(name for name in names if not (name.isalpha() and name.islower()))
    signs = rf"(?:{opening})(?i:{signed})(?=[^\w\n]*(?m:$))|(?<=[Bb]y )(?i:{handle})"
    return rf"{signs}|(?<=[/@])(?i:{handle})|(?i:{handle})(?=\.\w+\.\w)|{anywhere}"


def link_pattern(names: Collection[str]) -> str:
    """A whole link that has one of these names in it."""
    return rf"https?://\S{{0,200}}?(?i:{handle_pattern(names)})\S*"


def handle_pattern(names: Collection[str]) -> str:
    """`name_pattern`, and each name as an address spells it."""
    return name_pattern({*names, *(name.replace("_", "-") for name in names)})


def unsigned(text: str, name: str) -> str:
    """For people to read. A link is left whole, since it would otherwise not open, and its sender is warned."""
    if not named_in(text, [name]):
        return text
    return re.sub(rf"(https?://\S+)|{signature_pattern([name])}", lambda found: found[1] or HIDDEN_NAME, text)


def named_in(text: str, names: Iterable[str]) -> set[str]:
    """Those that `signature_pattern` could find. To compile and run it is slow, and most texts name nobody."""

    def folded(words: str) -> str:
        return words.replace("İ", "i").replace("ı", "i").replace("_", "-").casefold()

    names = set(names)
    text = folded(text) if names else ""
    return {name for name in names if folded("".join(name.split()[:1])) in text}
