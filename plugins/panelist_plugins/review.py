"""LLM Review (arXiv 2601.08003): writers draft alone, review each other blind, and revise alone.

A writing call holds the task, the writer's own draft and the feedback on it, and never a peer's text.
People's and personas' entries are treated alike in all that the room can see, since any difference
(in the number of reviews, or in what is posted) would tell who wrote what.
"""

from collections.abc import Sequence

from panelist import (
    DECISION,
    LENGTH,
    REVEAL,
    ROUNDS,
    WAIT,
    FollowUp,
    Option,
    Options,
    Persona,
    Result,
    Session,
    Tally,
    Turn,
    method,
)
from panelist_plugins.shared.casting import cast, casts
from panelist_plugins.shared.entries import letters
from panelist_plugins.shared.flow import FLOW, is_practical
from panelist_plugins.shared.rounds import one_round

INVITE = "Enter a piece of your own, privately. It goes in beside the panel's, under a letter and no name."
DRAFT = "Write the piece that the topic asks for, in your own way. Give only the piece itself."
INVITE_REVIEWS = (
    "Review any entry but your own, privately. Your name stays hidden for as long as the writers' do."
)
REVIEW = (
    "Give the writer of the entry your feedback: the one thing that works best, the one that is weakest, "
    "and a change that would mend it. Do not retell or rewrite the entry."
)
CAST = "Choose the {count} writers who would do this task best, each in a very different way."
FEEDBACK = (
    "Give the writer of the entry your feedback, measured against what the topic asks for. Say what works and should "
    "be kept. Then give the changes that would do most for it, its structure before its lines, each with its place. "
    "Do not retell or rewrite the entry."
)
INVITE_REVISION = "If you entered a piece, you can now hand in a new draft. Otherwise the last one stands."
REVISE = (
    "Above are your draft and the feedback on it. Write a better draft: take the advice that helps, "
    "and keep your own voice. Give only the new piece itself."
)
QUESTION = "Which piece is best?"

_REVIEW_WORDS = 80
_SHOWN = 5
_QUOTED = 2_500


def _calls(size: int, options: Options) -> int:
    reviews = size * min(options.reviewers, size - 1)
    ballots = size * (size > 2 and options.decision != "people")
    return int(
        size * options.rounds
        + reviews * (options.rounds - 1)
        + ballots
        + (casts(options) and not options.panel)
    )


@method(
    panel=["humanist", "futurist-writer", "eco-writer"],
    min_panel=2,
    options=[
        ROUNDS.but(3, help="How many drafts a writer", small=2),
        Option("reviewers", 3, "The most personas that review one draft", minimum=1, maximum=11),
        FLOW,
        LENGTH.but(300, help="About how many words a draft", small=100),
        WAIT.but(5 * 60),
        DECISION,
        REVEAL,
    ],
    calls=_calls,
    casts=casts,
    plain_words=True,
    everyday_name=True,
)
async def review(session: Session) -> Result:
    """People and personas write, review each other blind, revise and vote."""
    session.phase("Draft 1")
    await cast(session, CAST)
    theirs = await session.collect("enter", INVITE, button="Enter privately", kind="draft")
    ours = await session.ask_all(
        "draft/1", session.panel, DRAFT, kind="draft", audience="sealed", closing=True
    )
    drafts = await session.publish("drafts/1", [*theirs, *ours], anonymous=True, label=_label, as_files=True)
    if not drafts:
        return Result("Nobody handed in a draft.")

    # With no person writing or reviewing, the rounds between the first and the last go only to the archive.
    in_the_open = True
    unposted: list[Turn] = []
    for n in range(2, session.options.rounds + 1):
        session.phase(f"Reviews {n - 1}")
        reviews = await _reviews(session, n - 1, drafts, invite=in_the_open)
        in_the_open = bool(theirs) or any(turn.author.is_person for turn in reviews)
        if in_the_open and reviews:
            await _hand_back(session, n - 1, drafts, reviews)

        session.phase(f"Draft {n}")
        revised = await _revisions(session, n, drafts, reviews)
        revised = await session.publish(
            f"drafts/{n}", revised, anonymous=True, post=in_the_open, as_files=True
        )
        drafts = _replacing(drafts, revised)
        unposted += [] if in_the_open else revised
    await session.publish(
        "finals", [draft for draft in drafts if draft in unposted], anonymous=True, as_files=True
    )

    session.phase("Vote")
    tally = await session.vote("vote", drafts, QUESTION)
    await session.reveal("reveal")
    return _result(tally)


def _label(index: int) -> str:
    return f"Entry {letters(index)}"


def _replacing(drafts: Sequence[Turn], revised: Sequence[Turn]) -> list[Turn]:
    newer = {draft.label: draft for draft in revised}
    return [newer.get(draft.label, draft) for draft in drafts]


def _reviewers(session: Session, draft: Turn, turn: int) -> list[Persona]:
    """As many for every draft, never its writer, and taken in turn so that the work is shared."""
    panel = session.panel
    rota = [panel[(turn + step) % len(panel)] for step in range(len(panel))]
    others = [persona for persona in rota if draft.author.is_person or persona.id != draft.author.id]
    return others[: min(session.options.reviewers, len(panel) - 1)]


async def _reviews(session: Session, n: int, drafts: Sequence[Turn], *, invite: bool) -> list[Turn]:
    theirs = await session.collect(
        f"review/{n}",
        INVITE_REVIEWS,
        button="Review privately",
        kind="review",
        about=drafts,
        seconds=None if invite else 0,
    )
    # By the length that was asked for and not the draft's own, which could tell a person's from a persona's.
    length = session.options.length
    words = min(max(length // 2, 60), 400) if is_practical(session) else min(_REVIEW_WORDS, length * 2 // 3)
    ours = await one_round(
        session,
        (
            session.ask(
                f"review/{n}/{index}/{persona.id}",
                persona,
                FEEDBACK if is_practical(session) else REVIEW,
                quoting=[draft],
                blind=True,
                about=draft,
                words=words,
                kind="review",
                audience="sealed",
            )
            for index, draft in enumerate(drafts)
            for persona in _reviewers(session, draft, index + n)
        ),
    )
    return await session.publish(f"reviews/{n}", [*theirs, *ours], anonymous=True, post=False)


async def _hand_back(session: Session, n: int, drafts: Sequence[Turn], reviews: Sequence[Turn]) -> None:
    for index, draft in enumerate(drafts):
        feedback = [f"💬 {turn.ref}" for turn in reviews if turn.about == draft.number] or ["None came."]
        await session.post(
            f"feedback/{n}/{index}", "\n\n".join([f"**Feedback on {draft.label}**", *feedback])
        )


async def _revisions(session: Session, n: int, drafts: Sequence[Turn], reviews: Sequence[Turn]) -> list[Turn]:
    people = {draft.author.id: draft for draft in drafts if draft.author.is_person}
    theirs = await session.collect(
        f"revise/{n}",
        INVITE_REVISION,
        button="Revise privately",
        kind="draft",
        among=[draft.author for draft in people.values()],
        drafts=list(people.values()),
    )
    personas = {persona.id: persona for persona in session.panel}
    ours = await session.together(
        *(
            session.ask(
                f"draft/{n}/{draft.author.id}",
                personas[draft.author.id],
                REVISE,
                quoting=[draft.labelled("your draft"), *feedback],
                blind=True,
                label=draft.label,
                kind="draft",
                audience="sealed",
            )
            for draft in drafts
            if not draft.author.is_person
            and (feedback := [turn.labelled("feedback") for turn in reviews if turn.about == draft.number])
        )
    )
    return [*(turn.labelled(people[turn.author.id].label) for turn in theirs), *ours]


def _result(tally: Tally) -> Result:
    ranking = tally.ranking

    def words(piece: Turn) -> str:
        """The winning piece is what people came for, and its post may be far up the thread."""
        return f"\n{piece.ref}" if piece == ranking[0] and len(piece.text) <= _QUOTED else piece.gist

    lines = [
        f"{'🏆 ' * (piece in tally.winners)}**{piece.label}** ({piece.byline}; {tally.votes_for(piece)}) {words(piece)}"
        for piece in ranking[:_SHOWN]
    ]
    if ranking[_SHOWN:]:
        lines.append(f"And {len(ranking) - _SHOWN} more.")
    return Result(
        "\n\n".join([*lines, str(tally)]),
        ranking,
        {"winners": [piece.label for piece in tally.winners], "decided_by": tally.decided_by},
        [FollowUp(f"Critique {piece.label}", "critique", piece) for piece in ranking[:1]],
    )
