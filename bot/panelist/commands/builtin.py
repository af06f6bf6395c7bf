"""The built-in commands, which arrive through the same hook as a plugin's."""

from typing import Any

from panelist.plugin import hookimpl


@hookimpl
def register_commands() -> list[Any]:
    # Imported late, since they load the core.
    from panelist.commands import (
        actions,
        archive,
        board,
        constraints,
        controls,
        decisions,
        entries,
        memory,
        merges,
        moderation,
        persona_drafts,
        personas,
        reading,
        schedule,
        seats,
        settings,
        start,
        tools,
        usage,
    )

    modules = (
        start,
        controls,
        constraints,
        decisions,
        entries,
        actions,
        board,
        merges,
        moderation,
        seats,
        tools,
        archive,
        reading,
        memory,
        personas,
        persona_drafts,
        settings,
        usage,
        schedule,
    )
    return [command for module in modules for command in module.COMMANDS]
