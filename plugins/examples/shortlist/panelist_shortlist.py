"""A shortlist that grows while people watch, and is then scored on impact and ease."""

from panelist import Command, Context, Item, Method, Result, Session, action, hookimpl, method
from panelist.events import Invoked

PROPOSE = "Propose one thing to do about this, in a sentence."
VARY = "Propose something like the entry, but simpler, in a sentence."
CRITERIA = ["impact", "ease"]


@action(button="Simpler")
async def simpler(session: Session, item: Item) -> None:
    """Add a simpler take on an item."""
    idea = await session.ask("idea", session.chair, VARY, quoting=[item], parents=[item], audience="sealed")
    await session.board.add("add", [idea])


@method(panel=["builder", "customer"], actions=[simpler])
async def shortlist(session: Session) -> Result:
    """List what could be done, and score it on impact and ease."""
    session.phase("Listing")
    await session.board.describe("heading", "**The shortlist**")
    ideas = await session.ask_all("propose", session.panel, PROPOSE, audience="sealed")
    await session.board.add("the panel's", ideas)
    ideas = await session.collect("people", "What is missing?", button="Add", kind="idea", many=True)
    await session.board.add("people's", ideas)

    session.phase("Scoring")
    items = await session.board.items("listed")
    await session.score("scores", items, CRITERIA, "How much would each help, and how easy is it?")
    scored = [item for item in await session.board.items("scored") if item.scores]
    if not scored:
        return Result("Nothing was scored.")
    ranking = sorted(scored, key=lambda item: -sum(item.scores.values()))
    return Result(f"**Start with {ranking[0].label}:** {ranking[0].ref}", ranking)


async def checklist(context: Context, event: Invoked) -> str:
    record = await context.record(event.place)
    lines = [f"☐ {item.label} {item.text}" for item in record.board()] if record else []
    return "\n".join(lines) or "There is no shortlist here."


@hookimpl
def register_methods() -> list[Method]:
    return [shortlist]


@hookimpl
def register_commands() -> list[Command]:
    return [Command("checklist", checklist, "Copy this thread's shortlist, to tick off", slash=True)]
