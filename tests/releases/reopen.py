"""Opening one of the sessions in 0.1.0's archive, through the public API and the test kit alone."""

import zlib
from contextlib import asynccontextmanager
from dataclasses import dataclass

from panelist.events import Invoked
from panelist.testing import FakeClock, Room, ScriptedModel, Thread
from panelist.testing.model import improvise
from panelist.views import Button, Post

START = 1_800_000_000.0


def steady(request):
    """Always the first choice, so that rewording a prompt does not send a method down another branch."""
    if "choice" in (request.schema or {}).get("properties", {}):
        return '{"choice": 1}'
    return improvise(request.user, request.schema)


def fingerprint(request):
    return zlib.crc32(f"{request.system}\n\n{request.user}".encode())


def room_for(name, home, *, now=START, small=False):
    """Each scene has a platform of its own, so that attaching one resumes no other scene's session."""
    room = Room(home, ScriptedModel(small=small), FakeClock(now))
    room.chat.name = name
    room.model.when(reply=steady)
    return room


@dataclass
class Reopened:
    room: Room
    thread: Thread
    scene: dict
    """What the scene's entry in sessions.json says."""

    @property
    def buttons(self):
        """Those that 0.1.0 drew on the card, and then on its posts, newest first."""
        posted = (button for *_, buttons in reversed(self.scene["posts"]) for button in buttons)
        return [Button(*button) for button in (*self.scene["card"], *posted)]

    def on_card(self, label):
        return any(shown == label for shown, *_ in self.scene["card"])

    async def invoke(self, command, argument="", *, by="Maya", answers=None):
        room = self.room
        person = room.person(by)
        return await room.send(Invoked(room.next_id(), self.thread.place, person, command, argument, answers))

    async def press(self, label, *, by="Maya"):
        """Press a button as 0.1.0 drew it, whatever the present code would draw."""
        [button, *_] = (button for button in self.buttons if button.label == label)
        return await self.invoke(button.command, button.argument, by=by)

    async def carry_on(self):
        """Go to the end with the host's old buttons, and with nobody answering."""
        for label in ("Resume", "Move on"):
            if self.on_card(label):
                await self.press(label)
        return await self.thread.finish()


@asynccontextmanager
async def reopen(name, scene, home, *, down_for=0.0, model_hangs=False):
    room = room_for(name, home, now=scene["now"] + down_for, small=scene["small"])
    room.chat.posts[scene["thread"]] = [
        Post(key, text, buttons=tuple(Button(*button) for button in buttons))
        for key, text, buttons in scene["posts"]
    ]
    if model_hangs:
        room.model.hang()
    async with room:
        await room.settle()
        yield Reopened(room, await room.thread(scene["id"]), scene)
