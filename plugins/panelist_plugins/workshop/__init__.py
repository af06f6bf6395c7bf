"""A workshop: people read each other's work blind, and revise their own. Personas read, and enter nothing."""

from collections.abc import Sequence

from panelist import REVEAL, WAIT, FollowUp, Option, Options, Result, Session, Tally, Turn, method
from panelist_plugins.shared.casting import cast_in_any_flow
from panelist_plugins.shared.entries import letters
from panelist_plugins.workshop import feedback, prompts
from panelist_plugins.workshop.questions import ask_back

_USUAL_PIECES = 4
_OPENING = 2_000
_SAMPLED = 6
_LISTED = 12


def _calls(size: int, options: Options) -> int:
    screening = options.screen * (_USUAL_PIECES + 1)
    return int(
        _USUAL_PIECES * min(options.reviewers, size) + screening + (options.cast and not options.panel)
    )


@method(
    panel=["editor", "humanist", "skeptic"],
    options=[
        Option("readers", 2, "How many people are dealt each piece", minimum=1, maximum=10),
        Option("reviewers", 2, "How many personas read each piece", minimum=0, maximum=12, small=1),
        Option("feedback", "private", "Who reads the feedback on a piece", choices=("private", "open")),
        Option("guests", False, "Let those with no piece give feedback too"),
        Option("screen", True, "Hold back abusive feedback"),
        Option("revise", True, "Have a round of revision"),
        Option("vote", False, "End with a vote"),
        Option("cast", True, "Cast a panel that suits the pieces", small=False),
        WAIT.but(15 * 60),
        REVEAL,
    ],
    calls=_calls,
    casts=lambda options: options.cast,
    actions=[ask_back],
    everyday_name=True,
)
async def workshop(session: Session) -> Result:
    """Hand in your own work, and get blind feedback from each other."""
    options = session.options
    session.phase("Handing in")
    sent = await session.collect(
        "enter", prompts.INVITE, button="Hand in privately", kind="draft", aside=prompts.QUESTION
    )
    questions = [turn for turn in sent if turn.about is not None]
    pieces = await session.publish(
        "pieces",
        [turn for turn in sent if turn.about is None],
        anonymous=True,
        label=lambda index: f"Piece {letters(index)}",
        as_files=True,
    )
    if not pieces:
        return Result(prompts.NOBODY)

    session.phase("Reading")
    if options.cast:
        await cast_in_any_flow(
            session, prompts.CAST, [piece.excerpt(0, _OPENING) for piece in pieces[:_SAMPLED]]
        )
    await feedback.hand_over(session, await feedback.gather(session, pieces, questions))

    session.phase("Revising")
    revised = (
        await _revisions(session, await _standing(session, "to-revise", pieces)) if options.revise else []
    )
    finals = await _standing(session, "finals", [*pieces, *revised])

    tally = None
    if options.vote and finals[1:]:
        session.phase("Vote")
        tally = await session.vote("vote", finals, prompts.VOTE, judges=[])
    await session.reveal("reveal")
    return _result(finals, {piece.label for piece in revised}, tally)


async def _standing(session: Session, key: str, drafts: Sequence[Turn]) -> list[Turn]:
    """The last draft of each piece that has not been removed."""
    there = {turn.number for turn in await session.find(key, "draft")}
    return list({draft.label: draft for draft in drafts if draft.number in there}.values())


async def _revisions(session: Session, pieces: Sequence[Turn]) -> list[Turn]:
    sent = await session.collect(
        "revise",
        prompts.REVISE,
        button="Revise privately",
        kind="draft",
        among=[piece.author for piece in pieces],
        drafts=pieces,
    )
    before = {piece.author.id: piece for piece in pieces}
    changed = [
        turn.labelled(old.label)
        for turn in sent
        if (old := before.get(turn.author.id)) and turn.text.split() != old.text.split()
    ]
    if changed:
        await session.post("revised", "**Revised**")
    return await session.publish("revisions", changed, anonymous=True, as_files=True)


def _result(pieces: Sequence[Turn], revised: set[str], tally: Tally | None) -> Result:
    pieces, winners = (tally.ranking, tally.winners) if tally else (pieces, ())

    def line(piece: Turn) -> str:
        notes = (piece.byline, "revised" * (piece.label in revised), tally.votes_for(piece) if tally else "")
        title = piece.excerpt(0, len(piece.text.partition("\n")[0])).gist
        return f"- {'🏆 ' * (piece in winners)}**{piece.label}** ({'; '.join(filter(None, notes))}) {title}"

    lines = ["**The workshop's pieces**" if pieces else "No piece is left.", *map(line, pieces[:_LISTED])]
    if pieces[_LISTED:]:
        lines.append(f"- And {len(pieces) - _LISTED} more.")
    return Result(
        "\n".join([*lines, f"\n{_turnout(tally)}" if tally else ""]).strip(),
        pieces,
        {"winners": [piece.label for piece in winners], "revised": sorted(revised)},
        [FollowUp(f"Critique {piece.label}", "critique", piece) for piece in winners[:1]],
    )


def _turnout(tally: Tally) -> str:
    """The panel has no vote here, and a group that votes is the whole electorate and not a sample of one."""
    tied = f" Tied for first: {', '.join(piece.label for piece in tally.winners)}."
    return f"People: {tally.people}.{tied * (len(tally.winners) > 1)}"
