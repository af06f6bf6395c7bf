"""`sessions`, `show` and the SQL views."""

import json

from panelist import method
from panelist.events import Deleted, Edited
from tests.archive.scenes import pitched, sql

VIEWS = ("sessions", "turns", "ideas", "votes", "calls")


def in_views(room):
    return json.dumps([sql(room, f"select * from {view}") for view in VIEWS])


async def test_sessions_are_listed_newest_first(room, cli, as_json):
    assert as_json("sessions") == []
    first = await pitched(room, "Free pizza", topic="First")
    second = await room.start("pitch", "Second")
    listed = [(row["id"], row["topic"], row["status"]) for row in as_json("sessions")]
    assert listed == [(second.id, "Second", "running"), (first.id, "First", "finished")]
    result = cli("sessions", "--limit", 1)
    assert (second.id in result.stdout, first.id in result.stdout) == (True, False)
    assert "older" in result.stderr


async def test_show_takes_the_start_of_an_id_and_has_what_the_session_printed(room, cli, as_json):
    thread = await pitched(room, "Free pizza")
    printed = json.loads(json.dumps((await thread.record()).to_json()))
    assert as_json("show", thread.id[:4].upper()).items() >= printed.items()
    assert "Bo #1\nFree pizza" in cli("show", thread.id).stdout
    for wrong in ("nothing", "", "%"):
        assert "There is no session" in cli("show", wrong, status=2).stderr


async def test_every_prompt_is_exactly_what_the_model_was_sent(room, model, cli, as_json):
    thread = await room.start(
        "pitch", "Café für 批评家?", files=[("brief.txt", b"Budget: small.\nStaff: two.")]
    )
    said = thread.message("No discounts")
    await room.send(said)
    await thread.enter("Free pizza 🍕", by="Bo")
    await thread.move_on()
    await room.send(Edited(said.id, thread.place, "Discounts are fine"))
    await thread.finish()
    sent = sorted((request.system, request.user) for request in model.requests)
    whole = as_json("show", thread.id, "--prompts")
    for calls in (whole["calls"], sql(room, "select * from calls")):
        assert sorted((call["system"], call["user"]) for call in calls) == sent
        assert all(call["reply"] and call["cost"] for call in calls)
    assert [persona["id"] for persona in whole["personas"]] == ["artist", "builder", "chair"]
    assert sent[0][1] in cli("show", thread.id, "--prompts").stdout


async def test_a_deleted_message_is_in_no_prompt_that_is_shown(room, model, cli):
    thread = await room.start("pitch")
    said = thread.message("Mind the otters")
    await room.send(said)
    await thread.finish()
    await room.send(Deleted(said.id, thread.place))
    assert model.prompts("otters")
    assert "otters" not in cli("show", thread.id, "--prompts").stdout + in_views(room)


async def test_a_sealed_entry_shows_nowhere(room, cli):
    thread = await room.start("contest")
    await thread.enter("A pangolin story", by="Cyrus")
    await thread.say("!stop")
    seen = [cli("export", thread.id, "--format", name).stdout for name in ("md", "json", "csv", "html")]
    for text in [*seen, cli("show", thread.id, "--backstage").stdout, in_views(room)]:
        assert "pangolin" not in text
        assert "Cyrus" not in text
    assert "sealed" in cli("show", thread.id, "--prompts", status=2).stderr


async def test_authors_voters_and_prompts_wait_for_the_reveal(room, cli, as_json):
    thread = await room.start("contest", reveal="host")
    await thread.enter("A story, signed Cyrus", by="Cyrus")
    await thread.move_on()
    await thread.choose("A", by="Dee")
    await thread.finish()

    def named():
        texts = (cli("export", thread.id, "--format", "json").stdout, in_views(room))
        return [name in text for text in texts for name in ("Cyrus", "Dee")]

    assert not any(named())
    assert sql(room, "select * from calls") == []
    assert sql(room, "select distinct speaker, created from turns where kind = 'draft'") == [
        {"speaker": "Anonymous", "created": None}
    ]
    await thread.press("Reveal authors")
    assert all(named())
    assert as_json("show", thread.id, "--prompts")["calls"]


async def test_the_views_agree_with_the_read_path(room, as_json):
    @method(panel=["artist"])
    async def quote(session):
        """Quote by reference, in every way."""
        note = await session.note("note", f"Inside: {session.topic.excerpt(2, 7).ref}")
        return f"{note.ref} / {session.topic.gist} / {session.topic.byline} / {note.ref}"

    await room.install(quote)
    voted = await room.start("pitch")
    await voted.enter("Free pizza\nLate hours", by="Bo")
    await voted.move_on()
    await voted.choose("#2", by="Dee")
    await voted.finish()
    await voted.say("!decide Try it")
    records = [
        await voted.record(),
        await room.run("contest", reveal="never"),
        await room.run("quote", "Żółta łódź"),
    ]
    for record in records:
        columns = ("id", "kind", "label", "speaker", "speaker_kind", "text", "about")
        rows = sql(room, "select * from turns where session = ? and id > 0", record.row.id)
        for row, turn in zip(rows, record.transcript(backstage=True), strict=True):
            assert [row[column] for column in columns] == [getattr(turn, column) for column in columns]
            assert (tuple(json.loads(row["parents"])), row["authors"]) == (
                turn.parents,
                ", ".join(turn.authors),
            )
        [row] = sql(room, "select topic, result, decision, tokens from sessions where id = ?", record.row.id)
        result = record.result()
        assert tuple(row.values()) == (record.topic, result["text"], result["decision"], record.usage.tokens)
    assert sql(room, "select text from ideas where people_votes = 1") == [{"text": "Late hours"}]
    [vote] = as_json("show", voted.id)["votes"]
    assert {"voter": "Dee", "kind": "person", "picks": ["#2"]} in vote["ballots"]
    assert "Dee" in sql(room, "select voters from votes where label = '#2'")[0]["voters"]


async def test_a_poll_is_kept_with_its_options(room, as_json):
    @method(panel=["artist"])
    async def survey(session):
        """Ask one question."""
        return str(await session.poll("poll", "Tea or coffee?", ["Tea", "Coffee"]))

    await room.install(survey)
    thread = await room.start("survey")
    await thread.choose("Coffee", by="Dee")
    await thread.finish()
    [vote] = as_json("show", thread.id)["votes"]
    assert [(option["label"], option["people"]) for option in vote["options"]] == [("Tea", 0), ("Coffee", 1)]
    assert vote["ballots"] == [{"voter": "Dee", "kind": "person", "picks": ["Coffee"]}]
    assert sql(room, "select label, voters from votes where people") == [{"label": "Coffee", "voters": "Dee"}]


async def test_no_view_or_export_shows_a_signature_or_a_judges_ballot_before_the_reveal(room, as_json):
    thread = await room.start("contest", reveal="host")
    await thread.enter("A poem\n— OLA", by="Ola Nordmann")
    await thread.finish()
    whole = as_json("show", thread.id)
    for turns in (sql(room, "select * from turns"), whole["turns"] + whole["backstage"]):
        assert "OLA" not in str(turns)
        assert "ballot" not in {turn["kind"] for turn in turns}
