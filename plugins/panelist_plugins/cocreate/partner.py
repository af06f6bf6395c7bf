"""Working with a person toward whatever they want to make, at one call a message."""

from panelist import FollowUp, Result, Session, Turn

DONE = "DONE"
GOAL = (
    "You are helping a person make something of their own. The topic, any picture and their words say what it is; if "
    "that is unclear, ask. Only if it is a droodle, a riddle of a few lines, is the aim a one-line caption. "
    "The ideas stay theirs: draw them out, and build on their words."
)
OPEN = f"{GOAL}\nBegin with one thing that you notice in what they brought, and ask one question."
REPLY = f"""{GOAL}
They just said: {{message}}
Do what would help most now: point to a detail, offer a surprising view, join two things that they said, test the \
idea, or tighten it. If they are stuck or ask for a draft, do that step for them and hand the next one back. \
Ask at most one question. If they say that they have finished and ask for nothing more, reply only: {DONE}"""
WELCOME = "Reply here for as long as you like, and say when you have finished."
WRITE_UP = (
    "The conversation is over. Give the thing that the person has made, as it now stands and ready to use, keeping "
    "the words that they settled on. If it is unfinished, give what they have, and one line on what is still open. "
    "If they never replied, give a first draft for them to start from."
)


async def make_together(session: Session) -> Result:
    session.phase("Creating")
    [partner] = session.panel
    said = [await session.ask("reply/0", partner, OPEN)]
    for n in range(1, session.options.messages + 1):
        if not (heard := await session.hear(f"hear/{n}", WELCOME if n == 1 else "")):
            break
        said += heard
        prompt = REPLY.format(message=heard[-1].ref)
        reply = await session.ask(
            f"reply/{n}", partner, prompt, seeing=said, audience="backstage", elastic=True, tools=True
        )
        if reply.text.strip(".*") == DONE:
            break
        said += await session.publish(f"said/{n}", [reply])
    return await _write_up(session, said)


async def _write_up(session: Session, said: list[Turn]) -> Result:
    session.phase("Writing it up")
    words = 10 * session.options.length
    made = await session.ask(
        "made",
        session.panel[0],
        WRITE_UP,
        seeing=said,
        words=words,
        kind="work",
        audience="backstage",
        closing=True,
    )
    if not made:
        return Result("It could not be written up. The conversation is above.")
    return Result(made.ref, [made], follow_ups=[FollowUp("Critique it", "critique", made)])
