"""What a brainstorm says to people, and what it asks of personas. docs/evaluation.md has the reasons."""

from collections.abc import Sequence

from panelist import Session, Turn

INVITE = "Add your own ideas privately, one a line, before you see the panel's."
QUESTION = "Which ideas are most worth trying?"
NOTHING = "No ideas came of this session."
NO_BOARD = "There is no board yet. It comes once people's own ideas are in."
NO_FRAME = (
    "This brainstorm has no frame. Say it in the thread, or use `!constraint`, and the panel will see it."
)

SEATS = 4
FRAME = "Frame this question before the panel thinks about it. Give no ideas of your own yet."
_DIRECTIONS = """\
a part of the problem, or a kind of answer, where good answers are likely and few people look. \
No two directions overlap."""
CAST = f"""\
Then cast {{count}} ordinary people who know the matter at first hand, from different sides. \
Give each a direction: {_DIRECTIONS} \
Describe them by what they do and know, never by a personal name, identity or stereotype."""
DIRECT = f"""\
Then give each of these panelists a direction that suits what they know, and is no metaphor from their trade: \
{_DIRECTIONS}{{panel}}"""
REFRAME = "The people have corrected the frame below. Rewrite it to follow them, and ask no question."
GAPS = f"""\
The asker wants more. Name the kinds of answer that the board has, and then give each of these panelists \
a new direction, outside those kinds: {_DIRECTIONS}{{panel}}"""
LIKE = "They want other ideas with the appeal of this one, and no rewording of it: {idea}\n"

DIRECTION = "Your direction: {direction}\n"
THINK = """\
Other panelists are answering too, and only the best few ideas of all will be kept. \
Yours must beat what a clever person would come up with in an hour.
First jot down 30 ideas of a few words each, across the whole question. \
Then go over them, and make the promising ones bolder, sharper and more different from each other.
Then write FINAL, and under it the {count} that the asker would be delighted with and would really use, \
no two of a kind, one a line, in the form
1. **Short Name**: at most 24 words, clear at first reading."""

EDIT = """\
You are the editor. Choose the {places} entries that the asker would be most glad of, no two working in the same way.
{fixed}{themes}"""
FIXED = """\
Entries 1 to {last} go on the board whatever you think, and do not count towards that number: \
list each in "board" with its theme, and in "faults" only if it breaks a constraint.
"""
THEMES = "Use the board's themes where they fit: {themes}.\n"

PASS = "PASS"
BUILD_OR_PASS = f"""\
The entry is someone else's idea. If you see one step that would make it clearly stronger, write the new idea \
as one line that stands alone, in the form "**A title that says what it is**: at most 20 plain words." \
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


def wished(wish: Turn | None) -> str:
    return f"They ask for: {wish.ref}\n" if wish else ""
