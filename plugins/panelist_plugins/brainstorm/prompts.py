"""What a brainstorm says to people, and what it asks of personas. docs/evaluation.md has the reasons."""

from collections.abc import Sequence

from panelist import Item, Session, Turn

INVITE = "Add your own ideas privately, one a line, before you see the panel's."
QUESTION = "Which ideas are most worth trying?"
NOTHING = "No ideas came of this session."
NO_BOARD = "There is no board yet. It comes once people's own ideas are in."
NO_FRAME = (
    "This brainstorm has no frame. Say it in the thread, or use `!constraint`, and the panel will see it."
)

SEATS = 4
FRAME = "Frame this question before the panel thinks about it. Give no ideas of your own yet."
DIRECTIONS = {
    "experience": "what someone with twenty years at this knows, and the asker does not",
    "reversal": "something that everyone takes as fixed, and that could be turned round",
    "leftovers": "something that is already there, and that nobody has thought to use",
    "feeling": "what people would feel, and would tell a friend about",
}
"""Each spans the whole question. A seat that is sent to one corner of it soon runs out of good ideas."""
_DEAL = "Give each the direction that suits them, using every one before any twice: " + "; ".join(
    f"{name} ({meaning})" for name, meaning in DIRECTIONS.items()
)
CAST = f"""\
Then cast {SEATS} ordinary people who know the matter at first hand, from different sides. \
Describe them by what they do and know, never by a personal name, identity or stereotype. {_DEAL}."""
DIRECT = f"These are the panelists. {_DEAL}.{{panel}}"
REFRAME = "The people have corrected the frame below. Rewrite it to follow them, and ask no question."
LIKE = "They want other ideas with the appeal of this one, and no rewording of it: {idea}\n"

THINK = """\
Other panelists are answering too, and only the best few ideas of all will be kept. \
Yours must beat what a clever person would come up with in an hour.
First jot down 30 ideas of a few words each, across the whole question. \
Then go over them, and make the promising ones bolder, sharper and more different from each other. \
Look above all for this: {direction}.
Then write FINAL, and under it the {count} that the asker would be delighted with and would really use, \
no two of a kind, one a line, in the form
1. **Short Name**: at most 20 words, clear at first reading.
The name is a few words that say what the idea is, and no metaphor from your own trade."""

EDIT = """\
You are the editor. Put yourself in the asker's place, and mark every entry twice, from 1 to 5: \
"use" (2 is a gimmick, 3 sensible, 4 they would shortlist it, 5 they would pick it) and \
"new" (2 is what they would reach in five minutes, 3 they might not, 4 surprising).
List as faults the entries that break a stated constraint, and those that work in the same way as a better one.
Then choose {places} for the board, best first, and two more in reserve. An entry must be both useful and new: \
a high mark on one does not make up for a low mark on the other. Sort them under a few shared themes.
{fixed}{themes}"""
FIXED = """\
Entries 1 to {last} go on the board whatever you think, and do not count towards that number: \
give them no marks, list each in "board" with its theme, and in "faults" only if it breaks a constraint.
"""
THEMES = "Use the board's themes where they fit: {themes}.\n"

PASS = "PASS"
BUILD_OR_PASS = f"""\
The entry is someone else's idea. If you see one step that would make it clearly stronger, write the new idea \
as one line that stands alone, in the form "**Short Name**: at most 20 words." \
If you would only repeat it or comment on it, write {PASS}."""

WEIGH = """\
The vote chose these entries: {winners}. {wild}For each, give the strongest objection, and the cheapest test \
that would settle it within a week: whom to try it on, and what result would mean yes. \
Both must come from this asker's own situation, and fit no other entry."""
WILD_CARD = "Add one wild card from the others: the long shot that could beat them. "

# With no frame and no editor.

BUILD = """\
The entry is someone else's idea. Give one new idea for the topic that takes it further in your own way. \
Do not repeat it or comment on it. {form}"""
ONE_TITLED = 'Write one line, in the form "**Short Name**: what to do, in at most 30 words."'
ONE_PLAIN = "Write one specific sentence of about 15 words, starting with a verb."

OBJECT = "Why might this idea fail? Give the strongest objection, in one sentence."
TEST = (
    "What is the cheapest experiment that would show within a week if this idea works? "
    "In one sentence, say how few people to try it on, and what to count."
)


async def invite(session: Session) -> list[Turn]:
    return await session.collect("people", INVITE, button="Add ideas privately", kind="idea", many=True)


def board(items: Sequence[Turn]) -> str:
    lines = "".join(f"{item.label} {item.gist}\n" for item in items)
    return lines and f"On the board already, so these and their like do not count:\n{lines}"


def ballot(items: Sequence[Item], corrections: Sequence[Turn]) -> str:
    """The question, with what every voter should know. Personas do not see the board's numbers."""
    known = [f"Bear in mind: {correction.ref}" for correction in corrections]
    marked = [f"⚠ “{item.gist}” {item.warning}" for item in items if item.warning]
    return "\n".join([QUESTION, *known, *marked])


def wished(wish: Turn | None) -> str:
    return f"They ask for: {wish.ref}\n" if wish else ""
