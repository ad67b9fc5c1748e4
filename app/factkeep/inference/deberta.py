"""Builds an ONNX graph for a DeBERTa-v3 classifier from its published safetensors weights.

Building the graph here keeps PyTorch out of the install, and lets us drop work that an
exporter would keep: position projections are computed once, and the last layer is
computed for the first token only, since the classifier reads nothing else.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

from factkeep.inference import runtime
from factkeep.inference.graph import Array, Graph


def position_buckets(length: int, config: Mapping[str, Any]) -> NDArray[np.int64]:
    """For each pair of tokens, the row of the relative-position table that applies."""
    span = config["position_buckets"]
    middle = span // 2
    offsets = np.arange(length)[:, None] - np.arange(length)[None, :]
    distance = np.maximum(np.abs(offsets), middle)
    reach = math.log((config["max_position_embeddings"] - 1) / middle)
    far = (np.ceil(np.log(distance / middle) / reach * (middle - 1)) + middle) * np.sign(offsets)
    buckets = np.where(np.abs(offsets) <= middle, offsets, far)
    return np.asarray(np.clip(buckets + span, 0, 2 * span - 1), np.int64)


def is_supported(config: Mapping[str, Any]) -> bool:
    return bool(
        config.get("model_type") == "deberta-v2"
        and config.get("share_att_key")
        and config.get("relative_attention")
        and config.get("position_buckets", 0) > 0
        and config.get("max_relative_positions", -1) in (-1, config.get("max_position_embeddings"))
        and all(kind in config.get("pos_att_type", ()) for kind in ("c2p", "p2c"))
        and config.get("norm_rel_ebd") == "layer_norm"
        and config.get("hidden_act") == config.get("pooler_hidden_act") == "gelu"
        and not config.get("position_biased_input", True)
        and not config.get("conv_kernel_size")
        and not config.get("type_vocab_size")
    )


class Deberta(Graph):
    def session(self, marked: str, options: runtime.SessionOptions) -> runtime.InferenceSession:
        """Word vectors and position buckets in, and class logits out.

        `marked` names a layer's table of marks, whose rows are added to what enters that layer.
        """
        layers = self._config["num_hidden_layers"]
        positions = self._position_table()
        # A short text uses a narrow band of the table, so only that band is multiplied.
        lowest = self._op("ReduceMin", self._op("Reshape", "buckets", self._ints(-1)))
        beyond = self._op("Add", self._op("ReduceMax", self._op("Reshape", "buckets", self._ints(-1))), self._ints(1))
        band = (lowest, beyond)
        buckets = self._op("Sub", "buckets", lowest)
        hidden = self._normalise("words", "deberta.embeddings.LayerNorm")
        for layer in range(layers):
            name = f"deberta.encoder.layer.{layer}"
            if marked == f"{name}.marks":
                hidden = self._op("Add", hidden, self._op("Gather", self._named(marked), "marks"))
            last = layer == layers - 1
            asking = self._first_row(hidden) if last else hidden
            mixed = self._attend(
                asking, hidden, f"{name}.attention.self", positions, band, self._first_row(buckets) if last else buckets
            )
            hidden = self._after_attention(mixed, asking, name)
        pooled = self._gelu(self._dense(hidden, "pooler.dense"))
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, ["tokens", self._width]),
            helper.make_tensor_value_info("buckets", TensorProto.INT64, ["tokens", "tokens"]),
            helper.make_tensor_value_info("marks", TensorProto.INT64, ["tokens"]),
        ]
        return self._session(inputs, self._dense(pooled, "classifier"), options)

    def _attend(
        self, asking: str, hidden: str, name: str, positions: Array, band: tuple[str, str], buckets: str
    ) -> str:
        query = self._by_head(self._dense(asking, f"{name}.query_proj"))
        key = self._by_head(self._dense(hidden, f"{name}.key_proj"))
        value = self._by_head(self._dense(hidden, f"{name}.value_proj"))
        picks = self._op("Expand", buckets, self._ints(self._heads, 1, 1))

        def against_positions(vectors: str, projection: str) -> str:
            table = positions @ self._weight(f"{name}.{projection}.weight").T + self._weight(
                f"{name}.{projection}.bias"
            )
            table = table.reshape(len(table), self._heads, -1).transpose(1, 2, 0)
            return self._op("MatMul", vectors, self._op("Slice", self._constant(table), *band, self._ints(2)))

        to_content = self._op("MatMul", query, self._op("Transpose", key, perm=[0, 2, 1]))
        to_position = self._op("GatherElements", against_positions(query, "key_proj"), picks, axis=2)
        by_key = self._op("Transpose", against_positions(key, "query_proj"), perm=[0, 2, 1])
        from_position = self._op("GatherElements", by_key, picks, axis=1)
        scale = self._constant(np.array(1 / math.sqrt(3 * self._width / self._heads), np.float32))
        scores = self._op("Mul", self._op("Sum", to_content, to_position, from_position), scale)
        mixed = self._op("MatMul", self._op("Softmax", scores, axis=-1), value)
        return self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), self._ints(-1, self._width))

    def _position_table(self) -> Array:
        table = self._weight("deberta.encoder.rel_embeddings.weight")
        centred = table - table.mean(-1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        name = "deberta.encoder.LayerNorm"
        return np.asarray(scaled * self._weight(f"{name}.weight") + self._weight(f"{name}.bias"), np.float32)

    def _by_head(self, rows: str) -> str:
        return self._op("Transpose", self._op("Reshape", rows, self._ints(0, self._heads, -1)), perm=[1, 0, 2])

    def _first_row(self, rows: str) -> str:
        return self._op("Slice", rows, self._ints(0), self._ints(1), self._ints(0))
