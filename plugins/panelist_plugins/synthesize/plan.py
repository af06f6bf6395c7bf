"""A plan that is drafted whole, tested by specialists, and mended. Parts that are only joined do not add up."""

from panelist import FollowUp, Result, Session
from panelist_plugins.shared.casting import cast

CAST = "Choose the {count} specialists who would best find the faults in a plan for the topic, with little overlap."
FLOOR = "Anything that the plan must respect, such as a budget or a date? Reply here."
_RULES = (
    "Every budget, date and person's time that was given is a hard limit, and the plan must fit inside all of them as "
    "it stands, with slack. Check that its sums add up. Invent no facts, and mark what you assume. An owner is someone "
    "who was named, or else a role that they have."
)
DRAFT = f"Draft a plan for the topic: its goal, steps in order with owners and dates, the sums, and the risks. {_RULES}"
TEST = (
    "The entry is a draft plan for the topic. Test it as the specialist that you are: where does it break a limit, "
    "rest on a wrong sum or fact, or miss what you know goes wrong? Give the two or three changes that matter most, "
    "and no more work than these people can do. Your readers have not seen the draft, so put each as advice that "
    "stands by itself."
)
PLAN = f"""The entry is your draft plan, and the specialists have tested it. Write the plan that these people will \
follow. Mend each real fault, and pass over advice that only adds work. {_RULES} Write plainly, with no table and no \
mention of a draft. Use these headings, in bold:
**Goal:** the approach, and what will count as success.
**First step:** what to do today, and who does it.
**Steps:** a numbered list in order, each with its owner and when.
**Limits:** how it fits each one, with the sums.
**Risks:** the main ones, each with its early sign and what to do then.
**Open questions:** at most three, whose answers would change the plan."""


async def make_a_plan(session: Session) -> Result:
    length = session.options.length
    session.phase("Drafting")
    await cast(session, CAST)
    await session.hear("floor", FLOOR, lasts=True)
    draft = await session.ask(
        "draft", session.chair, DRAFT, words=7 * length, kind="draft", audience="backstage", closing=True
    )
    if not draft:
        return Result("The chair gave no draft, so there is no plan.")

    session.phase("Testing")
    advice = await session.ask_all(
        "test", session.panel, TEST, quoting=[draft], words=length * 3 // 2, kind="part"
    )

    session.phase("Mending")
    mended = advice and await session.ask(
        "plan",
        session.chair,
        PLAN,
        seeing=advice,
        quoting=[draft],
        parents=advice,
        words=7 * length,
        kind="plan",
        audience="backstage",
        closing=True,
    )
    plan = mended or draft
    follow_ups = [FollowUp("Critique the plan", "critique", plan), FollowUp("Talk it over", "chat")]
    return Result(plan.ref, [plan], {"plan": plan.ref, "conflicts": ""}, follow_ups)
