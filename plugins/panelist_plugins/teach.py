"""LLM Teacher, a baseline: one teacher's advice and critique, shared by students who see each other's work."""

from panelist import LENGTH, ROUNDS, FollowUp, Result, Session, Turn, method
from panelist_plugins.shared import ideas
from panelist_plugins.shared.rounds import one_round

ADVISE = (
    "Students are about to work on the topic. Give them your best advice on how. Do not do the work yourself."
)
WRITE = "Follow the teacher's advice and do what the topic asks."
CRITIQUE = (
    "The entries are your students' work. Give the class one shared critique: what they have in common "
    "that is weak, and what to do about it. Do not rewrite their work."
)
REWRITE = (
    "The entries are the class's work. Rewrite the one under your name, following the teacher's critique."
)
PROSE = "Give only the work itself."

_TEACHER_WORDS = 80


@method(
    panel=["teacher", "humanist", "futurist-writer", "eco-writer"],
    min_panel=2,
    options=[ROUNDS.but(2, help="How many drafts a student"), ideas.IDEAS, LENGTH.but(200, small=80)],
    calls=lambda size, options: size * options.rounds,
    plain_words=True,
)
async def teach(session: Session) -> Result:
    """The first persona teaches; the others write and rewrite: a baseline."""
    teacher, *students = session.panel
    count = session.options.ideas and ideas.share_of(session.options.ideas, len(students))
    form = ideas.list_prompt(session, count) if count else PROSE
    words = min(_TEACHER_WORDS, session.options.length)
    work: dict[str, Turn] = {}

    async def write(n: int, task: str, lesson: Turn) -> None:
        drafts = await one_round(
            session,
            (
                session.ask(
                    f"draft/{n}/{student.id}",
                    student,
                    f"{task} {form}",
                    seeing=[lesson],
                    quoting=[draft.labelled(draft.author.name) for draft in work.values()],
                    max_tokens=count and ideas.list_room(session, count),
                    kind="draft",
                    parents=[work[student.id]] if student.id in work else [],
                    closing=not work,
                )
                for student in students
            ),
        )
        work.update({draft.author.id: draft for draft in drafts})

    session.phase("Advice")
    advice = await session.ask("advice", teacher, ADVISE, words=words)

    session.phase("Draft 1")
    await write(1, WRITE, advice)

    for n in range(2, session.options.rounds + 1 if work else 0):
        session.phase(f"Draft {n}")
        critique = await session.ask(
            f"critique/{n}", teacher, CRITIQUE, quoting=[*work.values()], words=words
        )
        if critique:
            await write(n, REWRITE, critique)

    finals = list(work.values())
    if count:
        return ideas.as_result(await ideas.merge(session, finals, session.options.ideas))
    if not finals:
        return Result("No student handed anything in.")
    lines = ["**Final drafts**, in full above", *(f"- {turn.byline}: {turn.gist}" for turn in finals)]
    return Result("\n".join(lines), finals, follow_ups=[FollowUp("Try blind review", "review")])
