"""Embeddings in a session: how they are saved, and how they confirm that an idea has come up before."""

import asyncio
import base64
import struct
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from operator import mul
from typing import Any

from panelist.archive.recall import Earlier, earlier
from panelist.archive.themes import vector_key
from panelist.models import Embeddings, count_tokens
from panelist.sessions.budget import CapReached
from panelist.sessions.job import Job
from panelist.sessions.tab import Tab
from panelist.turns import Turn

_SAME_IDEA = {"semantic": 0.7, "lexical": 0.6}
_MOST_RECALLED = 3
_EMBEDDED_CHARACTERS = 2000
"""How much of a text a provider is sent."""


async def packed(job: Job, given: Iterable[str]) -> dict[str, Any]:
    """These texts' embeddings as they are saved. Only those that the session has not met are worked out."""
    texts, known = list(given), job.state.vectors

    async def learn(new: Sequence[str]) -> dict[str, tuple[str, str, int]]:
        known.update(learnt := await asyncio.to_thread(_pack, await embed(job, new), new))
        return learnt

    found = {text: known[text] for text in texts if text in known}
    if new := [text for text in dict.fromkeys(texts) if text not in found]:
        found |= await learn(new)
    if (
        len({(kind, len(vector)) for kind, vector, _ in found.values()}) > 1
    ):  # The embedder has failed, or come back.
        found = await learn(list(found))
    return {
        "kind": found[texts[0]][0] if texts else "lexical",
        "vectors": [found[text][1] for text in texts],
        "keys": [found[text][2] for text in texts],
    }


def _pack(embeddings: Embeddings, texts: Sequence[str]) -> dict[str, tuple[str, str, int]]:
    """Half precision, which is plenty for a cosine and a tenth of the size of JSON numbers."""
    return {
        text: (embeddings.kind, base64.b64encode(struct.pack(f"<{len(v)}e", *v)).decode(), vector_key(text))
        for text, v in zip(texts, embeddings.vectors, strict=True)
    }


def unpack(saved: dict[str, Any]) -> Embeddings:
    raws = map(base64.b64decode, saved["vectors"])
    return Embeddings([struct.unpack(f"<{len(raw) // 2}e", raw) for raw in raws], saved["kind"])


async def embed(job: Job, texts: Sequence[str]) -> Embeddings:
    """A provider's vectors count in tokens. Past a cap, texts are compared by their words, which is free."""
    language = job.state.setup.language
    if not job.seats.embeds_remotely:
        return await job.models.embed(texts, language)
    tokens = sum(count_tokens(text[:_EMBEDDED_CHARACTERS]) for text in texts)
    try:
        reservation = await job.payer.reserve(tokens, 0.0, closing=False)
    except CapReached:
        from panelist.models.embeddings import lexical  # It brings the model's SDK.

        return Embeddings(await asyncio.to_thread(lambda: [lexical(text) for text in texts]), "lexical")
    try:
        return await job.models.embed(texts, language)
    finally:
        Tab(reservation, False, job.state.save).close(tokens, 0.0)


async def seen_before(job: Job, ideas: Sequence[Turn]) -> list[tuple[Turn, Earlier]]:
    """The ideas that this channel has had before, each with its closest earlier telling."""
    found = await earlier(job.store, job.state.record.place, job.state.id, [idea.text for idea in ideas])
    pairs = [(idea, old) for idea, olds in zip(ideas, found, strict=True) for old in olds]
    if not pairs:
        return []
    texts = list(dict.fromkeys(text for idea, old in pairs for text in (idea.text, old.text)))
    embeddings = await embed(job, texts)
    vector = dict(zip(texts, embeddings.vectors, strict=True))
    scored = [(sum(map(mul, vector[idea.text], vector[old.text])), idea, old) for idea, old in pairs]
    closest: dict[Turn, Earlier] = {}
    for score, idea, old in sorted(scored, key=lambda item: (not item[2].decision, -item[0])):
        if score >= _SAME_IDEA[embeddings.kind]:
            closest.setdefault(idea, old)
    return list(closest.items())[:_MOST_RECALLED]


def reminder(idea: Turn, old: Earlier) -> str:
    day = datetime.fromtimestamp(old.created, UTC).date().isoformat()
    where = f"[{day}]({old.url})" if old.url else f"{day} (session {old.session})"
    decided = f"Decided then: {old.decision}" if old.decision else "No decision was recorded."
    return f"{idea.label or idea.gist} came up here on {where}{f' as {old.label}' if old.label else ''}. {decided}"
