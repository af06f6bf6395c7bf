"""The pydantic types that config.toml and persona files are described with.

They accept whatever has a single meaning, such as a key in capitals or a number in quotes.
Import this late: pydantic is slow to load.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError, create_model

from panelist.errors import nearest
from panelist.files.names import slug
from panelist.files.toml import TomlFile
from panelist.turns import plain

_T = TypeVar("_T")
_EXPECTED = {
    "string_type": "text in quotes",
    "bool_parsing": "true or false",
    "greater_than_equal": "a number of {ge:g} or more",
    "less_than_equal": "a number of {le:g} or less",
    **dict.fromkeys(("float_parsing", "finite_number"), "a number"),
    **dict.fromkeys(("model_type", "dict_type"), "a section, headed {heading}"),
}
_BACKSLASHES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r", "\b": r"\b", "\f": r"\f"})


class _BadKey(ValueError):
    """Its arguments are what is wrong, and the key as the file spells it."""


def validate(file: TomlFile, schema: TypeAdapter[_T]) -> _T:
    """The file's values, or a `UsageError` that names the line and the key of its first mistake."""
    try:
        return schema.validate_python(file.values, context={"file": file})
    except ValidationError as error:
        first = error.errors()[0]
    location, details = first["loc"], first.get("ctx", {})
    if isinstance(cause := details.get("error"), _BadKey):
        raise file.error(cause.args[0], *location, cause.args[1])
    keys = [step for step in file.locate(location) if isinstance(step, str)]
    heading = f"[[{keys[-1]}]]" if isinstance(location[-1], int) else f"[{'.'.join(keys)}]"
    expected = _EXPECTED.get(first["type"], "valid").format(heading=heading, **details)
    raise file.error(f'"{keys[-1]}" {cause or f"must be {expected}"}.', *location)


def section(build: Callable[..., object], **types: Any) -> Any:
    """The type of a table with these optional keys and no others. Those that are set go to `build`."""

    def match_keys(values: Any, info: Any) -> Any:
        normalize = info.context["file"].normalize
        names = {normalize(name): name for name in types}
        top_names = info.context.setdefault("top", names)  # The file's top is validated first.

        def name_of(key: str) -> str:
            if name := names.get(normalize(key)):
                return name
            if normalize(key) in top_names:  # A line added at the end of a file falls in its last section.
                raise _BadKey(f'"{key}" belongs at the top of the file, before any [section].', key)
            raise _BadKey(f'unknown key "{key[:40]}"{nearest(key, types)}', key)

        return _rename_keys(values, name_of)

    fields: dict[str, Any] = {name: (kind, None) for name, kind in types.items()}
    built = AfterValidator(lambda model: build(**{name: value for name, value in model if value is not None}))
    return Annotated[create_model("Section", **fields), BeforeValidator(match_keys), built]


def by_id(kind: Any) -> Any:
    """The type of a table whose keys are names that the writer chooses."""
    return Annotated[dict[str, kind], BeforeValidator(lambda values: _rename_keys(values, slug))]


def many(kind: Any) -> Any:
    """The type of a list, for which one value may stand. Empty texts are dropped."""
    listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
    return Annotated[list[kind], listed, AfterValidator(lambda items: tuple(i for i in items if i != ""))]


def _rename_keys(values: Any, rename: Callable[[str], str]) -> Any:
    if not isinstance(values, dict):
        return values
    written: dict[str, str] = {}
    for key in values:
        if (first := written.setdefault(rename(key), key)) != key:
            raise _BadKey(f'"{key}" and "{first}" mean the same; keep one.', key)
    return {name: values[key] for name, key in written.items()}


def _decimal(value: Any) -> str:
    written = unicodedata.normalize("NFKC", str(value)).strip().removeprefix("$").strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
        raise ValueError("has a comma that could mean two things; write 1500 or 1.5")
    return written.replace(",", ".")


def _whole(value: Any) -> int:
    # 500.000 is half a million in much of the world, and five hundred to TOML.
    if not str(value).strip().isdecimal():
        raise ValueError("must be a whole number with no sign, point or comma, like 500000")
    return int(value)


def _split(value: Any) -> Any:
    return re.split("[,\n]", value) if isinstance(value, str) else value


def _unescape(value: Any) -> Any:
    r"""In "notes\team.md" TOML sees a tab, which the writer cannot have meant."""
    return value.translate(_BACKSLASHES) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(lambda v: plain(str(v)) if type(v) in (str, int) else v)]
Id = Annotated[Text, AfterValidator(slug)]
CommaList: Any = Annotated[many(Text), BeforeValidator(_split)]
FileNames = many(Annotated[Text, BeforeValidator(_unescape)])
FileName: Any = Annotated[FileNames, AfterValidator(lambda names: names[0] if names else "")]
Flag = Annotated[bool, BeforeValidator(lambda value: str(value).strip())]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_decimal)]
Whole = Annotated[int, BeforeValidator(_whole)]
