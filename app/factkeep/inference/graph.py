"""What the ONNX graphs that Factkeep builds from safetensors weights have in common."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from factkeep.inference import runtime

Array = NDArray[Any]
_BLOCK = 64
# With no instruction for sums of byte products, as on AVX2 alone, eight bits are slower than 32.
EIGHT_BITS_PAY = any(map(numkong.get_capabilities().get, ("icelake", "alder", "neonsdot")))


class Graph:
    def __init__(
        self, config: Mapping[str, Any], weight: Callable[[str], Array], in_eight_bits: bool = EIGHT_BITS_PAY
    ) -> None:
        self._is_quantised = in_eight_bits
        self._config = config
        self._weight = weight
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        # Kept out of the graph, which is copied several times on its way into a session.
        self._matrices: dict[str, Array] = {}

    def _session(
        self, inputs: Sequence[ValueInfoProto], output: str, options: runtime.SessionOptions
    ) -> runtime.InferenceSession:
        given = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "model", inputs, [given], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
        values = [runtime.OrtValue.ortvalue_from_numpy(matrix) for matrix in self._matrices.values()]
        options.add_external_initializers(list(self._matrices), values)
        session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        # It has copied the matrices, and could not be made again on another provider.
        session.disable_fallback()
        return session

    def _after_attention(self, mixed: str, residual: str, layer: str) -> str:
        hidden = self._add_and_normalise(mixed, residual, f"{layer}.attention.output")
        inner = self._gelu(self._dense(hidden, f"{layer}.intermediate.dense"))
        return self._add_and_normalise(inner, hidden, f"{layer}.output")

    def _dense(self, rows: str, name: str) -> str:
        matrix = self._weight(f"{name}.weight")
        if self._is_quantised and ".layer." in name and matrix.shape[1] % _BLOCK == 0:
            product = self._in_eight_bits(rows, matrix)
        else:
            product = self._op("MatMul", rows, self._constant(matrix.T))
        return self._op("Add", product, self._named(f"{name}.bias"))

    def _in_eight_bits(self, rows: str, matrix: Array) -> str:
        """Weights and inputs get a scale for each block. With one for all, a few huge values would drown the rest."""
        outputs, inputs = matrix.shape
        blocks = matrix.astype(np.float32).reshape(outputs, -1, _BLOCK)
        scales = np.abs(blocks).max(2).clip(min=1e-12) / 127
        steps = self._constant((np.rint(blocks / scales[..., None]) + 128).astype(np.uint8))
        form = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self._op("MatMulNBits", rows, steps, self._constant(scales.ravel()), domain="com.microsoft", **form)

    def _add_and_normalise(self, rows: str, residual: str, name: str) -> str:
        return self._normalise(self._op("Add", self._dense(rows, f"{name}.dense"), residual), f"{name}.LayerNorm")

    def _normalise(self, rows: str, name: str) -> str:
        scale, shift = self._named(f"{name}.weight"), self._named(f"{name}.bias")
        return self._op("LayerNormalization", rows, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _gelu(self, rows: str) -> str:
        return self._op("Gelu", rows, domain="com.microsoft")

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
        self._matrices[name] = array = np.ascontiguousarray(array, None if array.dtype == np.uint8 else np.float32)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        outside = TensorProto(name=name, data_type=kind, dims=array.shape, data_location=TensorProto.EXTERNAL)
        outside.external_data.add(key="location", value=name)
        self._constants.append(outside)
        return name
