"""Builds an ONNX graph for a DeBERTa-v3 classifier from its published safetensors weights.

Building the graph here keeps PyTorch out of the install, and lets us drop work that an
exporter would keep: position projections are computed once, and the last layer is
computed for the first token only, since the classifier reads nothing else.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]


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


def build(
    config: Mapping[str, Any], weight: Callable[[str], Array], marked: str = ""
) -> tuple[bytes, dict[str, Array]]:
    """The serialised graph, with word vectors and position buckets in and class logits out; and its matrices.

    `marked` names a layer's table of marks, whose rows are added to what enters that layer.
    """
    graph = _Graph(config, weight)
    return graph.serialise(marked), graph.matrices


class _Graph:
    def __init__(self, config: Mapping[str, Any], weight: Callable[[str], Array]) -> None:
        self._config = config
        self._weight = weight
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        # Kept out of the graph, which is copied several times on its way into a session.
        self.matrices: dict[str, Array] = {}

    def serialise(self, marked: str) -> bytes:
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
            hidden = self._add_and_normalise(mixed, asking, f"{name}.attention.output")
            inner = self._gelu(self._dense(hidden, f"{name}.intermediate.dense"))
            hidden = self._add_and_normalise(inner, hidden, f"{name}.output")
        pooled = self._gelu(self._dense(hidden, "pooler.dense"))
        self._nodes.append(helper.make_node("Identity", [self._dense(pooled, "classifier")], ["logits"]))
        graph = helper.make_graph(
            self._nodes,
            "deberta",
            [
                helper.make_tensor_value_info("words", TensorProto.FLOAT, ["tokens", self._width]),
                helper.make_tensor_value_info("buckets", TensorProto.INT64, ["tokens", "tokens"]),
                helper.make_tensor_value_info("marks", TensorProto.INT64, ["tokens"]),
            ],
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, "labels"])],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return bytes(model.SerializeToString())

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

    def _dense(self, rows: str, name: str) -> str:
        product = self._op("MatMul", rows, self._constant(self._weight(f"{name}.weight").T))
        return self._op("Add", product, self._named(f"{name}.bias"))

    def _add_and_normalise(self, rows: str, residual: str, name: str) -> str:
        return self._normalise(self._op("Add", self._dense(rows, f"{name}.dense"), residual), f"{name}.LayerNorm")

    def _normalise(self, rows: str, name: str) -> str:
        scale, shift = self._named(f"{name}.weight"), self._named(f"{name}.bias")
        return self._op("LayerNormalization", rows, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _gelu(self, rows: str) -> str:
        return self._op("Gelu", rows, domain="com.microsoft")

    def _by_head(self, rows: str) -> str:
        return self._op("Transpose", self._op("Reshape", rows, self._ints(0, self._heads, -1)), perm=[1, 0, 2])

    def _first_row(self, rows: str) -> str:
        return self._op("Slice", rows, self._ints(0), self._ints(1), self._ints(0))

    def _op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, list(inputs), [output], **attributes))
        return output

    def _named(self, name: str) -> str:
        return self._constant(self._weight(name))

    def _ints(self, *values: int) -> str:
        return self._constant(np.array(values, np.int64))

    def _constant(self, array: Array) -> str:
        name = f"c{len(self._constants)}"
        if array.ndim < 2:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        self.matrices[name] = np.ascontiguousarray(array, np.float32)
        outside = TensorProto(
            name=name, data_type=TensorProto.FLOAT, dims=array.shape, data_location=TensorProto.EXTERNAL
        )
        outside.external_data.add(key="location", value=name)
        self._constants.append(outside)
        return name
