"""A crowd's brainstorm: duplicates, the screen, hidden authors, hands and the run-off."""

import json
import re
from random import Random

import pytest

from panelist.models import Refusal
from panelist.sessions import hands
from panelist.testing import check_resumable
from tests.methods.frames import SORTING, framed, sorter
from tests.methods.test_living_board import ballot, board, votes

BAD = {"https://free-nitro.example/claim": "spam", "you are all idiots": "abuse", "asdfasdf": "nonsense"}


@pytest.fixture(autouse=True)
def scripted(model):
    model.when("Frame this question", reply=framed())
    model.when(SORTING, reply=sorter(held=BAD))
    model.when("someone else's idea", reply="PASS")


def ideas(count):
    random = Random(0)
    return [" ".join("".join(random.choices("bcdfgklmnpaeiou", k=6)) for _ in range(6)) for _ in range(count)]


async def crowd(room, count, each=4, **options):
    """Up to its vote."""
    thread, sent = await room.start("brainstorm", **{"ideas": 3, "wait": "10m"} | options), ideas(count)
    for start in range(0, count, each):
        assert (
            "in, sealed" in (await thread.enter("\n".join(sent[start : start + each]), by=f"P{start}")).text
        )
    await thread.move_on()
    return thread


@pytest.mark.parametrize("frame", ["yes", "no"])
async def test_every_idea_of_a_crowd_is_taken_and_the_board_stays_short(room, model, frame):
    thread = await crowd(room, 240, each=6, frame=frame)
    assert {item.text for item in (await thread.record()).board()} >= set(ideas(240))
    assert len(thread.text.split()) < 600
    assert all(prompt.count("<entry") <= 100 for prompt in model.prompts(SORTING))
    pages = [await thread.say("!board")]
    while following := [button for button in pages[-1].buttons if button.label.startswith("Next")]:
        pages.append(await thread._invoke(following[0], "Maya"))
    assert all(idea in "".join(page.text for page in pages) for idea in ideas(240))


@pytest.mark.parametrize("frame", ["yes", "no"])
async def test_ten_copies_are_one_idea_that_its_authors_can_vote_for(room, frame):
    thread = await room.start("brainstorm", ideas=3, frame=frame)
    for n in range(10):
        await thread.enter(["Time loop", "time loop!", "TIME  LOOP"][n % 3], by=f"P{n}")
    await thread.enter("Tiny worlds", by="Ana")
    await thread.move_on()
    for n in range(16):
        await thread.choose("#1" if n < 12 else "#2", by=f"P{n}")
    result = (await thread.finish()).result()
    assert (result["items"][0]["text"], len(result["items"][0]["authors"])) == ("Time loop", 10)
    assert "(P0, P1, P2 and 7 more; people 12" in result["text"]
    assert "too close" not in result["text"]
    assert (await thread.say("!board #1")).text.count("time loop!") == 3


async def test_the_model_merges_other_wordings_and_the_host_can_free_one(room, model):
    model.when(SORTING, reply=sorter(same=[["Time loop", "Groundhog", "Rewind"]], themes={"loop": "Time"}))
    thread = await room.start("brainstorm", ideas=3)
    for who, idea in (("Ana", "Groundhog day"), ("Ben", "Time loop"), ("Kim", "Rewind")):
        await thread.enter(idea, by=who)
    await thread.move_on()
    assert "**#1** Time loop (Ben, Ana, Kim; also #2, #3)" in board(thread)
    await thread.say("!split #3")
    assert "**Time**\n- **#1** Time loop (Ben, Ana; also #2)\n- **#3** Rewind (Kim)" in board(thread)
    assert "#3" in await ballot(thread, "Lee")


async def test_spam_and_abuse_are_held_unseen_and_their_authors_are_told(room, model):
    thread = await room.start("brainstorm", ideas=3)
    for n, text in enumerate([*BAD, "Open late"]):
        await thread.enter(text, by=f"P{n}")
    await thread.move_on()
    everywhere = thread.text + json.dumps((await thread.record()).to_json(backstage=True))
    for text in BAD:
        assert text not in everywhere
        assert model.prompts(text) == model.prompts(text, SORTING)
    assert "3 entries are held for Maya to check. The screen is automatic, by a model" in thread.text
    told = {who for who, post, openly in room.chat.alerts if "held" in post.text and not openly}
    assert told == {"id-p0", "id-p1", "id-p2", "id-maya"}

    own, others = [(await thread.press("See what is held", by=who)).text for who in ("P1", "P3")]
    assert ([text in own for text in BAD], others) == ([False, True, False], "Nothing of yours is held.")
    listed = (await thread.press("See what is held")).text
    label = {why: label for label, why in re.findall(r"\*\*(H\d)\*\* \((\w+)\)", listed)}
    assert "P1" not in listed
    assert (await thread.say(f"!admit {label['abuse']}", by="P1")).error
    await thread.say(f"!admit {label['nonsense']}")
    await thread.say(f"!remove {label['spam']} {label['abuse']}")
    assert "**#5** asdfasdf (P2)" in board(thread)
    assert "#5" in await ballot(thread, "Lee")
    assert "Nothing more is held" in thread.text


@pytest.mark.parametrize("frame", ["yes", "no"])
async def test_with_no_model_to_screen_links_and_nonsense_are_still_held(room, model, frame):
    model.when(SORTING, reply=Refusal("No."))
    thread = await room.start("brainstorm", ideas=3, frame=frame)
    await thread.enter("Claim at www.nitro.example\nasdfasdf\n!!!\nUse Node.js\n夜まで開ける", by="Ana")
    await thread.move_on()
    assert [item.text for item in (await thread.record()).board()][:2] == ["Use Node.js", "夜まで開ける"]
    assert "3 entries are held" in thread.text


async def test_a_late_idea_or_comment_is_screened_too(room, model):
    model.when("is a comment", reply=sorter(held=BAD))
    thread = await crowd(room, 4)
    assert (
        "looks like abuse"
        in (await thread.fill("Add an idea", {"idea": "you are all idiots"}, by="Tom")).text
    )
    await thread.say("!comment #1 you are all idiots", by="Tom")
    assert "That comment is not shown" in thread.posts[-1].text
    assert "idiots" not in thread.text


async def test_the_host_previews_every_entry_before_any_is_posted(room):
    thread = await room.start("brainstorm", ideas=3, screen="preview")
    assert "The host will read them first" in thread.text
    for who, text in (("Ana", "Fire Bob\nOpen late"), ("Ben", "asdfasdf\nopen late")):
        await thread.enter(text, by=who)
    await thread.move_on()
    assert "Open late" not in thread.text
    listed = (await thread.say("!held")).text
    await thread.say(f"!remove {' '.join(re.findall(r'(H[0-9])[*]+ `(?:Fire|Open)', listed))}")
    await thread.fill("Post the ideas", {"ready": "yes"})
    assert [item.text for item in (await thread.record()).board() if item.speaker_kind == "person"] == [
        "open late"
    ]
    assert "1 entry is held" in thread.text


@pytest.mark.parametrize("frame", ["yes", "no"])
async def test_hidden_authors_show_nowhere_until_the_result(room, frame):
    thread = await room.start("brainstorm", ideas=3, authors="hidden", frame=frame)
    for who in ("Ana", "Ben"):
        await thread.enter("Open late", by=who)
    await thread.move_on()
    await thread.fill("Add an idea", {"idea": "Sell bread"}, by="Kim")
    await thread.press("More ideas")
    record = await thread.record()
    seen = thread.text + json.dumps(record.to_json(backstage=True)) + (await thread.say("!board")).text
    assert not re.search(r"\b(Ana|Ben|Kim)\b", seen + (await thread.say("!search bread")).text)
    assert {item.authors for item in record.board()} == {("Anonymous",)}
    await thread.finish()
    await thread.say("!idea Play chess", by="Lee")
    assert all(credit in board(thread) for credit in ("Open late (Ana, Ben", "bread (Kim)", "chess (Lee)"))


async def test_each_ballot_has_an_order_of_its_own_and_no_author(room):
    thread = await crowd(room, 12)
    first, again, other = [await ballot(thread, who) for who in ("Kim", "Kim", "Lee")]
    assert first == again != other
    assert sorted(first) == sorted(other)
    assert "P0" not in repr(await thread.form(by="Kim"))


async def test_a_large_board_is_dealt_in_hands_and_a_run_off_decides(room):
    thread = await crowd(room, 40)
    assert "a hand of 10" in thread.posts[-1].text
    for n in range(20):
        hand = await ballot(thread, f"V{n}")
        assert (len(hand), await ballot(thread, f"V{n}")) == (10, hand)
        reply = await thread.choose(*({"#7", "#8", "#9"} & {*hand}), by=f"V{n}")
        assert [button.label for button in reply.buttons] == ["Another hand"]
        assert not {*hand} & {*await ballot(thread, f"V{n}")}
    await room.restart()
    await thread.move_on()
    finalists = await ballot(thread, "Kim")
    assert (len(finalists), {"#7", "#8", "#9"} <= {*finalists}) == (10, True)
    outsider = next(f"#{n}" for n in range(1, 41) if f"#{n}" not in finalists)
    assert "not on the ballot" in (await thread.say(f"!vote {outsider}", by="Kim")).text
    for n in range(5):
        await thread.choose("#8", by=f"V{n}")
    record = await thread.finish()
    assert (votes(record), len(record.result()["items"])) == ({"#8": 5}, 43)
    assert "20 marked hands, then a run-off. People: 5 voted · Panel: 4 voted." in record.result()["text"]


async def test_nobody_is_dealt_their_own_and_the_hands_stand_if_the_run_off_is_empty(room):
    thread, seen = await crowd(room, 28), []
    for _ in range(3):
        seen += (hand := await ballot(thread, "P0"))
        await thread.choose(*({"#9"} & {*hand}), by="P0")
    assert sorted(seen) == sorted(f"#{n}" for n in range(5, 32))
    assert "seen every entry" in (await thread.press("Vote", by="P0")).text
    result = (await thread.finish()).result()
    assert result["items"][0]["label"] == "#9"
    assert "and none the run-off" in result["text"]


async def test_a_ballot_that_outgrows_its_limit_keeps_the_votes_that_it_had(room):
    thread = await crowd(room, 20)
    for who in ("Kim", "Lee"):
        await thread.choose("#5", by=who)
    await thread.say("!more")
    assert sorted(await ballot(thread, "Kim")) == ["#24", "#25", "#26"]
    await thread.move_on()
    assert "#5" in await ballot(thread, "Kim")


async def test_a_crowds_vote_survives_a_crash_at_every_step(room):
    async def people(thread):
        if thread.card.phase == "Your ideas":
            for start in (0, 14):
                await thread.enter("\n".join(ideas(28)[start : start + 14]), by=f"P{start}")
        else:
            await thread.choose((await ballot(thread, "Kim"))[0], by="Kim")

    assert await check_resumable(room, "brainstorm", people=people, ideas=3, top=1, rounds=0) > 20


def test_hands_spend_their_marks_on_the_best():
    random, entries, people, dealer = Random(0), range(200), [], hands.Dealer()
    for _ in range(150):
        hand = dealer.deal(entries, people.copy, random)
        dealer.note(len(hand))
        people.append({entry: random.random() < (0.8 if entry < 10 else 0.3) for entry in hand})
    best = sorted(entries, key=hands.estimate(entries, people).__getitem__)[-10:]
    assert sum(entry < 10 for entry in best) >= 7
    assert (
        sum(entry < 10 for marks in people[-50:] for entry in marks) > 5 * 25
    )  # Dealt evenly, it would be 25.


async def test_the_host_is_not_told_that_all_is_well_before_anything_is_screened(room):
    thread = await room.start("brainstorm", ideas=3)
    await thread.enter("Open late", by="Ana")
    assert "until this round closes" in (await thread.say("!held")).text
    await thread.move_on()
    assert (await thread.say("!held")).text == "Nothing is held."


def test_on_a_small_board_every_idea_gets_a_hearing_however_alike_the_voters():
    dealer, people, random = hands.Dealer(), [], Random(1)
    for _ in range(15):
        hand = dealer.deal(range(29), lambda: people, random)
        people.append({entry: entry < 6 for entry in hand})
        dealer.note(len(hand))
    assert min(sum(entry in marks for marks in people) for entry in range(29)) == 5
