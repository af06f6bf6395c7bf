import panelist_tracker
from aiohttp import web
from aiohttp.test_utils import TestServer

from panelist import Grants


async def test_the_chosen_idea_is_filed_once_on_a_press(room):
    filed = []

    async def create(request):
        assert request.headers["Authorization"] == "Bearer secret"
        filed.append(await request.json())
        return web.json_response({"number": 7, "html_url": "https://tracker.example/7"}, status=201)

    app = web.Application()
    app.router.add_post("/repos/team/app/issues", create)
    async with TestServer(app) as server:
        settings = {"API": str(server.make_url("")), "REPOSITORY": "team/app", "TOKEN": "secret"}
        environ = {f"TRACKER_{name}": value for name, value in settings.items()}
        await room.restart(environ=environ, tools=Grants(offered=("file_issue",)))
        await room.install(panelist_tracker)
        thread = await room.start("brainstorm")
        await thread.enter("Open late on Fridays")
        await thread.finish()
        await thread.say("!decide #1")
        await thread.fill("File in the tracker", {"labels": "teens, hours"})
        assert "done already" in (await thread.press("File in the tracker")).text

    assert [(issue["title"], issue["labels"]) for issue in filed] == [
        ("Open late on Fridays", ["teens", "hours"])
    ]
    assert "[Issue 7](https://tracker.example/7)" in thread.text
