"""A tool is a typed function that a persona can call to look something up, or a person to do something."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from panelist.config import Config
from panelist.errors import UsageError, called

BUILT_IN = ("archive", "knowledge", "web")


@dataclass(frozen=True)
class Source:
    """One thing that a tool found. A citation of it shows its `title`, linked to any `url`."""

    text: str
    title: str = ""
    url: str = ""


@dataclass(frozen=True)
class Tool:
    name: str
    run: Callable[[Mapping[str, Any], Config], Awaitable[Sequence[Source]]]
    description: str
    schema: Mapping[str, Any]
    """Of its arguments, as a JSON schema."""
    writes: bool = False
    """It changes something, so it runs only on a person's press."""
    button: str = ""
    price: float = 0.0
    """Dollars a call."""

    @property
    def label(self) -> str:
        return self.button or self.name.replace("_", " ").replace("-", " ").capitalize()


@called("tool")
def tool(
    *, name: str = "", writes: bool = False, button: str = "", price: float = 0.0
) -> Callable[[Callable[..., Any]], Tool]:
    """Make a `Tool` of a function, plain or async. The model is told its docstring and its arguments' types."""
    from pydantic import ConfigDict, Field, ValidationError, create_model

    def declare(function: Callable[..., Any]) -> Tool:
        hints, fields = get_type_hints(function, include_extras=True), dict[str, Any]()
        settings = [key for key, hint in hints.items() if hint is Config]
        for key, parameter in inspect.signature(function).parameters.items():
            if key not in hints:
                raise TypeError(f'The argument "{key}" of the tool {function.__name__} needs a type.')
            notes = get_args(hints[key])[1:] if get_origin(hints[key]) is Annotated else ()
            told = next((note for note in notes if isinstance(note, str)), None)
            default = ... if parameter.default is parameter.empty else parameter.default
            if key not in settings:
                fields[key] = (hints[key], Field(default, description=told) if told else default)
        arguments = create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)

        def check(given: Mapping[str, Any]) -> dict[str, Any]:
            try:
                return dict(arguments.model_validate(given))
            except ValidationError as error:
                first = error.errors()[0]
                raise UsageError(f"{first['loc'][0]}: {first['msg']}.", str(first["loc"][0])) from None

        async def run(given: Mapping[str, Any], config: Config) -> Sequence[Source]:
            values = check(given) | dict.fromkeys(settings, config)
            if inspect.iscoroutinefunction(function):
                return _sources(await function(**values))
            return _sources(await asyncio.to_thread(function, **values))

        called = name or function.__name__
        return Tool(
            called, run, inspect.getdoc(function) or "", arguments.model_json_schema(), writes, button, price
        )

    return declare


def _sources(result: Any) -> Sequence[Source]:
    from pydantic import TypeAdapter

    found = result if isinstance(result, list | tuple) else [result] * (result not in (None, ""))
    if all(isinstance(one, Source) for one in found):
        return found
    return [
        Source(
            result if isinstance(result, str) else TypeAdapter(Any).dump_json(result, fallback=str).decode()
        )
    ]
