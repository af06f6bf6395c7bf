"""Choosing ideas for the board on merit. The editor sees no authors, and cannot drop a person's idea."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from panelist import Item, Session, Turn
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.frame import Frame, corrections, latest_frame
from panelist_plugins.brainstorm.pool import set_aside, variety_of

_THEME_WORDS = 6


class _Pick(BaseModel):
    id: int
    theme: str = Field(description="a plain heading of 2 to 4 words")


class _Fault(BaseModel):
    id: int
    fault: Literal["constraint", "repeat"]
    why: str = Field(default="", description="the constraint that it breaks, in a few words, or empty")


class _Choice(BaseModel):
    marks: str = Field(default="", description="id:use,new for each entry, as in 1:4,3 2:2,4")
    """Only the editor's way of thinking: it chooses better for having marked every entry first."""
    faults: list[_Fault] = []
    board: list[_Pick] = []


async def edit(
    session: Session,
    key: str,
    pool: Sequence[Turn],
    places: int,
    *,
    by_people: Sequence[Turn] = (),
    asked: str = "",
) -> list[Turn]:
    """Put all of the people's ideas on the board as they wrote them, and the best `places` of the pool."""
    if not (pool or by_people):
        return []
    board, frame = await session.board.items(f"{key}/items"), await latest_frame(session, f"{key}/frame")
    # An idea goes by its index in this list, from here on.
    ideas = [*board, *by_people, *pool]
    theirs, panels = range(len(board), len(ideas) - len(pool)), range(len(ideas) - len(pool), len(ideas))
    order = [*theirs, *await session.shuffle(f"{key}/order", panels)]
    choice = await _ask(session, key, frame, board, [ideas[i] for i in order], len(theirs), places, asked)

    index = dict(enumerate(order, 1))
    themes = {index[p.id]: " ".join(p.theme.split()[:_THEME_WORDS]) for p in choice.board if p.id in index}
    faults = {index[f.id]: f for f in choice.faults if f.id in index}
    broken = {i: fault.why or "a constraint" for i, fault in faults.items() if fault.fault == "constraint"}
    # Where the editor falls short, the personas' own order of merit fills the places.
    ranked = [i for i in dict.fromkeys([*themes, *panels]) if i in panels and i not in broken]

    variety = await variety_of(session, f"{key}/vectors", ideas)
    groups: dict[int, list[int]] = {i: [] for i in range(panels.start)}
    rest = []
    for i in ranked:
        if (twin := variety.twin(i, list(groups))) is not None:
            groups[twin].append(i)
        elif len(groups) < panels.start + places and (i in themes or i not in faults):
            groups[i] = []
        elif i not in faults:
            rest.append(ideas[i].ref)

    async def turn(i: int) -> Turn:
        if i in theirs:
            return ideas[i]
        parents = [item for item in board if item.number in ideas[i].parents]
        return await session.note(
            f"{key}/{i}", ideas[i].text, by=ideas[i].author, kind="idea", parents=parents
        )

    headings = [*dict.fromkeys(themes.values()), ""]
    new, source = [], {}
    for i in sorted(list(groups)[len(board) :], key=lambda i: headings.index(themes.get(i, ""))):
        idea, *twins = [await turn(member) for member in (i, *groups[i])]
        new.append(idea.merging(twins))
        source[idea.number] = i
    added = await session.board.add(
        key,
        new,
        theme=lambda idea: themes.get(source[idea.number], ""),
        warning=lambda idea: f"goes against: {why}" if (why := broken.get(source[idea.number])) else "",
        footing=frame.too_obvious,
    )
    await set_aside(session, key, rest)
    return added


async def _ask(
    session: Session,
    key: str,
    frame: Frame,
    board: Sequence[Item],
    entries: Sequence[Turn],
    fixed: int,
    places: int,
    asked: str,
) -> _Choice:
    """The first `fixed` entries have their places already."""
    labels = {item.number: item.label for item in board}
    builds = "".join(
        f"Entry {n} builds on {labels[parent]}, and is a repeat only if it adds nothing.\n"
        for n, entry in enumerate(entries, 1)
        for parent in entry.parents
        if parent in labels
    )
    themes = ", ".join(dict.fromkeys(item.theme for item in board if item.theme))
    prompt = prompts.EDIT.format(
        places=places,
        fixed=prompts.FIXED.format(last=fixed) if fixed else "",
        themes=prompts.THEMES.format(themes=themes) if themes else "",
    )
    choice = await session.ask_for(
        f"{key}/editor",
        session.chair,
        f"{frame}{prompts.board(board)}{asked}{builds}{prompt}",
        _Choice,
        seeing=await corrections(session, f"{key}/corrections"),
        quoting=[entry.labelled(str(n)) for n, entry in enumerate(entries, 1)],
        blind=True,
        closing=True,
        max_tokens=900 + 50 * len(entries),
    )
    return choice or _Choice()
