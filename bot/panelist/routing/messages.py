"""What a person's message in a thread means."""

import re
from collections.abc import Collection, Iterable

from panelist.events import Said
from panelist.persona import Persona

_BARE = ("stop", "pause", "resume", "skip", "wrapup")
_POLITE = re.compile(r"\b(?:please|pls)\b")
_SPOKEN = re.compile(
    r"(?P<mark>[!/]?)(?P<word>wrap up\b|[\w-]+)[:,]?(?:\s+(?P<rest>.*))?", re.DOTALL | re.IGNORECASE
)
_IDEA = re.compile(
    r"(?:(?:my|an|another|new|one more) )?idea(?: is)?(?:\s*:|\s+[-–—])\s*(\S.*)", re.DOTALL | re.IGNORECASE
)
_LABEL = r"(?:#?\d+|(?-i:[A-Z]))\b"
_VOTE = re.compile(
    rf"(?:i(?:'ll|’ll|'d|’d)? |my )?vote(?: for| is| goes to)?:?\s+({_LABEL}(?:[\s,&]+(?:and )?{_LABEL})*)[\s.!]*",
    re.IGNORECASE,
)
_CHATTER = re.compile(
    r"(?:\W*\b(?:l+o+l+|lmao|rofl|(?:ha|he|ja){2,}h?|thanks?(?: you)?|thx|ty|cheers|nice|cool|wow|brb|w+)\b)*\W*|\+1",
    re.IGNORECASE,
)
_GREETING = re.compile(
    r"\W*(?:hi+|hello|hey+|yo|good (?:morning|afternoon|evening))(?: there| all)?\W*", re.IGNORECASE
)


def is_chatter(text: str) -> bool:
    """A laugh, a thank-you or an emoji, which takes no model to tell."""
    return len(text) < 40 and "?" not in text and bool(_CHATTER.fullmatch(text) or is_greeting(text))


def is_greeting(text: str) -> bool:
    return bool(_GREETING.fullmatch(text))


def is_labels(text: str) -> bool:
    return bool(re.fullmatch(r"(?:[#\s,]|\d|\b[A-Z]\d*\b)*", text[:200]))


def spoken_command(text: str, known: Collection[str], *, to_bot: bool) -> tuple[str, str] | None:
    """A command and its argument. One needs `!`, `/` or a mention, bar a lone "stop" and its like."""
    if (bare := _POLITE.sub("", text.casefold()).strip("!/., ").replace("wrap up", "wrapup")) in (
        *_BARE,
        "cancel",
    ):
        return bare.replace("cancel", "stop"), ""
    match = _SPOKEN.fullmatch(text)
    if not match:
        return None
    word = match["word"].casefold().replace(" ", "")
    # "@Panelist stop assuming a budget" is a remark.
    meant = bool(match["mark"]) or (to_bot and word in known and word not in _BARE)
    return (word, (match["rest"] or "").strip()) if meant else None


def plain_request(text: str) -> tuple[str, str] | None:
    """The command that "My idea: a hackathon" or "i vote 2" stands for, and its argument."""
    found = ((name, pattern.fullmatch(text)) for name, pattern in (("idea", _IDEA), ("vote", _VOTE)))
    return next(((name, match[1]) for name, match in found if match), None)


def addressee(said: Said, personas: Iterable[Persona]) -> str:
    """The id of the persona that a message opens with ("Ada, why?", "ask Ada why"), calls "@Ada", or is a reply to."""
    names = {name: persona.id for persona in personas for name in (persona.name, persona.id)}
    for text in (said.text, f"{said.replying_to},"):
        for name in sorted(names, key=len, reverse=True):
            opens_with = rf"^\W{{0,4}}{re.escape(name)}\s*[,:，：、?]"
            calls = rf"(?<!\w)@{re.escape(name)}(?![A-Za-z0-9])"
            asks = rf"^(?:please )?ask (?:the )?{re.escape(name)}(?![A-Za-z0-9])"
            if re.search(f"{opens_with}|{calls}|{asks}", text, re.IGNORECASE):
                return names[name]
    return ""
