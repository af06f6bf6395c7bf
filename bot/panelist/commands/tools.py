"""Running a tool that writes. A person fills in its form and sends it, and no model has any part in that.

The attempt is saved before the tool is called, so no repeated press and no restart can call it again.
"""

from itertools import count

from panelist.archive.record import credit, gist
from panelist.commands.command import Command, Context, require_host, session_of
from panelist.commands.forms import with_error
from panelist.commands.items import named_items
from panelist.commands.tool_forms import fields_for, read_fields
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions.budget import Payer
from panelist.sessions.citations import headed, name_of
from panelist.sessions.look_ups import paid_tool_call
from panelist.sessions.run import Run
from panelist.tools import Tool
from panelist.views import Button, Form, Heard, Notice, Reply

USE = "use"
_AGAIN, _GO = "again", "go"


def offers(context: Context, run: Run, label: str) -> list[Button]:
    """For a decision's post. An MCP server may take long to start, so its tools are left to `!use`."""
    offered = context.config.tools.offered_in(run.state.row.space)
    tools = (tool for name, tool in context.toolbox.installed.items() if tool.writes and name in offered)
    return [_button(run, tool, label) for tool in tools][:3]


async def _use(context: Context, event: Invoked) -> Reply:
    """The argument is a tool's name, any item's number, and from a button the attempt that it stands for."""
    async with session_of(context, event, origin=True) as (run, typed):
        require_host(context, run, event.person, "use a tool that changes something")
        await run.links.sync()
        found = await context.toolbox.find(context.config.tools.offered_in(event.place.space))
        if not (tools := {name: tool for name, tool in found.tools.items() if tool.writes}):
            raise UsageError(" ".join(found.problems) or "The operator has offered no such tool here.")
        words = typed.split()
        numbers = [word for word in words if word.lstrip("#").isdecimal()]
        [item] = named_items(run.state.record, " ".join(numbers), only_one=True) if numbers else [None]
        label = "" if item is None else run.state.transcript.rows[item].label
        only = next(iter(tools.values())) if len(tools) == 1 else None
        if not (tool := next((tools[word] for word in words if word in tools), only)):
            return Notice("Which tool?", tuple(_button(run, one, label) for one in tools.values())[:20])

        stem, steps = f"/use/{tool.name}/{label}", run.state.steps
        attempts = next(n for n in count() if f"{stem}/{n}" not in steps)
        # A form or a button stands for one attempt, and is stale once that has been made.
        if f"{_AGAIN}{attempts}" not in words and attempts:
            sure = f"{stem}/{attempts - 1}/done" in steps
            said = (
                "was done already" if sure else "was tried, and may have been done. Look before you try again"
            )
            again = _button(run, tool, f"{label} {_AGAIN}{attempts}", "Do it again")
            return Notice(f"“{credit([tool.label])}” {said}.", (again,))
        argument = f"{run.id}:{tool.name} {label} {_AGAIN}{attempts}"
        fields = fields_for(tool, _subject(run, item))
        if not fields and (event.typed or _GO not in words):
            return Notice(
                credit([tool.description]), (Button(tool.label, USE, f"{argument} {_GO}", "primary"),)
            )
        form = Form(gist(tool.label, 24), USE, argument, fields, "Send")
        if fields and not event.answers:
            return form
        try:
            arguments = read_fields(tool, event.answers) if event.answers else {}
        except UsageError as error:
            assert event.answers
            return with_error(form, event.answers, error)
        return await _run(context, run, event, tool, arguments, f"{stem}/{attempts}", label)


async def _run(
    context: Context, run: Run, event: Invoked, tool: Tool, arguments: dict[str, object], key: str, label: str
) -> Reply:
    state, payer = run.state, Payer(run.budget, None, event.place, event.person.id)
    state.add_step(key, "tool", None)
    await state.commit()
    outcome = await paid_tool_call(
        state, context.toolbox, payer, tool, arguments, (key, USE, ""), closing=True
    )
    doing = f"“{credit([tool.label])}” {f'for {label}' * bool(label)}".strip()
    if outcome.problem and not outcome.sources:
        state.announce(
            f"{doing} may not have been done: {credit([outcome.problem])}.", [_button(run, tool, label)]
        )
        return Heard()
    state.add_step(f"{key}/done", "tool", None)
    told = (
        name_of(headed(one.title or one.url, one.url, "")) if one.url else credit([gist(one.text, 300)])
        for one in outcome.sources
    )
    state.announce(f"{credit([event.person.name])} used {doing}. {' '.join(told)}".strip())
    return Heard()


def _subject(run: Run, item: int | None) -> str:
    """The item, or else the latest decision or the result, and then where it came from."""
    record = run.state.record
    decided = [turn for turn in record.turns.undropped_decisions() if item in (None, turn.about)][-1:]
    lines = [] if item is None else [record.text(item)]
    lines += [f"{'Decided: ' * bool(lines)}{record.text(turn.number)}" for turn in decided]
    lines = lines or [(record.result() or {}).get("text", "")]
    return "\n\n".join(filter(None, [*lines, f"From: {gist(record.topic, 200)} {record.row.url}".strip()]))


def _button(run: Run, tool: Tool, rest: str, label: str = "") -> Button:
    return Button(label or tool.label, USE, f"{run.id}:{tool.name} {rest}".strip(), opens_form=True)


COMMANDS = (
    Command(
        USE, _use, "Send an idea or the decision to another system, such as a tracker", "#4", opens_form=True
    ),
)
