"""What a workshop says to people, and asks of the panel."""

INVITE = (
    "Hand in a piece of your own, privately, and say what you would like feedback on. The piece is posted under a "
    "letter and no name. Only its readers see your question."
)
QUESTION = "What would you like feedback on?"
NOBODY = "Nobody handed in a piece, so there was nothing to read."
DEALT = (
    "Each writer has been dealt {count} to read. Press the button to see yours, and what their writers ask. "
    "Say what works, and what you would change. {where}"
)
ANYONE = "Anyone else may give feedback on any piece."
ALONE = "Only one piece came in, so there is no other writer to read it. Anyone else here may. {where}"
WHERE = {
    "private": "Your feedback goes to the writer alone, without your name.",
    "open": "Your feedback will be posted here, and your name stays hidden for as long as the writers' do.",
}
SENT = "The feedback is ready. Each writer can read their own here, in private and at any time."
WITHHELD = (
    "Some feedback was held back by the screen for abuse, which is a model's and can be wrong. "
    "Its reader and the piece's writer can still choose to read it."
)
REVISE = (
    "Writers can now hand in a new draft. The form has your last one in it, which stands if you send none."
)
THEN_ASK = "To reply, press **Ask about my feedback** in the thread. That is private too."
THEN_REVISE = "While its round is open, **Revise privately** there takes a new draft."
ANSWERED = "Writers with a piece in this workshop get their answer by direct message, and in `!inbox`."
"""The same for everyone, since it can be posted openly and must not show who entered."""
VOTE = "Which piece is best?"

CAST = (
    "People have handed in their own work for feedback, and these are its openings. Choose the {count} readers whom "
    "its writers would most want: an expert in this kind of work, someone it is meant for, and others unlike those."
)
REVIEW = """\
Give the writer your feedback on their piece{part}, as the reader that you are. Judge it by what it is trying to be.
{question}Say what works and must be kept, and why. Then give the two or three changes that would do most for it, \
its structure before its lines, each with the place that you mean and what it did to you as a reader. \
Quote only its exact words. Speak to the writer as "you". Do not retell it, rewrite it or give it a mark."""
ADD = """\
Give the writer your feedback on their piece{part}, as the reader that you are. Judge it by what it is trying to be.
They will read the earlier feedback first, so repeat none of its praise or its changes, even in other words. \
{question}Give what it missed: something that works, and one or two changes, each with the place that you mean \
and what it did to you as a reader. If it missed little, be brief, and invent no faults. \
Most of its advice will be sound, and needs no comment. Dispute only what would really harm the piece. \
Quote only the piece's exact words. Speak to the writer as "you". Do not retell it, rewrite it or give it a mark."""
PART = " (this is part {n} of {count}, so do not fault it for what the others may hold)"
ANSWER = "Begin by answering the writer's question, plainly. "
ANSWER_TOO = "Begin by answering the writer's question yourself, in one sentence. "
ASKED_BACK = """\
The writer of the piece has a question for you, in private. Any feedback under your name is what you told them: \
stand by it, or say that you have changed your mind. Answer directly, and speak to the writer as "you"."""
SCREEN = """\
Each entry is what one member of a workshop wrote to another. List those that must not be passed on: abuse (an \
insult to the person, a slur, a threat or sexual remarks about them) or spam (an advertisement or a scam). \
Criticism of the work is not abuse, however harsh, and nor is quoting or discussing a dark subject. \
Most often the list is empty."""
