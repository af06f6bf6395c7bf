"""Whole sessions, over both transports, with only the manifest's scopes."""

import json
import shutil

import pytest

from tests.methods.frames import framed

pytestmark = pytest.mark.parametrize("transport", ["socket", "http"])


async def arrive(office, prompt, *people):
    for person in people:
        await person.press(prompt, next(iter(prompt.buttons)))
    return [await person.form() for person in people]


def options(form, field):
    return [option["text"]["text"] for option in form.fields[field]["element"]["options"]]


async def test_brainstorm_with_three_people_entering_ideas_privately_and_then_voting(office):
    people = maya, noor, omar = office.maya, office.noor, office.omar
    ideas = {maya: "Gift a month of walrus", noor: "Shared pelican checklist", omar: "An ocelot <!channel>"}
    office.model.when("Frame this question", reply=framed())
    card = await office.start()
    entering = await office.prompt(card)
    await arrive(office, entering, *people)
    for person in (maya, noor):
        assert "sealed" in (await office.told(person, person.submit({"text": ideas[person]}))).text
    await office.until(lambda: "2 answered" in card.text)
    assert not any(secret in office.channel.text for secret in ("walrus", "pelican", "Noor"))
    await office.told(omar, omar.submit({"text": ideas[omar]}))

    voting = await office.move_on(card, entering)
    ballots = await arrive(office, voting, *people)
    assert not any("pelican" in label for label in options(ballots[1], next(iter(ballots[1].fields))))
    for person, pick in ((maya, "pelican"), (omar, "pelican"), (noor, "walrus")):
        assert "choice is in" in (await office.told(person, person.submit({"picks": [pick]}))).text
    await office.finish(card)

    result = card.replies[-1]
    assert "pelican" in result.text.splitlines()[0]
    assert "People: 3 voted" in result.text
    icons = {m.speaker: m.extra["icons"] for m in card.replies if "icons" in m.extra}
    assert icons["Usher"] == {"emoji": ":seedling:"}
    assert len(icons) == 4
    assert not [prompt for person in people for prompt in office.model.prompts(person.id)]
    assert office.channel.messages == [card]

    await maya.press(result, next(label for label in result.buttons if "Debate" in label))
    await office.until(lambda: any(m.key.startswith("card/") for m in card.replies))
    assert "pelican" in next(m for m in card.replies if m.key.startswith("card/")).text


async def test_debate_with_a_person_who_takes_a_side(office):
    noor = office.noor
    card = await office.start('debate Rent or buy the office? sides="rent | buy" rounds=2')
    joining = await office.prompt(card)
    await office.fill(noor, joining, {"picks": "buy"})
    opening = await office.move_on(card, joining)
    await office.fill(noor, opening, {"text": "Landlords raise the narwhal every year."})
    floor = await office.prompt(card, after=opening)
    remark = await noor.say(floor, "And we can sublet.")
    await office.until(lambda: remark.reactions)
    record = await office.finish(card)
    assert office.model.prompts("narwhal")
    assert {"Economist", "Skeptic"} <= {message.speaker for message in card.replies}
    assert "And we can sublet." in [record.text(n) for n in record.turns]
    assert "Side" in card.replies[-1].text


async def test_review_with_an_uploaded_entry_that_stays_anonymous_until_the_vote(office):
    noor, omar = office.noor, office.omar
    card = await office.start("review A story about a lighthouse rounds=2")
    entering = await office.prompt(card)
    await office.fill(noor, entering, {"file": {"noor-story.md": b"The keeper fed a **quokka**."}})
    reviewing = await office.move_on(card, entering)
    assert "The keeper fed a quokka." in office.channel.text
    await office.fill(omar, reviewing, {"about": "quokka", "text": "More about the lamp."})
    revising = await office.move_on(card, reviewing)
    await office.fill(noor, revising, {"text": "The keeper lit the lamp for a quokka."})
    voting = await office.prompt(card, after=revising)
    assert "More about the lamp." in office.channel.text
    assert not any(name in office.channel.text.casefold() for name in ("noor", "omar"))
    await office.fill(omar, voting, {"picks": "quokka"})
    await office.finish(card)
    assert "quokka" in card.replies[-1].text
    assert "Noor" in office.channel.text


async def test_critique_of_an_uploaded_file_and_a_private_export(office):
    noor = office.noor
    office.model.when("your feedback, as the reader", reply='2/5. "open a shop in Leeds" names no budget.')
    plan = {"plan.md": "\ufeff# Plan\r\n\r\nWe will open a shop in Leeds.\r\n".encode()}
    asked = await office.maya.say(office.channel, "@Panelist critique", plan)
    await office.until(lambda: asked.reactions)
    card = office.channel.messages[-1]
    await office.fill(noor, await office.prompt(card), {"text": "4/5. Why Leeds?"})
    await office.finish(card)
    assert len(office.model.prompts("We will open a shop in Leeds.", "your feedback, as the reader")) == 3
    assert "Quotations found in the text: 3 of 3." in card.replies[-1].text

    told = await office.told(noor, noor.press(card, "Export"))
    assert "direct message" in told.text
    await office.told(noor, noor.press(told, "JSON"))
    page, data = noor.downloads.values()
    assert b"Why Leeds?" in page
    assert json.loads(data)["status"] == "finished"
    assert not any("files" in m.extra for m in office.channel.by_ts.values() if m is not asked)


async def test_the_example_plugin_runs_with_no_change_to_the_core(office, pytestconfig):
    plugins = office.config.home / "plugins"
    plugins.mkdir(parents=True, exist_ok=True)
    shutil.copy(pytestconfig.rootpath / "plugins/examples/premortem/panelist_premortem.py", plugins)
    await office.restart()
    office.model.when("never happens", reply="Pair someone with her.")
    card = await office.start("premortem Launch in May")
    naming = await office.prompt(card)
    await office.fill(office.noor, naming, {"text": "Our one engineer left"}, button="Name a cause")
    await office.fill(office.omar, await office.move_on(card, naming), {"picks": "engineer"})
    await office.finish(card)
    assert "cause: Our one engineer left\n\nThis week: Pair someone with her." in card.replies[-1].text
    assert "Noor" not in office.channel.text
