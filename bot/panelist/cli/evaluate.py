"""`panelist eval`."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from panelist.errors import PanelistError, UsageError

if TYPE_CHECKING:
    from panelist.evaluation.report import Report

_POSITIVE = click.IntRange(min=1)
_PATH = click.Path(path_type=Path)
_QUIET_SECONDS = 1.0


@click.command("eval")
@click.argument("tasks", default="")
@click.option("--methods", default="", metavar="A,B", help='Such as "brainstorm[top=0],rival,solo".')
@click.option("--limit", type=_POSITIVE, help="Take only the first N tasks.")
@click.option(
    "--kind", type=click.Choice(["ideas", "stories", "problems", "captions"]), help="What the tasks ask for."
)
@click.option(
    "--ideas", type=click.IntRange(3, 40), default=12, help="How many items to score of each method."
)
@click.option("--option", "options", multiple=True, metavar="KEY=VALUE", help="For every method that has it.")
@click.option("--model", default="", metavar="NAME", help="The model under test.")
@click.option("--seed", type=int, default=1, help="Another seed gives fresh sessions.")
@click.option("--jobs", type=click.IntRange(1, 256), default=32, help="How many tasks to run at once.")
@click.option(
    "--more", type=click.IntRange(0, 10), default=0, help="Ask each method this many times for more ideas."
)
@click.option(
    "--metrics",
    default="",
    metavar="A,B",
    help='By default, those that suit the tasks; "keepers" for no other.',
)
@click.option(
    "--judge",
    "judges",
    multiple=True,
    metavar="[PROVIDER:]MODEL",
    help="A model to fill in the rating sheet; repeat it for several. The first adds the judged metrics.",
)
@click.option("--marks", type=_PATH, multiple=True, help="A rater's filled-in sheet, or a folder of them.")
@click.option(
    "--embedder", default="", metavar="[PROVIDER:]MODEL", help="Score with this embeddings endpoint."
)
@click.option(
    "--corpus", type=_PATH, multiple=True, help="A reference file or folder; adds the novelty metrics."
)
@click.option("--ratings", type=_PATH, help="People's ratings of ideas, to check the judge against.")
@click.option("--session", "sessions", multiple=True, metavar="ID", help="Score this archived session.")
@click.option(
    "--output", type=_PATH, default="panelist-eval", show_default=True, help="Holds reports and progress."
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def evaluate(
    options: tuple[str, ...], metrics: str, judges: tuple[str, ...], as_json: bool, **rest: Any
) -> None:
    """Measure methods against each other.

    TASKS is a bundled suite (topics, uses, instances, similarities, science, stories), a file of your own
    (text, CSV, JSON or JSON Lines), or "archive" for past sessions. The first method is compared with each
    of the others. On ideas, "rival" is one well-written prompt. "matched" is solo with as many tokens as the
    method before it.

    Ideas go on a blind rating sheet, for people (--marks) or models (--judge) to fill in.

    Run the same command again to carry on after an interruption.
    """
    import asyncio
    import logging

    from panelist.cli.logs import Brief, log_to
    from panelist.evaluation import evaluate as evaluation
    from panelist.files.settings import load_config

    named = [name.strip().casefold() for name in metrics.split(",") if name.strip()]
    plan = evaluation.Plan(
        options=dict(map(_pair, options)), metrics=named, judges=list(filter(None, judges)), **rest
    )
    config = load_config()
    log_to(logging.StreamHandler(), Brief(config))
    try:
        report = asyncio.run(evaluation.evaluate(plan, config, _progress))
    except KeyboardInterrupt:
        raise PanelistError("Interrupted. Run the same command again to carry on from here.") from None
    _deliver(report, plan.output, as_json=as_json)


def _pair(typed: str) -> tuple[str, str]:
    name, equals, value = typed.partition("=")
    if not equals:
        raise UsageError(f'--option takes KEY=VALUE, not "{typed}".')
    return name.strip().casefold().replace("-", "_"), value


def _progress(stage: str, total: int) -> Callable[[str], None]:
    """Whole lines, which suit a log as well as a terminal, and at most one a second."""
    began = shown = time.monotonic()
    done = 0
    click.echo(f"{stage} 0/{total}", err=True)

    def step(what: str) -> None:
        nonlocal done, shown
        done += 1
        if done == total or time.monotonic() - shown >= _QUIET_SECONDS:
            shown = time.monotonic()
            click.echo(f"{stage} {done}/{total}, {shown - began:.0f} s. {what}".strip(), err=True)

    return step


def _deliver(report: "Report", folder: Path, *, as_json: bool) -> None:
    from panelist.evaluation.page import render_page
    from panelist.evaluation.sheet_files import write
    from panelist.evaluation.tables import render_text

    text, data = render_text(report), json.dumps(report.to_json(), ensure_ascii=False, indent=1)
    click.echo(data if as_json else text)
    for name, content in (("report.txt", text), ("report.json", data), ("report.html", render_page(report))):
        write(folder / name, f"{content}\n")
    click.echo(f"Wrote {folder / 'report.html'}, with report.json and report.txt beside it.", err=True)
