"""Bare asyncio and the openai SDK. A third argument names the transport: aiohttp or default."""

import asyncio
import sys

import httpx2
import openai
from workload import INSTRUCTION, MODEL, PERSONAS, ROUNDS, TOPIC, arguments, measure


async def main() -> None:
    url, sessions = arguments()
    limits = httpx2.Limits(max_connections=1000, max_keepalive_connections=1000)
    transport = openai.DefaultAioHttpClient(limits=limits) if sys.argv[3] == "aiohttp" else None
    async with openai.AsyncOpenAI(base_url=url, api_key="none", http_client=transport) as client:

        async def ask(name: str, prompt: str) -> str:
            stream = await client.chat.completions.create(
                model=MODEL,
                messages=[{"role": "system", "content": PERSONAS[name]}, {"role": "user", "content": prompt}],
                stream=True,
                stream_options={"include_usage": True},
            )
            return "".join([chunk.choices[0].delta.content or "" async for chunk in stream if chunk.choices])

        async def converse(number: int) -> None:
            said = [TOPIC.format(number=number)]
            for _ in range(ROUNDS):
                prompt = "\n\n".join([*said, INSTRUCTION])
                said += await asyncio.gather(*(ask(name, prompt) for name in PERSONAS))

        await measure(converse, sessions)


asyncio.run(main())
