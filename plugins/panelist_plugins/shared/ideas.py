"""Ending a method with a numbered list of ideas, made out of one persona's list or several."""

from collections.abc import Sequence

from panelist import FollowUp, Option, Result, Session, Turn, Variety
from panelist_plugins.lists import LIST, list_form, list_tokens, read_list

IDEAS = Option("ideas", 0, "How many ideas to end with; 0 for prose instead of a list", minimum=0, maximum=40)


def share_of(total: int, writers: int) -> int:
    """How many ideas to ask each writer for. One is spare, since duplicates merge."""
    return -(-total // writers) + 1


def list_prompt(session: Session, count: int) -> str:
    return LIST.format(count=count, form=list_form(small=session.small), topic=session.topic.gist)


def list_room(session: Session, count: int) -> int:
    return list_tokens(count, small=session.small)


async def split(session: Session, reply: Turn, most: int, kind: str = "idea") -> list[Turn]:
    """The first items of one list, as they stand, numbered in the archive and not yet posted."""
    items = [
        await session.note(f"{kind}/{n}", text, by=reply.author, kind=kind)
        for n, text in enumerate(read_list(reply.text)[:most])
    ]
    return await _numbered(session, items)


async def merge(session: Session, replies: Sequence[Turn], most: int) -> list[Turn]:
    """The most varied ideas of several lists. Duplicates fold into one, and their authors share it."""
    found = [(reply.author, text) for reply in replies for text in read_list(reply.text)]
    if not found:
        return []
    vectors = await session.embed("merge", [session.topic, *(text.replace("**", "") for _, text in found)])
    ideas = []
    for pick, duplicates in sorted(Variety(vectors).choose(most).items()):
        idea, *same = [
            await session.note(f"idea/{n}", found[n][1], by=found[n][0], kind="idea")
            for n in (pick, *duplicates)
        ]
        ideas.append(idea.merging(same))
    return await _numbered(session, ideas)


def as_result(ideas: Sequence[Turn], *, signed: bool = True) -> Result:
    if not ideas:
        return Result("No ideas came of this session.")
    lines = [f"**{idea.label}** {idea.ref}" + f" ({idea.byline})" * signed for idea in ideas]
    follow_ups = [FollowUp("Debate #1", "debate", ideas[0]), FollowUp("Make a plan", "synthesize")]
    return Result("\n".join(lines), ideas, follow_ups=follow_ups)


async def _numbered(session: Session, items: Sequence[Turn]) -> list[Turn]:
    return await session.publish("numbered", items, label=lambda n: f"#{n + 1}", post=False)
