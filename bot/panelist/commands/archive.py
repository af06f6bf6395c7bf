"""Searching, exporting and erasing from chat."""

from panelist.commands import Command

COMMANDS: tuple[Command, ...] = ()
