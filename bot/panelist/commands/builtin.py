"""The built-in commands, which arrive through the same hook as a plugin's."""

from typing import Any

from panelist.plugin import hookimpl


@hookimpl
def register_commands() -> list[Any]:
    from panelist.commands import actions, archive, controls, entries, personas, start  # They load the core.

    modules = (start, controls, entries, actions, archive, personas)
    return [command for module in modules for command in module.COMMANDS]
