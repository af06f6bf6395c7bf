"""Collaborative synthesis: a lead splits the work, specialists write their parts, an editor joins them."""

from dataclasses import dataclass

from panelist import FollowUp, Result, Session, Turn, method
from panelist_plugins.shared.casting import casts
from panelist_plugins.shared.flow import FLOW, is_practical
from panelist_plugins.synthesize.plan import FLOOR, make_a_plan

SPLIT = """We need one plan for the topic. Split the work into {count} parts that do not overlap, one for \
each of these specialists, in this order:
{specialists}
Give each part as one short question for that specialist to answer."""
WRITE = "Your part of the plan for the topic: {part}\nWrite only that part: what to do, and why."
OWN_PART = "whatever calls for your speciality."
JOIN = (
    "Join the specialists' parts into one plan for the topic. Keep their specifics and add nothing of your own. "
    "Write only a numbered list of three to six steps, in the order to do them, one sentence each."
)
CONFLICTS = (
    "Where do the specialists' parts conflict, or leave something undecided? Do not sum them up. "
    "Write only a numbered list of the two questions that a person must still settle."
)


@dataclass
class Split:
    parts: list[str]


@method(
    panel=["customer", "designer", "builder", "economist"],
    min_panel=2,
    options=[FLOW],
    calls=lambda size, options: size + 3 - (casts(options) and bool(options.panel)),
    casts=casts,
    plain_words=True,
)
async def synthesize(session: Session) -> Result:
    """Make one plan, with owners and risks, from the advice of specialists."""
    if is_practical(session):
        return await make_a_plan(session)
    session.phase("Splitting the work")
    assigned = await _split(session)
    await session.hear("floor", FLOOR)

    session.phase("Parts")
    parts = await session.together(
        *(
            session.ask(
                f"part/{persona.id}",
                persona,
                WRITE.format(part=assigned[persona.id].ref if persona.id in assigned else OWN_PART),
                kind="part",
                closing=True,
            )
            for persona in session.panel
        )
    )
    if not any(parts):
        return Result("No specialist wrote a part, so there is no plan.")

    session.phase("Joining")
    length = session.options.length

    async def edit(key: str, prompt: str, words: int) -> Turn:
        return await session.ask(
            key,
            session.chair,
            prompt,
            seeing=parts,
            parents=parts,
            words=words,
            kind=key,
            audience="backstage",
            closing=True,
        )

    plan, conflicts = await edit("plan", JOIN, 2 * length), await edit("conflicts", CONFLICTS, length)
    if not plan:
        lines = (f"- {part.byline}: {part.gist}" for part in parts if part)
        return Result("\n".join(["The parts could not be joined. They are in full above.", *lines]), parts)
    text, follow_ups = f"**The plan**\n{plan.ref}", [FollowUp("Critique the plan", "critique", plan)]
    if conflicts:
        text += f"\n\n**Still open**\n{conflicts.ref}"
        follow_ups.append(FollowUp("Debate what is open", "debate", conflicts))
    return Result(text, [plan], {"plan": plan.ref, "conflicts": conflicts.ref}, follow_ups)


async def _split(session: Session) -> dict[str, Turn]:
    """Each specialist's part, by persona. One that the lead leaves out falls back on its speciality."""
    panel = session.panel
    specialists = "\n".join(f"- {p.name}: {p.speciality}".rstrip(": ") for p in panel)
    prompt = SPLIT.format(count=len(panel), specialists=specialists)
    split = await session.ask_for("split", session.chair, prompt, Split, max_tokens=60 * len(panel))
    assigned = {
        persona.id: await session.note(f"assignment/{persona.id}", part, kind="assignment")
        for persona, part in zip(panel, split.parts if split else (), strict=False)
        if part
    }
    if assigned:
        lines = (f"- {p.speaker}: {assigned[p.id].ref}" for p in panel if p.id in assigned)
        await session.post("assignments", "\n".join(["**Who writes what**", *lines]))
    return assigned
