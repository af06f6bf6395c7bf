import asyncio
from dataclasses import replace

from panelist.events import Start
from panelist.models import Request

KEY = "sk-test-0123456789abcdefWXYZ"
ADDRESSES = {  # As each provider's own pages give them.
    "openai": "https://api.openai.com/v1",
    "azure": "https://acme.openai.azure.com/",
    "anthropic": "https://api.anthropic.com/v1/",
    "gemini": "https://generativelanguage.googleapis.com/v1beta/openai/",
    "groq": "https://api.groq.com/openai/v1",
    "deepseek": "https://api.deepseek.com",
    "mistral": "https://api.mistral.ai/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "ollama": "http://localhost:11434",
    "llama.cpp": "http://localhost:8080",
    "vllm": "http://localhost:8000/v1",
}
CATCHING_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
AS_ON_WINDOWS = """
import asyncio
asyncio.SelectorEventLoop.add_signal_handler = asyncio.AbstractEventLoop.add_signal_handler
"""


def ask(user="Name a fruit.", **fields):
    return replace(Request("Be brief.", user, 100), **fields)


async def run(room, method="brainstorm", **options):
    """A session that waits for nobody, once it has ended or paused."""
    typed = {"wait": "0"} | {name: str(value) for name, value in options.items()}
    start = Start(room.next_id(), room.place, room.person("Maya"), method, "Less wasted bread", typed)
    session = await room.app.router.start(start)
    return await room.app.manager.settled(session), await room.thread(session)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)
