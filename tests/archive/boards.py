"""Exported documents with scores, and with a crowd's board."""

import json

from panelist import Result, method


@method(panel=["artist", "builder"])
async def noticeboard(session):
    """Put people's ideas on the board, and vote."""
    ideas = await session.collect("ideas", "Your ideas?", kind="idea", many=True)
    best = (await session.vote("vote", await session.board.add("add", ideas), "Which is best?")).ranking[0]
    return Result(best.ref, [best])


async def with_board(room, cli, *ideas):
    """The document of a finished session with these ideas, and two more, on its board."""
    await room.install(noticeboard)
    thread = await room.start("noticeboard")
    await thread.enter("\n".join([*ideas, "Nap pods", "Open mic"]), by="Bo")
    await thread.finish()
    return document_of(cli, thread)


def entry(label, people, panel=None, *, text="An idea", disputed=()):
    panel = panel or [[] for _ in people]
    return {"label": label, "text": text, "people": people, "panel": panel, "disputed": list(disputed)}


def scores(*entries, criteria=("impact", "effort"), scale=5):
    return {"criteria": list(criteria), "scale": scale, "entries": list(entries)}


def document_of(cli, thread):
    return json.loads(cli("export", thread.id, "--format", "json").stdout)


def add_chart(session, data):
    number = 1 + max(turn["id"] for turn in session["turns"] + session["backstage"])
    chart = {"id": number, "kind": "chart", "text": "Scores", "parents": [], "data": data}
    session["turns"].append(session["turns"][-1] | chart)


def crowd(session, size=2000):
    """The session with that many ideas, a round of hands, and a run-off that the last idea wins."""
    [item, *_], [vote] = session["board"], session["votes"]
    idea = next(turn for turn in session["turns"] if turn["id"] == item["id"])
    own = [{"id": 100 + n, "label": f"#{n}", "text": f"Game {n}."} for n in range(1, size + 1)]
    board = [item | one | {"theme": f"Genre {one['id'] % 7}"} for one in own]
    board[-1]["authors"] = [f"Jammer {n}" for n in range(200)]
    counts = {"people": 3, "panel": 0, "winner": False}
    options = [{"turn": one["id"], "label": one["label"], "text": one["text"]} | counts for one in own[::-1]]
    hands = vote | {"options": [option | {"shown": 12} for option in options]}
    run_off = vote | {"options": [options[0] | {"people": 90, "winner": True}, *options[1:10]]}
    turns = [idea | one for one in own]
    return session | {
        "board": board,
        "turns": turns,
        "votes": [hands, run_off],
        "result": session["result"] | {"items": turns[-1:]},
        "themes": [{"name": "", "ideas": [one["id"] for one in own]}],
    }
