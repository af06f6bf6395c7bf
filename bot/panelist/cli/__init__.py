"""The command line. A command's module is imported only when that command runs, so that it starts quickly."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from panelist.errors import PanelistError, UsageError, nearest

_COMMANDS = {
    "Sessions": {
        "resume": ("terminal:resume", "Carry on a session that was interrupted"),
        "methods": ("methods:methods", "List the methods"),
        "personas": ("personas:personas", "List, draft, import and check personas"),
    },
    "Archive": {
        "sessions": ("archive:sessions", "List past sessions"),
        "show": ("archive:show", "Print a session"),
        "search": ("archive:search", "Find words in past sessions"),
        "export": ("archive:export", "Write a session as Markdown, JSON, CSV or HTML"),
        "forget": ("archive:forget", "Erase a session or a person's words"),
        "backup": ("archive:backup", "Copy the archive safely"),
        "eval": ("evaluate:evaluate", "Measure methods and models"),
    },
    "Operating": {
        "setup": ("doctor:setup", "Print the steps to install the bot in Discord or Slack"),
        "doctor": ("doctor:doctor", "Check the set-up, and say how to mend it"),
        "serve": ("serve:serve", "Run the Discord and Slack bots"),
        "plugins": ("plugins:plugins", "List the plugins and what they add"),
    },
}
_HOMES = {name: home for section in _COMMANDS.values() for name, (home, _) in section.items()}


class Failure(click.ClickException):
    """A fault that its message explains. Wrong usage or input exits with 2, and anything else with 1."""

    def __init__(self, error: Exception) -> None:
        from panelist.turns import plain

        super().__init__(plain(str(error)))
        self.exit_code = 2 if isinstance(error, UsageError) else 1  # type: ignore[misc]


class Commands(click.Group):
    """The fixed commands, and one for each method."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # None if closed.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PanelistError as error:
            raise Failure(error) from None
        except BrokenPipeError:
            raise  # Click ends quietly.
        except OSError as error:
            sys.stdout = io.StringIO()  # If it is what failed, it would fail again as Python exits.
            raise Failure(error) from None
        except Exception as error:
            from panelist_storage.database import StorageError

            if isinstance(error, StorageError):
                raise Failure(error) from None
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if home := _HOMES.get(cmd_name):
            module, _, name = home.partition(":")
            command: click.Command = getattr(import_module(f"panelist.cli.{module}"), name)
            return command
        if ctx.resilient_parsing:
            return None
        from panelist.cli.methods import command_for
        from panelist.cli.shared import installed

        config, registry = installed()
        if method := registry.methods.get(cmd_name.casefold()):
            return command_for(method, config, registry)
        if " " in cmd_name.strip():
            raise UsageError(f'Name a method before the topic, as in: panelist brainstorm "{cmd_name}"')
        hint = nearest(cmd_name, [*registry.methods, *_HOMES])
        raise UsageError(f'There is no method or command "{cmd_name}"{hint}')

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(8), summary) for name, (_, summary) in section.items()])


@click.group(
    "panelist",
    cls=Commands,
    subcommand_metavar="METHOD TOPIC | COMMAND",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="panelist")
def main() -> None:
    """Panels of AI personas that brainstorm, debate and review with you.

    \b
      panelist brainstorm "How do we keep new members coming back?"
      panelist methods
      panelist brainstorm --help
    """
