"""The personas' own work. Each idea is an excerpt of its persona's list, so its words are stored once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

from panelist import Persona, Session, Turn
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.frame import corrections, latest_frame
from panelist_plugins.lists import list_tokens, read_final

SURPLUS = 2.3
"""How many ideas are asked for, for each place on the board."""
LONGEST_LIST = 40
_JOTTING_TOKENS = 1500


async def think_alone(
    session: Session,
    board: Sequence[Turn],
    asked: str = "",
    places: int = 0,
    like: Turn | None = None,
) -> list[Turn]:
    """Every persona's ideas, their best first. None sees another's, or any that a person has sealed."""
    frame = await latest_frame(session, "list/frame")
    panel, seeing = session.panel, await corrections(session, "list/corrections")
    count = min(max(ceil(SURPLUS * (places or session.options.ideas) / len(panel)), 3), LONGEST_LIST)
    given, spare = (
        {seat.role.casefold(): seat.direction for seat in frame.seats},
        [*prompts.DIRECTIONS.values()],
    )

    async def think(place: int, persona: Persona) -> list[Turn]:
        direction = prompts.DIRECTIONS.get(given.get(persona.name.casefold(), ""), spare[place % len(spare)])
        task = prompts.THINK.format(count=count, direction=direction)
        reply = await session.ask(
            f"list/{persona.id}",
            persona,
            f"{frame}{prompts.board(board)}{asked}{task}",
            seeing=seeing,
            audience="backstage",
            kind="list",
            max_tokens=_JOTTING_TOKENS + list_tokens(count, small=False),
            check=partial(final_list, count),
        )
        return list(_ideas_in(reply, like))

    lists = await session.together(*(think(*seat) for seat in enumerate(panel)))
    return [ideas[n] for n in range(count) for ideas in lists if n < len(ideas)]


async def build_on(session: Session, key: str, earlier: Sequence[Turn]) -> list[Turn]:
    """Deal each persona one idea that is not its own and is not built on yet, people's first. It may decline."""
    items = await session.board.items(f"{key}/items")
    frame = await latest_frame(session, f"{key}/frame")
    seeing = await corrections(session, f"{key}/corrections")
    done = {parent for item in items for parent in item.parents} | {item.number for item in earlier}
    anyones = session.options.build_on == "all"
    free = [i for i in items if (anyones or i.author.is_person) and not i.warning and i.number not in done]
    free = sorted(await session.shuffle(f"{key}/deal", free), key=lambda item: not item.author.is_person)

    async def build(persona: Persona, idea: Turn) -> list[Turn]:
        reply = await session.ask(
            f"{key}/{persona.id}",
            persona,
            f"{frame}{prompts.BUILD_OR_PASS}",
            seeing=seeing,
            quoting=[idea.labelled("")],
            audience="backstage",
            kind="list",
            max_tokens=list_tokens(2, small=False),
            check=lambda text: prompts.PASS if _declines(text) else final_list(1, text),
        )
        return [] if _declines(reply.text) else list(_ideas_in(reply, idea))

    dealt = []
    for persona in session.panel:
        if idea := next((item for item in free if item.author != persona.author), None):
            free.remove(idea)
            dealt.append(build(persona, idea))
    return [idea for ideas in await session.together(*dealt) for idea in ideas]


def _declines(reply: str) -> bool:
    return bool(re.match(rf"\W*{prompts.PASS}\b(?![ \w]*[*:])|\W*{prompts.PASS}\W*$", reply))


def final_list(count: int, reply: str) -> str:
    if not (ideas := read_final(reply)):
        raise ValueError("it has no list of ideas under FINAL")
    return "\n".join(ideas[:count])


def _ideas_in(reply: Turn, parent: Turn | None) -> Iterator[Turn]:
    for line in re.finditer(".+", reply.text):
        yield replace(reply.excerpt(*line.span()), parents=(parent.number,) if parent else ())
