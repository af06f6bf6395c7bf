"""Small methods that leave every kind of row behind, and ways to look at an archive."""

import sqlite3
from contextlib import closing

from panelist import REVEAL, FollowUp, Result, method
from panelist.events import Invoked

PANEL = ["artist", "builder"]


@method(panel=PANEL)
async def pitch(session):
    """Put people's ideas on a board, build on the first, and vote."""
    session.phase("Ideas")
    theirs = await session.collect("ideas", "Your ideas?", kind="idea", many=True)
    await session.embed("vectors", theirs)

    async def keep():
        return {
            "shouted": [idea.text.upper() for idea in theirs],
            "backwards": [i.text[::-1] for i in theirs],
        }

    await session.step("plugin", keep)
    board = await session.publish("board", theirs, label=lambda n: f"#{n + 1}")
    await session.recall("recall", board)
    session.phase("Building")
    how = {"quoting": board[:1], "parents": board[:1], "kind": "idea", "audience": "backstage"}
    built = await session.ask_all("build", session.panel, "Build on it.", **how)
    board += await session.publish("built", built, label=lambda n: f"#{len(board) + n + 1}")
    session.phase("Vote")
    best = (await session.vote("vote", board, "Which is best?")).ranking[0]
    return Result(f"Best: {best.ref} ({best.byline})", [best], follow_ups=[FollowUp("More", "pitch", best)])


@method(panel=PANEL, options=[REVEAL])
async def contest(session):
    """Take sealed drafts, review and revise them under no name, and vote."""
    drafts = await session.collect("drafts", "Your draft?", kind="draft")
    drafts += await session.ask_all("draft", session.panel, "Write.", kind="draft", audience="sealed")
    drafts = await session.publish("drafts/out", drafts, anonymous=True, label="ABCDEFGH".__getitem__)
    [draft] = (draft for draft in drafts if draft.author.id == session.panel[0].id)
    review = await session.ask(
        "review", session.chair, "Review.", quoting=[draft], about=draft, kind="review"
    )
    how = {"quoting": [draft, review], "parents": [draft], "kind": "draft", "audience": "sealed"}
    revision = await session.ask("revise", session.panel[0], "Revise.", label=draft.label, **how)
    await session.publish("revised", [revision], anonymous=True)
    best = (await session.vote("vote", drafts, "Which is best?")).ranking[0]
    await session.reveal("reveal")
    return Result(f"The winner is {best.label}, by {best.byline}.", [best])


async def pitched(room, *ideas, topic="How can a library bring in teenagers?", author="Bo", **rest):
    """A finished session with these ideas from one person."""
    thread = await room.start("pitch", topic, **rest)
    await thread.enter("\n".join(ideas), by=author)
    await thread.finish()
    return thread


async def command(room, name, argument="", *, by="Maya", place=None):
    return await room.send(Invoked(room.next_id(), place or room.place, room.person(by), name, argument))


def sql(room, query, *parameters):
    with closing(sqlite3.connect(room.config.archive)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(query, parameters)]


def on_disk(room):
    """Every byte of the archive and its log, in lower case."""
    return b"".join(path.read_bytes() for path in room.config.home.glob("panelist.db*")).lower()


async def take_part(room, name, words, *, by, **options):
    """A finished session of any method, in which a person enters or says these words at the first chance."""
    files = [("piece.txt", b"It was a dark night. The library was open.")] * room.app.registry.methods[
        name
    ].reads_files
    release = room.model.hang()
    thread = await room.start(name, files=files, **options)
    wait = (await thread.record()).row.wait
    if wait and wait["kind"] == "collect" and not wait["turns"]:
        await thread.enter(words, by=by)
    await thread.say(words, by=by)
    release.set()
    await room.settle()
    await thread.finish()
    return thread
