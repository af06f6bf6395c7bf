"""The rules of any judging, by people or by the panel: no authors, an order of one's own, and never one's own entry."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from panelist.models import count_tokens
from panelist.models.context import QUOTING_TOKENS, batches
from panelist.models.replies import closed_object
from panelist.persona import Persona
from panelist.sessions.job import Job
from panelist.sessions.persona_turns import ask
from panelist.sessions.question import Question
from panelist.state import Kind
from panelist.turns import Turn

T = TypeVar("T")
_MOST_DEALT = 120
"""Of a crowd's entries, a judge reads a sample."""


async def shuffle(job: Job, key: str, items: Sequence[T], most: int | None = None) -> list[T]:
    size = min(len(items), most or len(items))
    order = await job.step(key, "shuffle", lambda: job.random(key).sample(range(len(items)), size))
    return [items[index] for index in order]


async def deal(job: Job, key: str, judge: Persona, entries: Sequence[Turn]) -> list[Turn]:
    """The entries that a persona may judge, in an order of its own."""
    wrote = partial(job.state.transcript.wrote, judge.author)
    # A merge changes who wrote what, and the saved ballot goes by places in this list.
    own = await job.step(f"{key}/own", "find", lambda: [one.number for one in entries if wrote(one.number)])
    others = [entry for entry in entries if entry.number not in own]
    return await shuffle(job, f"{key}/order", others, _MOST_DEALT)


def heats(job: Job, turns: Sequence[Turn]) -> list[list[Turn]]:
    sizes = [count_tokens(turn.text) + QUOTING_TOKENS for turn in turns]
    return [[turns[index] for index in group] for group in batches(sizes, job.state.setup.context // 2)]


def array_of(items: Mapping[str, Any], size: int) -> dict[str, Any]:
    """The schema of a list of exactly this size."""
    return {"type": "array", "items": items, "minItems": size, "maxItems": size}


async def ballot(
    job: Job,
    key: str,
    judge: Persona,
    prompt: str,
    entries: Sequence[Turn],
    fields: Mapping[str, Any],
    **how: Any,
) -> Turn:
    """Ask a judge about entries that go by their places, from 1. `fields` are the schemas of its reply's."""
    how["quoting"] = [entry.labelled(str(index)) for index, entry in enumerate(entries, 1)]
    how |= {"blind": True, "audience": "backstage", "closing": True, "kind": Kind.BALLOT}
    return await ask(job, Question(key, judge, prompt, job.phase, schema=closed_object(fields), **how))
