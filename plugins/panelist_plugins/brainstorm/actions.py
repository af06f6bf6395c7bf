"""What people can ask of a board, at any time."""

import re
from functools import partial
from typing import Annotated

from panelist import Duration, Item, Session, Turn, UsageError, action
from panelist_plugins.brainstorm import plain, prompts
from panelist_plugins.brainstorm.editor import edit
from panelist_plugins.brainstorm.frame import corrections, latest_frame
from panelist_plugins.brainstorm.pool import FEW, SET_ASIDE, is_blind, note_idea
from panelist_plugins.brainstorm.seats import final_list, think_alone
from panelist_plugins.brainstorm.sifter import breaches

_COUNTS = {"a couple": 2, "two": 2, "a few": 3, "three": 3, "four": 4, "five": 5}
_COUNT = re.compile(rf"({'|'.join(_COUNTS)}|[1-9]|1[0-2])(?= |$)")
_ONE_BALLOT = 25
_MOST_COMBINED = 5
_MOST_CRITERIA, _LONGEST_CRITERION = 4, 40
_MOST_SCORED, _LEADERS = 20, 5
_SCORING_SECONDS = 600
"""The least time to score in, unless the asker names one. It takes longer than a vote."""


@action(button="More ideas")
async def more(
    session: Session, like: Item | None = None, wish: Annotated[Turn | None, "What kind?"] = None
) -> str:
    """Add ideas of kinds that the board lacks, or more like one of its own. A wish may open with how many."""
    if not (items := await session.board.items("items")):
        return prompts.NO_BOARD
    added = await (_add_more if session.options.frame else plain.add_more)(session, items, like, wish)
    return "" if added else prompts.NOTHING_NEW


@action(button="Combine", menu=True)
async def combine(
    session: Session,
    ideas: Annotated[list[Item], "Which ideas?"],
    wish: Annotated[Turn | None, "How, if you have a view?"] = None,
) -> str:
    """Have the panel make a new idea out of several. The old ones stay."""
    if not 2 <= len(ideas) <= _MOST_COMBINED:
        raise UsageError(f"Name 2 to {_MOST_COMBINED} different ideas, as in `!combine #2 #7`.")
    frame, task = (
        await latest_frame(session, "frame"),
        prompts.COMBINE_PLAINLY if session.small else prompts.COMBINE,
    )
    reply = await session.ask(
        "ask",
        session.chair,
        f"{frame}{prompts.wished(wish)}{task}",
        seeing=[
            *await corrections(session, "corrections"),
            *(said for one in ideas for said in one.comments),
        ],
        quoting=[idea.labelled("") for idea in ideas],
        audience="backstage",
        kind="list",
        max_tokens=80 if session.small else 600,
        check=partial(final_list, 1),
    )
    if reply:
        blind = await is_blind(session, "blind")
        new = await note_idea(session, "idea", reply.text, reply.author, ideas, blind=blind)
        await session.board.add("add", [new], theme=lambda _: ideas[0].theme, anonymous=blind, post=True)
    return ""


@action(button="Score impact and effort", menu=True)
async def score(
    session: Session,
    ideas: list[Item] | None = None,
    time: Duration | None = None,
    criteria: str = "impact, effort",
) -> str:
    """Have people and the panel score ideas in private, and chart it."""
    names = list(dict.fromkeys(filter(None, map(str.strip, re.split(r"[,;\n]|\s(?:and|vs\.?)\s", criteria)))))
    if not 0 < len(names) <= _MOST_CRITERIA or max(map(len, names)) > _LONGEST_CRITERION:
        raise UsageError(f"Name 1 to {_MOST_CRITERIA} short criteria, as in `!score impact, effort`.")
    if not (ideas := ideas or await _worth_scoring(session)):
        return prompts.NO_BOARD
    if len(ideas) > _MOST_SCORED:
        raise UsageError(
            f"That is {len(ideas):,} ideas to score. Name up to {_MOST_SCORED}: `!score #2 #7 impact`."
        )
    wait = session.options.wait and max(session.options.wait, _SCORING_SECONDS)
    question = (
        f"Score {', '.join(idea.label for idea in ideas)} on {', '.join(names)}, from 1 (least) to 5 (most)."
    )
    scores = await session.score("score", ideas, names, question, seconds=wait if time is None else time)
    if not (scores.people or scores.panel):
        return "Nobody gave a score."
    await session.chart("chart", scores)
    return ""


@action(button="Vote again", who="host", menu=True)
async def runoff(
    session: Session, ideas: Annotated[list[Item], "Between which ideas?"], time: Duration | None = None
) -> str:
    """Have people vote again between some ideas, as to break a tie."""
    if not 2 <= len(ideas) <= _MOST_SCORED:
        raise UsageError(f"Name 2 to {_MOST_SCORED} different ideas, as in `!runoff #2 #7`.")
    question = "\n".join([prompts.RUN_OFF, *(f"- **{idea.label}** {idea.gist}" for idea in ideas)])
    # Between two, to bar an author from their own would leave them only their rival's.
    tally = await session.vote("vote", ideas, question, judges=(), seconds=time, own=True)
    if not tally.winners:
        return "Nobody voted in the run-off."
    named = " and ".join(idea.label for idea in tally.winners)
    lines = [f"**The run-off is a tie: {named}.**" if tally.winners[1:] else f"**{named} wins the run-off.**"]
    lines += [f"- **{idea.label}** {idea.gist}: {tally.people.of(idea)}" for idea in tally.ranking]
    return "\n".join(lines)


@action(after="constraint")
async def recheck(session: Session) -> str:
    """Mark the ideas that go against a constraint."""
    items = [item for item in await session.board.items("items") if not item.warning]
    found = await breaches(session, "check", items) if session.options.frame else {}
    if not (marked := [item for item in items if item.number in found]):
        return prompts.NONE_MARKED if session.options.frame else ""
    for item in marked:
        await session.board.warn(f"warn/{item.number}", item, found[item.number])
    labels = ", ".join(item.label for item in marked[:_MOST_SCORED]) + "…" * bool(marked[_MOST_SCORED:])
    return f"⚠ Marked on the board as going against a constraint: {labels}"


async def _worth_scoring(session: Session) -> list[Item]:
    """The whole board or, after a vote, its leaders and the newest of what has come since."""
    items = {item.number: item for item in await session.board.items("items")}
    ranked = [number for result in (await session.find("result", "result"))[-1:] for number in result.parents]
    if not (ranked and session.options.top):
        return list(items.values())
    later = sorted(items.keys() - ranked)[-_LEADERS:]
    return [items[number] for number in [*[n for n in ranked if n in items][:_LEADERS], *later]]


@action(button="Ideas that missed the board", menu=True)
async def others(session: Session) -> str:
    """Show the ideas that missed the board."""
    lists = await session.find("lists", SET_ASIDE)
    shown = {turn.parents for turn in await session.find("shown", "others")}
    if new := [turn for turn in lists if not any(turn.number in parents for parents in shown)]:
        text = "\n".join(["**Ideas that missed the board**", *(turn.ref for turn in new)])
        await session.note("others", text, kind="others", audience="room", parents=new)
        return ""
    return "All that missed the board is posted above." if lists else "No idea has missed the board yet."


def _how_many(wish: Turn | None) -> int:
    """If the wish opens with a number, as in "3 cheap ones" or "a couple for phones"."""
    found = _COUNT.match(wish.text.casefold()) if wish else None
    return _COUNTS.get(found[1]) or int(found[1]) if found else 0


async def _add_more(session: Session, items: list[Item], like: Item | None, wish: Turn | None) -> list[Turn]:
    asked = prompts.wished(wish) + (prompts.LIKE.format(idea=like.ref) if like else "")
    places = _how_many(wish) or (FEW if like else session.options.ideas or FEW)
    if (
        room := _ONE_BALLOT - len(items)
    ) >= FEW:  # So that one request does not turn a team's vote into a crowd's.
        places = min(places, room)
    pool = await think_alone(session, items, asked, places, like)
    return await edit(session, "board", pool, places, asked=asked, post=True)
