import time

import pytest

from panelist.errors import PlatformError
from panelist.events import Place
from panelist.testing.slack import blockkit
from panelist.views import Card, Post

TEXT = "Your turn in [the thread](https://example.slack.com/archives/C1/p2). <!channel> <@U0123>"


@pytest.fixture
async def alert(office):
    card = Card("s", "Brainstorm", "lunch", "Maya", (), "running", "", "", None, "", created=time.time())
    opened = await office.platform.open(Place("slack", "T0HOME", office.channel.id), card, again=False)
    post = Post("turn", TEXT, deadline=1_800_000_000, created=time.time())

    def send(to=office.maya.id, openly=False):
        return office.platform.alert(opened.place, to, post, openly=openly)

    return send


def thread(office):
    return office.channel.messages[0].replies


async def test_an_alert_comes_once_by_dm_through_a_lost_reply_and_a_restart(office, alert):
    office.slack.faults.plan("chat.postMessage", "lost")
    with pytest.raises(PlatformError):
        await alert(openly=True)
    await office.restart()
    await alert(openly=True)
    [message] = office.maya.direct.messages
    nodes = {node["type"]: node for node in blockkit.walk(message.blocks)}
    assert (nodes["link"]["text"], nodes["date"]["timestamp"]) == ("the thread", 1_800_000_000)
    assert thread(office) == []


@pytest.mark.parametrize("why", ["outsider", "no scope", "no tab"])
async def test_with_no_dm_there_is_a_mention_only_when_openly_and_only_of_that_person(office, alert, why):
    person, space = office.slack.person("Ola", outsider=why == "outsider"), office.slack.workspace
    if why == "no scope":
        space.scopes.remove("im:write")
    space.manifest["features"]["app_home"]["messages_tab_enabled"] = why != "no tab"
    await alert(person.id)
    assert thread(office) == []
    for _ in range(2):
        await alert(person.id, openly=True)
    [message] = thread(office)
    assert "Your turn" in message.text
    assert office.slack.pings == [f"<@{person.id}>", str({"type": "user", "user_id": person.id})]
    office.slack.pings.clear()


async def test_someone_who_cannot_be_reached_at_all_is_no_error(office, alert):
    office.channel.archived = True
    await alert("U0GONE", openly=True)
    assert thread(office) == []


@pytest.mark.parametrize("in_thread", [False, True])
async def test_an_answer_to_an_alert_starts_no_session_unless_it_is_marked(office, alert, in_thread):
    await alert()
    maya, [message] = office.maya, office.maya.direct.messages
    where = message if in_thread else maya.direct
    told = await office.told(maya, maya.say(where, "brainstorm is too late for me"))
    assert "follow its link" in told.text
    await maya.say(where, "!brainstorm lunch")
    [card] = await office.until(lambda: [m for m in maya.direct.by_ts.values() if m.key.startswith("card/")])
    assert "lunch" in card.text
