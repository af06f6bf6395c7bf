"""The images API, as `ModelServer` holds a client to it, and the plain pictures that the fakes give."""

import base64
import hashlib
import io
from typing import Any

from aiohttp import web
from PIL import Image

from panelist.testing._model_api import Body, Fail

_PARAMETERS = {"model", "prompt", "size", "quality", "n", "output_format"}
_VALUES = {
    "size": ("1024x1024", "1536x1024", "1024x1536", "auto"),
    "quality": ("low", "medium", "high", "xhigh", "max", "auto"),
    "output_format": ("png", "jpeg", "webp"),
}
_ENDED = ("dall-e-2", "dall-e-3", "gpt-image-1", "gpt-image-1.5")
_TYPES = {"image/png": "PNG", "image/jpeg": "JPEG", "image/webp": "WEBP"}
_LONGEST_PROMPT = 32_000


def plain_picture(prompt: str) -> bytes:
    """A small PNG of one colour, which the prompt decides."""
    colour = tuple(hashlib.sha256(prompt.encode()).digest()[:3])
    Image.new("RGB", (64, 64), colour).save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


async def read_request(request: web.Request) -> Body:
    """A request to generate is JSON. One to edit is a form, whose `image` is given back as bytes."""
    editing = request.match_info["verb"] == "edits"
    body: dict[str, Any] = dict(await request.post()) if editing else await request.json()
    if unknown := body.keys() - _PARAMETERS - ({"image"} if editing else set()):
        raise Fail(400, f"Unknown parameter: '{min(unknown)}'.", "unknown_parameter", min(unknown))
    if body.get("model") in _ENDED:
        raise Fail(404, f"The model `{body['model']}` does not exist.", "model_not_found", "model")
    if not 0 < len(body.get("prompt", "")) <= _LONGEST_PROMPT:
        raise Fail(400, "Invalid 'prompt': it is empty or too long.", "invalid_value", "prompt")
    for name, values in _VALUES.items():
        if body.get(name, values[0]) not in values:
            raise Fail(400, f"Invalid value: '{body[name]}'.", "invalid_value", name)
    return body | {"image": _uploaded(body.get("image"))} if editing else body


def answer(picture: bytes) -> web.Response:
    return web.json_response({"created": 0, "data": [{"b64_json": base64.b64encode(picture).decode()}]})


def _uploaded(file: object) -> bytes:
    if not isinstance(file, web.FileField) or file.content_type not in _TYPES:
        raise Fail(400, "Invalid file 'image': unsupported mimetype.", "unsupported_file_mimetype", "image")
    data = file.file.read()
    try:
        Image.open(io.BytesIO(data), formats=[_TYPES[file.content_type]]).close()
    except OSError:
        raise Fail(400, "Invalid image file.", "invalid_image_file", "image") from None
    return data
