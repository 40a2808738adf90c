"""Writes a model of the SmolLM2 family as a GGUF file of Q8_0 weights, without PyTorch."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

Json = dict[str, Any]
Floats = NDArray[np.float32]

FILES = ["config.json", "tokenizer.json", "model.safetensors"]


def read_weights(path: Path) -> Iterator[tuple[str, Floats]]:
    """Reads a safetensors file of bfloat16, a type that NumPy lacks."""
    data = np.memmap(path, dtype=np.uint8, mode="r")
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    entries: Json = json.loads(data[8:body].tobytes())
    entries.pop("__metadata__", None)
    for name, entry in entries.items():
        if entry["dtype"] != "BF16":
            raise SystemExit(f"{name} is {entry['dtype']}, and only BF16 is read")
        start, end = entry["data_offsets"]
        high_halves = np.frombuffer(data[body + start : body + end], dtype="<u2")
        yield name, (high_halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def pair_rotary_rows(weights: Floats, head_width: int) -> Floats:
    """transformers rotates row i of a head with row i + width / 2, and llama.cpp neighbours."""
    rows = np.arange(len(weights))
    place = rows % head_width
    paired: Floats = weights[rows - place + place // 2 + place % 2 * (head_width // 2)]
    return paired


def describe_model(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    texts = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(texts)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([texts[number] for number in range(len(texts))])
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in merges])
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_weights(writer: gguf.GGUFWriter, config: Json, path: Path) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_width = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in read_weights(path):
        renamed = names.get_name(name, try_suffixes=[".weight"])
        if renamed is None:
            raise SystemExit(f"{name} is no tensor of a Llama model")
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = pair_rotary_rows(weights, head_width)
        # ggml's norms take only 32-bit weights.
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim > 1 else "F32"]
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, or a name on the Hugging Face hub")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    folder = Path(arguments.model)
    if not folder.is_dir():
        folder = Path(snapshot_download(arguments.model, allow_patterns=FILES))
    config, tokenizer = (json.loads((folder / name).read_bytes()) for name in FILES[:2])

    # A run that is cut short must not leave a file that looks whole.
    partial = arguments.output.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    describe_model(writer, config)
    describe_tokenizer(writer, config, tokenizer)
    add_weights(writer, config, folder / FILES[2])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(arguments.output)


if __name__ == "__main__":
    main()
