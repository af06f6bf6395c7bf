"""The program that serves a GGUF on loopback, through llama.cpp's own OpenAI-compatible server.

It reads its settings from standard input, which keeps the key out of the process list, and prints its
address. It ends when standard input closes, as happens however its parent dies.
"""

import json
import os
import sys
import threading
from typing import Any


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_die_with_parent).start()
    # Keep the pipe for the address alone: nobody reads it later, so a log line could block the server.
    announcements = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        server = _serve(**settings)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    print(server.listening_address, file=announcements, flush=True)
    threading.Event().wait()


def _die_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def _serve(path: str, key: str, context: int, threads: int) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = params.endpoint_slots = False
    params.verbosity = 1  # Errors only.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.n_ctx = context
    # A CPU gains little from batching. With one slot each reply streams at full speed, and each prompt finds
    # the prefix that the last one left.
    params.n_parallel = 1
    params.cache_ram_mib = 1024  # Earlier prompts, for when sessions take turns.
    params.n_batch = params.n_ubatch = 128  # A cancelled call is noticed only between batches.
    params.enable_reasoning = 0  # Thoughts would take minutes.
    params.default_template_kwargs = {"enable_thinking": "false"}
    return xllamacpp.Server(params)


if __name__ == "__main__":
    main()
