"""Each method as a command, with flags that derive from its options; and `panelist methods`."""

import json
from pathlib import Path
from typing import Any

import click

from panelist.cli.shared import JSON, NO_INPUT, installed
from panelist.config import Config
from panelist.errors import UsageError
from panelist.methods import Method
from panelist.options import Duration, Option
from panelist.registry import Registry

_TAKEN = frozenset({"option", "file", "model", "from", "input", "no-input", "json", "help"})
"""A method's option with one of these names has no flag of its own, and is set by `--option`."""
_METAVARS = {Duration: "TIME", int: "N", str: "TEXT"}


def command_for(method: Method, config: Config, registry: Registry) -> click.Command:
    flagged = {f"flag_{n}": o for n, o in enumerate(method.all_options) if has_flag(o)}
    panel = ", ".join(method.panel)
    if method.casts:
        panel = f"cast for the topic (or else is {panel})"

    @click.command(
        method.name,
        help=f"{method.help}\n\nThe panel is {panel}, unless --panel names another.",
        params=[_flag(key, option) for key, option in flagged.items()],
    )
    @click.argument("topic", nargs=-1)
    @click.option("--option", "pairs", multiple=True, metavar="KEY=VALUE", help="Set any option above.")
    @click.option(
        "--file",
        "files",
        multiple=True,
        type=click.Path(path_type=Path),
        help="A brief: text, a document, a spreadsheet, slides or a picture. Repeat it for more.",
    )
    @click.option("--model", default="", metavar="NAME", help="The model, in place of the default.")
    @click.option(
        "--from", "parent", default="", metavar="ID", help='Follow up a session. TOPIC may be a label: "#4".'
    )
    @NO_INPUT
    @JSON
    def run(topic: tuple[str, ...], pairs: tuple[str, ...], **given: Any) -> None:
        from panelist.cli.terminal import start

        flags = {option.name: given.pop(key) for key, option in flagged.items()}
        options = dict(map(_pair, pairs)) | {name: str(v) for name, v in flags.items() if v is not None}
        start(config, registry, method.name, " ".join(topic), options, **given)

    return run


def has_flag(option: Option) -> bool:
    return _dashed(option) not in _TAKEN


def _dashed(option: Option) -> str:
    return option.name.replace("_", "-")


def _flag(key: str, option: Option) -> click.Option:
    """Values stay as typed, so that the core refuses a wrong one in the same words on every platform."""
    name, default = _dashed(option), option.default
    if isinstance(default, bool):
        text = f"{option.help}  [default: {'yes' if default else 'no'}]"
        return click.Option([f"--{name}/--no-{name}", key], default=None, help=text)
    lighter = "" if option.small is None else f"; {option.small} on a small model"
    text = option.help if default in (None, "") else f"{option.help}  [default: {default}{lighter}]"
    metavar = "|".join(option.choices) or _METAVARS.get(type(default), "NUMBER")
    return click.Option([f"--{name}", key], metavar=metavar, help=text)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise UsageError(f'--option takes KEY=VALUE, as in rounds=2, not "{text}".')
    return key, value


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print them, with their options, as a JSON array.")
def methods(as_json: bool) -> None:
    """List the methods, plugins' too."""
    found = installed()[1].methods.values()
    if as_json:
        click.echo(json.dumps([_described(method) for method in found], indent=2))
        return
    out = click.HelpFormatter(max_width=100)
    out.write_dl([(method.name, method.help) for method in found])
    click.echo(f"{out.getvalue()}\nFor a method's options: panelist METHOD --help")


def _described(method: Method) -> dict[str, Any]:
    keys = ("name", "default", "help", "choices", "minimum", "maximum")
    options = [{key: getattr(option, key) for key in keys} for option in method.all_options]
    return {"id": method.name, "help": method.help, "panel": method.panel, "options": options}
