"""The ways of real providers, for `ModelServer(profile=NAME)`.

They follow providers' documents and public bug reports, and no hosted service was called to confirm them. They
share nothing with the client's own table of providers, so that each is a check on the other.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, ClassVar

from panelist.testing._model_api import Body, Fail, ServerProfile

_THOUGHT_TOKENS = {"none": 0, "minimal": 100, "low": 900, "medium": 5000, "high": 12_000}
"""Made up, but in scale: even a little thought is longer than most answers."""


def _effort(body: Body, *allowed: str) -> int:
    effort = body.get("reasoning_effort", "medium")
    if "reasoning_effort" in body and effort not in allowed:
        message = f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model."
        raise Fail(400, message, "unsupported_value", "reasoning_effort")
    return _THOUGHT_TOKENS[effort]


class _Provider(ServerProfile):
    any_model = False
    context_key = ""
    cuts_at_limit = True


class OpenAI(_Provider):
    owner = "system"
    listing: ClassVar[Mapping[str, Body]] = {
        "text-embedding-3-small": {},
        "gpt-transcribe": {},
        "gpt-image-2.6-flare": {},
        "gpt-6.2-astra": {},
        "gpt-5-mini": {"shutdown_date": "2026-12-11"},
        "gpt-6.2-sol": {},
        "gpt-6.1-terra": {},
        "gpt-6-luna": {},
    }
    refuses = ("max_tokens", "stop")
    thought_field = ""

    def thoughts(self, body: Body) -> int:
        if "shutdown_date" in self.listing.get(body["model"], {}):
            raise self.no_model(body["model"])
        always = re.search(r"astra|6\.\d-sol", body["model"])
        tokens = _effort(body, "low", "medium", "high", *([] if always else ["none"]))
        for name in ("temperature", "top_p"):
            if tokens and body.get(name, 1) != 1:
                raise Fail(400, f"'{name}' is not supported with this model.", "unsupported_value", name)
        if tokens and "tools" in body:
            message = (
                f"Function tools with reasoning_effort are not supported for {body['model']} in /v1/chat/completions. "
                "Use /v1/responses, or set reasoning_effort to 'none'."
            )
            raise Fail(400, message, param="reasoning_effort")
        return tokens

    def usage(self, body: Body, read: int, thought: int, said: int) -> Body:
        details = {"completion_tokens_details": {"reasoning_tokens": thought}}
        return super().usage(body, read, thought, said) | details

    def out_of_room(self, body: Body) -> Fail | None:
        return Fail(400, "Could not finish the message because max_tokens or model output limit was reached.")


class Azure(OpenAI):
    path = "/openai/v1"

    def no_model(self, model: object) -> Fail:
        return Fail(404, "The API deployment for this resource does not exist.", "DeploymentNotFound")


class Anthropic(_Provider):
    listing: ClassVar[Mapping[str, Body]] = {"claude-opus-5-5": {}, "claude-haiku-5-5": {}}
    lists_models = False  # That page is not part of its OpenAI layer, and wants other headers.
    ignores = ("reasoning_effort", "response_format", "seed", "store")
    thought_field = ""

    def thoughts(self, body: Body) -> int:
        if "temperature" in body and "top_p" in body:
            raise Fail(400, "`temperature` and `top_p` cannot both be specified for this model.")
        return _THOUGHT_TOKENS["low"]

    def no_model(self, model: object) -> Fail:
        return Fail(404, f"model: {model}", "not_found_error")

    def too_long(self, asked: int, context: int) -> Fail | None:
        return Fail(400, f"prompt is too long: {asked} tokens > {context} maximum")


class Gemini(_Provider):
    path = "/v1beta/openai"
    owner = "google"
    listing: ClassVar[Mapping[str, Body]] = {
        "gemini-embedding-2": {},
        "gemini-3.1-pro-preview": {},
        "gemini-3.5-flash": {},
        "gemini-3.8-flash": {},
    }
    refuses = ("seed", "store")
    thought_field = ""

    finish_of_calls = "stop"

    def entry(self, model: str) -> Body:
        return super().entry(model) | {"id": f"models/{model}"}

    def check_tools(self, body: Body) -> None:
        super().check_tools(body)
        if re.search(r'"enum": \[("[^"]*", )*[^"\]]', json.dumps(body["tools"])):
            raise Fail(400, "Invalid value at 'tools[0].function_declarations[0].parameters' (TYPE_STRING)")

    def call_pieces(self, index: int, name: str, arguments: str) -> list[Body]:
        """Whole, with no index, an empty id, and a signature."""
        signature = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
        return [
            {"id": "", "type": "function", "function": {"name": name, "arguments": arguments}, **signature}
        ]

    def thoughts(self, body: Body) -> int:
        return _effort(body, "low", "medium", "high")

    def usage(self, body: Body, read: int, thought: int, said: int) -> Body:
        return super().usage(body, read, thought, said) | {"completion_tokens": said}

    def unsupported(self, name: str) -> Fail:
        return Fail(400, f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.')

    def wrong_key(self, given: str) -> Fail:
        return Fail(400, "Please pass a valid API key")

    def too_many(self, wait: float) -> Fail:
        return Fail(
            429, f"You exceeded your current quota. Please retry in {wait:.6f}s.", "RESOURCE_EXHAUSTED"
        )

    def error(self, fail: Fail) -> Any:
        return [
            {
                "error": {
                    "code": fail.status,
                    "message": fail.message,
                    "status": fail.code or "INVALID_ARGUMENT",
                }
            }
        ]


class Groq(_Provider):
    path = "/openai/v1"
    listing: ClassVar[Mapping[str, Body]] = {
        "meta-llama/llama-prompt-guard-2-22m": {"context_window": 512},
        "canopylabs/orpheus-v1-english": {"context_window": 4000},
        "whisper-large-v3-turbo": {"context_window": 448},
        "qwen/qwen3.8-27b": {"context_window": 131_072},
        "openai/gpt-oss-120b": {"context_window": 131_072},
    }
    thought_field = "reasoning"

    def thoughts(self, body: Body) -> int:
        return _effort(body, "none") if "qwen" in body["model"] else _effort(body, "low", "medium", "high")

    def out_of_room(self, body: Body) -> Fail | None:
        return (
            Fail(400, "Failed to generate JSON.", "json_validate_failed")
            if "response_format" in body
            else None
        )

    def no_model(self, model: object) -> Fail:
        if model == "llama-3.3-70b-versatile":
            return Fail(400, f"The model `{model}` has been decommissioned.", "model_decommissioned")
        return super().no_model(model)


class DeepSeek(_Provider):
    owner = "deepseek"
    listing: ClassVar[Mapping[str, Body]] = {"deepseek-v4-pro": {}, "deepseek-flash": {}}
    ignores = ("max_completion_tokens", "seed", "store")

    def thoughts(self, body: Body) -> int:
        if body.get("response_format", {}).get("type") == "json_schema":
            raise Fail(400, "This response_format type is unavailable now")
        return _effort(body, "low", "medium", "high")

    def no_model(self, model: object) -> Fail:
        return Fail(400, "Model Not Exist")


class Mistral(_Provider):
    owner = "mistralai"
    listing: ClassVar[Mapping[str, Body]] = {
        "codestral-embed-2505": {"capabilities": {"completion_chat": False}},
        "mistral-large-4": {"capabilities": {"completion_chat": True}},
        "mistral-small-latest": {"capabilities": {"completion_chat": True}},
    }
    context_key = "max_context_length"
    refuses = ("seed", "store", "max_completion_tokens", "reasoning_effort")

    def unsupported(self, name: str) -> Fail:
        return Fail(422, "Extra inputs are not permitted", "extra_forbidden", name)

    def call_pieces(self, index: int, name: str, arguments: str) -> list[Body]:
        """Whole, and every one at index 0."""
        return [{"index": 0, "id": f"abcDEF{index:03}", "function": {"name": name, "arguments": arguments}}]

    def no_model(self, model: object) -> Fail:
        return Fail(400, f"Invalid model: {model}")

    def error(self, fail: Fail) -> Any:
        detail = [{"type": fail.code, "loc": ["body", fail.param], "msg": fail.message}]
        message = {"detail": detail} if fail.status == 422 else fail.message
        return {"object": "error", "message": message, "type": "invalid_request_error", "param": None}


class OpenRouter(_Provider):
    path = "/api/v1"
    listing: ClassVar[Mapping[str, Body]] = {
        "maker/newest-and-dearest": {"pricing": {"prompt": "0.00003", "completion": "0.00018"}},
        "openrouter/auto": {"pricing": {"prompt": "-1", "completion": "-1"}},
        "openai/gpt-6-luna": {"pricing": {"prompt": "0.0000001", "completion": "0.0000005"}},
    }
    context_key = "context_length"
    thought_field = "reasoning"

    def thoughts(self, body: Body) -> int:
        return _effort(body, *_THOUGHT_TOKENS) if "gpt" in body["model"] else _THOUGHT_TOKENS["low"]

    def usage(self, body: Body, read: int, thought: int, said: int) -> Body:
        model = "maker/newest-and-dearest" if body["model"] == "openrouter/auto" else body["model"]
        rates = self.listing.get(model, {}).get("pricing", {})
        cost = read * float(rates.get("prompt", 0)) + (thought + said) * float(rates.get("completion", 0))
        return super().usage(body, read, thought, said) | {"cost": cost}

    def out_of_room(self, body: Body) -> Fail | None:
        return Fail(200, "Token limit reached")

    def check_tools(self, body: Body) -> None:
        super().check_tools(body)
        if body["model"].startswith("maker/"):
            raise Fail(404, "No endpoints found that support tool use.")

    def call_pieces(self, index: int, name: str, arguments: str) -> list[Body]:
        """Some of those behind it repeat the id and the name in every chunk."""
        pieces = super().call_pieces(index, name, arguments)
        return [one | {"id": f"call_{index}", "function": one["function"] | {"name": name}} for one in pieces]

    def no_model(self, model: object) -> Fail:
        return Fail(400, f"{model} is not a valid model ID")

    def error(self, fail: Fail) -> Any:
        return {"error": {"code": max(fail.status, 400), "message": fail.message}}


class Ollama(_Provider):
    owner = "library"
    listing: ClassVar[Mapping[str, Body]] = {"nomic-embed-text:latest": {}, "qwen3:8b": {}, "gpt-oss:20b": {}}
    context = 4096
    slots = 1
    ignores = ("max_completion_tokens", "store")
    thought_field = "reasoning"

    def thoughts(self, body: Body) -> int:
        tokens = _effort(body, "none", "low", "medium", "high")
        # Only gpt-oss has levels, and it cannot be switched off.
        return _THOUGHT_TOKENS["medium"] if bool(tokens) != ("gpt-oss" in body["model"]) else tokens

    def too_long(self, asked: int, context: int) -> Fail | None:
        return None  # It drops part of the prompt, and says nothing.

    def check_tools(self, body: Body) -> None:
        super().check_tools(body)
        if "gemma" in body["model"]:
            raise Fail(400, f"{body['model']} does not support tools")


class LlamaCpp(_Provider):
    owner = "llamacpp"
    listing: ClassVar[Mapping[str, Body]] = {"Qwen3-14B-Q4_K_M.gguf": {}}
    any_model = True
    context = 8192
    slots = 2
    props: ClassVar[Body | None] = {"default_generation_settings": {"n_ctx": context}, "total_slots": slots}
    ignores = ("reasoning_effort", "store")

    def thoughts(self, body: Body) -> int:
        return _THOUGHT_TOKENS["low"]

    def too_long(self, asked: int, context: int) -> Fail | None:
        return Fail(400, "the request exceeds the available context size", "exceed_context_size_error")


class VLLM(_Provider):
    owner = "vllm"
    listing: ClassVar[Mapping[str, Body]] = {"Qwen/Qwen3-32B": {}}
    context = 32_768
    context_key = "max_model_len"
    thought_field = "reasoning"

    def check_tools(self, body: Body) -> None:
        """As it is started by default."""
        raise Fail(
            400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
        )

    def thoughts(self, body: Body) -> int:
        return _THOUGHT_TOKENS["low"]


PROFILES: Mapping[str, ServerProfile] = {
    "openai": OpenAI(),
    "azure": Azure(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "groq": Groq(),
    "deepseek": DeepSeek(),
    "mistral": Mistral(),
    "openrouter": OpenRouter(),
    "ollama": Ollama(),
    "llama.cpp": LlamaCpp(),
    "vllm": VLLM(),
}
