"""Runs a BERT encoder from its safetensors weights, for an embedding model that is not published as ONNX."""

import json
import math
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper
from safetensors import safe_open

from factkeep.inference import runtime
from factkeep.inference.graph import Array, Graph


class Bert:
    def __init__(self, path: Path, options: runtime.SessionOptions) -> None:
        config = json.loads(path.with_name("config.json").read_bytes())
        with safe_open(path, "np") as weights:
            words, places, kinds = (
                weights.get_tensor(f"embeddings.{name}_embeddings.weight")
                for name in ("word", "position", "token_type")
            )
            # Most of a multilingual model is this table, and half the precision serves.
            self._words, self._places = words.astype(np.float16), places + kinds[0]
            self._session = _Layers(config, weights.get_tensor).session(options)

    def __call__(self, ids: Array, mask: Array) -> Array:
        """The last layer."""
        words = self._words[ids].astype(np.float32) + self._places[: ids.shape[1]]
        padding = (-1e4 * (1 - mask[:, None, None])).astype(np.float32)
        return np.asarray(self._session.run(None, {"words": words, "padding": padding})[0])


class _Layers(Graph):
    def session(self, options: runtime.SessionOptions) -> runtime.InferenceSession:
        hidden = self._normalise("words", "embeddings.LayerNorm")
        for layer in range(self._config["num_hidden_layers"]):
            name = f"encoder.layer.{layer}"
            hidden = self._after_attention(self._attend(hidden, f"{name}.attention.self"), hidden, name)
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, ["texts", "tokens", self._width]),
            helper.make_tensor_value_info("padding", TensorProto.FLOAT, ["texts", 1, 1, "tokens"]),
        ]
        return self._session(inputs, hidden, options)

    def _attend(self, hidden: str, name: str) -> str:
        def by_head(part: str, *order: int) -> str:
            split = self._op("Reshape", self._dense(hidden, f"{name}.{part}"), self._ints(0, 0, self._heads, -1))
            return self._op("Transpose", split, perm=order)

        scale = self._constant(np.array(1 / math.sqrt(self._width / self._heads), np.float32))
        scores = self._op("Mul", self._op("MatMul", by_head("query", 0, 2, 1, 3), by_head("key", 0, 2, 3, 1)), scale)
        shares = self._op("Softmax", self._op("Add", scores, "padding"), axis=-1)
        mixed = self._op("Transpose", self._op("MatMul", shares, by_head("value", 0, 2, 1, 3)), perm=[0, 2, 1, 3])
        return self._op("Reshape", mixed, self._ints(0, 0, self._width))
