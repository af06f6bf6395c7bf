"""What the reviewers, the chair and the people are told."""

NOTHING_TO_READ = (
    "critique has nothing to read. Attach a text or a document (--file in a terminal), "
    "or add entries=yes to have people hand in pieces privately. "
    "For a piece in this thread, name it, as in `!critique Piece A Is the ending earned?`"
)
INVITE = "Hand in a piece privately. It is reviewed under a letter and no name."
INVITE_REVIEWS = (
    "Add your own review privately, with a rating such as 3/5. It is sealed until the panel's are in."
)
REVIEW = """Review the entry{part}, from your speciality. Which is its weakest passage? \
Quote those exact words, and use quotation marks for nothing else. Say what is wrong with them, and how to mend it. \
Then give the entry a rating from 1/5 to 5/5."""
PART = " (part {n} of {count} of a longer piece)"
CONDENSE = (
    "The entries are reviews of one piece. Condense them, keeping each criticism and each disagreement."
)
CHANGES = (
    "You have read the reviews of a piece. What should its writer change? "
    "Write only a numbered list of the two or three changes to make, each one short sentence."
)
DISAGREE = (
    "You have read the reviews of a piece. Compare them: where do they disagree, or what does only one of them "
    'see? Write one or two sentences, in the form "Review 1 ..., while Review 2 ...". '
    "If they agree throughout, say only that."
)

CAST = (
    "Choose the {count} readers whose feedback would help the writer of the entry most: people who know this kind "
    "of work from different sides, one of them the reader whom it is meant for."
)
FEEDBACK = """Give the writer of the entry{part} your feedback, as the reader that you are. If the topic asks \
something about it, answer that first, and plainly. Say what works and should be kept. Then take the problems in order \
of weight, beginning with the whole (its aim, structure, and what is missing or does not add up) and only then its \
lines. For each, point to the place and say how to fix it. Use quotation marks only for the entry's exact words, \
and italics for wording of your own. End with a rating from 1/5 to 5/5."""
LETTER = """You have read the piece and its reviews. Write its writer the one letter that they will revise from. \
Check each criticism against the piece: drop what is mistaken or minor, and add anything that all of them missed. \
Do not refer to the reviews, except where they really disagree. Use quotation marks only for the piece's exact words, \
and italics for wording of your own. Open with your overall judgement and your answer to any question in the topic. \
Then use these headings, in bold:
**Keep:** what works, and why.
**Change:** a numbered list, the most important first, each with its place, what goes wrong for the reader, and a fix. \
For the first one or two, show the fix in a line or two that keep the writer's voice.
**Smaller things:** a few bullets, if there are any.
End with where to begin."""
