"""Choosing the panel's ideas for the board on merit. The editor sees no authors."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from panelist import Item, Session, Turn
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.frame import Frame, corrections, latest_frame
from panelist_plugins.brainstorm.pool import heading, is_blind, note_idea, set_aside, variety_of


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
    post: bool = False,
) -> list[Turn]:
    """Put the best `places` of the pool on the board. One that repeats an item `by_people` shares its credit."""
    if not pool:
        return []
    board, frame = await session.board.items(f"{key}/items"), await latest_frame(session, f"{key}/frame")
    # An idea goes by its index in this list, from here on.
    ideas, panels = [*board, *pool], range(len(board), len(board) + len(pool))
    order = await session.shuffle(f"{key}/order", panels)
    choice = await _ask(session, key, frame, board, [ideas[i] for i in order], places, asked)

    index = dict(enumerate(order, 1))
    themes = {index[pick.id]: heading(pick.theme) for pick in choice.board if pick.id in index}
    faults = {index[f.id]: f.fault for f in choice.faults if f.id in index}
    # Where the editor falls short, the personas' own order of merit fills the places.
    ranked = [i for i in dict.fromkeys([*themes, *panels]) if faults.get(i) != "constraint"]

    async def find_twins() -> list[list[int]]:
        variety = await variety_of(session, f"{key}/vectors", ideas)
        groups: dict[int, list[int]] = {i: [] for i in range(len(board))}
        for i in ranked:
            if (twin := variety.twin(i, list(groups))) is not None:
                groups[twin].append(i)
            elif len(groups) < len(board) + places and (i in themes or i not in faults):
                groups[i] = []
        return [[i, *twins] for i, twins in groups.items() if twins or i in panels]

    groups, blind = await session.step(f"{key}/twins", find_twins), await is_blind(session, f"{key}/blind")

    async def turn(i: int) -> Turn:
        if i not in panels:
            return ideas[i]
        parents = [item for item in board if item.number in ideas[i].parents]
        return await note_idea(session, f"{key}/{i}", ideas[i].text, ideas[i].author, parents, blind=blind)

    headings, theirs = [*dict.fromkeys(themes.values()), ""], {item.number for item in by_people}
    new, theme = [], {}
    for group in sorted(groups, key=lambda group: headings.index(themes.get(group[0], ""))):
        if group[0] in panels or ideas[group[0]].number in theirs:
            idea, *twins = [await turn(member) for member in group]
            new.append(idea.merging(twins))
            theme[idea.number] = themes.get(group[0], "")
    # People may have sent those very answers, and are not to be told that theirs are obvious.
    footing = "" if any(item.author.is_person for item in board) else frame.too_obvious
    added = await session.board.add(
        key, new, theme=lambda idea: theme[idea.number], anonymous=blind, footing=footing, post=post
    )
    used = {i for group in groups for i in group}
    await set_aside(session, key, [ideas[i].ref for i in ranked if i not in used and i not in faults])
    return added


async def _ask(
    session: Session,
    key: str,
    frame: Frame,
    board: Sequence[Item],
    entries: Sequence[Turn],
    places: int,
    asked: str,
) -> _Choice:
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
