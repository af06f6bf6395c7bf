import asyncio
from dataclasses import replace

from panelist.models import Request


def ask(user="Name a fruit.", **fields):
    return replace(Request("Be brief.", user, 100), **fields)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)
