"""Plugins' slash commands and context menus."""

from panelist.commands.command import Command
from panelist.methods import Method


def homes(discord):
    return {
        sub["name"]: top for top, command in discord.commands.items() for sub in command.get("options") or ()
    }


async def test_menus_come_from_the_methods_within_discords_limits(discord, idle_seam, general, maya, caplog):
    wishes = {"twin": "Critique this", "plain": " ", "long": "Imagine that\nthis has failed, and explain why"}
    for name, menu in (wishes | {f"m{n}": f"Menu {n}" for n in range(14)}).items():
        idle_seam.methods[name] = Method(name, None, "Help", (), menu=menu)
    idle_seam.methods = {
        "hidden": Method("hidden", None, "", (), listed=False, menu="Hid"),
        **idle_seam.methods,
    }
    shortened = "Imagine that this has failed, a…"
    async with idle_seam.running() as seam:
        for menu in (shortened, "Critique this"):
            await maya.menu(general, menu, maya.say(general, "A plan"))
    assert [event.method for event in seam.events] == ["long", "critique"]
    menus = {name for name, command in discord.commands.items() if command["type"] == 3}
    assert menus == {"Brainstorm on this", "Critique this", shortened, *(f"Menu {n}" for n in range(12))}
    assert [name for name in ("twin", "plain", "m11", "m12", "m13") if f"of {name} " in caplog.text] == [
        "twin",
        "m12",
        "m13",
    ]


async def test_a_bad_command_does_not_keep_the_others_from_registering(
    discord, idle_seam, general, maya, caplog
):
    unusable = ("", "Stats", "my stats", "s" * 33, "stats!", "stats\n")
    helps = {
        "none": None,
        "blank": " \n",
        "long": "h\n" * 500,
        "統計": "数える",
        "brainstorm": "A method's name",
    }
    for name, text in (dict.fromkeys(unusable, "Help") | helps).items():
        idle_seam.commands[name] = Command(name, None, text, text, slash=True)
    async with idle_seam.running() as seam:
        await maya.slash(general, "panel long", text="words")
        await maya.slash(general, "panel brainstorm", topic="Cats")
    assert homes(discord).keys() == {"search", "persona", "critique", *helps}
    assert (seam.events[0].command, seam.events[0].argument, seam.events[1].topic) == (
        "long",
        "words",
        "Cats",
    )
    assert all(f'"{name}" cannot be a Discord command' in caplog.text for name in unusable)


async def test_many_commands_do_not_push_the_methods_out_of_panel(discord, idle_seam):
    idle_seam.commands |= {f"c{n}": Command(f"c{n}", None, "Help", slash=True) for n in range(40)}
    async with idle_seam.running():
        found = homes(discord)
    assert [found[name] for name in ("search", "brainstorm", "critique", "c39")] == ["panel"] * 3 + [
        "panel-2"
    ]
