"""Sessions that 0.1.0 left open carry on. Only the public API and the test kit are used here."""

import json
import lzma
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from panelist.events import Answers
from panelist.views import Form, Notice
from tests.releases.reopen import fingerprint, reopen

FOLDER = Path(__file__).parent / "0.1.0"
SCENES = json.loads((FOLDER / "sessions.json").read_text(encoding="utf-8"))
LATE_ENTRY = "Paint the doors orange"


def scenes(*keys):
    """Run a test on every scene, or on those that have any of these."""
    names = [name for name, scene in SCENES.items() if not keys or any(scene[key] for key in keys)]
    assert names
    return pytest.mark.parametrize("name", names)


@cache
def archive():
    return lzma.decompress((FOLDER / "sessions.db.xz").read_bytes())


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "panelist.db").write_bytes(archive())
    return lambda name, **how: reopen(name, SCENES[name], tmp_path / "home", **how)


def refused(reply):
    return isinstance(reply, Notice) and reply.error


def peoples_votes(record):
    """By label, over all of a session's votes and polls."""
    votes = Counter()
    for turn in record.transcript(backstage=True):
        for entry in turn.data["entries"] if turn.kind == "tally" else ():
            votes[entry["label"].partition(":")[0]] += entry["people"]
    return +votes


async def check_outcome(old, *, entries=(), ballots=(), named=True):
    """The session has finished, with all that it held and all that was added since."""
    scene, record = old.scene, await old.thread.record()
    assert record.row.status == "finished", record.to_json()["reason"]
    assert record.result()["text"]

    turns = record.transcript(backstage=True)
    for author, text in [*scene["entries"], *entries]:
        credited = [turn.authors for turn in turns if turn.text == text]
        assert credited == [(author if named else "Anonymous",)], text
    assert peoples_votes(record) == Counter([*scene["ballots"], *ballots])

    said = [turn for turn in record.transcript() if turn.speaker_kind != "bot"]
    for turn, (label, opening) in zip(said[: len(scene["transcript"])], scene["transcript"], strict=True):
        assert (turn.label, turn.text[: len(opening)]) == (label, opening)

    keys = [post.key for post in old.thread.posts]
    assert len(keys) == len(set(keys)), "A post was sent twice."
    assert not set(map(fingerprint, old.room.model.requests)) & set(scene["saved_calls"])


@scenes()
async def test_it_finishes_with_all_that_it_held_and_repeats_no_saved_call(name, opened):
    async with opened(name) as old:
        await old.carry_on()
        await check_outcome(old, named=not old.on_card("Reveal authors"))
        # The count catches a call that is repeated in new words.
        assert len(old.room.model.requests) <= old.scene["calls_left"]
        if lost := old.scene["lost_post"]:
            assert lost in [post.key for post in old.thread.posts]


@scenes("sealed", "unnamed")
async def test_nothing_sealed_shows_early(name, opened):
    # With the model held up, a session that was left in mid-call stays short of its next reveal.
    async with opened(name, model_hangs=True) as old:
        room, scene = old.room, old.scene
        if old.on_card("Resume"):
            await old.press("Resume")
        record = await old.thread.record()
        exports = [await old.invoke("export", f"{scene['id']} {ending}") for ending in ("json", "html")]
        seen = [
            old.thread.text,
            repr([*room.chat.cards[scene["id"]], *room.chat.previews]),
            json.dumps(record.to_json(backstage=True), ensure_ascii=False),
            *(export.files[0].data.decode() for export in exports),
            *room.model.prompts(),
        ]
        if form := scene["form"]:
            seen.append(repr(await old.invoke(form["command"], form["argument"], by=form["by"])))

        assert record.keeps_secrets
        for secret in [*scene["sealed"], *scene["unnamed"]]:
            assert not [text for text in seen if secret in text], secret
        for words in scene["sealed"]:
            assert scene["id"] not in (await old.invoke("search", words)).text
        assert scene["id"] in (await old.invoke("search", record.topic)).text


@scenes("form")
async def test_the_old_button_and_a_form_left_open_still_take_an_answer(name, opened):
    async with opened(name) as old:
        form = old.scene["form"]
        label, command, argument = old.scene["card"][0]
        assert isinstance(await old.press(label, by=form["by"]), Form)
        for stale in old.buttons:
            if stale.command in (command, "skip") and stale.argument != argument:
                assert isinstance(await old.invoke(stale.command, stale.argument), Notice), stale

        texts = dict.fromkeys(form["texts"], LATE_ENTRY)
        answers = Answers(texts, {field: (value,) for field, (value, _) in form["choices"].items()})
        reply = await old.invoke(form["command"], form["argument"], by=form["by"], answers=answers)
        assert not refused(reply)
        assert not isinstance(reply, Form), reply
        await old.thread.finish()

        if texts:
            await check_outcome(old, entries=[(form["by"], LATE_ENTRY)])
        else:
            [shown] = (shown for _, shown in form["choices"].values())
            counted = peoples_votes(await old.thread.record())
            [picked] = (label for label in counted if f"{shown} ".replace(":", " ").startswith(f"{label} "))
            await check_outcome(old, ballots=[picked])


@pytest.mark.parametrize("name", [name for name in SCENES if name.endswith(("-floor", "-objection"))])
async def test_an_open_floor_still_hears_people(name, opened):
    async with opened(name) as old:
        await old.thread.say(LATE_ENTRY, by="Priya")
        await old.thread.finish()
        await check_outcome(old, entries=[("Priya", LATE_ENTRY)])
        assert old.room.model.prompts(LATE_ENTRY)


@pytest.mark.parametrize("name", ["brainstorm-ideas", "brainstorm-vote", "review-revisions"])
async def test_a_deadline_that_passed_during_the_upgrade_loses_nothing(name, opened):
    async with opened(name, down_for=86_400) as old:
        assert len(old.thread.posts) > len(old.scene["posts"])
        await old.thread.finish()
        await check_outcome(old)


@pytest.mark.parametrize("name", ["brainstorm-vote", "small-vote"])
async def test_the_idea_that_people_voted_for_wins(name, opened):
    async with opened(name) as old:
        await old.press("Move on")
        result = (await old.thread.record()).result()
        assert result["items"][0]["label"] == "#6"
        assert {text for _, text in old.scene["entries"]} <= {item["text"] for item in result["items"]}


async def test_a_ballot_cast_before_the_upgrade_can_be_changed(opened):
    async with opened("brainstorm-vote") as old:
        await old.thread.choose("#2", by="Kimiko")
        assert peoples_votes(await old.thread.finish()) == {"#1": 1, "#2": 1, "#3": 1, "#6": 2}


@pytest.mark.parametrize("name", ["post-not-sent", "post-without-receipt"])
async def test_a_post_that_was_on_its_way_arrives_once(name, opened):
    async with opened(name) as old:
        assert old.thread.text.count("Lend out telescopes") == 1


async def test_a_paused_session_stays_paused(opened):
    async with opened("paused-ideas", down_for=86_400) as old:
        assert (await old.thread.record()).row.status == "paused"
        assert not old.room.model.requests


@pytest.mark.parametrize(
    ("label", "status"), [("Pause", "paused"), ("Stop", "stopped"), ("Wrap up", "finished")]
)
async def test_the_old_controls_work_for_the_host_alone(label, status, opened):
    async with opened("brainstorm-vote") as old:
        assert refused(await old.press(label, by="Ola"))
        await old.press(label)
        assert (await old.thread.record()).row.status == status


async def test_a_generated_panel_is_kept_and_can_be_saved(opened):
    async with opened("auto-ideas") as old:
        panel = (await old.thread.record()).panel
        await old.carry_on()
        assert all(old.room.model.prompts(persona.name) for persona in panel)
        [save] = (button for button in old.buttons if button.label == "Save these personas")
        admin = replace(old.room.person("Maya"), admin=True)
        assert not refused(await old.invoke(save.command, save.argument, by=admin))
        later = await old.room.start(
            "ask", "Why?", place=replace(old.thread.place, thread=""), panel=panel[0].id
        )
        assert [persona.name for persona in (await later.record()).panel] == [panel[0].name]


@pytest.mark.parametrize(("label", "method"), [("Debate #6", "debate"), ("Make a plan", "synthesize")])
async def test_a_finished_brainstorms_buttons_start_a_follow_up(label, method, opened):
    async with opened("brainstorm-finished") as old:
        winner = (await old.thread.record()).result()["items"][0]
        await old.press(label)
        record = (await (await old.thread.latest()).finish()).to_json()
        assert (record["method"], record["parent"], record["status"]) == (method, old.thread.id, "finished")
        assert record["topic"] == winner["text"]


async def test_a_finished_brainstorm_can_be_decided_exported_and_asked_about(opened):
    async with opened("brainstorm-finished") as old:
        assert isinstance(await old.press("Record decision"), Form)
        await old.invoke("decide", old.thread.id, answers=Answers({"decision": "Try it in May"}))
        assert (await old.thread.record()).result()["decision"] == "Try it in May"
        assert "Keep beehives upstairs" in (await old.press("Export")).files[0].data.decode()
        await old.thread.say("Artist, what about #3?")
        assert old.room.model.prompts("what about #3?", "Keep beehives upstairs")


async def test_an_open_follow_up_keeps_what_it_follows(opened):
    async with opened("follow-up") as old:
        parent = await (await old.room.thread(old.scene["parent"])).record()
        assert (await old.carry_on()).topic == parent.result()["items"][0]["text"]
        assert old.room.model.prompts(parent.topic)


async def test_the_old_button_reveals_the_authors(opened):
    async with opened("review-unrevealed") as old:
        await old.press("Reveal authors")
        assert not (await old.thread.record()).keeps_secrets
        await check_outcome(old)
