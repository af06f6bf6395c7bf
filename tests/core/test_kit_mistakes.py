"""What an author's mistakes look like in the test kit and in `panelist plugins`."""

import asyncio
import re
from itertools import count

import pytest
from click.testing import CliRunner

from panelist import Choice, Result, Text, action, method
from panelist.cli.plugins import plugins
from panelist.testing import check_resumable


@action()
async def lookup(session, n: int = 1):
    raise KeyError("no such card")


@method(panel=["builder"], actions=[lookup])
async def survey(session):
    await session.form("week", "How was it?", [Text("mood", "Your mood")], button="Check in")
    return "Done."


async def test_a_broken_action_fails_the_crash_check_with_its_own_error(room):
    await room.install(survey)
    with pytest.raises(AssertionError, match=r"lookup action failed.*no such card") as failure:
        await check_resumable(room, "survey", afterwards=["!lookup"])
    assert isinstance(failure.value.__cause__, KeyError)


@pytest.mark.parametrize("line", ["!lokup", "!lookup many"])
async def test_a_refused_line_fails_the_crash_check(room, line):
    await room.install(survey)
    with pytest.raises(AssertionError, match=f"'{line}' was refused"):
        await check_resumable(room, "survey", afterwards=[line])


async def test_the_crash_check_names_a_key_that_is_used_twice(room):
    @method(panel=["builder", "artist"])
    async def twice(session):
        for persona in session.panel:
            await session.ask("view", persona, "Your view?")

    await room.install(twice)
    with pytest.raises(AssertionError, match=r"twice method failed.*view"):
        await check_resumable(room, twice)


async def test_the_crash_check_suspects_a_key_that_varies(room):
    runs = count()

    @method(panel=["builder"])
    async def drifting(session):
        return await session.ask(f"view/{next(runs)}", session.panel[0], "Your view?")

    await room.install(drifting)
    with pytest.raises(AssertionError, match="key the same on every run"):
        await check_resumable(room, drifting)


async def test_choosing_in_a_form_with_no_list_names_its_fields(room):
    await room.install(survey)
    thread = await room.start(survey)
    with pytest.raises(AssertionError, match=r"Use `fill`.*Your mood"):
        await thread.choose("Good")


@pytest.mark.parametrize(
    ("body", "told"), [("return mine", "one Method. Put it in a list."), ("[mine]", "adds nothing")]
)
def test_a_hook_that_gives_no_list_is_pointed_out(tmp_path, body, told):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "mine.py").write_text(
        "from panelist import hookimpl, method\n"
        "@method(panel=['builder'])\nasync def mine(session): ...\n"
        f"@hookimpl\ndef register_methods(): {body}\n"
    )
    assert told in CliRunner().invoke(plugins, env={"PANELIST_HOME": str(tmp_path)}).output


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (lambda s: s.post("post", s.topic), "must be of type str, not Turn. Quote a turn by its `.ref`."),
        (lambda s: s.note("note", "Words", by=s.chair), "A persona has one as `.author`."),
        (lambda s: s.ask("ask", "skeptic", "Why?"), "Take one from `session.panel`."),
        (lambda s: s.board.add("add", ["Words"]), "`session.note` makes one of a text."),
        (lambda s: s.board.comment("c", s.topic, "Nice"), "`session.note` makes one of a text."),
        (lambda s: s.ask("ask", s.chair, "Why?", seeing=s.topic), "Give a list of turns"),
        (lambda s: s.ask("ask", s.chair, "Why?", word=5), 'did you mean "words"?'),
        (lambda s: s.options.lenght, 'declares no Option "lenght"; did you mean "length"?'),
        (lambda s: s.board.add("add", s.topic), "Give a list of turns"),
        (lambda s: s.ask("ask", s.chair, "Why?", quoting=["Words"]), "`session.note` makes one of a text."),
        (lambda s: s.vote("vote", ["Tea", "Coffee"], "Which?"), "`session.note` makes one of a text."),
        (lambda s: s.poll("poll", "Which?", "Tea"), 'must be a list, as in ["Tea"]'),
        (lambda s: s.score("score", [s.topic], "impact", "How?"), 'must be a list, as in ["impact"]'),
        (lambda s: s.form("form", "How?", [Choice("mood", "Mood", ["ok", "no"])]), "a value and a label"),
        (lambda s: s.note("note", "Words", audience="private"), "Use one of: room, backstage, sealed."),
        (lambda s: asyncio.sleep(0, Result(s.topic)), "Quote a turn by its `.ref`."),
    ],
)
async def test_a_value_of_the_wrong_type_fails_the_session_and_says_what_to_pass(room, mistake, told):
    @method(panel=["builder"])
    async def mistaken(session):
        return await mistake(session)

    await room.install(mistaken)
    with pytest.raises(AssertionError, match=re.escape(told)):
        await check_resumable(room, mistaken)


def test_a_meaning_of_no_known_kind_is_refused(model):
    with pytest.raises(ValueError, match="Use one of: chatter"):
        model.means("more please", "action", "more")


async def test_a_turn_in_an_f_string_is_quoted_and_a_list_of_them_names_nobody(room):
    @method(panel=["builder"])
    async def echo(session):
        return f"On {session.topic}: {[session.topic]}"

    await room.install(echo)
    text = (await room.run(echo, "Tea")).result()["text"]
    assert text.startswith("On Tea: [Turn(")
    assert "Author" not in text
