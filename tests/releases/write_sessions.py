"""Write 0.1.0/sessions.db.xz and sessions.json. It runs on release 0.1.0 only: see README.md."""

import asyncio
import json
import lzma
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import asdict
from itertools import count
from pathlib import Path

from reopen import fingerprint, reopen, room_for, steady

from panelist.events import Place

FOLDER = Path(__file__).parent / "0.1.0"
OPENING = 50
"""How many characters of a text are enough to know it by."""

# A step is the name of a method of `Play`, and its arguments.
NEXT, PAUSE = [("move_on",)], [("press", "Pause")]
IDEAS = [
    ("enter", "Ola", "Lend out telescopes\nHost a midnight quiz"),
    ("enter", "Bashir", "Keep beehives upstairs"),
    ("enter", "Zoë", "漫画 swap shelf at the café"),
]
VOTES = [("choose", "Ola", "#3", "#6"), ("choose", "Bashir", "#1", "#6"), ("choose", "Kimiko", "#6")]
BALLOTS = [*IDEAS, *NEXT, *VOTES]
DRAFTS = [
    ("enter", "Ola", "The lighthouse kept a diary."),
    ("enter", "Bashir", "Snow fell upwards that year."),
]
REVIEWS = [*DRAFTS, *NEXT, ("enter", "Kimiko", "The ending is rushed.", "Entry A")]
REVISION = [*REVIEWS, *NEXT, ("enter", "Ola", "The lighthouse burnt its diary.")]
FINALS = [*REVISION, *NEXT, ("choose", "Kimiko", "Entry B"), ("choose", "Zoë", "Entry B")]
SIDES = [("choose", "Ola", "Side A"), ("choose", "Bashir", "Side B")]
OPENINGS = [*SIDES, *NEXT, ("enter", "Ola", "Renting keeps us nimble.")]
FLOOR = [*OPENINGS, *NEXT, ("say", "Bashir", "Landlords raise prices.")]
REMARK = [("say", "Ola", "Our budget is tiny.")]
NOTES = [*DRAFTS, *NEXT, ("enter", "Kimiko", "The ending is rushed. 2/5", "Piece A")]

BRAINSTORM = ("brainstorm", {"ideas": 4})
SMALL = ("brainstorm", {"ideas": 4, "small": True})
AUTO = ("brainstorm", {"ideas": 4, "panel": "auto"})
REVIEW = ("review", {"rounds": 2, "panel": "humanist,eco-writer"})
DEBATE = ("debate", {"rounds": 2, "sides": "rent | buy"})
CRITIQUE = ("critique", {"entries": True, "panel": "editor,skeptic"})
PAIR = {"panel": "designer,builder"}


def hang(call):
    """Of the model's calls from now on, this one never returns."""
    return [("hang", call)]


SCENES = {
    "brainstorm-ideas": (BRAINSTORM, IDEAS),
    "brainstorm-mid-lists": (BRAINSTORM, [*IDEAS, *hang(2), *NEXT]),
    "brainstorm-mid-building": (BRAINSTORM, [*IDEAS, *hang(6), *NEXT]),
    "brainstorm-mid-ballots": (BRAINSTORM, [*IDEAS, *hang(10), *NEXT, *VOTES]),
    "brainstorm-vote": (BRAINSTORM, BALLOTS),
    "brainstorm-mid-result": (BRAINSTORM, [*BALLOTS, *hang(3), *NEXT]),
    "brainstorm-finished": (BRAINSTORM, [*BALLOTS, *NEXT]),
    "small-ideas": (SMALL, IDEAS),
    "small-mid-lists": (SMALL, [*IDEAS, *hang(2), *NEXT]),
    "small-vote": (SMALL, BALLOTS),
    "paused-ideas": (BRAINSTORM, [*IDEAS, *PAUSE]),
    "paused-vote": (BRAINSTORM, [*BALLOTS, *PAUSE]),
    "auto-mid-casting": (("brainstorm", {**AUTO[1], "hang": 1}), []),
    "auto-ideas": (AUTO, IDEAS),
    "post-not-sent": (BRAINSTORM, [*IDEAS, ("lose_post", False), *NEXT]),
    "post-without-receipt": (BRAINSTORM, [*IDEAS, ("lose_post", True), *NEXT]),
    "result-not-sent": (BRAINSTORM, [*BALLOTS, ("lose_post", False), *NEXT]),
    "follow-up": (BRAINSTORM, [*BALLOTS, *NEXT, ("follow", "Debate #6"), *SIDES]),
    "question-mid-answer": (BRAINSTORM, [*BALLOTS, *NEXT, *hang(1), ("ask", "Artist, why?")]),
    "review-drafts": (REVIEW, DRAFTS),
    "review-mid-drafts": (REVIEW, [*DRAFTS, *hang(1), *NEXT]),
    "review-reviews": (REVIEW, REVIEWS),
    "review-revisions": (REVIEW, REVISION),
    "review-vote": (REVIEW, FINALS),
    "review-unrevealed": (("review", {**REVIEW[1], "reveal": "host"}), [*FINALS, *NEXT]),
    "debate-sides": (DEBATE, SIDES),
    "debate-openings": (DEBATE, OPENINGS),
    "debate-floor": (DEBATE, [*OPENINGS, *NEXT]),
    "debate-vote": (DEBATE, [*FLOOR, ("choose", "Kimiko", "Side B")]),
    "majority-mid-answers": (("debate", {"style": "majority", "rounds": 2, "hang": 2}), []),
    "critique-pieces": (CRITIQUE, DRAFTS),
    "critique-reviews": (CRITIQUE, NOTES),
    "discuss-floor": (("discuss", {**PAIR, "rounds": 3}), []),
    "synthesize-floor": (("synthesize", PAIR), []),
    "solve-ruling": (("solve", {"rounds": 2}), [("choose", "Ola", "It is wrong")]),
    "solve-objection": (("solve", {"rounds": 2}), [("choose", "Ola", "It is wrong"), *NEXT]),
    "chat-floor": (("chat", PAIR), REMARK),
    "cocreate-floor": (("cocreate", {"mode": "quick"}), REMARK),
    "teach-mid-drafts": (("teach", {"hang": 3}), []),
    "solo-mid-call": (("solo", {"hang": 1}), []),
}


class Play:
    """Acts a scene out, and notes what people and the model put into it."""

    def __init__(self, room):
        self.room, self.thread = room, None
        self.entries, self.ballots, self.answered, self.lost_post = [], [], [], ""
        self._calls_to_hang = 0
        room.model.when(reply=self._reply)

    def _reply(self, request):
        self._calls_to_hang -= 1
        if self._calls_to_hang == 0:
            return asyncio.Event().wait()
        self.answered.append(request)
        return steady(request)

    async def rest(self):
        """With a call held up, the room settles before the rest of the work is done."""
        for _ in range(30):
            await self.room.settle()

    async def hang(self, call):
        self._calls_to_hang = call

    async def lose_post(self, arrives):
        """The next send never returns, before or after the platform has taken the post."""
        send = self.room.chat.send

        async def stuck(place, post, *, again):
            self.lost_post = post.key
            if arrives:
                await send(place, post, again=again)
            self.room.model.waiting += 1  # Or the room would wait for the send.
            await asyncio.Event().wait()

        self.room.chat.send = stuck

    async def enter(self, by, text, about=""):
        assert "sealed" in (await self.thread.enter(text, by=by, about=about)).text
        self.entries += [[by, line] for line in text.splitlines()]

    async def say(self, by, text):
        await self.thread.say(text, by=by)
        self.entries.append([by, text])

    async def choose(self, by, *labels):
        assert "is in" in (await self.thread.choose(*labels, by=by)).text
        self.ballots += labels

    async def press(self, label):
        await self.thread.press(label)

    async def move_on(self):
        if (await self.thread.record()).row.wait:
            await self.thread.move_on()

    async def follow(self, label):
        await self.press(label)
        await self._go_to_latest()

    async def ask(self, text):
        await self.thread.say(text)
        await self._go_to_latest()

    async def _go_to_latest(self):
        self.thread, self.entries, self.ballots, self.answered = await self.thread.latest(), [], [], []

    async def describe(self):
        thread, record = self.thread, await self.thread.record()
        cards = self.room.chat.cards[thread.id]
        card = cards[-1].buttons if cards else ()
        sealed = [n for n, turn in record.turns.items() if turn.audience == "sealed"]
        unnamed = {t.author_name for t in record.turns.values() if t.author_kind == "person"} - {"Maya"}
        blind = record.row.method in ("review", "critique")
        return {
            "id": thread.id,
            "thread": thread.place.thread,
            "parent": record.row.parent,
            "status": record.row.status,
            "now": self.room.clock.now(),
            "small": self.room.model.small,
            "card": buttons(card),
            "posts": [[post.key, post.text[:OPENING], buttons(post.buttons)] for post in thread.posts],
            "lost_post": self.lost_post,
            "form": await self._form() if any(button.command == "answer" for button in card) else None,
            "sealed": [record.wordings[n][-1][:OPENING] for n in sealed],
            "unnamed": sorted(unnamed) if blind else [],
            "entries": self.entries,
            "ballots": self.ballots,
            "transcript": [
                [t.label, t.text[:OPENING]] for t in record.transcript() if t.speaker_kind != "bot"
            ],
            "saved_calls": sorted(map(fingerprint, self.answered)),
        }

    async def _form(self):
        """A form that someone has open as Panelist goes down."""
        among = (await self.thread.record()).row.wait["among"]
        by = "Bashir" if among else "Priya"
        form = await self.thread.form(by=by)
        fields = [asdict(field) for field in form.fields]
        choices = {
            f["name"]: [f["options"][0][0], f["options"][0][1][:OPENING]] for f in fields if "options" in f
        }
        texts = [field["name"] for field in fields if "long" in field]
        return {
            "by": by,
            "command": form.command,
            "argument": form.argument,
            "texts": texts,
            "choices": choices,
        }


def buttons(drawn):
    return [[button.label, button.command, button.argument] for button in drawn]


async def act(name, home):
    (method, options), steps = SCENES[name]
    options = dict(options)
    room = room_for(name, home, small=options.pop("small", False))
    ids = count()
    room.next_id = lambda: f"old-{next(ids)}"  # The kit's own ids would make the tests' events repeats.
    play = Play(room)
    await play.hang(options.pop("hang", 0))
    async with room:
        play.thread = await room.start(method, place=Place(name, "team", "general"), seed=1, **options)
        await play.rest()
        for step, *arguments in steps:
            await getattr(play, step)(*arguments)
            await play.rest()
        return await play.describe()


async def main(temporary):
    scenes = {name: await act(name, temporary / "home") for name in SCENES}
    archive = temporary / "panelist.db"
    with closing(sqlite3.connect(temporary / "home" / "panelist.db")) as db:
        db.execute("vacuum into ?", [str(archive)])
    for name, scene in scenes.items():
        (temporary / name).mkdir()
        shutil.copy(archive, temporary / name)
        async with reopen(name, scene, temporary / name) as old:
            await old.carry_on()
            scene["calls_left"] = len(old.room.model.requests)
    (FOLDER / "sessions.db.xz").write_bytes(lzma.compress(archive.read_bytes()))
    lines = (f"{json.dumps(name)}: {json.dumps(scene, ensure_ascii=False)}" for name, scene in scenes.items())
    (FOLDER / "sessions.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    if (FOLDER / "sessions.db.xz").exists():
        raise SystemExit("0.1.0/sessions.db.xz exists, and a released archive never changes.")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
