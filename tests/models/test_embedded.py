import asyncio
import os
import signal
import sys
from pathlib import Path

import aiohttp
import pytest

from panelist.config import EMBEDDED, Local, ModelChoice
from panelist.errors import UsageError
from panelist.models import Outage, TooLong
from tests.models.calls import ask, until

DEFAULT = ModelChoice()
TINY = Local("smollm2-135m", context=1024, threads=1)
PARENT = """
import asyncio, pathlib, signal, sys
from panelist.config import Config, Local, ModelChoice
from panelist.models import Request
from panelist.models.pool import ModelPool

async def main():
    signal.signal(signal.SIGINT, lambda *_: None)
    pool = ModelPool(Config(pathlib.Path(), local=Local("smollm2-135m", 512, 1)), lambda notice: None)
    while True:
        await pool.complete(Request("", "Hi", 2))
        print((await pool._embedded._server("")).process.pid, flush=True)
        await asyncio.to_thread(input)

asyncio.run(main())
"""


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache, and a hub that has only the repositories in the returned set."""
    pytest.importorskip("xllamacpp")
    available = set()

    def fetch(repository, names, patience=None):
        if repository not in available:
            raise Outage(f"Cannot download {repository}.")
        for name in names:
            (tmp_path / name).write_bytes(b"GGUF")
        return [tmp_path / name for name in names]

    monkeypatch.setattr("panelist.models.hub.fetch", fetch)
    monkeypatch.setattr("panelist.models.hub.find", lambda repository, quantisation: f"m-{quantisation}.gguf")
    monkeypatch.setattr("panelist.models.embedded.weights.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(
        "panelist.models.embedded.convert.convert", lambda _, to, *__: to.write_bytes(b"GGUF")
    )
    return available


def locate(name):
    from panelist.models.embedded.weights import locate

    return locate(name)


async def test_without_the_extra_the_message_says_what_to_do(open_pool, monkeypatch):
    monkeypatch.setattr("panelist.models.embedded.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r'OPENAI_API_KEY.*"local" extra'):
        await open_pool().profile(DEFAULT)


def test_the_default_is_used_when_it_can_be_fetched(hub, tmp_path):
    hub.add("unsloth/Qwen3-4B-Instruct-2507-GGUF")
    assert locate("") == (tmp_path / "Qwen3-4B-Instruct-2507-Q4_K_M.gguf", "")


def test_smollm2_stands_in_with_a_notice_and_then_works_offline(hub):
    with pytest.raises(Outage, match="Go online for the first run"):
        locate("")
    hub.add("HuggingFaceTB/SmolLM2-1.7B-Instruct")
    path, notice = locate("")
    assert (path.name, "Using SmolLM2-1.7B" in notice) == ("SmolLM2-1.7B-Instruct-Q4_0.gguf", True)
    hub.clear()
    assert locate("") == (path, notice)
    with pytest.raises(Outage, match="Qwen3"):
        locate("qwen3-4b")


def test_an_interrupted_conversion_is_not_taken_for_a_model(hub, tmp_path, monkeypatch):
    def fill_the_disk(files, target, *_):
        target.write_bytes(b"GGUF")
        raise OSError(28, "No space left on device")

    hub.add("HuggingFaceTB/SmolLM2-135M-Instruct")
    monkeypatch.setattr("panelist.models.embedded.convert.convert", fill_the_disk)
    with pytest.raises(Outage, match="No space left"):
        locate("smollm2-135m")
    assert not [*tmp_path.rglob("*.gguf"), *tmp_path.rglob("*.partial")]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("acme/tiny/a.gguf", "a.gguf"),
        ("hf://acme/tiny/a.gguf", "a.gguf"),
        ("https://huggingface.co/acme/tiny/resolve/main/a.gguf?download=true", "a.gguf"),
        ("acme/tiny:Q8_0", "m-Q8_0.gguf"),
        ("acme/tiny", "m-Q4_K_M.gguf"),
    ],
)
def test_a_gguf_on_the_hub_is_named_as_people_write_it(hub, name, file):
    hub.add("acme/tiny")
    assert locate(name)[0].name == file


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("smollm2-135", 'did you mean "smollm2-135m"'),
        ("gpt-4o", "set OPENAI_API_KEY"),
        ("models/missing.gguf", "no model file at"),
        ("~nobody-at-all/" + "x" * 5000, "no embedded model"),
        (__file__, "not a GGUF"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_wrong_name_is_explained(hub, name, words):
    with pytest.raises(UsageError, match=words):
        locate(name)


def test_an_unreachable_hub_fails_at_once_and_says_so(tmp_path, monkeypatch, dead_url):
    client = pytest.importorskip("huggingface_hub")
    from panelist.models.hub import fetch

    monkeypatch.setattr(client, "hf_hub_url", lambda repository, name: f"{dead_url}/{name}")
    monkeypatch.setattr(client.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(Outage, match=r"Cannot download acme/tiny .*cannot be reached"):
        fetch("acme/tiny", ["a.gguf"])


async def test_a_damaged_file_gives_one_message_and_no_log(hub, open_pool, tmp_path, capfd):
    damaged = tmp_path / "mój model.gguf"
    damaged.write_bytes(b"GGUF" + bytes(8))
    with pytest.raises(Outage, match=r"could not load .*mój model"):
        await open_pool(default=ModelChoice(EMBEDDED, str(damaged))).profile(DEFAULT)
    assert capfd.readouterr() == ("", "")


@pytest.mark.real_model
@pytest.mark.timeout(900)
async def test_the_embedded_model_answers_only_us_and_restarts_if_it_dies(open_pool, notices):
    pool = open_pool(local=TINY)
    profile = await pool.profile(DEFAULT)
    assert (profile.context, profile.small, profile.vision, profile.price(9, 9)) == (1024, True, False, 0)
    assert "modest ideas" in notices[0]
    seen = []
    first = await pool.complete(
        ask("What is the capital of France?", temperature=0, max_tokens=12), seen.append
    )
    assert ("Paris" in first.text, first.cost, len(seen) > 2) == (True, 0, True)
    assert (await pool.complete(ask(max_tokens=2))).cached_tokens > 5
    with pytest.raises(TooLong):
        await pool.complete(ask("1 2 3 4 " * 300))

    server = await pool._embedded._server("")
    async with aiohttp.request(
        "POST", f"{server.endpoint._address.url}/chat/completions", json={}
    ) as response:
        assert response.status == 401
    server.process.kill()
    await server.process.wait()
    assert (await pool.complete(ask(max_tokens=2))).output_tokens == 2


@pytest.mark.real_model
@pytest.mark.timeout(900)
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_the_server_survives_ctrl_c_and_dies_with_its_parent():
    def is_running(pid):
        try:
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False

    pipe = asyncio.subprocess.PIPE
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PARENT, stdin=pipe, stdout=pipe, start_new_session=True
    )
    try:
        child = int(await parent.stdout.readline())
        os.killpg(parent.pid, signal.SIGINT)
        parent.stdin.write(b"\n")
        assert int(await parent.stdout.readline()) == child
        assert is_running(child)
    finally:
        parent.kill()
        await parent.wait()
    await until(lambda: not is_running(child))
