import json
import re
from collections import Counter

import pytest

from panelist import Author, Persona, Turn
from panelist.archive import lookup
from panelist.archive.document import exported
from panelist.config import ModelChoice, Provider
from panelist.events import Answers, Invoked
from panelist.models import Refusal
from panelist.models.pool import ModelPool
from panelist.testing import check_resumable
from panelist.testing.model import improvise_for
from panelist.testing.model_server import ModelServer
from panelist_plugins.workshop.feedback import deal

WRITERS = ("Zoltan", "Ingrid", "Kwame", "Perpetua")
REVIEWING, SCREENING = "Give the writer", "must not be passed on"
LONG = "\n\n".join(
    f"Paragraph {n} of the tale goes on for a little while, and then it stops." for n in range(200)
)


async def hand_in(thread, writers=WRITERS):
    for n, name in enumerate(writers):
        entry = {"text": f"Story TEXT{n}.\n\nby {name}", "aside": f"Does ASK{n} work? - {name}"}
        await thread.fill("Hand in privately", entry, by=name)
    await thread.move_on()


async def hand(thread, reader):
    """The label of each piece that a person is dealt, by the number in its question."""
    options = (await thread.form(by=reader)).fields[0].options
    return {int(re.search(r"ASK(\d)", text)[1]): text[:7] for _, text in options}


async def review_all(thread, readers=WRITERS):
    for name in readers:
        for n, label in (await hand(thread, name)).items():
            await thread.enter(f"NOTE{WRITERS.index(name)}on{n} is my view.\n- {name}", about=label, by=name)


def sent_to(room, name):
    return "".join(post.text for person, post, _ in room.chat.alerts if person == room.person(name).id)


async def all_that_is_public(room, thread):
    saved = await room.app.store.run(lookup.whole, thread.id)
    return f"{thread.text}{room.chat.cards}{room.chat.previews}{json.dumps(exported(saved))}"


@pytest.mark.parametrize(("writers", "each"), [(1, 2), (2, 2), (3, 2), (7, 3), (100, 10)])
def test_every_piece_gets_the_same_number_of_readers_and_never_its_writer(writers, each):
    pieces = [Turn(n, Author(str(n), str(n), "person"), "Words") for n in range(writers)]
    hands, share = deal(pieces, each), min(each, writers - 1)

    assert all(len(set(own)) == share and all(p.author != who for p in own) for who, own in hands.items())
    read = Counter(piece for own in hands.values() for piece in own)
    assert [read[piece] for piece in pieces] == [share] * writers


async def test_each_writer_alone_gets_the_feedback_on_their_piece(room, marking):
    marking(REVIEWING, "PANEL")
    thread = await room.start("workshop")
    await hand_in(thread)
    await review_all(thread)

    assert (await thread.record()).row.wait["key"] == "revise"
    for n, name in enumerate(WRITERS):
        letter = (await thread.press("My feedback", by=name)).text
        assert letter in sent_to(room, name)
        notes = re.findall(r"NOTE(\d)on(\d)", letter)
        assert [on for _, on in notes] == [str(n)] * 2
        assert str(n) not in {by for by, _ in notes}
        assert letter.count("PANEL_") == 2
        assert not any(other in letter for other in WRITERS)
    stranger = await thread.press("My feedback")
    assert (stranger.text, stranger.error, stranger.public) == (
        "There is nothing for you here.",
        False,
        False,
    )

    record = await thread.finish()
    await room.restart()
    assert "on0" in (await thread.say("!inbox", by="Zoltan")).text
    assert {turn.speaker for turn in record.transcript(backstage=True) if turn.kind == "draft"} == {*WRITERS}
    assert not re.search("NOTE|PANEL_|ASK", await all_that_is_public(room, thread))
    assert "NOTE" not in str(await room.command("search", "view"))
    assert "TEXT0" in str(await room.command("search", "TEXT0"))


async def test_blindness_holds_on_the_wire_through_the_real_client(room):
    async with ModelServer(reply=lambda b: "PANEL." if REVIEWING in str(b) else improvise_for(b)) as server:
        await room.restart(
            default=ModelChoice("test", "test-model"), providers={"test": Provider(server.url)}
        )
        room.models = ModelPool(room.config)
        await room.restart()
        thread = await room.start("workshop", vote="yes")
        await hand_in(thread)
        forms = str([await thread.form(by=name) for name in WRITERS])
        await review_all(thread)
        await thread.move_on()
        before_the_reveal = await all_that_is_public(room, thread)
        record = await thread.finish()
        await room.models.close()

    prompts = [json.dumps(body) for body in server.requests]
    assert len(prompts) == record.setup.estimate.calls == 1 + 5 + 8
    assert not any(name in text for name in WRITERS for text in (*prompts, forms, before_the_reveal))
    for prompt in (prompt for prompt in prompts if REVIEWING in prompt):
        [n] = re.findall(r"TEXT(\d)", prompt)
        assert re.findall(r"ASK(\d)", prompt) == [n]
        assert "Begin by answering" in prompt
        assert "NOTE" not in prompt
        assert ("PANEL" in prompt) == ("earlier feedback first" in prompt)
    assert all(name in record.result()["text"] for name in WRITERS)


async def test_a_reader_is_led_through_their_hand_and_can_write_on_nothing_else(room):
    thread = await room.start("workshop")
    await hand_in(thread)
    form, first = await thread.form(by="Zoltan"), next(iter((await hand(thread, "Zoltan")).values()))
    every = {str(turn.id) for turn in (await thread.record()).transcript() if turn.kind == "draft"}
    for other in every - dict(form.fields[0].options).keys():
        answers = Answers({"text": "Keep me"}, {"about": (other,)})
        again = await room.send(
            Invoked(room.next_id(), thread.place, room.person("Zoltan"), "answer", form.argument, answers)
        )
        assert (bool(again.fields[0].error), again.fields[1].value) == (True, "Keep me")

    taken = await thread.enter("Good.", about=first, by="Zoltan")
    choice = (await thread.form(by="Zoltan")).fields[0]
    assert f"Still to do: {dict(choice.options)[choice.value[0]][:7]}." in taken.text
    assert first not in taken.text
    assert (await thread.press("Give feedback", by="Guest")).error


async def test_guests_may_read_any_piece_and_the_deadline_is_then_kept(room):
    thread = await room.start("workshop", guests="yes")
    await hand_in(thread)
    await review_all(thread)
    await thread.enter("From a guest.", about=(await hand(thread, "Guest"))[3], by="Guest")
    await thread.finish()

    assert "From a guest." in sent_to(room, "Perpetua")


async def test_the_panel_reads_for_a_reader_who_never_answers(room):
    thread = await room.start("workshop", reviewers=1)
    await hand_in(thread)
    neglected = await hand(thread, "Zoltan")
    await review_all(thread, WRITERS[1:])
    assert (await thread.record()).row.wait["key"] == "review"
    await thread.move_on()

    for n, name in enumerate(WRITERS):
        letter = sent_to(room, name)
        assert ("1 of its readers did not answer" in letter) == (n in neglected)
        assert (letter.count("NOTE"), letter.count("of the panel")) == ((1, 2) if n in neglected else (2, 1))


async def test_one_piece_is_read_by_the_panel_and_anyone_else_and_has_no_vote(room):
    thread = await room.start("workshop", vote="yes")
    await hand_in(thread, WRITERS[:1])
    assert "Only one piece came in" in thread.posts[-1].text
    await thread.enter("From the host.", about="Piece A")
    record = await thread.finish()

    letter = sent_to(room, "Zoltan")
    assert ("From the host." in letter, letter.count("of the panel")) == (True, 3)
    assert "did not answer" not in letter
    assert "Which piece is best" not in thread.text
    assert len(record.result()["items"]) == 1


async def test_no_piece_costs_nothing(room, model):
    record = await room.run("workshop")
    assert (record.row.status, record.result()["text"][:16], model.requests) == (
        "finished",
        "Nobody handed in",
        [],
    )


@pytest.mark.parametrize("refuses", [False, True])
async def test_abuse_is_held_back_and_its_two_parties_alone_can_choose_to_read_it(room, model, refuses):
    def flag(request):
        number = re.search(r'<entry id="(\d)">\nYou are a WORM', request.user)[1]
        return json.dumps({"held": [{"id": int(number), "why": "Abuse"}]})

    model.when(SCREENING, "WORM", reply=Refusal("It refused.") if refuses else flag)
    thread = await room.start("workshop")
    await hand_in(thread, WRITERS[:3])
    await thread.enter("You are a WORM.", about=(await hand(thread, "Zoltan"))[1], by="Zoltan")
    await review_all(thread, WRITERS[1:3])
    await thread.finish()

    assert "WORM" not in str(room.chat.alerts) + await all_that_is_public(room, thread)
    letter = (await thread.say("!inbox", by="Ingrid")).text
    assert ("NOTE2on1" in letter, "WORM" in letter, "held back the feedback of 1" in letter) == (
        True,
        False,
        True,
    )
    people = ("Zoltan", "Ingrid", "Kwame", "Maya")
    shown = ["WORM" in (await thread.press("Read what was held", by=name)).text for name in people]
    assert shown == [True, True, False, False]


async def test_an_abusive_question_does_not_reach_its_readers(room, model):
    model.when(SCREENING, "WORM", reply='{"held": [{"id": 1, "why": "abuse"}]}')
    thread = await room.start("workshop")
    await thread.fill("Hand in privately", {"text": "A tale.", "aside": "Reader, you WORM"}, by="Zoltan")
    await thread.move_on()
    assert "WORM" not in str(await thread.form())
    await thread.finish()
    assert "The screen kept the writer's question" in sent_to(room, "Zoltan")


async def test_open_feedback_is_posted_and_the_questions_stay_private(room):
    thread = await room.start("workshop", feedback="open", reveal="never")
    await hand_in(thread)
    await review_all(thread)
    await thread.finish()

    assert len(re.findall("NOTE", thread.text)) == 8
    assert not re.search("|".join(["ASK", "sealed\\]", *WRITERS]), await all_that_is_public(room, thread))
    assert "NOTE" not in str(room.chat.alerts)


async def test_a_revision_starts_from_the_draft_and_people_alone_vote(room, model):
    thread = await room.start("workshop", vote="yes")
    await hand_in(thread, WRITERS[:3])
    await thread.move_on()
    assert (await thread.form(by="Ingrid")).fields[0].value == "Story TEXT1.\n\nby Ingrid"
    await thread.fill("Revise privately", {"text": "A better TEXT1."}, by="Ingrid")
    assert (await thread.form(by="Ingrid")).fields[0].value == "A better TEXT1."
    await thread.enter("Story TEXT0.", files=[("new.txt", b"From a file.")], by="Zoltan")
    await thread.fill("Revise privately", {}, by="Kwame")
    label = next(post.text[2:9] for post in thread.posts if "A better" in post.text)
    await thread.choose(label, by="Kwame")
    result = (await thread.finish()).result()

    assert {item["text"] for item in result["items"]} == {
        "A better TEXT1.",
        "From a file.",
        "Story TEXT2.\n\nby Kwame",
    }
    assert f"🏆 **{label}** (Ingrid; revised; people 1)" in result["text"]
    assert result["text"].endswith("\n\nPeople: 1 voted.")
    assert len(result["data"]["revised"]) == 2
    assert not model.prompts("Which piece is best")


async def test_a_long_question_is_refused_with_the_piece_kept_and_an_entry_can_be_changed(room):
    thread = await room.start("workshop")
    again = await thread.fill("Hand in privately", {"text": "My tale.", "aside": "Why? " * 200})
    assert (again.fields[0].value, again.fields[1].error) == (
        "My tale.",
        "That is 999 characters; the limit is 500.",
    )
    await thread.fill("Hand in privately", {"text": "My tale.", "aside": "Too slow?"})
    assert [field.value for field in (await thread.form()).fields[:2]] == ["My tale.", "Too slow?"]
    await thread.fill("Hand in privately", {"aside": ""})
    await thread.finish()
    assert room.model.prompts(REVIEWING, "My tale.")
    assert not room.model.prompts("Too slow?") + room.model.prompts("Begin by answering")


async def test_a_long_piece_is_one_post_with_a_file_and_earns_longer_feedback(room, model):
    thread = await room.start("workshop", reviewers=1, readers=1)
    await thread.enter(files=[("Zoltan's tale.txt", f"{LONG}\n{LONG}\n\nby Zoltan".encode())], by="Zoltan")
    await thread.enter("A short one.", by="Ingrid")
    await thread.move_on()
    [post] = (post for post in thread.posts if post.file)
    assert ("Paragraph 0" in post.text, len(post.text) < 800) == (True, True)
    assert post.file.data.decode() == f"{LONG}\n{LONG}\n\nby [name]"
    assert "zoltan" not in post.file.name.lower()
    assert (await thread.press("Read it here")).files[0].data == post.file.data

    await thread.move_on()
    lengths = [
        {re.search(r"at most (\d+) words", p)[1] for p in model.prompts(REVIEWING, w)}
        for w in ("short one", "Paragraph 9")
    ]
    assert lengths == [{"160"}, {"400"}]
    box = (await thread.form(by="Zoltan")).fields[0]
    assert (box.value, "too long for this form" in box.hint) == ("", True)

    await thread.say(f"!remove {post.text[2:9]}")
    assert not any(post.file for post in thread.posts)
    assert len((await thread.finish()).result()["items"]) == 1


@pytest.mark.parametrize("attaches", [True, False])
async def test_review_posts_long_entries_alike_for_people_and_personas(room, model, attaches):
    room.chat.attaches = attaches
    model.when("Write the piece", reply=LONG)
    thread = await room.start("review", rounds=1, panel="humanist,editor")
    await thread.enter(LONG, by="Zoltan")
    await thread.move_on()

    entries = [post for post in thread.posts if post.text.startswith("**Entry")]
    assert len(entries) == 3
    [(text, speaker, file)] = {
        (post.text[11:], post.speaker, post.file and post.file.data) for post in entries
    }
    assert (speaker, file, LONG in text) == (None, LONG.encode() if attaches else None, not attaches)


async def test_a_reader_who_is_erased_leaves_no_trace_and_the_workshop_goes_on(room):
    thread = await room.start("workshop")
    await hand_in(thread)
    await review_all(thread, WRITERS[:1])
    [erase] = (await room.command("forget", "me", by="Zoltan")).buttons
    await room.command(erase.command, erase.argument, by="Zoltan")
    assert "zoltan" not in str(await room.app.store.run(lookup.whole, thread.id)).lower()
    await review_all(thread, WRITERS[1:])
    record = await thread.finish()

    assert (record.row.status, len(record.result()["items"])) == ("finished", 3)
    assert "NOTE0" not in str(room.chat.alerts)
    assert all("NOTE" in sent_to(room, name) for name in WRITERS[1:])


async def test_a_wrap_up_still_delivers_what_people_wrote(room):
    thread = await room.start("workshop")
    await hand_in(thread, WRITERS[:2])
    await review_all(thread, WRITERS[:1])
    await thread.say("wrap up")

    assert (await thread.record()).row.status == "finished"
    assert "NOTE0on1" in sent_to(room, "Ingrid")
    assert "None came." in sent_to(room, "Zoltan")


@pytest.mark.parametrize("feedback", ["private", "open"])
async def test_it_survives_a_crash_at_every_step(room, feedback):
    async def people(thread):
        key = (await thread.record()).row.wait["key"]
        if key == "enter":
            for n, name in enumerate(WRITERS[:2]):
                await thread.fill(
                    "Hand in privately", {"text": f"{LONG * n}Tale.", "aside": f"ASK{n}?"}, by=name
                )
        elif key == "review":
            await review_all(thread, WRITERS[:1])
        elif key == "revise":
            await thread.fill("Revise privately", {"text": "Better."}, by="Zoltan")

    options = {"feedback": feedback, "vote": "yes", "reviewers": 0, "readers": 1}
    assert await check_resumable(room, "workshop", people=people, **options) > 0
    assert sent_to(room, "Ingrid").count("NOTE0on1") == 2 * (feedback == "private")


async def test_a_persona_is_shown_what_the_panel_has_said_of_that_piece_alone(room, model, marking):
    marking(REVIEWING, "PANEL")
    thread = await room.start("workshop")
    await hand_in(thread)
    await review_all(thread)
    for n, name in enumerate(WRITERS):
        first, second = model.prompts(REVIEWING, f"TEXT{n}")
        letter = (await thread.press("My feedback", by=name)).text
        assert "PANEL_" not in first
        assert re.findall(r"PANEL_\w+", second) == re.findall(r"PANEL_\w+", letter)[:1]
        assert "repeat none" in second


@pytest.mark.parametrize(("revise", "told"), [("yes", True), ("no", False)])
async def test_the_feedback_tells_a_writer_of_the_revision(room, revise, told):
    thread = await room.start("workshop", revise=revise)
    await hand_in(thread)
    await review_all(thread)
    assert ("Revise privately" in sent_to(room, "Kwame")) == told


@pytest.mark.parametrize(
    ("piece", "opening"),
    [
        (f"Title\n\n*A note.*\n\n{LONG}", "Title\n\n*A note.*\n\nParagraph 0 of"),
        (f"Title\n\n*{'On and on. ' * 400}*", "Title\n\nOn and on."),
        ("One line\nand another\n" * 300, "One line\nand another\nOne line"),
        (f"```\n{LONG}\n```", "then it stops.\n\nParagraph 1 of"),
        ("夜" * 4_000, "夜" * 500),
    ],
    ids=["paragraphs", "one long paragraph", "verse", "code", "no spaces"],
)
async def test_a_long_pieces_opening_keeps_its_breaks_and_leaves_no_markup_open(room, piece, opening):
    thread = await room.start("workshop")
    await thread.enter(piece, by="Zoltan")
    await thread.move_on()
    [text] = (post.text for post in thread.posts if post.file)
    assert opening in text
    assert (text.count("*") % 2, text.count("`"), len(text) < 700) == (0, 0, True)


async def test_a_critique_reads_the_piece_that_its_question_names(room, model):
    thread = await room.start("workshop")
    await hand_in(thread)
    record = await thread.finish()
    [piece] = [turn for turn in record.transcript() if turn.label == "Piece B"]
    await thread.say("!critique Is the ending of piece b earned?")
    assert (await (await thread.latest()).finish()).row.method == "critique"
    assert model.prompts("Topic: Is the ending of piece b earned?", f">\n{piece.text[:12]}")


async def test_the_workshops_panel_answers_after_a_critique_and_knows_who_asks_of_which_draft(room, model):
    model.when("The topic is a question", reply="Two notes.\n\nZoltan: cut the end.\n\nIngrid: keep it.")
    thread = await room.start("workshop", panel="editor, artist")
    await hand_in(thread)
    await review_all(thread)
    await thread.fill("Revise privately", {"text": "Story NEWTEXT0."}, by="Zoltan")
    [label] = {turn.label for turn in (await thread.finish()).transcript() if turn.text == "Story NEWTEXT0."}
    await thread.say(f"!critique {label} panel=skeptic")
    await (await thread.latest()).finish()

    await thread.say("Artist, what did I cut?", by="Zoltan")
    assert (thread.posts[-1].speaker.name, thread.posts[-1].text.endswith("keep it.")) == ("Artist", True)
    assert model.prompts(
        "what did I cut",
        "question is from Zoltan",
        f"{label}, before it was revised: Story TEXT0",
        "NEWTEXT0",
    )


async def test_the_other_pieces_are_still_there_after_a_critique_of_one(room, model):
    thread = await room.start("workshop", reveal="never")
    await hand_in(thread)
    pieces = {turn.label: turn.text[:12] for turn in (await thread.finish()).transcript()}
    for label in ("Piece B", "Piece C"):
        await thread.say(f"!critique Is the ending of {label} earned?")
        await (await thread.latest()).finish()
        assert model.prompts(f"Topic: Is the ending of {label} earned?", f">\n{pieces[label]}")

    model.means("how do the others end?", "ask", "chair")
    await thread.say("how do the others end?", by="Guest")
    reading, asking = model.prompts("how do the others end?")
    assert all(pieces[f"Piece {letter}"] in prompt for letter in "ABCD" for prompt in (reading, asking))
    assert not re.search("|".join(WRITERS), reading + asking)


@pytest.mark.parametrize("typed", [False, True])
async def test_a_writer_asks_about_their_feedback_and_only_they_read_the_answer(room, model, typed):
    model.when("has a question for you", reply="SECRETANSWER")
    thread = await room.start("workshop", panel="editor, skeptic")
    await hand_in(thread)
    await review_all(thread)
    await thread.fill("Revise privately", {"text": "Story NEWTEXT0."}, by="Zoltan")

    if typed:
        await thread.finish()
        await thread.say("!feedback Skeptic, is it MENDED?", by="Zoltan")
    else:
        await thread.fill("Ask about my feedback", {"question": "Skeptic, is it MENDED?"}, by="Zoltan")

    [prompt] = model.prompts("has a question for you")
    assert all(
        words in prompt
        for words in ("You are Skeptic", "Story TEXT0", "NEWTEXT0", "on0 is my view", "MENDED")
    )
    assert not re.search("on[123] is my view|TEXT[123]|Ingrid|Kwame|Perpetua", prompt)
    assert [name for name in WRITERS if "SECRETANSWER" in sent_to(room, name)] == ["Zoltan"]
    assert not re.search("SECRETANSWER|MENDED", await all_that_is_public(room, thread))
    mine = await thread.press("My feedback", by="Zoltan")
    [file] = (await thread._invoke(mine.buttons[0], "Zoltan")).files
    assert all(
        "SECRETANSWER" in text and "on0 is my view" in text for text in (mine.text, file.data.decode())
    )


async def test_the_thread_cannot_tell_from_a_question_whether_its_asker_entered(room):
    thread = await room.start("workshop", panel="editor, skeptic", reveal="never")
    await hand_in(thread)
    await thread.finish()
    before = len(thread.posts)
    for name in ("Zoltan", "Guest"):
        await thread.say("!feedback Is the ending earned?", by=name)
    writers, guests = (post.text for post in thread.posts[before:])
    assert (writers, sent_to(room, "Guest")) == (guests, "")


@pytest.mark.parametrize("over", [False, True])
async def test_a_persona_asked_in_the_open_is_told_where_the_feedback_is(room, model, over):
    thread = await room.start("workshop", panel="editor, skeptic")
    await hand_in(thread)
    await review_all(thread)
    if over:
        await thread.finish()
    await thread.say("Skeptic, what was your second note?", by="Zoltan")
    [prompt] = model.prompts("your second note")
    assert "“Ask about my feedback” button" in prompt
    assert "is my view" not in prompt


async def test_a_link_stays_whole_but_no_persona_sees_its_name_and_a_signature_shows_at_the_reveal(
    room, model
):
    thread = await room.start("workshop", panel="editor")
    entry = "Play at https://nullref.example.org/soup, made by nullref and a friend"
    assert (
        "Your name is in it" in (await thread.fill("Hand in privately", {"text": entry}, by="nullref")).text
    )
    await thread.move_on()
    assert entry.replace("by nullref", "by [name]") in thread.text
    await thread.finish()
    assert f"**Piece A** {entry}" in thread.text
    assert (len(model.prompts(REVIEWING, "Play at [a link, which")), model.prompts("nullref")) == (1, [])


async def test_pieces_are_voted_for_and_removed_by_the_names_that_they_are_shown_under(room):
    thread = await room.start("workshop", panel="editor", vote="yes", revise="no")
    await hand_in(thread)
    await review_all(thread)
    await thread.say("!remove piece A and Piece B")
    assert not getattr(await thread.say("!vote Piece C", by="Guest"), "error", False)
    result = (await thread.finish()).result()
    assert (result["data"]["winners"], len(result["items"])) == (["Piece C"], 2)


async def test_the_report_keeps_a_poems_lines_as_they_were_written(room):
    poem = "The tide\n    goes *out* <b>\n- a boot\n1994. He is there."
    thread = await room.start("workshop", panel="editor")
    await thread.fill("Hand in privately", {"text": poem}, by="Ines")
    await thread.finish()
    [file] = (await thread.say("!export html")).files
    assert (
        "The tide\n    goes <em>out</em> &lt;b&gt;\n- a boot\n1994. He is there.</div>" in file.data.decode()
    )


@pytest.mark.parametrize(
    ("name", "written", "shown"),
    [
        ("beans", "beans", "beans"),
        ("beans", "It rains beans here.\n- beans", "It rains beans here.\n- [name]"),
        (
            "kiwi_dev",
            "At kiwi-dev.itch.example/a or git.example/kiwi_dev",
            "At [name].itch.example/a or git.example/[name]",
        ),
    ],
)
async def test_a_username_is_hidden_where_it_signs_and_not_where_it_is_a_word(room, name, written, shown):
    thread = await room.start("workshop", panel="editor")
    assert "Your name is in it" in (await thread.fill("Hand in privately", {"text": written}, by=name)).text
    await thread.move_on()
    assert shown in [turn.text for turn in (await thread.record()).transcript()]


async def test_a_groups_own_persona_that_is_not_seated_is_explained_and_later_answers(room, model):
    await room.install(Persona("okafor", "Mrs. Okafor", "You edit."))
    thread = await room.start("workshop", panel="editor")
    assert "`!seat okafor`" in (await thread.say("Mrs. Okafor, would you take it?")).text
    await thread.finish()
    await thread.say("Mrs. Okafor, would you take it?")
    assert model.prompts("You are Mrs. Okafor", "would you take it?")


async def test_a_writers_notes_are_still_found_after_a_follow_up(room):
    thread = await room.start("workshop", panel="editor")
    await hand_in(thread)
    await review_all(thread)
    await thread.finish()
    await thread.say("!critique Piece A")
    await (await thread.latest()).finish()
    [file] = (await thread.say("!inbox file", by="Zoltan")).files
    assert re.match(r"Feedback on Piece .\n\nReader 1\n.*on0 is my view", file.data.decode(), re.DOTALL)
    assert "nothing for you" in (await thread.say("!inbox", by="Guest")).text


async def test_the_result_and_the_card_name_a_piece_by_its_first_line(room):
    thread = await room.start("workshop", panel="editor", vote="yes", revise="no", reviewers=0)
    for name in ("Zoltan", "Ingrid"):
        await thread.fill("Hand in privately", {"text": "Atlas\nYou are a pillar."}, by=name)
    await thread.move_on()
    await thread.move_on()
    await thread.say("!vote Piece A", by="Guest")
    assert "pillar" not in (await thread.finish()).result()["text"]
    assert thread.card.outcome == "Winner: Piece A Atlas"
