"""How people's own ideas reach the board. None is ever dropped or reworded."""

from collections.abc import Sequence
from typing import Annotated

from panelist import Choice, Item, Session, Turn, action
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.pool import is_blind
from panelist_plugins.brainstorm.sifter import Sifted, objection_to, sift

_QUIET = 40
"""Up to this many items, a new one is posted in the thread too."""


async def invite(session: Session) -> list[Turn]:
    options = session.options
    lines = [prompts.INVITE if options.ideas else prompts.INVITE_ONLY_PEOPLE]
    lines += [prompts.HIDDEN] * (options.authors == "hidden")
    lines += [prompts.PREVIEWED] * (options.screen == "preview")
    return await session.collect(
        "people", " ".join(lines), button="Add ideas privately", kind="idea", many=True
    )


async def screen(session: Session, sent: Sequence[Turn]) -> Sifted:
    """Sort the private round's ideas, keep back what is held, and wait for the host's preview if there is one."""
    sifted = await sift(session, "sift", sent)
    previewed = sent if session.options.screen == "preview" else list(sifted.held)
    if previewed:
        await session.board.hold("hold", previewed, lambda turn: sifted.held.get(turn, ""))
    if previewed and session.options.screen == "preview":
        ready = Choice(
            "ready", "Post all that are not flagged or removed?", (("yes", "Post them"),), ("yes",)
        )
        await session.form("preview", prompts.PREVIEW, [ready], button="Post the ideas", among=[session.host])
    return sifted


async def put_up(session: Session, key: str, sifted: Sifted, *, post: bool = False) -> list[Turn]:
    return await session.board.add(
        key,
        sifted.ideas,
        theme=lambda turn: sifted.themes.get(turn.number, ""),
        warning=lambda turn: sifted.warnings.get(turn.number, ""),
        anonymous=await is_blind(session, f"{key}/blind"),
        post=post,
    )


@action(button="Add an idea", private=True)
async def idea(session: Session, idea: Annotated[Turn, "Your idea"]) -> str:
    """Put an idea of your own on the board."""
    board = await session.board.items("items")
    sifted = await sift(session, "sift", [idea], board)
    if sifted.held or (session.options.screen == "preview" and idea.author.id != session.host.id):
        await session.board.hold("hold", [idea], lambda turn: sifted.held.get(turn, ""))
        return prompts.HELD.format(why=sifted.held[idea]) if sifted.held else prompts.TO_PREVIEW
    quiet = len(board) < _QUIET
    if not (added := await put_up(session, "add", sifted, post=quiet)):
        [same] = sifted.ideas
        return prompts.ALREADY.format(label=same.label, idea=same.gist) if same.label else ""
    if warning := sifted.warnings.get(idea.number):
        return f"{added[0].label} is on the board, marked: ⚠ {warning}"
    return "" if quiet else f"That is on the board as {added[0].label}."


@action(button="Comment", menu=True, private=True)
async def comment(
    session: Session, on: Annotated[Item, "On which idea?"], comment: Annotated[Turn, "Your comment"]
) -> str:
    """Put a comment under an idea."""
    if why := await objection_to(session, "screen", comment):
        return prompts.NOT_SHOWN.format(why=why)
    for shown in await session.publish("publish", [comment], post=False):
        await session.board.comment("comment", on, shown)
    return ""
