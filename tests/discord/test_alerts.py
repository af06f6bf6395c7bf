import pytest

from panelist.errors import PlatformError
from panelist.events import Said

TEXT = "Your turn in [the thread](https://discord.com/channels/1/2). @everyone <@123>"


@pytest.fixture
def alert(seam, home, maya):
    post = seam.post(TEXT, deadline=1_800_000_000)
    return lambda openly=False, to=maya: seam.platform.alert(home.place, str(to.id), post, openly=openly)


async def test_an_alert_comes_once_by_dm_through_a_lost_reply_and_a_restart(
    discord, idle_seam, general, maya
):
    place, post = idle_seam.place(discord.thread(general, "T")), idle_seam.post(TEXT, deadline=1_800_000_000)
    async with idle_seam.running() as seam:
        discord.faults.next("POST /channels/*/messages", "dropped")
        with pytest.raises(PlatformError):
            await seam.platform.alert(place, str(maya.id), post, openly=True)
    discord.world._nonces.clear()  # Discord remembers one for only a few minutes.
    async with idle_seam.running() as seam:
        await seam.platform.alert(place, str(maya.id), post, openly=True)
    [message] = discord.read(maya.dm)
    assert message.text == f"🔔 {TEXT}\nCloses <t:1800000000:f> (<t:1800000000:R>)"
    assert discord.read(int(place.thread)) == []


async def test_closed_dms_mean_a_mention_only_when_openly_and_only_of_that_person(discord, home, maya, alert):
    ola = discord.person("ola")
    for person in (maya, ola):
        person.close_dms()
    await alert()
    assert discord.read(home.thread) == []
    for person in (maya, maya, ola):
        await alert(openly=True, to=person)
    stored = [discord.backend.get_message(home.thread, seen.id) for seen in discord.read(home.thread)]
    assert [(m.ping_user_ids, m.mention_everyone) for m in stored] == [
        ([maya.id], False),
        ([ola.id], False),
    ]
    assert discord.violations == [f"POST /channels/{home.thread}/messages: this could ping someone"] * 2
    discord.violations.clear()


async def test_a_passing_fault_is_no_reason_to_mention(discord, home, alert):
    discord.faults.next("POST /channels/*/messages", "unavailable")
    with pytest.raises(PlatformError):
        await alert(openly=True)
    assert discord.read(home.thread) == []


@pytest.mark.parametrize("person", ["404404404404404404", "not-an-id"])
async def test_someone_unknown_is_no_error(discord, seam, home, person):
    await seam.platform.alert(home.place, person, seam.post(TEXT), openly=False)
    assert discord.read(home.thread) == []


@pytest.mark.parametrize(("text", "as_reply"), [("brainstorm is too late for me", False), ("thanks", True)])
async def test_an_answer_to_an_alert_does_not_reach_the_core(discord, seam, maya, alert, text, as_reply):
    await alert()
    maya.say(maya.dm, text, reply_to=discord.read(maya.dm)[0].id if as_reply else None)
    await discord.until(lambda: "follow its link" in discord.read(maya.dm)[-1].text)
    maya.say(maya.dm, "!brainstorm lunch", reply_to=discord.read(maya.dm)[0].id)
    await seam.heard()
    assert [event.text for event in seam.events if isinstance(event, Said)] == ["!brainstorm lunch"]


async def test_catching_up_leaves_out_a_reply_to_an_alert(discord, seam, maya, alert):
    await alert()
    maya.say(maya.dm, "thanks", reply_to=discord.read(maya.dm)[0].id)
    maya.say(maya.dm, "an idea")
    assert [said.text for said in await seam.platform.history(seam.place(maya.dm), 0)] == ["an idea"]


async def test_a_day_after_an_alert_a_methods_name_is_a_request_again(discord, seam, maya, alert):
    await alert()
    discord.backend.advance_clock(25 * 3600)
    maya.say(maya.dm, "brainstorm lunch")
    assert (await seam.heard()).text == "brainstorm lunch"


async def test_a_reply_to_an_alert_about_a_session_in_that_dm_is_for_the_panel(discord, seam, maya):
    await seam.platform.alert(seam.place(maya.dm), str(maya.id), seam.post(TEXT), openly=True)
    maya.say(maya.dm, "soup", reply_to=discord.read(maya.dm)[0].id)
    assert (await seam.heard()).text == "soup"


async def test_a_long_alert_has_one_bell_and_a_reply_to_its_end_is_still_a_reply_to_it(
    discord, seam, home, maya
):
    await seam.platform.alert(home.place, str(maya.id), seam.post("A point.\n\n" * 300), openly=False)
    first, last = discord.read(maya.dm)
    assert (first.text[0], last.text[:8]) == ("🔔", "A point.")
    maya.say(maya.dm, "thanks", reply_to=last.id)
    await discord.until(lambda: "follow its link" in discord.read(maya.dm)[-1].text)
