import asyncio
from dataclasses import replace

import pytest

from panelist.events import Invoked
from panelist.methods import Method
from panelist.options import DECISION, Duration, Option
from panelist.platforms.discord import interactions
from panelist.views import Attach, Button, Choice, File, Form, Notice, Text

ENTRY = Form("Your entry", "enter", "s1", (Text("text", "Entry", long=True), Attach("file", "Or a file")))
IDEAS = tuple((str(n), f"Idea {n}") for n in range(1, 101))


@pytest.fixture
async def prompt(discord, seam, home):
    buttons = (Button("Enter", "enter", "s1", opens_form=True), Button("Stop", "stop", "a|b"))
    await seam.platform.send(home.place, seam.post("Your turn", buttons=buttons), again=False)
    return discord.read(home.thread)[0]


def asks(form, then=None):
    async def reply(event):
        return (then or Notice("Thanks")) if event.answers else form

    return reply


async def test_a_subcommand_carries_its_topic_options_and_file(discord, seam, general, maya):
    seam.reply = Notice("Started")
    answer = await maya.slash(
        general,
        "panel brainstorm",
        topic=f"A gift for <@{discord.owner.id}> length=60 rounds=5",
        rounds=2,
        wait="24h",
        options="seed=7",
        file=("brief.md", b"# Brief"),
    )
    [start] = seam.events
    assert (start.method, start.topic) == ("brainstorm", "A gift for @operator")
    assert start.options == {"length": "60", "rounds": "2", "wait": "24h", "seed": "7"}
    assert await start.uploads[0].read() == b"# Brief"
    assert (answer.text, answer.private, discord.read(general)) == ("Started", True, [])


async def test_a_context_menu_quotes_its_message(discord, seam, general, maya):
    message = discord.person("bo").say(general, "My poem", files=[("poem.txt", b"Roses")])
    await maya.menu(general, "Critique this", message)
    [start] = seam.events
    [quoted] = start.quoted
    assert (start.method, start.person.name, quoted.person.name) == ("critique", "maya", "bo")
    assert (quoted.text, await quoted.uploads[0].read()) == ("My poem", b"Roses")


async def test_autocomplete_finishes_a_list_for_those_who_may_use_the_bot(seam, general, maya):
    assert await maya.suggest(general, "panel brainstorm", "panel", "ma") == ["makers"]
    assert await maya.suggest(general, "panel brainstorm", "panel", "artist, bu") == ["artist, builder"]
    assert await maya.suggest(maya.dm, "panel brainstorm", "panel", "") == []


async def test_a_missing_permission_is_named_before_any_session_starts(discord, seam, general, maya):
    discord.deny(general, "create_public_threads")
    answer = await maya.slash(general, "panel brainstorm", topic="Cats")
    assert "Create Public Threads" in answer.text
    assert seam.events == []


async def test_every_one_of_many_large_methods_has_a_subcommand(discord, idle_seam, general, maya):
    kinds = (True, 1, 0.5, "", Duration(5))
    options = (
        DECISION,
        Option("topic", "", ""),
        *(Option(f"o{n}", kinds[n % 5], "h" * 300) for n in range(30)),
    )
    for n in range(40):
        idle_seam.methods[f"m{n}"] = Method(f"m{n}", None, "h" * 300, (), options if n % 10 == 0 else ())
    idle_seam.methods["hidden"] = Method("hidden", None, "", (), listed=False)
    async with idle_seam.running() as seam:
        homes = {sub["name"]: top for top, command in discord.commands.items() for sub in command["options"]}
        await maya.slash(general, f"{homes['m30']} m30", topic="T", o0=True, options="o29=5m")
    assert homes.keys() == {*seam.methods, *seam.commands} - {"hidden"}
    assert homes["brainstorm"] == homes["search"] == "panel"
    assert seam.events[0].options == {"o0": "True", "o29": "5m"}


async def test_commands_are_registered_only_when_they_change(discord, idle_seam):
    registrations = []
    for change in (None, None, "Find better ideas"):
        if change:
            idle_seam.methods["brainstorm"] = replace(idle_seam.methods["brainstorm"], help=change)
        async with idle_seam.running():
            registrations.append(sum(call.route.startswith("PUT /applications") for call in discord.calls))
    assert registrations == [1, 1, 2]
    assert all(command["integration_types"] == [0] for command in discord.commands.values())


@pytest.mark.parametrize("button", ["Stop", "Enter"])
async def test_a_press_is_acknowledged_while_the_core_is_busy(
    discord, seam, maya, prompt, button, monkeypatch
):
    monkeypatch.setattr(interactions, "_MODAL_TIMEOUT", 0.01)

    async def only_once_acknowledged(event):
        await discord.until(lambda: discord.backend.interactions[int(event.id)].responded)
        return ENTRY

    seam.reply = only_once_acknowledged
    late = await maya.press(prompt, button)
    assert "Entry" in (await maya.press(late.messages[0], "Open the form")).fields


async def test_a_button_and_an_open_form_outlive_the_process(discord, idle_seam, general, maya):
    thread = discord.thread(general, "T")
    idle_seam.reply = asks(ENTRY)
    async with idle_seam.running() as seam:
        buttons = (Button("Enter", "enter", "a|b", opens_form=True),)
        await seam.platform.send(seam.place(thread), seam.post("Go", buttons=buttons), again=False)
    async with idle_seam.running():
        form = await maya.press(discord.read(thread)[0], "Enter")
    async with idle_seam.running():
        done = await maya.submit(form, {"Entry": "A secret", "Or a file": [("long.md", b"More")]})
        assert await seam.events[-1].answers.uploads[0].read() == b"More"

    pressed, submitted = seam.events
    assert pressed == Invoked(pressed.id, seam.place(thread), pressed.person, "enter", "a|b")
    assert submitted.answers.texts == {"text": "A secret"}
    assert (done.text, done.private, len(discord.read(thread))) == ("Thanks", True, 1)


async def test_a_form_with_errors_reopens_privately_with_what_was_typed(seam, maya, prompt):
    wrong = replace(ENTRY, fields=(Text("text", "Entry", "My @everyone poem", error="Too short."),))
    seam.reply = asks(ENTRY, then=wrong)
    refused = await maya.submit(await maya.press(prompt, "Enter"), {"Entry": "My @everyone poem"})
    assert refused.private
    assert "Too short." in refused.text
    field = (await maya.press(refused.messages[0], "Correct it")).fields["Entry"]
    assert (field["value"], field["description"]) == ("My @everyone poem", "⚠ Too short.")


async def test_a_ballot_of_a_hundred_fits_one_modal(seam, maya, prompt):
    seam.reply = asks(Form("Vote", "vote", "s1", (Choice("picks", "Best", IDEAS, ("60",), most=3),)))
    await maya.submit(
        await maya.press(prompt, "Enter"),
        {"Best (list 1 of 4)": ["Idea 2"], "Best (list 4 of 4)": ["Idea 100"]},
    )
    assert seam.events[-1].answers.choices == {"picks": ("2", "60", "100")}


async def test_a_long_option_runs_on_into_its_description(seam, maya, prompt):
    idea = "#7 " + "a long-winded idea " * 9 + "ends"
    seam.reply = asks(Form("Vote", "vote", "s1", (Choice("picks", "Best", (("7", idea),)),)))
    [option] = (await maya.press(prompt, "Enter")).fields["Best"]["options"]
    assert f"{option['label']} {option['description']}" == idea


async def test_a_form_too_big_for_one_modal_is_sent_whole_from_its_last_page(seam, maya, prompt):
    long = "word " * 1000
    fields = (Choice("a", "First", IDEAS), Choice("b", "Second", IDEAS[:60]), Text("why", "Why", long))
    seam.reply = asks(Form("A title that is much too long for any modal of Discord's", "vote", "s1", fields))
    between = await maya.submit(await maya.press(prompt, "Enter"), {"First (list 2 of 4)": ["Idea 30"]})
    assert len(seam.events) == 1
    await maya.submit(
        await maya.press(between.messages[0], "Continue"), {"Second (list 3 of 3)": ["Idea 60"]}
    )
    answers = seam.events[-1].answers
    assert (answers.choices, answers.texts) == ({"a": ("30",), "b": ("60",)}, {"why": long})


async def test_a_slash_command_can_open_a_form(seam, general, maya):
    seam.reply = ENTRY
    assert "Entry" in (await maya.slash(general, "panel persona")).fields


async def test_files_are_handed_over_privately_or_said_to_be_too_big(seam, general, maya):
    seam.reply = Notice("Here", files=(File("a.md", b"# A"), File("big.html", bytes(11 * 2**20))))
    answer = await maya.slash(general, "panel search", text="a")
    assert (answer.private, answer.messages[0].files) == (True, {"a.md": b"# A"})
    assert "big.html is over" in answer.text


async def test_a_long_notice_is_private_in_every_part(discord, seam, general, maya):
    seam.reply = Notice("hit " * 1200, (Button("More", "search"),))
    answer = await maya.slash(general, "panel search", text="a")
    parts = await discord.until(lambda: len(answer.result.followups) == 2 and answer.result.followups)
    assert (bool(parts[-1].components), discord.read(general)) == (True, [])


@pytest.mark.parametrize("fault", ["dropped", "unavailable"])
async def test_an_interaction_survives_a_failed_call(discord, seam, maya, prompt, fault):
    seam.reply = Notice("Stopped")
    discord.faults.next("POST /interactions/*", fault)
    discord.faults.next("PATCH /webhooks/*", fault)
    assert ((await maya.press(prompt, "Stop")).text, len(seam.events)) == ("Stopped", 1)


async def test_a_fault_of_ours_is_answered(seam, maya, prompt):
    async def broken(event):
        raise KeyError("secret")

    seam.reply = broken
    answer = await maya.press(prompt, "Stop")
    assert "went wrong" in answer.text
    assert "secret" not in answer.text


async def test_many_people_at_once_are_all_answered(discord, seam, prompt):
    seam.reply = Notice("Done")
    answers = await asyncio.gather(*(discord.person(f"p{n}").press(prompt, "Stop") for n in range(20)))
    assert {answer.text for answer in answers} == {"Done"}
