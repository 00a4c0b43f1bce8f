"""to_ggml.py FOLDER TARGET: rewrites Whisper's published weights in whisper.cpp's format.

That is a header, the mel filters, the vocabulary as bytes, and then each tensor under the name that
OpenAI's own code gives it. All numbers are little-endian.
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

MAGIC = 0x67676D6C
RATE, WINDOW = 16000, 400
HEADER = (
    *("vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers"),
    "num_mel_bins",
)
RENAMED = {
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
}


def numbers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def mel_filters(count: int) -> np.ndarray:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz, its mel 15."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, count + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))[:, None]
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.linspace(0, RATE / 2, WINDOW // 2 + 1)
    shape = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return (shape.clip(0) * 2 / (high - low)).astype("<f4")


def words(vocabulary: dict[str, int]) -> list[bytes]:
    """The file spells each unprintable byte as a letter from U+0100 on."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = (byte for byte in range(256) if byte not in plain)
    byte_of = {chr(b): b for b in plain} | {chr(256 + at): b for at, b in enumerate(others)}
    return [bytes(map(byte_of.get, word)) for word in sorted(vocabulary, key=vocabulary.get)]


def tensors(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    file = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(file[:8].tobytes(), "little")
    for name, about in json.loads(file[8:start].tobytes()).items():
        if name.startswith("model."):
            first, end = about["data_offsets"]
            kind = {"F32": "<f4", "F16": "<f2"}[about["dtype"]]
            for old, new in RENAMED.items():
                name = name.replace(old, new)
            values = np.frombuffer(file[start + first : start + end], kind)
            yield name.removeprefix("model."), values.reshape(about["shape"])


def main(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    filters = mel_filters(config["num_mel_bins"])
    vocabulary = words(json.loads((folder / "vocab.json").read_bytes()))
    with open(target, "wb") as out:
        out.write(numbers(MAGIC, *(config[name] for name in HEADER), 1))
        out.write(numbers(*filters.shape) + filters.tobytes())
        out.write(numbers(len(vocabulary)))
        out.writelines(numbers(len(word)) + word for word in vocabulary)
        for name, values in tensors(folder / "model.safetensors"):
            halved = values.ndim > 1 and "positional" not in name
            if ".conv" in name and values.ndim == 1:
                values = values[:, None]
            out.write(numbers(values.ndim, len(name), halved, *reversed(values.shape)))
            out.write(name.encode() + values.astype("<f2" if halved else "<f4").tobytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
