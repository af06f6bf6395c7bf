"""Sorting what people send: what is held back, which ideas are the same, and their themes.

A large model does it, a batch of near neighbours at a time. Without one, rules and embeddings do what they can.
"""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from pydantic import BaseModel, Field

from panelist import Item, Outage, Session, Turn, Variety
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.pool import heading, variety_of

_BATCH = 100
_NEIGHBOURS = 40
"""How many of the board's items a late idea is compared with."""
_SURELY_SAME = 0.85
"""Stricter than for the panel's ideas: to merge two people's different ideas is worse than to list one twice."""
_REASONS = ("spam", "abuse", "nonsense")
_LINK = re.compile(r"https?:|www\.|\w\.[a-z]{2,}/\w", re.IGNORECASE)
_MASHED = re.compile(r"\W*|(\S{1,4}?)\1{2,}|(?:asdf|qwer|zxcv|hjkl)\w*", re.IGNORECASE)


class _Held(BaseModel):
    id: int
    why: str = Field(description="spam, abuse or nonsense")


class _Breach(BaseModel):
    id: int
    constraint: str = Field(description="in its own words")


class _Theme(BaseModel):
    name: str
    ids: list[int]


class _Sorted(BaseModel):
    held: list[_Held] = []
    ruled_out: list[_Breach] = []
    themes: list[_Theme] = []
    same: list[list[int]] = []


class _Themes(BaseModel):
    themes: list[str]


@dataclass
class Sifted:
    """The notes are by the number of a turn."""

    ideas: list[Turn] = field(default_factory=list)
    """Each with its duplicates. An item of the board is here if it has gained any."""
    held: dict[Turn, str] = field(default_factory=dict)
    themes: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, str] = field(default_factory=dict)


async def sift(session: Session, key: str, sent: Sequence[Turn], board: Sequence[Item] = ()) -> Sifted:
    options, sifted = session.options, Sifted()
    if not sent:
        return sifted
    near = _nearest(sent, board)
    copies: dict[object, list[Turn]] = {}
    for turn in (*near, *sent):
        copies.setdefault((" ".join(_words(turn)) or turn.text) if options.merge else turn, []).append(turn)
    groups = {same[0].number: same for same in copies.values()}
    distinct, old = [same[0] for same in groups.values()], {item.number for item in near}

    if options.frame:
        themes = list(dict.fromkeys(item.theme for item in board if item.theme))
        reasons, alike = await _by_model(session, key, distinct, themes, sifted)
    else:
        reasons = {turn.number: _by_rule(turn) for turn in distinct}
        alike = await _by_embedding(session, key, distinct) if options.merge and distinct[1:] else []

    for number, why in reasons.items():
        # The host would only be asked to approve their own.
        vouched = number in old or any(turn.author.id == session.host.id for turn in groups[number])
        if why and options.screen != "off" and not vouched:
            sifted.held |= dict.fromkeys(groups.pop(number), why)
    for numbers in alike if options.merge else ():
        standing = sorted((n for n in dict.fromkeys(numbers) if n in groups), key=lambda n: n not in old)
        for number in (n for n in standing[1:] if n not in old):
            groups[standing[0]] += groups.pop(number)
    for first, *rest in groups.values():
        if (new := [turn for turn in rest if turn.number not in old]) or first.number not in old:
            sifted.ideas.append(first.merging(new))
    return sifted


async def objection_to(session: Session, key: str, comment: Turn) -> str:
    """Why a comment should not be shown, if it should not."""
    if session.options.screen == "off" or comment.author.id == session.host.id:
        return ""
    if not session.options.frame:
        return _by_rule(comment)
    return (await _ask(session, key, prompts.SCREEN, [comment]))[1].get(comment.number, "")


async def breaches(session: Session, key: str, items: Sequence[Turn]) -> dict[int, str]:
    """A warning for each of these that goes against a constraint, by the number of its turn."""
    ruled, found = await session.constraints(f"{key}/constraints"), dict[int, str]()
    groups = (items[start : start + _BATCH] for start in range(0, len(items) * bool(ruled), _BATCH))
    for n, batch in enumerate(batch for group in groups for batch in session.batches(group)):
        found |= _warnings(batch, (await _ask(session, f"{key}/{n}", prompts.RECHECK, batch))[0], ruled)
    return found


def _by_rule(turn: Turn) -> str:
    return "a link" if _LINK.search(turn.text) else "nonsense" if _MASHED.fullmatch(turn.text[:200]) else ""


async def _by_model(
    session: Session, key: str, ideas: Sequence[Turn], themes: Sequence[str], sifted: Sifted
) -> tuple[dict[int, str], list[list[int]]]:
    """Gives the reasons to hold ideas and the groups of duplicates, and notes themes and warnings."""
    groups = [list(ideas)]
    if len(ideas) > _BATCH:
        places = await _worked_out(session, f"{key}/batches", ideas, lambda v: v.neighbourhoods(_BATCH))
        groups = [[ideas[place] for place in group] for group in places]
        themes = themes or await _name_themes(session, key, ideas[:: len(ideas) // _BATCH])
    batches = [batch for group in groups for batch in session.batches(group)]
    ruled = await session.constraints(f"{key}/constraints")
    prompt = prompts.SORT.format(
        ruled_out=prompts.RULED_OUT if ruled else prompts.NONE_RULED_OUT,
        themes=prompts.THESE_THEMES.format(themes="; ".join(themes)) if themes else prompts.NEW_THEMES,
    )
    replies = await session.together(*(_ask(session, f"{key}/{n}", prompt, b) for n, b in enumerate(batches)))
    reasons: dict[int, str] = {}
    alike = []
    for batch, (reply, held) in zip(batches, replies, strict=True):
        number = {n: turn.number for n, turn in enumerate(batch, 1)}
        reasons |= held
        alike += [[number[n] for n in same if n in number] for same in reply.same]
        sifted.themes |= {number[n]: heading(t.name) for t in reply.themes for n in t.ids if n in number}
        sifted.warnings |= _warnings(batch, reply, ruled)
    return reasons, alike


def _warnings(batch: Sequence[Turn], reply: _Sorted, constraints: Sequence[Turn]) -> dict[int, str]:
    return {
        batch[one.id - 1].number: f"goes against: {_meant(one.constraint, constraints).gist}"
        for one in reply.ruled_out
        if constraints and 0 < one.id <= len(batch)
    }


def _meant(words: str, constraints: Sequence[Turn]) -> Turn:
    """A mark quotes the constraint itself, so that it goes if the constraint is removed."""
    return max(
        constraints, key=lambda turn: SequenceMatcher(None, words.casefold(), turn.text.casefold()).ratio()
    )


async def _ask(
    session: Session, key: str, prompt: str, batch: Sequence[Turn]
) -> tuple[_Sorted, dict[int, str]]:
    """If the model will not answer, as it may not when an entry is vile, the rules still screen the batch."""
    try:
        reply = await session.ask_for(
            key,
            session.chair,
            prompt,
            _Sorted,
            quoting=[turn.labelled(str(n)) for n, turn in enumerate(batch, 1)],
            blind=True,
            closing=True,
            max_tokens=600 + 25 * len(batch),
        )
    except Outage:
        # The method pauses, and loses nothing. An action would lose the person's words.
        if not session.in_action:
            raise
        reply = None
    if not reply:
        return _Sorted(), {turn.number: _by_rule(turn) for turn in batch}
    said = {one.id: why for one in reply.held for why in _REASONS if why in one.why.casefold()}
    return reply, {turn.number: said[n] for n, turn in enumerate(batch, 1) if n in said}


async def _name_themes(session: Session, key: str, sample: Sequence[Turn]) -> list[str]:
    quoting = [turn.labelled("") for turn in session.batches(sample)[0]]
    reply = await session.ask_for(
        f"{key}/themes",
        session.chair,
        prompts.NAME_THEMES,
        _Themes,
        quoting=quoting,
        blind=True,
        closing=True,
    )
    return [heading(name) for name in reply.themes[:16]] if reply else []


async def _by_embedding(session: Session, key: str, ideas: Sequence[Turn]) -> list[list[int]]:
    def twins(variety: Variety) -> list[list[int]]:
        groups: dict[int, list[int]] = {}
        for index in range(len(ideas)):
            twin = variety.twin(index, list(groups), _SURELY_SAME)
            groups.setdefault(index if twin is None else twin, []).append(index)
        return [group for group in groups.values() if group[1:]]

    places = await _worked_out(session, f"{key}/twins", ideas, twins)
    return [[ideas[place].number for place in group] for group in places]


async def _worked_out(
    session: Session, key: str, ideas: Sequence[Turn], group: Callable[[Variety], list[list[int]]]
) -> list[list[int]]:
    """A step of its own, since a crowd's session is run again from the top whenever it wakes."""

    async def work() -> list[list[int]]:
        return await asyncio.to_thread(group, await variety_of(session, f"{key}/vectors", ideas))

    return list(await session.step(key, work))


def _words(turn: Turn) -> list[str]:
    """Signs that change a meaning, as in "C++" or "$5", count as words."""
    return re.findall(r"\w+|[^\w\s.,!?;:'\"*’“”()-]", turn.text.casefold())


def _nearest(sent: Sequence[Turn], board: Sequence[Item]) -> list[Item]:
    """By shared openings of words, which costs no embedding of a crowd's whole board."""
    stems = {word[:5] for turn in sent for word in _words(turn)}

    def shared(item: Item) -> float:
        own = {word[:5] for word in _words(item)}
        return sum(map(len, stems & own)) / sum(map(len, stems | own | {" "}))

    return sorted(board, key=shared, reverse=True)[:_NEIGHBOURS]
