"""What several commands have in common: two flags, and loading what is installed."""

import click

from panelist.config import Config
from panelist.files.settings import load_config
from panelist.registry import Registry

NO_INPUT = click.option("--no-input", is_flag=True, help="Skip every wait for people.")
JSON = click.option("--json", "as_json", is_flag=True, help="Print the session as one JSON object.")


def installed() -> tuple[Config, Registry]:
    config = load_config()
    return config, Registry(config.home / "plugins")
