"""all-MiniLM-L6-v2 on ONNX Runtime. It needs the `embeddings` extra, and everything here blocks."""

import threading
from collections.abc import Sequence

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from panelist.models.hub import fetch

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256


class MiniLM:
    def __init__(self) -> None:
        vocabulary, weights = fetch(REPOSITORY, ["tokenizer.json", "onnx/model_quantized.onnx"], quiet=True)
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More would spin against the chat model, for little gain.
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self._one_core = threading.Lock()

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        # One at a time: quantised activations are scaled by batch, so neighbours would change a vector.
        with self._one_core:
            return [self._vector(text) for text in texts]

    def _vector(self, text: str) -> list[float]:
        ids = np.array([self._tokenizer.encode(text[: MAX_TOKENS * 20]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        vector: list[float] = (mean / np.linalg.norm(mean)).tolist()
        return vector
