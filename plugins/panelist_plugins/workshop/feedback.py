"""Getting each piece read, by people and by the panel, and handing the feedback to its writer."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from panelist import Author, Session, Turn
from panelist_plugins.shared.lengths import feedback_words
from panelist_plugins.workshop import prompts
from panelist_plugins.workshop.questions import ask_back
from panelist_plugins.workshop.screen import held_back

_MOST_EARLIER = 2
"""How many other personas' feedback a persona is shown. More could crowd out the piece."""


@dataclass(frozen=True)
class Feedback:
    piece: Turn
    people: list[Turn]
    held: list[Turn]
    panel: list[Turn]
    silent: int
    """How many of those who were dealt it did not answer."""
    question_held: bool

    @property
    def text(self) -> str:
        lines = [f"**Feedback on {self.piece.label}**"]
        lines += [f"**Reader {n}**\n{turn.ref}" for n, turn in enumerate(self.people, 1)]
        lines += [f"**{turn.author.name}, of the panel**\n{turn.ref}" for turn in self.panel]
        notes = {
            "None came.": not (self.people or self.panel or self.held),
            f"{self.silent} of its readers did not answer.": self.silent,
            f"The screen held back the feedback of {len(self.held)} of its readers.": self.held,
            "The screen kept the writer's question from the people who read it.": self.question_held,
        }
        return "\n\n".join([*lines, *(f"*{note}*" for note, holds in notes.items() if holds)])


def deal(ring: Sequence[Turn], each: int) -> dict[Author, list[Turn]]:
    """Each writer reads the next few round the ring, so all read as many, and all are read as often."""
    steps = range(1, min(each, len(ring) - 1) + 1)
    return {piece.author: [ring[(n + step) % len(ring)] for step in steps] for n, piece in enumerate(ring)}


async def gather(session: Session, pieces: Sequence[Turn], questions: Sequence[Turn]) -> list[Feedback]:
    options = session.options
    each = min(options.readers, len(pieces) - 1)
    dealt = deal(await session.shuffle("deal", pieces), each)
    unfit = await held_back(session, "screen/questions", questions)
    where = prompts.WHERE[options.feedback]
    prompt = prompts.DEALT.format(count=f"{each} piece{'s' * (each > 1)}", where=where)
    written = await session.collect(
        "review",
        f"{prompt} {prompts.ANYONE * options.guests}".strip() if each else prompts.ALONE.format(where=where),
        button="Give feedback",
        kind="review",
        about=pieces,
        dealt=dealt,
        beside=[question for question in questions if question.number not in unfit],
        among=dealt if each and not options.guests else None,
    )
    # The order in which they came could tell a writer who wrote which.
    written.sort(key=lambda turn: zlib.crc32(turn.text.encode()))
    session.phase("The panel reads")
    await session.seated("seated")
    asked = {question.about: question for question in questions}

    async def on(n: int, piece: Turn) -> Feedback:
        theirs, question = [turn for turn in written if turn.about == piece.number], asked.get(piece.number)
        silent = _silent(dealt, piece, theirs)
        held = await held_back(session, f"screen/{n}", theirs)
        passed = [turn for turn in theirs if turn.number not in held]
        panel = await _read(session, n, piece, question, max(options.readers - len(passed), 0))
        kept = [turn for turn in theirs if turn.number in held]
        return Feedback(piece, passed, kept, panel, silent, bool(question and question.number in unfit))

    return await session.together(*(on(n, piece) for n, piece in enumerate(pieces)))


async def hand_over(session: Session, feedback: Sequence[Feedback]) -> None:
    if session.options.feedback == "private":
        # Those who do not follow the session get no other word of the revision.
        then = f"\n\n{prompts.THEN_ASK}" + f" {prompts.THEN_REVISE}" * session.options.revise
        letters = {one.piece: one.text + then for one in feedback}
        await session.send("feedback", letters, prompts.SENT, button="My feedback", buttons=[ask_back])
    else:
        theirs = [turn for one in feedback for turn in one.people]
        await session.publish("reviews/people", theirs, anonymous=True, post=False)
        await session.publish("reviews/panel", [turn for one in feedback for turn in one.panel], post=False)
        for n, one in enumerate(feedback):
            await session.post(f"feedback/{n}", one.text)
    withheld = {}
    for one in (one for one in feedback if one.held):
        label = one.piece.label
        withheld[one.piece] = "\n\n".join([f"**Held back from {label}**", *(turn.ref for turn in one.held)])
        withheld |= {turn: f"**Your feedback on {label} was held back**\n{turn.ref}" for turn in one.held}
    if withheld:
        await session.send("held", withheld, prompts.WITHHELD, button="Read what was held", on_request=True)


def _silent(dealt: Mapping[Author, Sequence[Turn]], piece: Turn, written: Sequence[Turn]) -> int:
    answered = {turn.author.id for turn in written}
    return sum(piece in hand and reader.id not in answered for reader, hand in dealt.items())


async def _read(session: Session, n: int, piece: Turn, question: Turn | None, missing: int) -> list[Turn]:
    """The panel takes the pieces in turn, and one more of it reads for each person whom a piece lacks."""
    panel, parts = session.panel, session.parts(piece)
    count = min(session.options.reviewers + missing, len(panel))
    asked = [question.labelled("the writer's question")] if question else []
    readers = [panel[(n + step) % len(panel)] for step in range(count)]

    async def read(index: int, part: Turn) -> list[Turn]:
        """One after another, since readers who work apart make the same points. A small model would copy."""
        said: list[Turn] = []
        for persona in readers:
            earlier = [] if session.small else [turn for turn in said if turn][-_MOST_EARLIER:]
            prompt = (prompts.ADD if earlier else prompts.REVIEW).format(
                part=prompts.PART.format(n=index, count=len(parts)) if parts[1:] else "",
                question=(prompts.ANSWER_TOO if earlier else prompts.ANSWER) * bool(asked),
            )
            turn = await session.ask(
                f"review/{n}/{index}/{persona.id}",
                persona,
                prompt,
                quoting=[part, *asked, *(one.labelled("earlier feedback") for one in earlier)],
                blind=True,
                about=piece,
                words=feedback_words(session, part),
                kind="review",
                audience="sealed",
            )
            said.append(turn)
        return said

    by_part = await session.together(*(read(index, part) for index, part in enumerate(parts, 1)))
    return [turn for by_reader in zip(*by_part, strict=True) for turn in by_reader if turn]
