"""Sentence embeddings from all-MiniLM-L6-v2, a six-layer BERT.

The model runs in plain NumPy, to avoid a heavy dependency: PyTorch takes gigabytes, and ONNX
Runtime sends telemetry unless it is told not to.
"""

import functools
import hashlib
import json
import logging
import math
import re
import threading
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from safetensors.numpy import load
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.sandbox.sandbox import source_digest

Array = NDArray[np.float32]

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_SHA256 = {
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
}
_LAYERS, _HEADS, _MAX_TOKENS = 6, 12, 128
_log = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()
_thread_pools = functools.cache(ThreadpoolController)


def embed(text: str) -> Array:
    """The unit vector for `text`. The dot product of two vectors says how alike their texts are.

    Texts are never batched, so that no text's vector depends on another.

    Raises:
        InfrastructureError: The model can't be downloaded, or its files are damaged.
    """
    vocabulary, weights = _model()
    ids = [vocabulary[t] for t in ("[CLS]", *_tokens(text, vocabulary)[:_MAX_TOKENS], "[SEP]")]
    # On matrices this small, BLAS threads only spin against the other workers on a busy machine.
    with _one_at_a_time, _thread_pools().limit(limits=1, user_api="blas"):
        return _forward(ids, weights)


def embed_and_keep(texts: Sequence[str]) -> Array:
    """`embed` each text, as the rows of a matrix that is cached on disk for all processes."""

    def build(folder: Path) -> None:
        np.save(folder / "vectors.npy", np.array([embed(text) for text in texts]))

    key = cache.digest(texts, source_digest((Path(__file__),)))
    return np.asarray(np.load(cache.entry("embeddings", key, build) / "vectors.npy"), np.float32)


def _forward(ids: list[int], weights: dict[str, Array]) -> Array:
    def dense(name: str, x: Array) -> Array:
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name: str, x: Array) -> Array:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        scale, shift = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray(x * scale + shift, np.float32)

    x = norm(
        "embeddings",
        weights["embeddings.word_embeddings.weight"][ids]
        + weights["embeddings.position_embeddings.weight"][: len(ids)]
        + weights["embeddings.token_type_embeddings.weight"][0],
    )
    for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
        query, key, value = (
            dense(f"{layer}.attention.self.{part}", x).reshape(len(ids), _HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        logits = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        attention = np.exp(logits - logits.max(-1, keepdims=True))
        mixed = attention / attention.sum(-1, keepdims=True) @ value
        attended = dense(f"{layer}.attention.output.dense", mixed.swapaxes(0, 1).reshape(x.shape))
        x = norm(f"{layer}.attention.output", x + attended)
        hidden = _gelu(dense(f"{layer}.intermediate.dense", x))
        x = norm(f"{layer}.output", x + dense(f"{layer}.output.dense", hidden))
    mean = x.mean(0)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)


def _tokens(text: str, vocabulary: dict[str, int]) -> list[str]:
    """Split text into the model's lower-case word pieces.

    The `tokenizers` package does this too, but requiring it could clash with the version that a
    user's `transformers` needs.
    """
    plain = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    tokens = []
    for word in re.findall(r"[^\W_]+|\S", plain.lower()):
        pieces: list[str] = []
        while word:
            mark = "##" if pieces else ""
            end = next((n for n in range(len(word), 0, -1) if mark + word[:n] in vocabulary), 0)
            if not end:
                pieces = ["[UNK]"]
                break
            pieces.append(mark + word[:end])
            word = word[end:]
        tokens += pieces
    return tokens


def fetch() -> None:
    """Download the model now, and not at its first use. It raises as `embed` does."""
    _model()


def _gelu(x: Array) -> Array:
    curve = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))
    return np.asarray(0.5 * x * (1 + curve), np.float32)


@functools.cache
def _model() -> tuple[dict[str, int], dict[str, Array]]:
    return json.loads(_fetch("tokenizer.json"))["model"]["vocab"], load(_fetch("model.safetensors"))


def _fetch(name: str) -> bytes:
    path = try_to_load_from_cache(MODEL, name, revision=REVISION)
    if not isinstance(path, str):
        _log.info("Downloading %s of %s", name, MODEL)
        try:
            path = hf_hub_download(MODEL, name, revision=REVISION)
        except Exception as error:
            raise InfrastructureError(
                f"Could not download {name} of {MODEL}, which compares texts: {error}. "
                'Set HF_ENDPOINT to a mirror. In icae, user="lexical" needs no model.'
            ) from error
    data = Path(path).read_bytes()
    if hashlib.sha256(data).hexdigest() != _SHA256[name]:
        raise InfrastructureError(f"{path} does not have its pinned SHA-256. Delete it and retry.")
    return data
