"""What people can ask of a board, at any time."""

from typing import Annotated

from panelist import Item, Session, Turn, action
from panelist_plugins.brainstorm import plain, prompts
from panelist_plugins.brainstorm.editor import edit
from panelist_plugins.brainstorm.pool import SET_ASIDE
from panelist_plugins.brainstorm.seats import think_alone

_LIKE_ONE = 4
"""How many ideas `!more #4` adds."""


@action(button="More ideas")
async def more(
    session: Session, like: Item | None = None, wish: Annotated[Turn | None, "What kind?"] = None
) -> str:
    """Add ideas of kinds that the board lacks, or more like one of its own."""
    if not (items := await session.board.items("items")):
        return prompts.NO_BOARD
    added = await (_add_more if session.options.frame else plain.add_more)(session, items, like, wish)
    if not added:
        return "The panel found nothing that the board lacks. Say where to look, as in `!more cheaper ones`."
    span = f"{added[0].label} to {added[-1].label} are" if added[1:] else f"{added[0].label} is"
    return f"{span} new on the board."


@action(button="Other ideas")
async def others(session: Session) -> str:
    """Show the ideas that missed the board."""
    lists = await session.find("lists", SET_ASIDE)
    shown = {turn.parents for turn in await session.find("shown", "others")}
    if new := [turn for turn in lists if not any(turn.number in parents for parents in shown)]:
        text = "\n".join(["**Ideas that missed the board**", *(turn.ref for turn in new)])
        await session.note("others", text, kind="others", audience="room", parents=new)
        return ""
    return "All that missed the board is posted above." if lists else "No idea has missed the board yet."


async def _add_more(session: Session, items: list[Item], like: Item | None, wish: Turn | None) -> list[Turn]:
    asked = prompts.wished(wish) + (prompts.LIKE.format(idea=like.ref) if like else "")
    places = _LIKE_ONE if like else session.options.ideas
    pool = await think_alone(session, items, asked, places, like)
    return await edit(session, "board", pool, places, asked=asked)
