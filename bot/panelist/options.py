"""A method declares its options once; the command line and the chat forms derive from that."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from panelist import limits
from panelist.errors import UsageError, nearest

_TRUTH = dict.fromkeys(("yes", "true", "on", "1"), True) | dict.fromkeys(("no", "false", "off", "0"), False)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\s*"


class Duration(float):
    """Seconds, typed as `90`, `5m`, `1h30m` or `2 days`."""

    @classmethod
    def parse(cls, text: str) -> "Duration":
        if re.fullmatch(f"(?:{_SPAN})+", text):
            return cls(sum(float(n) * _SECONDS[unit[0]] for n, unit in re.findall(_SPAN, text)))
        return cls(text)

    def __str__(self) -> str:
        unit = next((u for u in "dhm" if self and self % _SECONDS[u] == 0), "s")
        return f"{self / _SECONDS[unit]:g}{unit}"


class Options(SimpleNamespace):
    """Parsed options, as attributes."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f'The method declares no Option "{name}"{nearest(name, vars(self))}')


@dataclass(frozen=True)
class Option:
    """One setting. Its type is its default's: str, int, float, bool or `Duration`. None is a float unset."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    small: Any = None
    """A lighter default for a small, slow model."""
    before: Any = None
    """Its value in sessions that began before the option existed, if that is not the default."""

    def but(self, default: Any, **changes: Any) -> "Option":
        """The same option with another default."""
        cast = Duration if isinstance(self.default, Duration) else lambda value: value
        return replace(self, default=cast(default), **changes)

    def parse(self, text: str) -> Any:
        word = text.strip().casefold()
        if self.choices and word not in self.choices:
            raise UsageError(f'{self.name} cannot be "{text}"{nearest(word, self.choices)}', self.name)
        if isinstance(self.default, str):
            return word if self.choices else text.strip()
        if isinstance(self.default, bool):
            if word not in _TRUTH:
                raise UsageError(f'{self.name} must be yes or no, not "{text}".', self.name)
            return _TRUTH[word]
        return self._number(word)

    def _number(self, word: str) -> float:
        value: float
        try:
            if isinstance(self.default, Duration):
                wanted = "a time such as 90s, 5m or 24h"
                value = Duration.parse(word)
            elif isinstance(self.default, int):
                wanted = "a whole number"
                value = int(word)
            else:
                wanted = "a number"
                value = float(word)
            if not math.isfinite(value):
                raise ValueError(word)
        except (ValueError, OverflowError):
            raise UsageError(f'{self.name} must be {wanted}, not "{word}".', self.name) from None
        if self.minimum is not None and value < self.minimum:
            raise UsageError(f"{self.name} must be at least {self.minimum}, not {word}.", self.name)
        if self.maximum is not None and value > self.maximum:
            raise UsageError(f"{self.name} must be at most {self.maximum}, not {word}.", self.name)
        return value


ROUNDS = Option("rounds", 3, "How many rounds", minimum=1, maximum=limits.ROUNDS)
DECISION = Option(
    "decision",
    "recommend",
    "Who decides a vote: people alone, people with the panel recommending, or the panel",
    choices=("people", "recommend", "panel"),
)
REVEAL = Option(
    "reveal",
    "end",
    "When authors are named: at the end, when the host says so, or never",
    choices=("end", "host", "never"),
)
LENGTH = Option("length", 80, "About how many words a turn", minimum=10, maximum=2000, small=50)
WAIT = Option("wait", Duration(120), "How long people get to answer", minimum=0, maximum=Duration(30 * 86400))
CONSTRAINTS = Option("constraints", "", "What is ruled out, with | between")

COMMON = (
    Option("panel", "", "Personas or a named panel, with commas between; or auto"),
    CONSTRAINTS,
    LENGTH,
    WAIT,
    Option("language", "", "The language to write in; by default the topic's"),
    Option("temperature", None, "Sampling temperature", minimum=0, maximum=2),
    Option("top_p", None, "Nucleus sampling", minimum=0, maximum=1),
    Option("seed", 0, "Fixes shuffles and sampling; 0 for none", minimum=0, maximum=2**31 - 1),
)
"""Every method takes these. One that declares an option of the same name replaces it."""


def parse_options(declared: Iterable[Option], typed: Mapping[str, str], *, small: bool) -> dict[str, Any]:
    known = {option.name: option for option in declared}
    values = {o.name: o.small if small and o.small is not None else o.default for o in known.values()}
    for name, text in typed.items():
        key = name.strip().casefold().replace("-", "_")
        if key not in known:
            raise UsageError(f'There is no option "{name}"{nearest(key, known)}', "options")
        if text.strip():
            values[key] = known[key].parse(text)
    return values


def split_options(text: str, declared: Iterable[Option]) -> tuple[str, dict[str, str]]:
    """Take `key=value` and `--key value` for declared options out of a typed line. The rest is the topic."""
    names = "|".join(option.name.replace("_", "[-_]") for option in declared)
    value = r'(?:["“]([^"”]*)["”]|((?:[^\s,]|,\s?)+))'
    pattern = re.compile(rf"(?<!\S)(?:(?:--|—)({names})[= ]|({names})=){value} ?", re.IGNORECASE)
    found = {(m[1] or m[2]).casefold(): m[3] or m[4] or "" for m in pattern.finditer(text)}
    return pattern.sub("", text).strip(), found
