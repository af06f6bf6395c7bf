"""Running one session in the terminal."""

import asyncio
import json
import secrets
import sys
from pathlib import Path

import click

from panelist.access import TERMINAL
from panelist.app import Panelist
from panelist.events import Person, Place, Start, Upload
from panelist.files.text import read_bytes
from panelist.models.pool import ModelPool
from panelist.platforms import Opened, Platform


class Plain(Platform):
    name, attended, resumes, card_interval = TERMINAL, False, False, 0.0

    def __init__(self, err):
        self.err = err

    async def run(self, app):
        await app.attach(self)

    async def open(self, place, card, *, again):
        click.echo(f"{card.title} {card.session}: {card.usage}", err=True)
        return Opened(place, "shown")

    async def send(self, place, post, *, again):
        click.echo(f"{post.speaker or ''}\n{post.text}\n", err=self.err)
        return "shown"

    async def show(self, place, receipt, card):
        pass


def start(config, registry, method, topic, options, *, files, model, parent, no_input, as_json):
    uploads = tuple(Upload.of(path.name, read_bytes(path)) for path in files)

    async def go():
        models = ModelPool(config, lambda text: click.echo(text, err=True))
        async with Panelist(config, registry=registry, models=models) as app:
            await app.attach(Plain(as_json))
            place = Place(TERMINAL, "", TERMINAL, secrets.token_hex(8), True)
            event = Start(
                secrets.token_hex(8),
                place,
                Person("me", "me", admin=True),
                method,
                topic,
                options,
                uploads,
                (),
                parent,
                model,
            )
            return await app.manager.settled(await app.router.start(event))

    record = asyncio.run(go())
    click.echo(f"{record.row.id} {record.row.status}: {record.usage}", err=True)
    if as_json:
        click.echo(json.dumps(record.to_json(), indent=2))
    sys.exit(0 if record.row.status == "finished" else 1)
