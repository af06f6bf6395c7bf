"""The thread's board, and the live post that shows it."""

import asyncio

import pytest

from panelist import Item, Turn, action, method
from panelist.events import Deleted, Edited
from panelist.testing import check_resumable
from tests.core.scenes import PANEL, archived, follow, saved_prompts, wall, walled
from tests.releases.reopen import reopen
from tests.releases.test_sessions import SCENES, archive


@action()
async def note(session, item: Item, words: Turn):
    await session.board.comment("comment", item, words)


@action()
async def own(session, item: Item):
    await session.board.assign("assign", item, session.asker)


@action()
async def warn(session, item: Item, why: str = ""):
    await session.board.warn("warn", item, why)


@action()
async def group(session, items: list[Item], theme: str):
    await session.board.group("group", items, theme)


@action()
async def rate(session):
    await session.score("score", await session.board.items("items"), ["impact"], "How good?", judges=[])


@action()
async def read(session, item: Item):
    comments = [(comment.author.name, comment.text) for comment in item.comments]
    return repr((item.theme, item.warning, item.owner and item.owner.name, dict(item.scores), comments))


@method(panel=PANEL, actions=[note, own, warn, group, rate, read])
async def tidy(session):
    await session.board.describe("describe", "**Ideas so far**", "Ask for more.")
    return "Tidied."


@method(panel=PANEL)
async def aloud(session):
    await session.board.add("add", await session.hear("hear", "Say your idea."))
    return "Heard."


@pytest.fixture
async def room(room):
    await room.install(tidy, aloud)
    return room


def boards(thread):
    """Each board's lines, between its heading and its footing."""
    return [[line for line in post.text.splitlines() if "- " in line[:4]] for post in thread.live]


async def test_numbers_go_on_through_the_thread_and_every_board_is_redrawn_in_place(room, meanwhile):
    thread = await walled(room, "Quiz night", "Chess ladder")
    [first] = thread.live
    await meanwhile()
    await follow(thread, "!wall", "Film club")
    await meanwhile()
    await thread.say("!remove #3")
    await meanwhile()
    await thread.say("!add Bake sale", by="Di")

    expected = ["- **#1** Quiz night (Bo)", "- **#2** Chess ladder (Bo)", "- **#4** Bake sale (Di)"]
    assert boards(thread) == [expected] * 2
    assert thread.live[0].key == first.key
    assert [button.label for button in thread.live[0].buttons] == ["Add", "More", "Second round", "Menu"]
    assert [item.label for item in (await thread.record()).board()] == ["#1", "#2", "#4"]


async def test_two_sessions_adding_at_once_never_share_a_number(room, model):
    thread = await walled(room, "Quiz night")
    await thread.say("!wall")
    later = await thread.latest()
    await later.enter("Film club", by="Cy")
    [more] = (button for button in thread.live[0].buttons if button.label == "More")
    release = model.hang("One more.")
    await room.command(more.command, more.argument)
    release.set()
    await asyncio.gather(later.press("Move on"), room.settle())
    assert [line[:8] for line in boards(thread)[0]] == ["- **#1**", "- **#2**", "- **#3**"]
    assert boards(thread)[0] == boards(thread)[1]


async def test_an_item_keeps_its_parent_from_a_later_session(room, model):
    model.when("One more.", reply="Silent films")
    thread = await walled(room, "Quiz night")
    await follow(thread, "!aloud wait=0")
    [more] = (button for button in thread.live[0].buttons if button.label == "More")
    await follow(thread, "!wall", "Film club")
    await room.command(more.command, f"{more.argument} #2")
    await follow(thread, "!tidy")
    assert {board[-1] for board in boards(thread)} == {"- **#3** Silent films (Artist; builds on #2)"}


async def test_notes_from_a_later_session_show_on_every_board_and_reach_a_method(room, meanwhile):
    thread = await walled(room, "Quiz night", "Chess ladder", "Film club")
    later = await follow(thread, "!tidy")
    for line in ("!group #1 #3 Evenings", "!note #1 Needs a host", "!own #1", "!warn #1 too loud", "!rate"):
        await meanwhile()
        await thread.say(line, by="Cy")
    await later.fill("Score", {"#1 impact": 4}, by="Cy")
    await later.fill("Score", {"#1 impact": 5}, by="Di")
    await later.finish()

    drawn = """**Evenings**
- **#1** Quiz night (Bo; impact 4.5; owner: Cy) ⚠ too loud
  - Cy: Needs a host
- **#3** Film club (Bo)

**Others**
- **#2** Chess ladder (Bo)"""
    assert [post.text for post in thread.live] == [
        f"**The board**\n\n{drawn}",
        f"**Ideas so far**\n\n{drawn}\n\nAsk for more.",
    ]
    await follow(thread, "!tidy")
    await thread.say("!read #1")
    assert (
        thread.posts[-1].text == "('Evenings', 'too loud', 'Cy', {'impact': 4.5}, [('Cy', 'Needs a host')])"
    )

    await thread.say("!warn #1")
    await thread.say("!own #1", by="Di")
    assert {board[0] for board in boards(thread)} == {"- **#1** Quiz night (Bo; impact 4.5; owner: Di)"}


async def test_a_question_is_told_an_items_owner_and_theme(room, model):
    @method(panel=["builder"])
    async def risks(session):
        [item] = await session.board.add("add", [await session.note("note", "Rain")], theme="Weather")
        await session.board.assign("assign", item, session.host)
        return "Listed."

    await room.install(risks)
    await (await room.start("risks")).say("Chair, who owns what?")
    assert model.prompts("#1 Rain [Weather] [owner: Maya]")


async def test_an_anonymous_author_is_hidden_in_the_whole_thread_until_the_reveal(room, model, meanwhile):
    thread = await walled(room, "Quiz night - Wilhelmina", name="masked", author="Wilhelmina", reveal="host")
    sessions = [thread, await follow(thread, "!tidy"), await follow(thread, "!recap")]
    await meanwhile()
    await thread.say("!reveal")  # That is the follow-up's, which has nobody to name.
    assert boards(thread) == [["- **#1** Quiz night - [name]"]] * 2
    seen = thread.text + "".join(model.prompts()) + await archived(*sessions, searching="quiz")
    assert "Wilhelmina" not in seen

    await meanwhile()
    await thread.press("Reveal authors")
    assert boards(thread) == [["- **#1** Quiz night - Wilhelmina (Wilhelmina)"]] * 2
    assert "Quiz night - Wilhelmina\n</entry>" in (await saved_prompts(sessions[-1]))[0]


async def test_a_blind_round_after_the_reveal_is_blind(room, meanwhile):
    thread = await walled(room, "Quiz night", name="masked")
    await thread.say("!again")
    await thread.enter("Film club", by="Wilhelmina")
    await meanwhile()
    await thread.finish()
    assert boards(thread) == [["- **#1** Quiz night (Bo)", "- **#2** Film club"]]
    assert "Wilhelmina" not in await archived(thread, searching="film")
    await thread.press("Reveal authors")
    assert boards(thread)[0][1] == "- **#2** Film club (Wilhelmina)"


async def test_only_what_was_sealed_can_be_anonymous(room):
    @method(panel=PANEL)
    async def careless(session):
        await session.board.add("add", [await session.ask("a", session.chair, "Speak.")], anonymous=True)

    await room.install(careless)
    record = await room.run("careless")
    assert (record.row.status, record.board()) == ("failed", [])


async def test_a_removed_item_goes_from_every_post_prompt_and_export(room, model, meanwhile):
    thread = await walled(room, "A quokka petting zoo", "Chess ladder")
    sessions = [thread, await follow(thread, "!tidy"), await follow(thread, "!recap")]
    await thread.say("!note #1 Who feeds them?", by="Cy")
    await meanwhile()
    assert (await thread.say("!remove #1", by="Cy")).error
    await thread.say("!remove #1")

    assert boards(thread) == [["- **#2** Chess ladder (Bo)"]] * 2
    assert "quokka" not in thread.text + await archived(*sessions, searching="quokka")
    assert "quokka" not in (await saved_prompts(sessions[-1]))[0]
    assert "#1 has been removed" in (await thread.say("!more #1")).text
    await thread.say("!recap")
    assert "quokka" not in model.requests[-1].user


async def test_an_item_removed_during_a_follow_ups_vote_leaves_the_ballot(room, meanwhile):
    @method(panel=PANEL)
    async def pick(session):
        tally = await session.vote("vote", await session.board.items("items"), "Which?", judges=[])
        return tally.ranking[0].label

    await room.install(pick)
    thread = await walled(room, "Quiz night", "Chess ladder", "Film club")
    await thread.say("!pick")
    later = await thread.latest()
    await later.choose("#1", by="Cy")
    await later.choose("#1", by="Di")
    await later.choose("#3")
    assert (await later.press("Vote", by="Bo")).error
    await meanwhile()
    await thread.say("!remove #1")
    assert {label[:2] for _, label in (await later.form()).fields[0].options} == {"#2", "#3"}
    assert (await later.finish()).result()["text"] == "#3"


async def test_an_item_that_answers_another_can_be_removed(room):
    @method(panel=PANEL)
    async def riff(session):
        built = await session.collect("built", "Build on one.", about=await session.board.items("items"))
        await session.board.add("add", built)
        return "Built."

    await room.install(riff)
    thread = await walled(room, "Quiz night")
    await thread.say("!riff")
    later = await thread.latest()
    await later.enter("With prizes", about="#1", by="Cy")
    await later.finish()
    assert len(boards(thread)[0]) == 2
    await thread.say("!remove #2")
    assert boards(thread) == [["- **#1** Quiz night (Bo)"]] * 2


async def test_an_item_follows_the_message_that_it_came_from(room, model, meanwhile):
    thread = await room.start("aloud")
    said = thread.message("Quiz night", by="Bo")
    await room.send(said)
    await follow(thread, "!tidy")
    later = await follow(thread, "!recap")
    await meanwhile()
    await room.send(Edited(said.id, thread.place, "A much longer chess ladder"))
    assert boards(thread) == [["- **#1** A much longer chess ladder (Bo)"]] * 2
    assert "#1 A much longer chess ladder by Bo" in thread.text
    assert "A much longer chess ladder\n</entry>" in (await saved_prompts(later))[0]

    await meanwhile()
    await room.send(Deleted(said.id, thread.place))
    assert boards(thread) == [[], []]
    assert "chess" not in thread.text + await archived(thread, later, searching="chess")


async def test_it_survives_a_crash_after_every_step(room):
    async def people(thread):
        await thread.enter("Quiz night\nChess ladder", by="Bo")

    lines = ["!more #1", "!again", "!tidy", "!group #1 #3 Evenings", "!note #2 Why?", "!own #3", "!remove #2"]
    assert await check_resumable(room, "wall", people=people, afterwards=lines) >= 12


async def test_the_ideas_of_a_brainstorm_from_the_first_release_are_its_board(tmp_path):
    (home := tmp_path / "old").mkdir()
    (home / "panelist.db").write_bytes(archive())
    scene = SCENES["brainstorm-finished"]
    async with reopen("brainstorm-finished", scene, home) as old:
        before = (await old.thread.record()).board()
        assert [[item.label, item.text[:50]] for item in before] == scene["transcript"]

        await old.room.install(wall)
        later = await follow(old.thread, "!wall", "Film club")
        board = boards(later)[-1]
        assert board[0] == "- **#1** Lend out telescopes (Ola)"
        assert "builds on #1" in board[8]
        assert board[12:] == ["- **#13** Film club (Cy)"]
        await later.say("!more #3")
        assert old.room.model.prompts("One more.", '<entry id="#3">\nKeep beehives upstairs')
        await later.say("!remove #3")
        assert "beehives" not in later.live[-1].text
        assert "#3" not in [item.label for item in (await old.thread.record()).board()]
