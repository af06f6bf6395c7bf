"""Check request bodies against Discord's own OpenAPI description (discord/discord-api-spec)."""

import json
import re
from pathlib import Path
from typing import Any


class Schema:
    def __init__(self, path: Path) -> None:
        from jsonschema import Draft202012Validator

        spec = json.loads(path.read_text(encoding="utf-8"))
        # It also lets a webhook's post pass as an edit, which would leave the name and picture unchecked.
        execute = spec["paths"]["/webhooks/{webhook_id}/{webhook_token}"]["post"]["requestBody"]["content"]
        execute["application/json"]["schema"] = {"$ref": "#/components/schemas/IncomingWebhookRequestPartial"}
        self._validators = [
            (
                re.compile(f"{method.upper()} {re.sub('{[^}]+}', '[^/]+', template)}"),
                Draft202012Validator(content["schema"] | {"components": spec["components"]}),
            )
            for template, operations in spec["paths"].items()
            for method, operation in operations.items()
            if "requestBody" in operation
            and (content := operation["requestBody"]["content"].get("application/json"))
        ]

    def problem(self, call: str, body: Any) -> str:
        """What is wrong with the body of a call such as "POST /channels/1/messages", if anything."""
        from jsonschema.exceptions import best_match

        validator = next((found for pattern, found in self._validators if pattern.fullmatch(call)), None)
        if validator is None:
            return "this route takes no body"
        if isinstance(body, dict) and body.get("attachments"):
            # The service takes an upload's index as a number, though its description wants a string.
            body = body | {"attachments": [file | {"id": str(file["id"])} for file in body["attachments"]]}
        error = best_match(validator.iter_errors(body))
        return f"{error.json_path}: {error.message[:300]}" if error else ""
