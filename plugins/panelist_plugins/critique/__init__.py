"""Blind review of work that people bring. Reviewers work apart, and code checks what they quote."""

from collections.abc import Awaitable, Sequence

from panelist import (
    REVEAL,
    WAIT,
    FollowUp,
    Option,
    Options,
    Persona,
    Result,
    Session,
    Turn,
    UsageError,
    method,
)
from panelist_plugins.critique import prompts
from panelist_plugins.critique.quotations import is_in, quotations, skeleton
from panelist_plugins.critique.report import Report
from panelist_plugins.shared.casting import cast, casts
from panelist_plugins.shared.entries import letters
from panelist_plugins.shared.flow import FLOW, is_practical
from panelist_plugins.shared.lengths import feedback_words
from panelist_plugins.shared.rounds import one_round


def _check(options: Options, briefs: Sequence[Turn]) -> None:
    if not (briefs or options.entries):
        raise UsageError(prompts.NOTHING_TO_READ, "file")


@method(
    panel=["editor", "skeptic", "customer"],
    reads_files=True,
    menu="Critique this",
    options=[Option("entries", False, "First invite people to hand in pieces privately"), FLOW, WAIT, REVEAL],
    check=_check,
    calls=lambda size, options: size + 1 + (not options.panel if casts(options) else size > 1),
    casts=casts,
    plain_words=True,
)
async def critique(session: Session) -> Result:
    """Independent blind reviews of a file that you bring."""
    session.phase("Pieces")
    pieces = await _pieces(session)
    if not pieces:
        return Result("Nobody handed in a piece.")

    session.phase("Your reviews")
    await cast(session, prompts.CAST, [piece.excerpt(0, 6_000) for piece in pieces[:3]])
    # Whoever brings a file may not be its writer, so only a piece handed in as one's own is barred.
    theirs = await session.collect(
        "review",
        prompts.INVITE_REVIEWS,
        button="Review privately",
        kind="review",
        about=pieces if session.options.entries else (),
    )

    session.phase("Reviews")
    sealed = await session.together(*(_read(session, n, piece) for n, piece in enumerate(pieces)))
    reviews: list[list[Turn]] = []
    for n, (piece, by_part) in enumerate(zip(pieces, sealed, strict=True)):
        on_it = [turn for turn in theirs if turn.about == piece.number or not pieces[1:]]
        reviews.append(await _publish(session, n, piece, by_part, on_it))
    general = await session.publish(
        "general",
        [turn for turn in theirs if turn.about is None and pieces[1:]],
        anonymous=True,
        label=lambda n: f"General review {n + 1}",
    )

    session.phase("Summary")
    reports = await session.together(
        *(
            _report(session, n, piece, reviews[n], general, sum(not any(part) for part in sealed[n]))
            for n, piece in enumerate(pieces)
        )
    )
    every = [*general, *(turn for on_one in reviews for turn in on_one)]
    summaries = [
        turn for report in reports for turn in (report.changes, report.disagreement, report.letter) if turn
    ]
    checked = await _check_quotations(session, pieces, every, summaries)
    await session.reveal("reveal")
    text = reports[0].in_full()
    if reports[1:]:
        for n, report in enumerate(reports):
            await session.post(f"report/{n}", report.in_full())
        text = "\n".join(report.in_a_line() for report in reports)
    return Result(
        f"{text}\n\n{checked}".strip(),
        every,
        {"pieces": [{"label": report.piece.label, "ratings": report.ratings} for report in reports]},
        [FollowUp("Plan the changes", "synthesize"), FollowUp("Talk it over", "chat")],
    )


async def _pieces(session: Session) -> list[Turn]:
    # A short piece from an earlier session arrives as the topic.
    brought = list(session.briefs) or ([] if session.options.entries else [session.topic])
    entered: list[Turn] = []
    if session.options.entries:
        entered = await session.collect("enter", prompts.INVITE, button="Hand in privately", kind="piece")
    if len(brought) == 1 and not entered:
        return brought
    brought = [piece.labelled(f"Piece {letters(n)}") for n, piece in enumerate(brought)]
    if brought:
        await session.post("brought", "\n".join(f"**{piece.label}** {piece.gist}" for piece in brought))
    return brought + await session.publish(
        "pieces", entered, anonymous=True, label=lambda n: f"Piece {letters(len(brought) + n)}"
    )


async def _read(session: Session, n: int, piece: Turn) -> list[list[Turn]]:
    """The panel's sealed reviews of each part. After a wrap-up, only the first part is still read."""
    parts = session.parts(piece)

    def review(persona: Persona, index: int, part: Turn) -> Awaitable[Turn]:
        return session.ask(
            f"review/{n}/{index}/{persona.id}",
            persona,
            (prompts.FEEDBACK if is_practical(session) else prompts.REVIEW).format(
                part=prompts.PART.format(n=index, count=len(parts)) if parts[1:] else ""
            ),
            quoting=[part],
            words=_words(session, part),
            blind=True,
            about=piece,
            kind="review",
            audience="sealed",
            closing=index == 1,
        )

    async def read(index: int, part: Turn) -> list[Turn]:
        return await one_round(session, (review(persona, index, part) for persona in session.panel))

    return await session.together(*(read(index, part) for index, part in enumerate(parts, 1)))


def _words(session: Session, piece: Turn) -> int:
    return feedback_words(session, piece) if is_practical(session) else round(session.options.length, -1)


async def _publish(
    session: Session, n: int, piece: Turn, by_part: list[list[Turn]], theirs: list[Turn]
) -> list[Turn]:
    groups = {"": [*theirs, *by_part[0]]}
    if by_part[1:]:
        groups = {f"part {index}": part for index, part in enumerate(by_part, 1)} | {"": theirs}
    published: list[Turn] = []
    for part, group in groups.items():
        where = ", ".join(filter(None, (piece.label, part)))
        labels = [f"Review {len(published) + k + 1}" + f" ({where})" * bool(where) for k in range(len(group))]
        published += await session.publish(
            f"reviews/{n}/{part}", group, anonymous=True, label=labels.__getitem__
        )
    return published


async def _report(
    session: Session, n: int, piece: Turn, reviews: list[Turn], general: list[Turn], unread: int
) -> Report:
    async def chair(key: str, prompt: str, reading: Sequence[Turn], words: int = 0) -> Turn:
        return await session.ask(
            f"summary/{n}/{key}",
            session.chair,
            prompt,
            quoting=reading,
            words=words or session.options.length,
            blind=True,
            about=piece,
            kind="summary",
            audience="backstage",
            closing=True,
        )

    notes = [*reviews, *general]
    while len(batches := session.batches(notes)) > 1:
        condensed = (chair(f"{len(notes)}/{k}", prompts.CONDENSE, batch) for k, batch in enumerate(batches))
        notes = [note for note in await session.together(*condensed) if note]
    if notes and is_practical(session):
        reading = [piece.labelled("the piece"), *notes]
        letter = await chair(
            "letter", prompts.LETTER, reading, 5 * session.options.length + _words(session, piece)
        )
        return Report(piece, reviews, unread, letter=letter)
    changes = await chair("changes", prompts.CHANGES, notes) if notes else None
    disagreement = await chair("disagreement", prompts.DISAGREE, notes) if notes and reviews[1:] else None
    return Report(piece, reviews, unread, changes, disagreement)


async def _check_quotations(
    session: Session, pieces: Sequence[Turn], reviews: Sequence[Turn], summaries: Sequence[Turn]
) -> str:
    """Tell the room of each quotation that is not in the text, and give the count for the result."""
    texts = {piece.number: skeleton(piece.text) for piece in pieces}
    reviewed = [skeleton(turn.text) for turn in reviews]
    quoted = [(turn, quotation) for turn in reviews for quotation in quotations(turn)]
    # A summary may quote the reviews as well.
    quoted += [(turn, q) for turn in summaries for q in quotations(turn) if not is_in(q, reviewed)]
    missing = [
        f"- {turn.label or 'The summary'}: “{quotation.ref}”"
        for turn, quotation in quoted
        if not is_in(quotation, [texts[turn.about]] if turn.about in texts else texts.values())
    ]
    if missing:
        await session.post("misquoted", "\n".join(["⚠️ **Quoted, but not in the text**", *missing]))
    return f"Quotations found in the text: {len(quoted) - len(missing)} of {len(quoted)}." if quoted else ""
