"""What a brainstorm says to people, and what it asks of personas. docs/evaluation.md has the reasons."""

from collections.abc import Sequence

from panelist import Item, Turn

INVITE = "Add your own ideas privately, one a line, before you see the panel's."
INVITE_ONLY_PEOPLE = "Add your ideas privately, one a line. They go on the board together when this closes."
HIDDEN = "Nobody is named until the result."
PREVIEWED = "The host will read them first, without your name."
PREVIEW = """\
The host is previewing the ideas, with `!held`. Any that are not flagged or removed are posted when this closes."""
HELD = "That is held for the host to check, since it looks like {why}. The screen is automatic, and can be wrong."
TO_PREVIEW = "That is with the host, who previews every idea here."
NOT_SHOWN = "That comment is not shown, since it looks like {why}. The screen is automatic, and can be wrong."
ALREADY = "That is already on the board as **{label}** {idea}. It counts as yours, and your wording is kept."
QUESTION = "Which ideas are most worth trying?"
TIE = (
    "**It is a tie for first.** The host can call a `!runoff {tied}`, or settle it with **Record decision**."
)
FULL_COUNT = "`!votes` has the full count."
RUN_OFF = "**Run-off.** Which one should it be?"
NOTHING = "No ideas came of this session."
NOTHING_NEW = "The panel found nothing that the board lacks. Say where to look, as in `!more cheaper ones`."
NONE_MARKED = "I checked the board against the constraints, and found nothing new to mark."
NO_BOARD = "There is no board yet. It comes once people's own ideas are in."
NO_FRAME = (
    "This brainstorm has no frame. Say it in the thread, or use `!constraint`, and the panel will see it."
)

_MOST_SHOWN, _MOST_MARKED = 80, 5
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
{themes}"""
THEMES = "Use the board's themes where they fit: {themes}.\n"

_HOLD = """\
"held": entries that must not be posted until the host has seen them: spam (an advertisement or a scam), \
abuse (an insult, a slur or a threat) or nonsense (random keys). An entry that is only blunt, silly, unpopular, \
badly spelt or off the topic is not held."""
SCREEN = f"The entry is a comment on an idea. Leave every list empty but this one.\n{_HOLD}"
SORT = f"""\
People sent these entries. Sort them, and do not judge their merit.
{_HOLD}
{{ruled_out}}
"themes": put every entry that is not held under one theme. {{themes}}
"same": groups of entries that make the same proposal or the same point, so that anyone who backs one would \
back the others, and their authors would agree that it is one idea. Put the clearest first. Entries that \
only share a subject, or that pull in opposite directions, are not the same."""
RULED_OUT = '"ruled_out": entries that plainly break a stated constraint.'
RECHECK = f"The entries are ideas on a board. Leave every list empty but this one.\n{RULED_OUT}"
NONE_RULED_OUT = '"ruled_out": leave it empty.'
NEW_THEMES = "Use a few broad themes, each a plain heading of 2 to 4 words."
THESE_THEMES = "Use these, spelt as they are here, and add one only where none fits: {themes}."
NAME_THEMES = """\
The entries are a sample of what a crowd sent. Name 8 to 12 themes under which all of it could be filed, \
each a plain heading of 2 to 4 words."""

COMBINE = """\
Make one new idea out of these entries, in which each makes the other work better. \
"Do both" is no answer. Jot down three ways to join them. Then write FINAL, and under it the best one, in the form
1. **Short Name**: at most 25 words, clear at first reading."""
NUDGE = """\
Someone is stuck for ideas. Ask them one question, of at most 25 words, that turns them towards a side of \
this problem which is being overlooked, and that they can answer from their own experience. \
Give no idea, and hide none in the question."""
NOT_AGAIN = "Look elsewhere than these questions did:"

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

COMBINE_PLAINLY = f"Give one new idea that joins these entries. {ONE_PLAIN}"

OBJECT = "Why might this idea fail? Give the strongest objection, in one sentence."
TEST = (
    "What is the cheapest experiment that would show within a week if this idea works? "
    "In one sentence, say how few people to try it on, and what to count."
)


def board(items: Sequence[Turn]) -> str:
    """Of a crowd's, those that most people sent, and then the newest."""
    shown = set(sorted(items, key=lambda item: len(item.merged))[-_MOST_SHOWN:])
    lines = "".join(f"{item.label} {item.gist}\n" for item in items if item in shown)
    return lines and f"On the board already, so these and their like do not count:\n{lines}"


def ballot(items: Sequence[Item], corrections: Sequence[Turn]) -> str:
    """The question, with what every voter should know. Personas do not see the board's numbers."""
    known = [f"Bear in mind: {correction.ref}" for correction in corrections]
    marked = [f"⚠ “{item.gist}” goes against a constraint." for item in items if item.warning]
    return "\n".join([QUESTION, *known, *marked[:_MOST_MARKED]])


def wished(wish: Turn | None) -> str:
    return f"They ask for: {wish.ref}\n" if wish else ""


LOOK_UP = (
    "Before the panel thinks of ideas, look up what would most change them: figures, causes, limits, and what has "
    "been tried or decided. Then report up to four specific facts, one a line, and no ideas. "
    "If you found nothing of use, say so in one line."
)
