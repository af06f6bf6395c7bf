"""Writes a SmolLM2 checkpoint (Llama layout, byte-level BPE) as a quantised GGUF file, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Quantisation
from numpy.typing import NDArray
from safetensors import safe_open

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def convert(files: list[Path], target: Path, name: str, quantisation: str) -> None:
    """`files` are the paths of `FILES`, in that order."""
    config, tokenizer, tokenizer_config = (json.loads(path.read_bytes()) for path in files[:3])
    out = gguf.GGUFWriter(target, "llama")
    out.add_name(name)
    _write_shape(out, config)
    _write_tokenizer(out, tokenizer, config)
    out.add_chat_template(tokenizer_config["chat_template"])
    _write_weights(out, files[3], config, Quantisation[quantisation])
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def _write_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _write_tokenizer(out: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)


def _write_weights(
    out: gguf.GGUFWriter, path: Path, config: dict[str, Any], quantisation: Quantisation
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(path, "numpy") as checkpoint:
        for name in checkpoint.keys():  # noqa: SIM118  (not a mapping)
            weight = checkpoint.get_tensor(name).astype(np.float32)
            if name.endswith("q_proj.weight"):
                weight = _interleave_halves(weight, config["num_attention_heads"])
            elif name.endswith("k_proj.weight"):
                weight = _interleave_halves(weight, config["num_key_value_heads"])
            # The token embeddings double as the output layer, where lost precision hurts most.
            kind = (
                Quantisation.F32
                if weight.ndim == 1
                else Quantisation.Q8_0
                if "embed" in name
                else quantisation
            )
            renamed = names.get_name(name, try_suffixes=(".weight",))
            out.add_tensor(renamed or name, gguf.quantize(weight, kind), raw_dtype=kind)


def _interleave_halves(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Hugging Face keeps each head's rotary pairs in two halves; GGUF keeps them adjacent."""
    rows, columns = weight.shape
    halves = weight.reshape(heads, 2, rows // heads // 2, columns)
    return halves.transpose(0, 2, 1, 3).reshape(rows, columns)
