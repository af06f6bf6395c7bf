"""What a brainstorm says to people, and what it asks of personas."""

INVITE = "Add your own ideas privately, one a line, before you see the panel's."
QUESTION = "Which ideas are most worth trying?"

BUILD = """\
The entry is someone else's idea. Give one new idea for the topic that takes it further in your own way. \
Do not repeat it or comment on it. {form}"""

OBJECT = "Why might this idea fail? Give the strongest objection, in one sentence."
TEST = "What is the cheapest, quickest way to find out if this idea works? Say what to do, in one sentence."
