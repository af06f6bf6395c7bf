"""The HTML templates beside this module. Every value is escaped."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined


def source(file: str) -> str:
    return Path(__file__).with_name(file).read_text(encoding="utf-8")


def render(file: str, **values: object) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(source(file)).render(values)
