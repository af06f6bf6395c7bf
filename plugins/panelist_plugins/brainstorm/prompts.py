"""What a brainstorm says to people, and what it asks of personas."""

INVITE = "Add your own ideas privately, one a line, before you see the panel's."
QUESTION = "Which ideas are most worth trying?"

FROM_TRADE = "Draw each from a different tool or trick of your trade, and prefer what others would miss."

# A small model cannot borrow from a trade: it repeats its persona's nouns, or lists what anyone would.
# Opening verbs that no other persona has do send it somewhere new. Each seat at the panel gets a line.
# It obeys them blindly, so each must suit any topic. "Limit" gives "Limit the opening hours", and "Automate"
# or "Film" gives an idea about the verb.
FROM_VERBS = "Start each idea with the next of these verbs: {verbs}."
VERBS = """\
Ask Invite Pair Schedule Teach Collect Grow
Surprise Celebrate Write Design Post Thank Challenge
Give Reward Track Swap Let Match Reserve
Put Add Replace Send Make Move Bring
Combine Publish Rotate Share Simplify Show Try
Split Borrow Rename Label Train Visit Display
Test Open Hire Sort Remind Record Build
Start Reuse Choose Measure Turn Deliver Explain"""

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
