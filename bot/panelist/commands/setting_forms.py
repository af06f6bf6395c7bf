"""The forms of `/panel settings`, and reading them. A value past the operator's ceiling shows at its field."""

import re
from collections.abc import Mapping
from typing import Any

from panelist.config import Cap, Config
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.methods import Methods
from panelist.options import WAIT
from panelist.personas.catalogue import Catalogue
from panelist.preferences import Preferences
from panelist.views import Choice, Field, Pick, Text

PAGES = {
    "server": {
        "access": ("channels", "roles", "people", "blocked", "direct"),
        "moderators": ("moderators", "moderating"),
        "defaults": ("method", "panel", "language", "wait"),
        "budgets": ("day", "person_day", "session"),
    },
    "channel": {
        "access": ("off", "roles", "people"),
        "moderators": ("moderators", "moderating"),
        "defaults": ("method", "panel", "language", "wait"),
        "budgets": ("day", "session"),
    },
}
TITLES = {"access": "Who and where", "moderators": "Moderators", "defaults": "Defaults", "budgets": "Budgets"}
LABELS = {
    "channels": "Only in these channels",
    "roles": "Only for these roles",
    "people": "Or for these people",
    "blocked": "Never for these people",
    "moderators": "Moderators' roles",
    "moderating": "Moderators by name",
    "direct": "In direct messages",
    "off": "In this channel",
    "method": "Method",
    "panel": "Panel",
    "language": "Language",
    "wait": "Time for people to answer",
    "day": "Budget a day",
    "person_day": "Budget a day for one person",
    "session": "Budget for one session",
}
PICKS: Mapping[str, Any] = {
    "channels": "channels",
    "roles": "roles",
    "people": "people",
    "blocked": "people",
    "moderators": "roles",
    "moderating": "people",
}
_HINTS = {"panel": "Such as skeptic, a lawyer", "language": "Such as German", "wait": "Such as 10m or 1d"}
_UNSET = "-"
_LONGEST = 300
_AMOUNT = re.compile(
    r"(?P<sign>\$|usd)? ?(?P<figure>\d{1,3}(?:,\d{3})+|\d*\.?\d+) ?(?P<scale>k|m|million)? ?"
    r"(?P<unit>tokens?|dollars?|bucks?|cents?|usd|\$)?"
)
_A_DAY = re.compile(r"( a | per | ?/ ?)day\b")
_SCALES = {None: 1, "k": 1_000, "m": 1_000_000, "million": 1_000_000}


def spelt(cap: Cap) -> str:
    dollars = f"${cap.dollars:,.2f}" if cap.dollars == round(cap.dollars, 2) else f"${cap.dollars:f}"
    return " and ".join([dollars] * bool(cap.dollars) + [f"{cap.tokens:,} tokens"] * bool(cap.tokens))


def ceiling(config: Config, name: str) -> Cap:
    return {
        "day": config.caps.space_day,
        "person_day": config.caps.person_day,
        "session": config.caps.session,
    }[name]


def field_for(name: str, now: Preferences, config: Config, methods: Methods, *, picks: bool) -> Field:
    label, value = LABELS[name], getattr(now, name)
    if name in PICKS:
        typed = Text(name, label, ", ".join(value), "Their ids, with commas between", required=False)
        return Pick(name, label, PICKS[name], value) if picks else typed
    if isinstance(value, Cap):
        most = spelt(ceiling(config, name))
        return Text(
            name, label, spelt(value), f"At most {most}" if most else "Such as $5, or 2M tokens", False
        )
    options = {
        "method": [(_UNSET, "The usual"), *((one.name, one.name) for one in methods.values() if one.listed)][
            :100
        ],
        "direct": [(_UNSET, "The usual"), ("yes", "Members may, on this budget"), ("no", "Off")],
        "off": [(_UNSET, "On, if the server's settings allow it"), ("off", "Off")],
    }.get(name)
    if options:
        return Choice(name, label, tuple(options), ("off" if value is True else value or _UNSET,))
    return Text(name, label, value, _HINTS[name], required=False)


def read_field(field: Field, answers: Answers, config: Config, catalogue: Catalogue) -> Any:
    """Raises `UsageError`, naming the field."""
    name, text = field.name, " ".join(answers.texts.get(field.name, "").split())
    try:
        if len(text) > _LONGEST:
            raise UsageError(f"That is over {_LONGEST} characters.")
        if name in PICKS:
            return _ids(name, (*answers.choices.get(name, ()), *re.findall(r"[\w-]+", text)), config)
        if isinstance(field, Choice):
            if (chosen := answers.chosen(name) or _UNSET) not in dict(field.options):
                raise UsageError("Choose one of these.")
            return chosen == "off" if name == "off" else "" if chosen == _UNSET else chosen
        if name not in _HINTS:
            return _cap(text, ceiling(config, name))
        if name == "panel" and text.casefold() not in ("", "auto"):
            catalogue.seat(catalogue.names_in(text))
        return str(WAIT.parse(text)) if text and name == "wait" else text
    except UsageError as error:
        raise UsageError(str(error), name) from None


def _ids(name: str, ids: tuple[str, ...], config: Config) -> tuple[str, ...]:
    allow, deny = config.access.allow.channels, config.access.deny.channels
    if name == "channels" and any(one in deny or (allow and one not in allow) for one in ids):
        raise UsageError("The operator has not allowed one of these channels.")
    return tuple(dict.fromkeys(ids))


def _cap(text: str, most: Cap) -> Cap:
    amounts: dict[bool, float] = {}
    if re.search(r"week|month|year", text := text.casefold()):
        raise UsageError("There is no budget for longer than a day. Give a day's share, as in $5.")
    for part in filter(None, re.split(r", | and | or |;", _A_DAY.sub("", text))):
        found = _AMOUNT.fullmatch(part.strip())
        if not (found and (found["sign"] or found["unit"] or found["scale"])):
            raise UsageError("Write dollars or tokens, as in $5, or 2M tokens, or $5 and 2M tokens.")
        in_tokens = (found["unit"] or found["sign"] or "token").startswith("token")
        amount = float(found["figure"].replace(",", "")) * _SCALES[found["scale"]]
        amounts[in_tokens] = amount = amount / 100 if found["unit"] in ("cent", "cents") else amount
        if amount < (1_000 if in_tokens else 0.01):
            raise UsageError("That would allow nothing. Leave it empty for no budget of your own.")
    cap = Cap(int(min(amounts.get(True, 0), 1e15)), min(amounts.get(False, 0.0), 1e12))
    if cap.tokens > most.tokens > 0 or cap.dollars > most.dollars > 0:
        raise UsageError(f"The operator allows at most {spelt(most)}.")
    return cap
