"""The process that reads one file: its name and bytes on standard input, and JSON on standard output.

It watches its own time and memory. That works the same on every system, as `setrlimit` does not, and still
works if the bot is killed meanwhile.
"""

import base64
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from panelist.errors import UsageError
from panelist.files.formats import extract

OUT_OF_TIME = 71
OUT_OF_MEMORY = 72
_WATCH_SECONDS = 0.02


def main(read: Callable[[str, bytes, str | None], dict[str, Any]]) -> None:
    import psutil

    deadline, memory = time.monotonic() + float(sys.argv[1]), int(sys.argv[2])
    process = psutil.Process()
    if sys.platform == "win32":
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)

    def watch() -> None:
        while time.monotonic() < deadline:
            if process.memory_info().rss > memory:
                os._exit(OUT_OF_MEMORY)
            time.sleep(_WATCH_SECONDS)
        os._exit(OUT_OF_TIME)

    threading.Thread(target=watch, daemon=True).start()
    name, served_as = json.loads(sys.stdin.buffer.readline())
    try:
        reply = read(name, sys.stdin.buffer.read(), served_as)
    except UsageError as error:
        reply = {"error": str(error)}
    except ImportError as error:
        reply = {"error": f"{name} cannot be read until Panelist is reinstalled: {error.name} is missing."}
    print(json.dumps(reply))


def _document(name: str, data: bytes, served_as: str | None) -> dict[str, str]:
    document = extract(name, data, served_as)
    if picture := document.picture:
        return {"media_type": picture.media_type, "picture": base64.b64encode(picture.data).decode()}
    return {"text": document.text, "title": document.title}


if __name__ == "__main__":
    main(_document)
