"""A plugin whose one command makes every kind of private reply, for the tests of each platform."""

import asyncio
import shutil
from pathlib import Path

from panelist import Command, hookimpl
from panelist.views import Button, Choice, File, Form, Notice, Text

LABELS = [f"Tool {n}" for n in range(1, 13)]


def install(home):
    (folder := Path(home, "plugins")).mkdir(parents=True, exist_ok=True)
    shutil.copy(__file__, folder)


def ideas(count, length):
    """Shuffled, as a ballot is. Each ends with its own number."""
    numbers = [n * 7 % 26 for n in range(1, count + 1)]
    return [f"#{n} {'lend an umbrella ' * 20}"[: length - 7].strip() + f" end{n:02}." for n in numbers]


class Desk:
    """`!desk` offers twelve tools, of which the even ones open a form. Any answer waits for `ready`."""

    def __init__(self):
        self.ready = asyncio.Event()
        self.ready.set()
        self.events = []

    async def run(self, context, event):
        self.events.append(event)
        await self.ready.wait()
        what, *rest = event.argument.split() or [""]
        if not what:
            buttons = [
                Button(label, "desk", f"{'press' if n % 2 else 'form'} {n}", opens_form=not n % 2)
                for n, label in enumerate(LABELS, 1)
            ]
            return Notice("Your tools.", tuple(buttons), (File("held.txt", b"Two entries are held."),))
        if what == "press":
            return f"Pressed {rest[0]}."
        if what == "ballot" and event.answers:
            return f"Chose {' '.join(event.answers.choices['picks'])}."
        if what == "ballot":
            count, length, most = map(int, rest)
            options = tuple((idea.split()[0], idea) for idea in ideas(count, length))
            return Form("Vote", "desk", event.argument, (Choice("picks", "Best", options, most=most),))
        if not event.answers:
            return Form("Note", "desk", event.argument, (Text("note", f"Note {rest[0]}"),))
        another = Button("Another", "desk", f"form {int(rest[0]) + 100}", opens_form=True)
        return Notice(f"Noted {event.answers.texts['note']}.", (another,))


@hookimpl
def register_commands():
    return [Command("desk", Desk().run, "Show the tools", "what", slash=True, opens_form=True)]
