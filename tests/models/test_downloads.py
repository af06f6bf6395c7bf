"""Ctrl-C in a download, with the hub's real client against a hub on loopback."""

import asyncio
import os
import signal
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tests.models.calls import AS_ON_WINDOWS, CATCHING_CTRL_C, until

pytest.importorskip("xllamacpp")

WEIGHTS, ETAG = b"GGUF" + bytes(100_000), "e" * 64
BRAINSTORM = "from panelist.cli import main; main(['brainstorm', 'Bread', '--model', 'acme/tiny/a.gguf'])"
FETCH = "from panelist.models.hub import fetch; fetch('acme/tiny', ['a.gguf'])"


@pytest.fixture
async def hub(tmp_path):
    """It sends the start of the file, and the rest once `rest` is set."""

    class Hub:
        rest = asyncio.Event()

        async def serve(self, request):
            headers = {"ETag": f'"{ETAG}"', "X-Repo-Commit": "c" * 40, "Content-Length": str(len(WEIGHTS))}
            if not request.path.endswith("/a.gguf"):
                raise web.HTTPNotFound
            response = web.StreamResponse(headers=headers)
            await response.prepare(request)
            if request.method == "GET":
                await response.write(WEIGHTS[:1000])
                await self.rest.wait()
                await response.write(WEIGHTS[1000:])
            return response

        async def run(self, code, **environ):
            inherited = {k: v for k, v in os.environ.items() if "PROXY" not in k.upper() and k[:3] != "HF_"}
            ours = {"HF_ENDPOINT": str(server.make_url("")), "HF_HOME": str(tmp_path / "hf")}
            pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": -1, "stderr": -1}
            command = (sys.executable, "-c", code)
            started.append(
                await asyncio.create_subprocess_exec(*command, env=inherited | ours | environ, **pipes)
            )
            return started[-1]

        def partial(self):
            return list(tmp_path.rglob("*.incomplete"))

    hub, started = Hub(), []
    async with RawTestServer(hub.serve) as server:
        yield hub
        hub.rest.set()
    for process in started:
        if process.returncode is None:
            process.kill()
        await process.wait()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("prelude", ["", AS_ON_WINDOWS], ids=["posix", "without the loop's signal handlers"])
async def test_ctrl_c_in_a_download_leaves_no_file_and_no_traceback(hub, prelude):
    process = await hub.run(CATCHING_CTRL_C + prelude + BRAINSTORM)
    await until(hub.partial)
    process.send_signal(signal.SIGINT)
    _, said = await process.communicate()
    assert (process.returncode, said.split()[-1], hub.partial()) == (1, b"Aborted!", [])
    assert b"Traceback" not in said


async def test_what_a_killed_download_left_goes_with_the_next(hub, tmp_path):
    killed = await hub.run(FETCH)
    await until(hub.partial)
    killed.kill()
    await killed.wait()
    assert hub.partial()
    hub.rest.set()
    assert await (await hub.run(FETCH)).wait() == 0
    assert (hub.partial(), next(tmp_path.rglob("a.gguf")).read_bytes()) == ([], WEIGHTS)


async def test_a_proxy_that_the_hubs_client_cannot_use_is_named(hub):
    process = await hub.run(BRAINSTORM, ALL_PROXY="socks4://127.0.0.1")
    _, said = await process.communicate()
    assert (b"ALL_PROXY must start with" in said, b"Traceback" in said) == (True, False)
