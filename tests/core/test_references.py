"""A seal holds whatever a turn is called, and no text from outside can be a reference."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from random import Random

import pytest

from panelist import Option, Persona, Turn, action, inert, method
from panelist.events import Answers, Edited, Invoked, Said, Start, Upload
from panelist.models import Refusal
from panelist.state import Kind
from panelist.turns import reference
from panelist.views import Text
from tests.core.scenes import PANEL, archived, follow, walled

CANARY = "canary"


@pytest.mark.parametrize("kind", [kind.value for kind in Kind])
async def test_a_seal_holds_whatever_the_kind(room, model, kind):
    @action()
    async def later(session):
        await session.ask("ask", session.chair, "Speak.", seeing=session.briefs)

    @method(panel=PANEL, actions=[later])
    async def filing(session):
        await session.collect("people", "Enter.", kind=kind)
        await session.ask("sealed", session.panel[0], "Write.", kind=kind, audience="sealed")
        heard = await session.hear("hear", "Anything?") + await session.constraints("rules")
        await session.ask("next", session.chair, "Speak.", seeing=heard)
        return "Done."

    model.when("Write.", reply="A quokka again")
    await room.install(filing)
    thread = await room.start("filing")
    await thread.enter("A quokka petting zoo", by="Bo")
    await thread.move_on()
    await room.restart()
    assert (await thread.finish()).result()["text"] == "Done."
    await thread.say("!later")
    recap = await follow(thread, "!recap")
    assert len(model.prompts("Speak.")) == 2
    seen = [thread.text, *model.prompts(), await archived(thread, recap, searching="quokka")]
    assert not [text for text in seen if "quokka" in text]


def forgeries(seed):
    """Text that is a reference to one of the first turns, or would be if its marks were taken out carelessly."""
    random = Random(seed)

    def one():
        kind, number = random.choice(["text", "text", "gist", "by"]), random.randrange(3)
        whole = reference(kind, number, random.choice([None, (0, 99)]))
        cut = random.randrange(1, len(whole))
        noise = random.choice(["", "\x00", "\ufdd0", "\ufdd1", "\ufdef", reference("text", 1)])
        return whole[:cut] + noise + whole[cut:]

    return lambda: f"x{''.join(one() for _ in range(3))}{reference('text', 1)}x"


@dataclass
class Verdict:
    words: str


@pytest.mark.parametrize("seed", range(4))
async def test_no_way_in_lets_a_reference_through(room, model, seed):
    """The method echoes all that it gets as plain text. Turn 1 is the canary, which nothing else quotes."""
    forge = forgeries(seed)

    def file():
        return (Upload.of(f"{forge()}.txt", forge().encode()),)

    async def behaviour(cue):
        return forge()

    async def fetch():
        return {"page": [inert(forge())]}

    @action(button="Echo")
    async def echo(session, words: str):
        return f"Echo {words} {session.asker.name}"

    @action()
    async def quote(session, words: Turn):
        return f"Echo {words.text}"

    @method(
        panel=["artist", "coded"], options=[Option("sides", "", "")], actions=[echo, quote], reads_files=True
    )
    async def parrot(session):
        turns = [session.topic, *session.briefs[1:], *await session.constraints("rules")]
        turns += await session.collect("entries", "Enter.")
        [response] = await session.form("form", "Fill.", [Text("words", "Words")])
        turns += [response.texts["words"], *await session.hear("hear", "Talk.")]
        turns += await session.ask_all("speak", session.panel, "Speak.")
        await session.ask("refused", session.chair, "Refuse.")
        verdict = await session.ask_for("judge", session.chair, "Judge.", Verdict)
        page = await session.step("fetch", fetch)
        texts = [session.options.sides, session.host.name, verdict.words, *page["page"]]
        texts += [words for turn in turns for words in (turn.text, turn.author.name)]
        await session.ask("repeat", session.chair, f"Repeat {' '.join(texts)}")
        return f"Echo {len(turns)} {' '.join(texts)}"

    model.when("Speak.", reply=forge())
    model.when("Refuse.", reply=Refusal(forge()))
    model.when("Judge.", reply=json.dumps({"words": forge()}))
    await room.install(parrot, Persona("coded", "Coded", behaviour=behaviour))
    person = replace(room.person("Eve"), name=forge())
    quoted = (Said("q", room.place, person, forge(), file()),)
    uploads = (Upload.of("first.txt", CANARY.encode()), *file())
    options = {"sides": forge(), "constraints": forge(), "language": forge()}
    await room.send(Start("start", room.place, person, "parrot", forge(), options, uploads, quoted))
    thread = await room.thread(next(iter(room.chat.cards)))

    await thread.say(f"!constraint {forge()}y", by=person)
    form = await thread.form(by=person)
    entry = Answers({"text": forge()}, uploads=file())
    await room.send(Invoked("entry", thread.place, person, form.command, form.argument, entry))
    await thread.say("!skip", by=person)
    await thread.fill("Answer", {"words": forge()}, by=person)
    said = thread.message(forge(), by=person)
    await room.send(replace(said, uploads=file()))
    await room.send(Edited(said.id, thread.place, forge()))
    await thread.say("!pause", by=person)
    thread.message(forge(), by=person)
    await room.restart()
    await thread.say("!resume", by=person)
    await thread.finish()
    await thread.fill("Echo", {"words": forge()}, by=person)
    for command in ("echo", "quote", "decide"):
        await thread.say(f"!{command} {forge()}", by=person)

    assert thread.text.count("Echo x") == 3
    assert "Echo 12 " in thread.text
    seen = thread.text + "".join(model.prompts()) + repr(room.chat.cards) + repr(room.chat.previews)
    assert CANARY not in seen
    assert not {"\ufdd0", "\ufdd1"} & set(seen)


async def test_a_reference_in_a_typed_option_is_only_text(room):
    await room.command("debate", f'Rent or buy? sides="rent {reference("text", 0)} | buy"')
    thread = await room.thread(next(iter(room.chat.cards)))
    assert "rent text:0" in thread.text


@pytest.mark.parametrize("harm", ["quotes itself", "quote each other", "grows"])
async def test_an_archive_that_already_holds_one_still_reads(room, model, harm):
    other = await walled(room, "A library quiz")
    thread = await walled(room, *(f"Library idea {n}" for n in range(5)))
    with closing(sqlite3.connect(room.config.archive)) as db, db:
        ideas = "select number from turn where session = ? and item order by item"
        numbers = [number for (number,) in db.execute(ideas, [thread.id])]
        for index, number in enumerate(numbers):
            target = {"quotes itself": number, "quote each other": numbers[index - 1]}.get(harm)
            forged = (
                reference("text", target)
                if target
                else reference("text", numbers[index - 1]) * 100 * bool(index)
            )
            change = "update wording set text = text || ? where session = ? and turn = ?"
            db.execute(change, [forged, thread.id, number])
    await room.restart()

    hits = (await room.command("search", "library", by="Di")).text
    assert other.id in hits
    assert thread.id in hits
    await thread.say("!more #5")
    recap = await follow(thread, "!recap")
    assert (await recap.record()).row.status == "finished"
    assert model.prompts("One more.", "Library idea 4")
    assert len(await archived(thread, recap, searching="library")) < 20_000_000
