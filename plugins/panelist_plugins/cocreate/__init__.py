"""The droodle system: a partner that draws out a person's own idea, changing strategy with each message."""

from panelist import WAIT, FollowUp, Option, Options, Result, Session, Turn, method
from panelist_plugins.cocreate.partner import make_together
from panelist_plugins.cocreate.strategies import FIRST, MAY_CAPTION, STRATEGIES
from panelist_plugins.shared import ideas
from panelist_plugins.shared.choice import choose
from panelist_plugins.shared.echoes import no_copy_of
from panelist_plugins.shared.flow import FLOW, is_practical
from panelist_plugins.shared.rounds import one_round
from panelist_plugins.shared.sketching import sketch_words

GOAL = "You are helping a person find their own surprising idea on the topic, and a one-line caption for it."
ARGUE = (
    "{goal}\nYou stand for this way to reply: {strategy}\nIn two sentences, argue why it is right just now."
)
PICK = """{goal}
The last reply used {current}. Then the person said: {message}
Which way to reply suits the person's latest message best?"""
SPEAK = "{goal}\n{heard}Speak to them now, in at most three sentences, in this way: {strategy}"
HEARD = "They just said: {message}\nStay with that idea of theirs, and end with a question about it.\n"
NO_CAPTION = "Do not propose a caption yet."
WELCOME = 'Reply here for as long as you like. Say "wrap up" to get your captions.'
CAPTIONS = (
    "Write a numbered list of {count} short, witty one-line captions for the idea that the person has reached. "
    "Use their own words where you can. If they settled on a caption, put it first, unchanged."
)

_CAPTIONS = 3
_USUAL_MESSAGES = 5


def _calls(size: int, options: Options) -> int:
    a_message = (
        2 + len(STRATEGIES) * (options.mode == "full")
        if options.flow == "paper" or options.mode == "quick"
        else 1
    )
    return int(min(options.messages, _USUAL_MESSAGES) * a_message + 2)


@method(
    panel=["partner"],
    max_panel=1,
    conversational=True,
    options=[
        Option(
            "mode",
            "full",
            "With flow=paper: eight advocates argue before each reply (full), or one call picks (quick)",
            choices=("full", "quick"),
            small="quick",
        ),
        FLOW,
        Option("messages", 40, "How many times people can speak before it ends", minimum=1, maximum=500),
        WAIT.but(15 * 60, help="How long a silence ends the session"),
    ],
    calls=_calls,
    plain_words=True,
    actions=[sketch_words],
)
async def cocreate(session: Session) -> Result:
    """A partner helps you make something of your own, from a picture or any brief."""
    # To choose a mode is to ask for the flow that has modes.
    if is_practical(session) and (session.small or session.options.mode == "full"):
        return await make_together(session)
    session.phase("Creating")
    used = [FIRST]
    said = [await _speak(session, 0, used, [])]
    for n in range(1, session.options.messages + 1):
        heard = await session.hear(f"hear/{n}", WELCOME if n == 1 else "")
        if not heard:
            break
        said += heard
        used.append(await _pick(session, n, used[-1], said) or used[-1])
        said.append(await _speak(session, n, used, said))

    session.phase("Captions")
    captions = await _captions(session, said)
    if not captions:
        return Result("No caption came of this session.", data={"strategies": used})
    return Result(
        "\n".join(["**Captions**", *(f"**{caption.label}** {caption.ref}" for caption in captions)]),
        captions,
        {"strategies": used},
        [FollowUp("Critique #1", "critique", captions[0]), FollowUp("Write it up", "review", captions[0])],
    )


async def _pick(session: Session, n: int, current: str, said: list[Turn]) -> str | None:
    arguments = await one_round(
        session,
        (
            session.ask(
                f"argue/{n}/{name}",
                session.panel[0],
                ARGUE.format(goal=GOAL, strategy=strategy),
                seeing=said,
                words=40,
                kind="argument",
                label=name,
                audience="backstage",
            )
            for name, strategy in STRATEGIES.items()
            if session.options.mode == "full"
        ),
    )
    question = PICK.format(goal=GOAL, current=current, message=said[-1].ref)
    options = {name: f"{name}: {strategy}" for name, strategy in STRATEGIES.items()}
    return await choose(
        session, f"pick/{n}", session.chair, question, options, seeing=said, quoting=arguments
    )


async def _speak(session: Session, n: int, used: list[str], said: list[Turn]) -> Turn:
    heard = HEARD.format(message=said[-1].ref) if said else ""
    prompt = SPEAK.format(goal=GOAL, heard=heard, strategy=STRATEGIES[used[-1]])
    if not any(name in MAY_CAPTION for name in used):
        prompt += f"\n{NO_CAPTION}"
    return await session.ask(f"reply/{n}", session.panel[0], prompt, seeing=said, check=no_copy_of(said))


async def _captions(session: Session, said: list[Turn]) -> list[Turn]:
    reply = await session.ask(
        "captions",
        session.panel[0],
        CAPTIONS.format(count=_CAPTIONS),
        seeing=said,
        max_tokens=50 * _CAPTIONS,
        audience="backstage",
        closing=True,
    )
    return await ideas.split(session, reply, _CAPTIONS, "caption")
