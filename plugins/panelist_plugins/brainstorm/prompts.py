"""What a brainstorm says to people, and what it asks of personas."""

INVITE = "Add your own ideas privately, one a line, before you see the panel's."
QUESTION = "Which ideas are most worth trying?"

FROM_TRADE = "Draw each from a different tool or trick of your trade, and prefer what others would miss."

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
