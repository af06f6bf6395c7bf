"""What `--methods` names: a method with its settings, as in `solo[runs=3 model=small]`, or the rival."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from panelist.errors import UsageError
from panelist.evaluation.tasks import Task
from panelist.methods import Method
from panelist.metrics import Kind
from panelist.options import Option, parse_options, split_options
from panelist.registry import Registry

RIVAL = "rival"
"""On ideas, one well-written prompt. On other tasks, the same as `MATCHED`."""
MATCHED = "matched"
"""`solo`, asked until it has spent as much as the method before it, with the best of it kept."""
PROMPT_OPTIONS = ("temperature", "top_p")
"""Those of `solo`'s options that bear on a bare prompt."""
GIVEN = "given"
"""`key=given` hands each task's answer to a method that takes one."""

Way = Literal["session", "matched", "prompt"]

_RUNS = Option("runs", 1, "How many sessions to pool", minimum=1, maximum=100)
_MODEL = Option("model", "", "The model")
_ENTRY = re.compile(r"\s*([\w-]+)\s*(?:\[([^\]]*)\])?\s*(?:,|\Z)")


@dataclass(frozen=True)
class Contender:
    label: str
    method: Method
    options: Mapping[str, str]
    model: str
    runs: int
    way: Way

    def options_for(self, task: Task) -> dict[str, str]:
        options = dict(self.options) | ({"key": task.key} if self.options.get("key") == GIVEN else {})
        if task.constraints and _takes(self.method, "constraints"):
            options["constraints"] = " | ".join(filter(None, [*task.constraints, options.get("constraints")]))
        return options

    def brief_for(self, task: Task) -> str:
        stated = "" if _takes(self.method, "constraints") else task.listed_constraints
        return "\n\n".join(filter(None, [task.brief, stated]))


def parse_contenders(
    typed: str, registry: Registry, shared: Mapping[str, str], *, kind: Kind, ideas: int, model: str
) -> list[Contender]:
    """`shared` options go to every method that has them; a method's own settings come before them."""
    entries = list(_ENTRY.finditer(typed))
    if not entries or "".join(entry[0] for entry in entries).strip() != typed.strip():
        raise UsageError(f'Cannot read --methods "{typed}". Write it as in "brainstorm[top=0],rival,solo".')
    wanted = ideas if kind == "ideas" else 0
    contenders = [_contender(e[1].casefold(), e[2] or "", registry, shared, wanted, model) for e in entries]
    if unused := [name for name in shared if not any(_takes(c.method, name) for c in contenders)]:
        raise UsageError(f'None of these methods has an option "{unused[0]}".')
    labels = [contender.label for contender in contenders]
    if len(set(labels)) < len(labels):
        raise UsageError(f'--methods names "{max(labels, key=labels.count)}" twice.')
    if kind != "problems" and any(contender.options.get("key") == GIVEN for contender in contenders):
        raise UsageError(f"key={GIVEN} cannot be used, as these tasks have no answers.")
    if any("seed" in contender.options for contender in contenders):
        raise UsageError("Each session's seed is made from --seed. Use that instead.")
    if contenders[0].way == "matched":
        name = entries[0][1].casefold()
        raise UsageError(f'"{name}" takes the budget of the method before it, as in "brainstorm,{name}".')
    return contenders


def pairs_to_compare(contenders: Sequence[Contender]) -> list[tuple[str, str]]:
    """Each method against the rival, and the first against each of the others."""
    rivals = [contender.label for contender in contenders if contender.way == "prompt"]
    others = [contender.label for contender in contenders if contender.way != "prompt"]
    return [(ours, rival) for rival in rivals for ours in others] + [
        (others[0], other) for other in others[1:]
    ]


def ignored_options(contenders: Sequence[Contender], ideas: int) -> Iterator[str]:
    for contender in contenders:
        options = {
            name: value for name, value in contender.options.items() if (name, value) != ("ideas", str(ideas))
        }
        if contender.way == "prompt" and (
            ignored := [name for name in options if name not in PROMPT_OPTIONS]
        ):
            yield f'{contender.label} is one fixed prompt, so it ignores {", ".join(ignored)}; "{MATCHED}" does not.'


def _contender(
    name: str, settings: str, registry: Registry, shared: Mapping[str, str], ideas: int, model: str
) -> Contender:
    is_baseline = name == RIVAL or (name == MATCHED and name not in registry.methods)
    method = registry.method("solo" if is_baseline else name)
    declared = (*method.all_options, _MODEL, *([] if is_baseline else [_RUNS]))
    rest, own = split_options(settings, declared)
    label = f"{name}[{' '.join(settings.split())}]" if settings.strip() else name
    # A method's `ideas` option is the length of its list; 0, where that is allowed, asks for prose.
    options = {o.name: str(ideas) for o in method.options if o.name == "ideas" and (ideas or not o.minimum)}
    options |= {key: value for key, value in shared.items() if _takes(method, key)}
    options |= {key.replace("-", "_"): value.rstrip(", ") for key, value in own.items()}
    try:
        parsed = parse_options(
            declared, options | ({rest.partition("=")[0]: ""} if rest else {}), small=False
        )
        if rest:
            raise UsageError(f'"{rest}" needs a value, as in {rest.rstrip("=")}=1.')
    except UsageError as error:
        raise UsageError(f"{label}: {error}") from None
    options = {key: value for key, value in options.items() if _takes(method, key)}
    way: Way = "prompt" if name == RIVAL and ideas else "matched" if is_baseline else "session"
    return Contender(label, method, options, parsed["model"] or model, parsed.get("runs", 1), way)


def _takes(method: Method, name: str) -> bool:
    return any(option.name == name for option in method.all_options)
