"""Ways into a session: the start form, a result's follow-up buttons, and help."""

from panelist.commands.command import Command, Context, session_of
from panelist.commands.forms import with_error
from panelist.errors import UsageError
from panelist.events import Answers, Invoked, Place, Start
from panelist.options import split_options
from panelist.sessions.transcript import author_of
from panelist.views import Button, Choice, Form, Heard, Notice, Reply, Text

IN_A_THREAD = """**In a session's thread,** say what you want in your own words, or ask a persona by name: \
"Artist, why?". Start with `//` to talk aside. After the result, `debate #4` follows it up."""
FOLLOWING = (
    "You will get a direct message when there is something to answer here, and once before a long wait closes. "
    "Your settings must allow those."
)

START_BUTTON = Button("Start a session", "start", style="primary", opens_form=True)


def method_choice(context: Context, place: Place) -> Choice:
    methods = [(m.name, f"{m.name}: {m.help}") for m in context.methods.values() if m.listed]
    usual = context.default_method(place)
    return Choice(
        "method", "Method", tuple(methods[:100]), (usual if usual in dict(methods) else methods[0][0],)
    )


async def start_form(context: Context, event: Invoked) -> Reply:
    fields = (
        method_choice(context, event.place),
        Text("topic", "Topic", event.argument, long=True),
        Text("panel", "Panel", hint="Personas or a panel, with commas between; or auto", required=False),
        Text("wait", "Time for people's ideas", hint="Such as 5m or 24h", required=False),
        Text("options", "Other options", hint="Such as rounds=2 length=60", required=False),
    )
    form = Form("Start a session", "start", "", fields, "Start")
    if not event.answers:
        return form
    try:
        return await context.start(read_form(context, event, event.answers))
    except UsageError as error:
        otherwise = "topic" if error.field in ("", "file") else "options"
        return with_error(form, event.answers, error, otherwise=otherwise)


def read_form(context: Context, event: Invoked, answers: Answers) -> Start:
    method = context.methods.named(answers.chosen("method"))
    unread, options = split_options(answers.texts.get("options", ""), method.all_options)
    if unread:
        names = ", ".join(option.name for option in method.all_options)
        raise UsageError(f'"{unread}" is not an option. Write name=value, with any of: {names}.', "options")
    options |= {name: text for name in ("panel", "wait") if (text := answers.texts.get(name))}
    topic, files = answers.texts.get("topic", ""), answers.uploads
    return Start(event.id, event.place, event.person, method.name, topic, options, files, answers.quoted)


async def follow(context: Context, event: Invoked) -> Reply:
    """Ask for alerts or, from a result's button, which names a method, follow the session up."""
    async with session_of(context, event, origin=True) as (run, rest):
        method, from_a_button, position = rest.partition(":")
        if not from_a_button:
            run.state.follow(author_of(event.person), wanted=True)
            return Notice(FOLLOWING, (Button("Stop the alerts", "unfollow", run.id),), public=True)
        record = run.state.record
        subject = next((n for n, turn in record.turns.items() if str(turn.position) == position), None)
        if position and (subject is None or not record.show(subject)):
            raise UsageError("That entry has been removed.")
    start = Start(event.id, record.place, event.person, method, "", parent=run.id)
    started = await context.start(start, subject=subject)
    return Heard() if event.place.thread == record.place.thread else started  # Its card shows just below.


async def unfollow(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event, origin=True) as (run, _):
        run.state.follow(author_of(event.person), wanted=False)
        return Notice("You will get no more alerts from this session.", public=True)


async def show_help(context: Context, event: Invoked) -> Reply:
    """One phone screen, with the two long lists a press away."""
    listed, actions = [m for m in context.methods.values() if m.listed], await context.actions(event.place)
    slash, wanted = context.sessions.platform(event.place.platform).slash, event.argument.casefold()
    if wanted == "methods":
        opening = f"`{slash} METHOD your topic`, with options such as `rounds=2` or `panel=artist, a lawyer`:"
        return Notice("\n".join([opening, *(f"- `{m.name}` {m.help}" for m in listed)]), (START_BUTTON,))
    if wanted == "commands":
        taken = {"help", "start", *(usage.split()[0] for usage in actions)}
        others = (c for c in context.commands.values() if c.help and c.name not in taken)
        lines = [f"- `!{usage}`: {text}" for usage, text in actions.items()]
        return Notice(
            "\n".join(
                lines + [f"- `!{c.name}`{f' *{c.argument}*' * bool(c.argument)}: {c.help}" for c in others]
            )
        )
    lines = [f"**To start,** mention me with what you need, or use `{slash} METHOD your topic`."]
    lines += [f"Methods: {', '.join(m.name for m in listed)}.", "", IN_A_THREAD]
    names = [*(usage.split()[0] for usage in actions), "decide", "export"]
    lines += [f"Here you can also type {', '.join(f'`!{name}`' for name in names)}."] * bool(actions)
    more = (Button("Methods", "help", "methods"), Button("Commands", "help", "commands"))
    return Notice("\n".join(lines), (START_BUTTON, *more), public=True)


COMMANDS = (
    Command("start", start_form, "Start a session from a form", slash=True, opens_form=True),
    Command("follow", follow, "Get a direct message when it is your turn"),
    Command("unfollow", unfollow, "Stop those messages"),
    Command("help", show_help, "How to use Panelist", slash=True),
)
