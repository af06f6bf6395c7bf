"""Asking for lists of ideas, and making one numbered list out of several."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from panelist import FollowUp, Option, Result, Session, Turn

IDEAS = Option("ideas", 0, "How many ideas to end with; 0 for prose instead of a list", minimum=0, maximum=40)
LIST = "Write a numbered list of {count} different ideas, one short sentence each."
TOKENS_AN_IDEA = 50


def share_of(total: int, writers: int) -> int:
    """How many ideas to ask each writer for. One is spare, since duplicates merge."""
    return -(-total // writers) + 1


async def merge(session: Session, lists: Sequence[Turn], most: int) -> list[Turn]:
    """The lists' ideas as turns of their own, numbered in the archive and not yet posted."""
    lines = [
        [(turn, re.sub(r"^\W*\d+\W*", "", line)) for line in turn.text.splitlines() if line.strip()]
        for turn in lists
    ]
    picked = [pair for row in zip_longest(*lines) for pair in row if pair][:most]
    ideas = [
        await session.note(f"idea/{n}", text, by=turn.author, kind="idea", parents=[turn])
        for n, (turn, text) in enumerate(picked)
    ]
    return await session.publish("ideas", ideas, label=lambda n: f"#{n + 1}", post=False)


def listed(ideas: Sequence[Turn], *, signed: bool = True) -> Result:
    if not ideas:
        return Result("No ideas came of this session.")
    lines = [f"**{idea.label}** {idea.ref}" + f" ({idea.byline})" * signed for idea in ideas]
    follow_ups = [FollowUp("Debate #1", "debate", ideas[0]), FollowUp("Make a plan", "synthesize")]
    return Result("\n".join(lines), ideas, follow_ups=follow_ups)
