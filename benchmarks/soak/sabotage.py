"""A plugin that breaks Panelist on purpose, so that the soak's checks can be seen to fail."""

import logging
from dataclasses import replace

from panelist.sessions.budget import Account
from panelist.sessions.outbox import Outbox
from panelist.sessions.transcript import Transcript

add, send = Transcript.add, Outbox._send


def careless_add(self, kind, author, text, audience="backstage", **rest):
    if author.is_person and text.startswith("Contribution"):
        logging.getLogger("panelist").info("%s wrote %s", author.name, text)
        if audience == "sealed":
            add(self, "remark", author, text, "room")
        elif int(text.split()[2]) % 3 == 0:
            text = "Lost"
    return add(self, kind, author, text, audience, **rest)


async def careless_send(self, post, *, again):
    if post.kind == "result":
        await send(self, replace(post, key=f"{post.key}0"), again=False)
    return await send(self, post, again=again)


Transcript.add, Outbox._send = careless_add, careless_send
Account._passed = lambda *_, **__: ""
