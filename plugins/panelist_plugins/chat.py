"""The open floor. How readily personas speak is the survey's process proactivity (arXiv 2505.21116)."""

from collections.abc import Sequence

from panelist import WAIT, FollowUp, Option, Options, Persona, Result, Session, Turn, method
from panelist_plugins.shared.choice import choose
from panelist_plugins.shared.echoes import EARLY, nothing_new

WELCOME = (
    'The floor is open. Start with a name to ask one persona, as in "{name}, why?". Say "wrap up" to end.'
)
WHO = "Who has the most to add to the conversation now?"
NOBODY = "Nobody has anything new to add."
ANSWER = "A person asks you: {question}\nAnswer them directly."
RESPOND = "A person said: {remark}\nReply to them with one point from your speciality that nobody has made."
TAKE_UP = "A person said: {remark}\nIf that asks anything, answer it directly. If not, give your most useful thought."
CONTINUE = "Carry the conversation on with one point from your speciality that nobody has made."
SUM_UP = "Sum up the conversation for someone who missed it: the main points, and what is still open."

_USUAL_MESSAGES = 5
"""What the estimate supposes, counting the topic."""
_VOLUNTEERS = 2
_LATELY = 3
"""How many turns it takes to see who should speak next."""
_QUESTION_MARKS = ("?", "？", "؟")


def _most_speakers(size: int, options: Options) -> int:
    """How many personas may speak up, unasked, after a person has spoken."""
    levels = {"low": 0, "medium": min(_VOLUNTEERS, size), "high": 1 + options.unprompted * (size > 1)}
    return int(levels[options.proactivity])


@method(
    panel=["designer", "builder", "skeptic"],
    conversational=True,
    options=[
        Option(
            "proactivity",
            "medium",
            "Personas speak only when addressed (low), when they can add to a person (medium), or unprompted",
            choices=("low", "medium", "high"),
        ),
        Option(
            "unprompted", 3, "At high, the most turns in a row unprompted", minimum=1, maximum=20, small=2
        ),
        Option("messages", 100, "How many times people can speak before it ends", minimum=1, maximum=500),
        EARLY,
        WAIT.but(15 * 60, help="How long a silence ends the chat"),
    ],
    calls=lambda size, options: _USUAL_MESSAGES * max(2 * _most_speakers(size, options), 1) + 1,
    plain_words=True,
)
async def chat(session: Session) -> Result:
    """Talk freely with the panel."""
    session.phase("Open floor")
    said: list[Turn] = []
    heard = await _speak_up(session, "0", session.topic, said)
    welcome = WELCOME.format(name=session.panel[0].name)
    for n in range(1, session.options.messages + 1):
        if not (heard := heard or await session.hear(f"hear/{n}", welcome if n == 1 else "")):
            break
        said += heard
        await session.seated(f"seated/{n}", heard[-1])
        await _answer(session, heard, said)
        open_to_all = not heard[-1].to or session.options.proactivity == "high"
        heard = await _speak_up(session, str(n), heard[-1], said) if open_to_all else []
        said = await session.condense(f"condense/{n}", said)

    if not said:
        return Result("Nothing was said.")
    session.phase("Summary")
    summary = await session.ask(
        "summary", session.chair, SUM_UP, seeing=said, kind="summary", audience="backstage", closing=True
    )
    if not summary:
        return Result("The chat is over, with no summary.")
    follow_ups = [FollowUp("Make a plan", "synthesize"), FollowUp("Brainstorm", "brainstorm")]
    return Result(f"**In short**\n{summary.ref}", [summary], follow_ups=follow_ups)


async def _answer(session: Session, heard: Sequence[Turn], said: list[Turn]) -> None:
    seated = {persona.id: persona for persona in (session.chair, *session.panel)}
    for remark in heard:
        if remark.to in seated:
            prompt = ANSWER.format(question=remark.ref)
            key = f"answer/{remark.number}"
            if turn := await session.ask(
                key, seated[remark.to], prompt, seeing=said, about=remark, elastic=True
            ):
                said.append(turn)


async def _speak_up(session: Session, key: str, remark: Turn, said: list[Turn]) -> list[Turn]:
    """Let personas take the floor one at a time, while they have more to add and the level allows it.

    They give way to a person who cuts in, whose remarks are returned.
    """
    spoke = [remark.to] if remark.to else []
    for n in range(len(spoke), _most_speakers(len(session.panel), session.options)):
        if spoke and (heard := await session.hear(f"cut-in/{key}/{n}", seconds=0)):
            return heard
        resting = spoke[-1:] if session.options.proactivity == "high" else spoke
        free = [persona for persona in session.panel if persona.id not in resting]
        owed = not spoke and (not said or remark.text.rstrip().endswith(_QUESTION_MARKS))
        speaker = await _volunteer(session, f"who/{key}/{n}", free, said, owed=owed)
        if not speaker:
            break
        prompt = CONTINUE if spoke else (TAKE_UP if owed else RESPOND).format(remark=remark.ref)
        turn = await session.ask(f"say/{key}/{n}", speaker, prompt, seeing=said, elastic=owed)
        spent = not turn or (bool(spoke) and await nothing_new(session, f"new/{key}/{n}", [turn], said))
        said += [turn] if turn else []
        spoke.append(speaker.id)
        if spent:
            break
    return []


async def _volunteer(
    session: Session, key: str, free: Sequence[Persona], said: list[Turn], *, owed: bool
) -> Persona | None:
    """One call picks for the whole panel, from a shuffled list, since models favour the first.

    The topic and a person's question are `owed` a reply.
    """
    order = {persona.id: persona for persona in await session.shuffle(f"{key}/order", free)}
    options = {id_: f"{p.name}: {p.speciality}".rstrip(": ") for id_, p in order.items()}
    if not owed:
        options["(nobody)"] = NOBODY
    if len(options) < 2:
        return next(iter(order.values()), None)
    # A small model reads slowly, but has the whole conversation cached from the last call.
    seeing = said if session.small else said[-_LATELY:]
    return order.get(await choose(session, key, session.chair, WHO, options, seeing=seeing) or "")
