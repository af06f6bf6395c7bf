"""Small methods and actions that use the thread's brief and board, and ways to look at what they leave."""

import json

from panelist import REVEAL, Item, Turn, action, method
from panelist.archive import lookup
from panelist.archive.record import Record
from panelist.archive.saved_prompts import prompt_reader
from panelist.events import Invoked
from panelist.sessions.manager import LINGER_SECONDS
from tests.archive.scenes import sql

PANEL = ["artist", "builder"]
WEEK = 7 * 86400


@action(button="Add")
async def add(session, idea: Turn):
    """Put an idea on the board."""
    await session.board.add("add", [idea])


@action(button="More")
async def more(session, like: Item | None = None):
    """Have the panel add an idea."""
    on = [like] if like else []
    how = {"quoting": on, "parents": on, "kind": "idea", "audience": "backstage"}
    await session.board.add("add", [await session.ask("ask", session.panel[0], "One more.", **how)])


@action(button="Second round")
async def again(session):
    """Take ideas under no name."""
    ideas = await session.collect("ideas", "Any more?", button="Add more", kind="idea", many=True)
    await session.board.add("add", ideas, anonymous=True)


@method(panel=PANEL, actions=[add, more, again])
async def wall(session):
    """Put people's ideas on the board, and hear the panel."""
    ideas = await session.collect("ideas", "Your ideas?", kind="idea", many=True)
    await session.board.add("add", ideas)
    items = await session.board.items("items")
    await session.ask("view", session.panel[0], "Your view.", quoting=items)
    return f"{len(items)} on the board."


@method(panel=PANEL, options=[REVEAL], actions=[again])
async def masked(session):
    """Put people's ideas on the board under no name."""
    ideas = await session.collect("ideas", "Your ideas?", kind="idea", many=True)
    await session.board.add("add", ideas, anonymous=True)
    await session.reveal("reveal")
    return "Done."


@method(panel=PANEL)
async def recap(session):
    """Read the board, and quote it."""
    items = await session.board.items("items")
    await session.ask("recap", session.chair, "Recap.", quoting=items, seeing=items)
    return "\n".join(["Recap:", *(f"{item.label} {item.ref} by {item.byline}" for item in items)])


async def walled(room, *ideas, name="wall", author="Bo", **rest):
    """A finished session with these ideas on its board."""
    thread = await room.start(name, **rest)
    await thread.enter("\n".join(ideas), by=author)
    await thread.finish()
    return thread


async def follow(thread, line, *ideas, by="Maya", author="Cy"):
    """Start a follow-up by typing, give it these ideas, and let it finish."""
    await thread.say(line, by=by)
    later = await thread.latest()
    assert later.id != thread.id
    if ideas:
        await later.enter("\n".join(ideas), by=author)
    await later.finish()
    return later


async def stay(room):
    """Sessions stay in memory."""


async def park(room):
    for _ in range(2):
        await room.advance(LINGER_SECONDS)


async def restart(room):
    await room.restart()


async def saved_prompts(thread):
    """A session's prompts as the archive gives them, which the `calls` view must agree with."""
    saved = await thread.room.app.store.run(lookup.whole, thread.id)
    record = Record(saved)
    prompts = [prompt_reader(record, saved.pieces)(call.user) for call in saved.calls]
    viewed = sql(thread.room, "select user from calls where session = ? order by number", thread.id)
    assert [row["user"] for row in viewed] == ([] if record.keeps_secrets else prompts)
    return prompts


async def archived(*threads, searching):
    """All that exports, a search and the SQL views give of these sessions, as one text."""
    room = threads[0].room

    async def invoke(*command):
        reply = await room.send(Invoked(room.next_id(), threads[0].place, room.person("Maya"), *command))
        assert not reply.error, reply.text
        return reply

    found = [(await invoke("search", searching)).text]
    for thread in threads:
        for ending in ("json", "md", "csv", "html"):
            found.append((await invoke("export", f"{thread.id} {ending}")).files[0].data.decode())
    for view in ("sessions", "turns", "ideas", "votes", "calls"):
        found.append(json.dumps(sql(room, f"select * from {view}"), ensure_ascii=False))
    return "\n".join(found)
