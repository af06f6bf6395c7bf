"""A plugin's private notices and forms, through the whole of Panelist."""

import time

import pytest

from panelist.events import Place
from panelist.views import Button, Card
from tests.platforms import desk as plugin


class Desk:
    """A card whose button asks for the plugin's tools."""

    def __init__(self, office, card):
        self.office, self.card, self.maya = office, card, office.maya
        self.plugin = office.app.router.commands["desk"].run.__self__
        self.place = Place("slack", "T0HOME", office.channel.id, card.ts)

    async def answer(self, action, words):
        """The private reply with these words, left open if it is a modal."""
        await action

        def found():
            seen = [self.maya.modal, *self.maya.whispers, *self.maya.direct.messages]
            return next((one for one in seen if one and words in one.text), None)

        return await self.office.until(found)

    async def tools(self, button="Desk"):
        return await self.answer(self.maya.press(self.card, button), "Your tools.")

    async def after_twenty_seconds(self, action, *, closing=False):
        """The action returns once it is acknowledged. Only then does the plugin answer."""
        self.plugin.ready.clear()
        heard = len(self.plugin.events)
        await action
        await self.office.until(lambda: self.plugin.events[heard:])
        if closing:
            await self.office.until(lambda: self.maya.modal and "One moment" in self.maya.modal.text)
            self.maya.close()
        for trigger in self.office.slack.workspace.triggers.values():
            trigger.issued -= 20
        self.plugin.ready.set()


@pytest.fixture
async def desk(office):
    plugin.install(office.config.home)
    await office.restart()
    ballots = [
        Button(f"Ballot {n}", "desk", f"ballot {n} 300 {most}", opens_form=True)
        for n, most in ((10, 10), (25, 3))
    ]
    buttons = (Button("Desk", "desk"), Button("Desk or form", "desk", opens_form=True), *ballots)
    card = Card("s", "Desk", "", "", (), "running", "", "", None, "", buttons, time.time())
    await office.platform.open(Place("slack", "T0HOME", office.channel.id), card, again=False)
    desk = Desk(office, office.channel.messages[0])
    yield desk
    assert {event.place for event in desk.plugin.events} == {desk.place}
    assert all(reply.user == office.maya.id for reply in desk.card.replies), "An answer was public."


@pytest.mark.parametrize("way", ["card", "typed", "dm"])
async def test_a_notice_has_twelve_buttons_and_a_file_and_its_presses_know_the_thread(office, desk, way):
    maya = office.maya
    if way == "card":
        notice = await desk.tools()
    else:
        office.slack.faults.plan("chat.postEphemeral", *["unavailable"] * (4 if way == "dm" else 0))
        notice = await desk.answer(maya.say(desk.card, "@Panelist desk"), "Your tools.")
        assert (notice.channel is maya.direct) == (way == "dm")
    assert list(notice.buttons) == plugin.LABELS
    assert maya.downloads == {"held.txt": b"Two entries are held."}
    await desk.answer(maya.press(notice, "Tool 11"), "Pressed 11.")
    await maya.press(notice, "Tool 12")
    await desk.answer(maya.submit({"Note 12": "soup"}), "Noted soup.")


async def test_a_file_that_cannot_be_sent_costs_neither_the_words_nor_the_buttons(office, desk):
    office.slack.workspace.scopes.remove("files:write")
    notice = await desk.tools()
    assert ("lacks the files:write scope" in notice.text, list(notice.buttons)) == (True, plugin.LABELS)


@pytest.mark.parametrize("slow", [False, True], ids=["at once", "slowly"])
async def test_a_forms_answer_leads_to_another_form(office, desk, slow):
    maya, last = office.maya, await desk.tools()
    for button, field, note in (("Tool 2", "Note 2", "soup"), ("Another", "Note 102", "hats")):
        await maya.press(last, button)
        await office.until(lambda field=field: maya.modal and field in maya.modal.fields)
        action = maya.submit({field: note})
        last = await desk.answer(desk.after_twenty_seconds(action) if slow else action, f"Noted {note}.")
    assert list(last.buttons) == ["Another"]


async def test_a_slow_answer_to_a_press_arrives_in_private(office, desk):
    notice = await desk.tools()
    answer = await desk.answer(desk.after_twenty_seconds(office.maya.press(notice, "Tool 1")), "Pressed 1.")
    assert answer.ephemeral


@pytest.mark.parametrize("by", ["press", "submission"])
async def test_a_slow_answer_arrives_though_the_person_closed_the_modal(office, desk, by):
    maya = office.maya
    if by == "press":
        action, words = maya.press(desk.card, "Desk or form"), "Your tools."
    else:
        await maya.press(await desk.tools(), "Tool 2")
        await maya.form()
        action, words = maya.submit({"Note 2": "soup"}), "Noted soup."
    assert (await desk.answer(desk.after_twenty_seconds(action, closing=True), words)).ephemeral


async def test_a_slow_press_inside_a_modal_says_to_wait(office, desk):
    maya = office.maya
    for button, words in (("Desk or form", "Your tools."), ("Tool 1", "Pressed 1.")):
        desk.plugin.ready.clear()
        await desk.answer(maya.press(maya.modal or desk.card, button), "One moment")
        desk.plugin.ready.set()
        await office.until(lambda words=words: words in maya.modal.text)


@pytest.mark.parametrize(("count", "most"), [(10, 10), (25, 3)])
async def test_a_ballot_is_written_out_whole_and_in_order_above_its_menu(office, desk, count, most):
    await office.maya.press(desk.card, f"Ballot {count}")
    form, ideas = await office.maya.form(), plugin.ideas(count, 300)
    assert list(filter(None, form.text.splitlines())) == [*ideas, "Best"]
    options = form.fields["Best"]["element"]["options"]
    assert [option["text"]["text"][:70] for option in options] == [idea[:70] for idea in ideas]
    labels = [idea.split()[0] for idea in ideas[:most]]
    await desk.answer(
        office.maya.submit({"Best": [f"={label}" for label in labels]}), f"Chose {' '.join(labels)}."
    )
