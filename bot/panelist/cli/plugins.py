"""`panelist plugins`: what is installed, and a package to start from."""

import asyncio
import inspect
import json
import re
import textwrap
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template

import click

from panelist.errors import UsageError

_TEMPLATES = {"pyproject.toml": "pyproject.txt", "$module.py": "module.txt", "test_$module.py": "test.txt"}


@click.group(invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def plugins(context: click.Context, as_json: bool) -> None:
    """List plugins, or start one of your own."""
    if context.invoked_subcommand:
        return
    from panelist.cli.methods import has_flag
    from panelist.files.settings import load_config
    from panelist.personas.roster import Roster
    from panelist.registry import Registry

    home = load_config().home
    registry = Registry(home / "plugins", quiet=True)
    found = registry.plugins()
    catalogue = asyncio.run(Roster(home, registry.personas, registry.panels, None).catalogue(None))
    for plugin in found:
        for name in plugin.adds.get("methods", ()):
            if inspect.isfunction(
                run := inspect.unwrap(registry.methods[name].run)
            ) and not inspect.iscoroutinefunction(run):
                plugin.problems.append(f"defines the method {name} with def, where it needs async def.")
            plugin.problems += [
                f'gives {name} the option "{one.name}", whose flag is taken. Set it with --option {one.name}=VALUE.'
                for one in registry.methods[name].options
                if not has_flag(one)
            ]
            try:
                catalogue.seat(registry.methods[name].panel)
            except UsageError as error:
                plugin.problems.append(f"gives the method {name} a panel that cannot be seated. {error}")
    if as_json:
        click.echo(json.dumps([{"id": plugin.name, **asdict(plugin)} for plugin in found], indent=2))
        return
    for plugin in found:
        click.echo(f"{click.style(plugin.name, bold=True)} ({plugin.origin})")
        for kind, names in plugin.adds.items():
            listed = f"  {kind}: {', '.join(names)}"
            click.echo(textwrap.fill(listed, 78, subsequent_indent="    ", break_on_hyphens=False))
        if not (plugin.adds or plugin.problems):
            click.echo("  adds nothing: its hooks return no list, or an empty one")
        for problem in plugin.problems:
            click.secho(f"  problem: it {problem}", fg="red")


@plugins.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a plugin package, with a persona, a method and tests, in a new folder."""
    from panelist.files.settings import load_config
    from panelist.registry import RESERVED, Registry

    name = re.sub(r"^panelist[-_]", "", name.strip().casefold()).replace("_", "-")
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,23}", name):
        raise UsageError(
            f'"{name}" will not do: use up to 24 letters, digits and hyphens, starting with a letter.'
        )
    registry = Registry(load_config().home / "plugins")
    if name in (*RESERVED, *registry.methods, *registry.personas, *registry.panels, "auto", "storage"):
        raise UsageError(f'The name "{name}" is taken. Choose another.')
    folder = Path(f"panelist-{name}")
    words = {
        "name": name,
        "module": f"panelist_{name.replace('-', '_')}",
        "title": name.replace("-", " ").title(),
    }
    try:
        folder.mkdir()
        for target, template in _TEMPLATES.items():
            text = (files("panelist.cli") / "plugin_template" / template).read_text(encoding="utf-8")
            (folder / Template(target).substitute(words)).write_text(
                Template(text).substitute(words), encoding="utf-8"
            )
    except OSError as error:
        raise UsageError(f"{folder} could not be written: {error.strerror}.") from error
    click.echo(
        f"Wrote {folder}/. Next:\n  cd {folder}\n  pip install -e '.[test]'\n  pytest\n  panelist {name} 'A topic'"
    )
