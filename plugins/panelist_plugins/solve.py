"""LLM Harmony (Rasal 2024): an expert reasons step by step, and an evaluator checks it until they agree."""

from dataclasses import replace

from panelist import LENGTH, ROUNDS, WAIT, FollowUp, Option, Result, Session, Turn, method
from panelist_plugins.shared.answers import END_WITH_ANSWER, contradicts, final_answer, same
from panelist_plugins.shared.choice import choose
from panelist_plugins.shared.flow import FLOW, is_practical

SOLVE = f"""An example of how to work, on another problem:
A baker makes 5 trays of 12 rolls and sells 47. How many are left?
She makes 5 * 12 = 60 rolls.
She has 60 - 47 = 13 left.
Answer: 13

Now solve the problem in the topic, step by step. {END_WITH_ANSWER}"""
REVISE = f"""Your last solution was challenged. Solve the problem again, step by step, mending any real mistake. \
{END_WITH_ANSWER}"""
CHECK = "Check the latest solution against the problem, step by step. If a step is wrong, say which and why."
COMPARE = f"""You worked the problem alone, and the latest solution has another answer. Find the step where they part, \
and go back to the problem's own words to see which is right. It may be either. {END_WITH_ANSWER}"""
SAME = "Do these two answers say the same?\nOne: {one}\nThe other: {other}"
SAMENESS = {"right": "Yes.", "wrong": "No."}
WITH_KEY = "The correct answer is {key}. Do not tell it to the solver."
VERDICT = "Going by your check, is the latest solution's final answer right?"
VERDICTS = {"right": "Yes, it is right.", "wrong": "No, it is wrong."}
OVERRULE = "{evaluator} finds this answer **{verdict}**. You can confirm that, or overrule it."
NO_VERDICT = "{evaluator} gave no verdict on this answer. Is it right?"
RIGHT, WRONG = "It is right", "It is wrong"
WHAT_IS_WRONG = "What is wrong with it? Reply here, and {expert} will try again."


@method(
    panel=["expert", "evaluator"],
    min_panel=2,
    max_panel=2,
    options=[
        ROUNDS.but(5, help="How many attempts at most", small=2),
        Option("key", "", "The right answer, shown only to the evaluator"),
        replace(FLOW, small=None),
        LENGTH.but(200, small=250),
        WAIT.but(45),
    ],
    calls=lambda size, options: 3 * min(options.rounds, 2) if options.flow == "paper" else 3,
    plain_words=True,
)
async def solve(session: Session) -> Result:
    """An expert works a problem and an evaluator checks it."""
    expert, evaluator = session.panel
    key = session.options.key and await session.note("key", session.options.key, by=session.host, kind="key")
    hint = f"\n{WITH_KEY.format(key=key.ref)}" if key else ""
    said: list[Turn] = []
    solutions: list[Turn] = []
    verdict = ruling = None

    for n in range(1, session.options.rounds + 1):
        session.phase(f"Attempt {n}")
        prompt = REVISE if solutions else SOLVE
        solution = await session.ask(
            f"solution/{n}", expert, prompt, seeing=said, kind="solution", temperature=0, closing=n == 1
        )
        if not solution:
            break
        solutions.append(solution)
        said = [*said, solution]
        # An evaluator that has the key must not give its own answer, which would give the key away.
        verdict = await (
            _compare(session, n, said)
            if is_practical(session) and not key
            else _check(session, n, said, hint)
        )
        ruling = await _ruling(session, n, verdict)
        if (ruling or verdict) != "wrong":
            break
        if verdict != "wrong" and n < session.options.rounds:
            await session.hear(f"objection/{n}", WHAT_IS_WRONG.format(expert=expert.name))

    if not solutions:
        return Result(f"{expert.name} gave no solution.", data={"agreed": False})
    answer = final_answer(solutions[-1])
    # A small evaluator accepts anything.
    against_key = verdict == "right" and not ruling and bool(key and contradicts(answer, key))
    agreed = (ruling or verdict) == "right" and not against_key
    standing = _standing(evaluator.name, verdict, ruling, against_key=against_key)
    attempts = f"{len(solutions)} attempt{'s' * (len(solutions) > 1)}"
    return Result(
        f"**Answer:** {answer.ref}\n{standing} {attempts}, {'with an' if key else 'with no'} answer key.",
        [solutions[-1]],
        {
            "answer": answer.ref,
            "agreed": agreed,
            "overruled": bool(ruling and verdict and ruling != verdict),
            "attempts": len(solutions),
            "keyed": bool(key),
        },
        [FollowUp("Critique the working", "critique", solutions[-1])],
    )


async def _check(session: Session, n: int, said: list[Turn], hint: str) -> str | None:
    """As in the paper, the evaluator reads the solution, which is the last of `said`, and then rules on it."""
    evaluator = session.panel[1]
    check = await session.ask(
        f"check/{n}", evaluator, CHECK + hint, seeing=said, kind="check", about=said[-1], temperature=0
    )
    said.append(check)
    return (
        await choose(session, f"verdict/{n}", evaluator, VERDICT + hint, VERDICTS, seeing=said)
        if check
        else None
    )


async def _compare(session: Session, n: int, said: list[Turn]) -> str | None:
    """An evaluator that reads a solution first goes along with it. So it works alone, and code compares."""
    evaluator, solution = session.panel[1], said[-1]
    own = [turn for turn in said if turn.kind == "check"][-1:]
    if not own:
        own = [await session.ask(f"alone/{n}", evaluator, SOLVE, kind="check", temperature=0)]
        said += own
    if not own[0]:
        return None
    verdict = await _agreement(session, f"same/{n}", solution, own[0])
    if verdict != "wrong":
        return verdict
    check = await session.ask(
        f"check/{n}", evaluator, COMPARE, seeing=said, kind="check", about=solution, temperature=0
    )
    said += [check] if check else []
    return await _agreement(session, f"verdict/{n}", solution, check) if check else verdict


async def _agreement(session: Session, key: str, solution: Turn, check: Turn) -> str | None:
    one, other = final_answer(solution), final_answer(check)
    if (agreed := same(one, other)) is not None:
        return "right" if agreed else "wrong"
    return await choose(session, key, session.chair, SAME.format(one=one.ref, other=other.ref), SAMENESS)


async def _ruling(session: Session, n: int, verdict: str | None) -> str | None:
    """What most of the people who answer say. A tie leaves it to the evaluator."""
    question = (OVERRULE if verdict else NO_VERDICT).format(evaluator=session.panel[1].name, verdict=verdict)
    poll = await session.poll(f"ruling/{n}", question, [RIGHT, WRONG], button="Confirm or overrule")
    lead = len(poll.chose[RIGHT]) - len(poll.chose[WRONG])
    return None if not lead else "right" if lead > 0 else "wrong"


def _standing(evaluator: str, verdict: str | None, ruling: str | None, *, against_key: bool) -> str:
    if ruling:
        overruling = f", overruling {evaluator}" if verdict and verdict != ruling else ""
        return f"{'People accept it' if ruling == 'right' else '**No agreement:** people reject it'}{overruling}."
    if verdict is None:
        return "**Unchecked:** there was no verdict on it."
    if against_key:
        return f"**No agreement:** {evaluator} accepts it, but the key differs."
    return f"{evaluator} agrees." if verdict == "right" else f"**No agreement:** {evaluator} rejects it."
