"""A model that takes exactly one second. It does as little as it can, since it shares the machine."""

import asyncio
import json
import time

from aiohttp import web
from workload import MODEL

DELAY = 1.0
CHUNKS = 20
_WORDS = "Lend out tools too. "


def _event(choices: list[dict[str, object]], **rest: object) -> bytes:
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": MODEL, "choices": choices}
    return f"data: {json.dumps(chunk | rest)}\n\n".encode()


_STREAM = b"".join(
    [
        _event([{"index": 0, "delta": {"role": "assistant", "content": _WORDS}, "finish_reason": None}])
        * CHUNKS,
        _event([{"index": 0, "delta": {}, "finish_reason": "stop"}]),
        _event([], usage={"prompt_tokens": 500, "completion_tokens": 100, "total_tokens": 600}),
        b"data: [DONE]\n\n",
    ]
)


class SlowModel:
    """`arrivals` and `replies` hold the time of each."""

    def __init__(self) -> None:
        self.arrivals: list[float] = []
        self.replies: list[float] = []

    async def __aenter__(self) -> "SlowModel":
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_get("/v1/models", self._models)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=8192).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response({"data": [{"id": MODEL, "max_model_len": 128_000}]})

    async def _chat(self, request: web.Request) -> web.Response:
        self.arrivals.append(time.perf_counter())
        await request.read()
        await asyncio.sleep(DELAY)
        self.replies.append(time.perf_counter())
        return web.Response(body=_STREAM, content_type="text/event-stream")
