from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelist import method
from panelist.archive import search as searching
from panelist.events import Deleted, Edited, Place
from panelist_storage import index
from panelist_storage.words import located, words
from tests.archive.scenes import command, pitched, sql

FINDS = {
    "Un CAFÉ près de l'école": ["cafe", "ECOLE", "cafe\u0301", "l’école"],
    "Zażółć gęślą jaźń w Łodzi": ["zazolc", "LODZI"],
    "Die Straße der Bücher": ["STRASSE", "bucher"],
    "Ёлка и ΟΔΌΣ": ["елка", "οδος"],
    "邀请队友一起使用产品": ["队友", "邀", "一起使用"],
    "これは重要なデータです": ["重要", "データ", "ﾃﾞｰﾀ"],
    "ห้องสมุดเปิดตอนกลางคืน": ["สมุด"],
    "도서관에서 만나요": ["도서관"],
    "किताबें पढ़ना": ["किताबें"],
    "مَكْتَبَة كبيرة": ["مكتبة"],
    "Inviting teammates 🌱 is NOT (really) a C++ job": [
        "invite teammate",
        "🌱",
        "NOT",
        '"not really"',
        "(really",
        "c++ job*",
        'job"',
        "-job",
    ],
}
MISSES = [
    "友队",
    '"really not"',
    "cafe zebra",
    "cafe OR zebra",
    "words:cafe",
    "'; drop table turn; --",
    "*",
    '"',
    "",
]


async def test_case_accents_punctuation_and_script_do_not_matter(room, as_json):
    thread = await pitched(room, *FINDS)
    for idea, queries in FINDS.items():
        for query in queries:
            hits = [(hit["id"], hit["snippet"]) for hit in as_json("search", query) if hit["kind"] == "idea"]
            assert hits == [(thread.id, idea)], query
    for query in MISSES:
        assert as_json("search", query) == [], query


@given(st.text(), st.text())
@settings(derandomize=True, max_examples=150, deadline=None)
def test_any_text_is_a_query_and_finds_itself(text, other):
    own, _ = index.highlights(text, [text, other])
    assert bool(own) == bool(words(text))
    assert all(0 <= word.start < word.stop <= len(text) for word in located(text))


async def test_a_hit_has_a_snippet_round_the_match_and_a_link(room, cli):
    thread = await pitched(room, f"{'Before this. ' * 40}A pangolin mascot. {'After that. ' * 40}")
    output = cli("search", "pangolins").stdout
    [line] = (line for line in output.splitlines() if "pangolin" in line)
    assert line.startswith("  Bo #1: …")
    assert line.endswith("…")
    assert len(line) < 180
    assert (await thread.record()).row.url in output
    assert "**pangolin**" in (await command(room, "search", "pangolin")).text


async def test_one_session_does_not_crowd_out_the_others(room, as_json):
    old = await pitched(room, "One otter")
    await room.advance(60)
    new = await pitched(room, *(f"Otter number {n}" for n in range(10)))
    assert [hit["id"] for hit in as_json("search", "otter", "--limit", 3)] == [new.id, new.id, old.id]


async def test_a_sealed_entry_is_found_only_once_it_is_published(room, as_json):
    thread = await room.start("pitch")
    await thread.enter("A pangolin mascot", by="Bo")
    assert as_json("search", "pangolin") == []
    assert sql(room, "select * from search('pangolin')") == []
    await thread.finish()
    assert [hit["speaker"] for hit in as_json("search", "pangolin")] == ["Bo"]


async def test_edits_and_deletions_are_followed(room, as_json):
    thread = await room.start("pitch")
    said = thread.message("Mind the otters")
    await room.send(said)
    await room.send(Edited(said.id, thread.place, "Mind the herons"))
    assert (len(as_json("search", "otters")), len(as_json("search", "herons"))) == (0, 1)
    await room.send(Deleted(said.id, thread.place))
    assert sql(room, "select * from search('herons')") == []


async def test_neither_a_hit_nor_its_order_names_a_hidden_author(room, as_json):
    thread = await room.start("contest", reveal="never", seed=3)
    names = ["Bo", "Cyrus", "Dee", "Eli", "Fay"]
    for name in names:
        await thread.enter(f"An otter story, by {name}", by=name)
    await thread.finish()
    hits = as_json("search", "otter")
    assert {(hit["speaker"], hit["snippet"]) for hit in hits} == {("Anonymous", "An otter story, by [name]")}
    assert [hit["label"] for hit in hits] == sorted((hit["label"] for hit in hits), reverse=True)
    assert len(hits) == len(names)
    assert as_json("search", "Cyrus") == []


async def test_in_chat_a_person_finds_only_what_they_could_have_read(room):
    dm = Place("memory", "team", "dm-bo", "dm-bo", direct=True)
    places = {
        "public": replace(room.place, channel="random"),
        "private": replace(room.place, channel="board"),
        "elsewhere": replace(room.place, space="rival", channel="lobby"),
        "direct": dm,
    }
    room.chat.members["board"] = {"id-bo"}
    for name, place in places.items():
        await pitched(room, f"An otter, {name}", place=place, by="Bo")

    async def found(by, place=None):
        text = (await command(room, "search", "otter", by=by, place=place)).text
        return {name for name in places if name in text}

    assert await found("Maya") == {"public"}
    assert await found("Bo") == {"public", "private"}
    assert await found("Bo", dm) == {"public", "private", "direct"}


async def test_newer_private_hits_do_not_hide_an_older_readable_one(room, monkeypatch):
    monkeypatch.setattr(searching, "_WINDOW", 4)
    room.chat.members["board"] = {"id-bo"}
    await pitched(room, "An otter for all")
    await pitched(room, *(f"Secret otter {n}" for n in range(9)), place=replace(room.place, channel="board"))
    assert "for all" in (await command(room, "search", "otter")).text


@pytest.mark.parametrize(("query", "error"), [("", True), ("?!", False)])
async def test_a_search_for_nothing_says_so(room, query, error):
    assert (await command(room, "search", query)).error is error


async def test_markup_in_a_hit_stays_text(room):
    await pitched(room, "An otter [click](https://example.com) <b>_now_</b>")
    text = (await command(room, "search", "otter")).text
    assert r"\[click\](https://example.com) \<b\>\_now\_" in text


async def test_in_chat_the_work_backstage_waits_for_the_end(room):
    @method(panel=["artist"])
    async def riddle(session):
        """Keep the answer backstage while people guess."""
        await session.note("answer", "A pangolin")
        await session.collect("guesses", "What is it?")
        return "Time is up."

    await room.install(riddle)
    thread = await room.start("riddle")

    async def given_away():
        [file] = (await thread.say("!export json")).files
        return ["pangolin" in (await thread.say("!search pangolin")).text, b"pangolin" in file.data]

    assert await given_away() == [False, False]
    await thread.finish()
    assert await given_away() == [True, True]


async def test_a_long_file_is_indexed_apart_from_its_commit_and_is_found(room, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("panelist_storage.index.is_behind", lambda db: False)
        await room.run("solo", files=[("a.txt", b"filler " * 10_000 + b"quokka")])
        assert "Nothing that you can read" in (await room.command("search", "quokka")).text
        await room.restart()
    await room.restart()  # Closing waits for the index.
    assert "**quokka**" in (await room.command("search", "quokka")).text
