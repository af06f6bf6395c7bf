"""Serve a sentence-transformers model on loopback, as an OpenAI-compatible embeddings endpoint.

It needs only `sentence-transformers`, so it can live in an environment of its own:

    python benchmarks/quality/serve_embedder.py sentence-transformers/all-mpnet-base-v2 8090
"""

import argparse
import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from sentence_transformers import SentenceTransformer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("port", type=int)
    arguments = parser.parse_args()
    model = SentenceTransformer(arguments.model)

    class Embeddings(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            vectors = model.encode([texts] if isinstance(texts, str) else texts, normalize_embeddings=True)
            data = [
                {"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors.tolist())
            ]
            body = json.dumps({"object": "list", "model": arguments.model, "data": data}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    HTTPServer.request_queue_size = 256  # Requests come all at once, and are served one at a time.
    HTTPServer(("127.0.0.1", arguments.port), Embeddings).serve_forever()


if __name__ == "__main__":
    main()
