"""How much a model is asked to think. Most think by default, out of the same tokens as their answer."""

import re
from collections.abc import Set
from dataclasses import dataclass
from enum import Enum, auto

from panelist.models import Request, hosts

NONE = "none"
SWITCHING_OFF = "switching thoughts off"
"""What a model refuses when it takes an effort, but not `NONE`."""
SAMPLING = frozenset({"temperature", "top_p"})


class Samples(Enum):
    """When a model takes a temperature."""

    ALWAYS = auto()
    WITHOUT_THOUGHTS = auto()
    NEVER = auto()


@dataclass(frozen=True)
class Reasoning:
    effort: str = ""
    """The `reasoning_effort` to send, if any."""
    thinks: bool = False
    """Whether it is known to think at that effort."""
    samples: Samples = Samples.ALWAYS

    def plan(self, request: Request, avoid: Set[str]) -> tuple[str, Set[str]]:
        """The effort for this request, and the parameters that cannot go with it."""
        if self.samples is Samples.ALWAYS:
            return self.effort, set()
        wanted = {name for name in SAMPLING - avoid if getattr(request, name) is not None}
        # OpenAI takes these only without thoughts, too.
        wanted |= {"tools"} - avoid if request.tools else set()
        if wanted and self.samples is Samples.WITHOUT_THOUGHTS and SWITCHING_OFF not in avoid:
            return NONE, set()
        return self.effort, SAMPLING | {"tools"}


_BRIEFLY, _NOT_AT_ALL = Reasoning("low", thinks=True), Reasoning(NONE)
_RULES = (  # The first that fits. With no host, a rule holds wherever the model is served.
    (None, r"gpt-oss", _BRIEFLY),
    (hosts.OLLAMA, r"", _NOT_AT_ALL),
    (hosts.GROQ, r"qwen", _NOT_AT_ALL),
    (None, r"gpt-.*chat", Reasoning()),
    (None, r"o\d\b|gpt-.*-(astra|pro)|gpt-6\.\d-sol", Reasoning("low", True, Samples.NEVER)),
    (None, r"gpt-[5-9]", Reasoning("low", True, Samples.WITHOUT_THOUGHTS)),
    (None, r"gemini-(2\.5|[3-9]|flash-|pro-)|deepseek-(flash|v[4-9])", _BRIEFLY),
    (None, r"claude-[a-z]+-[5-9]", Reasoning(thinks=True)),  # Anthropic ignores the effort.
)


def reasoning_for(host: hosts.Host, model: str, chosen: str = "") -> Reasoning:
    """`chosen` is the operator's effort, which holds even at the cost of a temperature."""
    name = model.lower().rpartition("/")[2]
    fitting = (rule for where, pattern, rule in _RULES if where in (None, host) and re.match(pattern, name))
    usual = next(fitting, Reasoning())
    if not chosen:
        return usual
    free = chosen == NONE or usual.samples is Samples.ALWAYS
    return Reasoning(chosen, chosen != NONE, Samples.ALWAYS if free else Samples.NEVER)
