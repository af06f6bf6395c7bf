import asyncio
import subprocess
import sys

import pytest

from panelist.config import ModelChoice, Provider
from panelist.models import catalogue
from panelist.models.lanes import FairQueue
from panelist.models.prices import Listed
from panelist.models.survey import Survey
from tests.models.calls import ask, until

DEFAULT = ModelChoice()


async def test_with_no_model_named_the_first_that_can_chat_is_used(server, pool):
    server.models = ("nomic-embed-text", "llama3.2:3b", "other")
    profile = await pool.profile(DEFAULT)
    assert (profile.model, profile.small, profile.input_price) == ("llama3.2:3b", True, None)


async def test_the_default_model_belongs_to_the_default_provider_alone(open_pool, server):
    providers = {"a": Provider(server.url, model="a-own"), "b": Provider(server.url, model="b-own")}
    pool = open_pool(default=ModelChoice("a", "chosen"), providers=providers)
    choices = [DEFAULT, ModelChoice("a"), ModelChoice("b"), ModelChoice("", "other")]
    used = [(await pool.complete(ask(choice=choice))).model for choice in choices]
    assert used == ["chosen", "chosen", "b-own", "other"]


async def test_the_context_comes_from_the_best_source(server, connect):
    server.context = None
    assert (await connect().profile(DEFAULT)).context == 4096
    assert (await connect(model="gpt-4o-mini").profile(DEFAULT)).context == 128_000
    server.context = 16_000
    assert (await connect().profile(DEFAULT)).context == 16_000
    server.props = {"default_generation_settings": {"n_ctx": 2048}, "modalities": {"vision": False}}
    profile = await connect().profile(DEFAULT)
    assert (profile.context, profile.vision) == (2048, False)
    profile = await connect(context=999, vision=True, small=True).profile(DEFAULT)
    assert (profile.context, profile.vision, profile.small) == (999, True, True)


@pytest.mark.parametrize(
    ("url", "context"), [("http://gpu.example:11434/v1", 4096), ("https://a.example", 32_768)]
)
def test_ollama_is_assumed_to_have_a_small_context_wherever_it_runs(url, context):
    assert catalogue.describe("p", Provider(url), "m", Survey(), Listed()).context == context


@pytest.mark.parametrize(
    "name", ["qwen3:4b", "SmolLM2-360M-Instruct", "Llama-3.2-1B-Q4_K_M", "gemma-3n-E4B-it"]
)
def test_a_small_size_is_read_from_the_name(name):
    assert catalogue.is_small(name)


@pytest.mark.parametrize(
    "name", ["gpt-4o-mini", "Qwen3-30B-A3B", "mixtral-8x3b", "x-7b-4bit", "glm-4-chat-1m", "14b"]
)
def test_other_numbers_in_a_name_do_not_make_it_small(name):
    assert not catalogue.is_small(name)


@pytest.mark.parametrize(("limit", "slots"), [(3, None), (32, 3)])
async def test_calls_stay_under_the_providers_limit_and_the_servers_slots(server, connect, limit, slots):
    gate = asyncio.Event()

    async def reply(body):
        await gate.wait()
        return "OK."

    server.reply, server.props = reply, {"total_slots": slots}
    pool = connect(concurrency=limit)
    calls = asyncio.gather(*(pool.complete(ask()) for _ in range(12)))
    await until(lambda: server.in_flight >= 3)
    gate.set()
    await calls
    assert server.most_in_flight == 3


async def test_a_busy_session_does_not_keep_a_quiet_one_waiting(server, connect):
    pool = connect(concurrency=1)
    await pool.profile(DEFAULT)
    await asyncio.gather(*(pool.complete(ask(lane, lane=lane)) for lane in "aaaaabc"))
    assert "".join(body["messages"][1]["content"] for body in server.requests) == "aabcaaa"


async def test_no_place_is_lost_when_a_waiting_call_is_cancelled():
    queue = FairQueue(1)
    await queue.acquire("a")
    early, granted, last = (asyncio.create_task(queue.acquire(lane)) for lane in "bcd")
    await asyncio.sleep(0)
    early.cancel()
    queue.release()
    granted.cancel()
    await asyncio.wait_for(last, 10)
    assert (early.cancelled(), granted.cancelled()) == (True, True)


async def test_cancelling_the_first_call_does_not_spoil_the_set_up_for_others(pool):
    first, second = (asyncio.create_task(pool.complete(ask())) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    assert (await second).text == "OK."


async def test_log_probabilities_are_those_of_the_given_text_or_none(server, pool):
    assert await pool.logprobs("one two three", DEFAULT) is None
    server.logprobs = True
    assert await pool.logprobs("one two three", DEFAULT) == [-3, -5]


def test_importing_the_pool_loads_nothing_heavy():
    code = "import sys, panelist.models.pool, panelist.models.language; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"openai", "numpy", "genai_prices", "huggingface_hub", "aiohttp"} & set(loaded.split())
