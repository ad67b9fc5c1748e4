"""DeBERTa-v3 in PyTorch with low-rank adapters: the same arithmetic as `factkeep.inference.deberta`, with gradients.

A general library projects all 512 relative positions and runs the last layer for every token. Leaving both out makes a
step on a CPU much cheaper.
"""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from factkeep.inference.deberta import position_buckets
from factkeep.inference.tokens import Mark, Token

RANK = 16
_SCALE = 2.0
_ADAPTED = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


class Model(nn.Module):
    """Its four logits are: supported, not covered, contradicted, no claim."""

    def __init__(self, files: Mapping[str, Path], adapted_layers: int, precision: torch.dtype) -> None:
        super().__init__()
        self.config = config = json.loads(files["config.json"].read_bytes())
        self._precision = precision
        self._heads, self._layers = config["num_attention_heads"], config["num_hidden_layers"]
        stored = load_file(files["model.safetensors"])
        self._weights = {name: value.to(precision) for name, value in stored.items() if value.is_floating_point()}
        self._norms = {name: value.float() for name, value in stored.items() if "LayerNorm" in name}
        layers = range(self._layers - adapted_layers, self._layers)
        self._names = [f"deberta.encoder.layer.{layer}.{part}" for layer in layers for part in _ADAPTED]
        shapes = [stored[f"{name}.weight"].shape for name in self._names]
        self.down = nn.ParameterList(torch.randn(RANK, inputs) / math.sqrt(3 * inputs) for _, inputs in shapes)
        self.up = nn.ParameterList(torch.zeros(outputs, RANK) for outputs, _ in shapes)
        # Added below the first adapted layer, so that no gradient need go deeper.
        self._marked_layer = layers[0]
        self.marks = nn.Parameter(torch.zeros(len(Mark), config["hidden_size"]))
        labels = {label.lower(): int(index) for index, label in config["id2label"].items()}
        # To the published model, a sentence that claims nothing is neutral.
        rows = [labels[name] for name in ("entailment", "neutral", "contradiction", "neutral")]
        self.head_weight = nn.Parameter(stored["classifier.weight"][rows].float())
        self.head_bias = nn.Parameter(stored["classifier.bias"][rows].float())

    def adapter(self) -> dict[str, Tensor]:
        """As `factkeep.inference.adapter` reads it: `up @ down` is added to a matrix, and the head is replaced."""
        tensors = {"classifier.weight": self.head_weight.detach(), "classifier.bias": self.head_bias.detach()}
        tensors[f"deberta.encoder.layer.{self._marked_layer}.marks"] = self.marks.detach()
        for name, down, up in zip(self._names, self.down, self.up, strict=True):
            tensors |= {f"{name}.weight.down": down.detach().half(), f"{name}.weight.up": (_SCALE * up).detach().half()}
        return tensors

    def go_on_from(self, adapter: Mapping[str, Tensor]) -> None:
        """The reverse of `adapter`."""
        state = {"head_weight": adapter["classifier.weight"], "head_bias": adapter["classifier.bias"]}
        state["marks"] = adapter[f"deberta.encoder.layer.{self._marked_layer}.marks"]
        for at, name in enumerate(self._names):
            state |= {f"down.{at}": adapter[f"{name}.weight.down"], f"up.{at}": adapter[f"{name}.weight.up"] / _SCALE}
        self.load_state_dict(state)

    def forward(self, batch: Sequence[Sequence[Token]]) -> Tensor:
        # PyTorch compiles its products anew for each shape, so the lengths are kept few.
        length = 8 * math.ceil(max(map(len, batch)) / 8)
        pieces, marks = torch.tensor([[*each, *[(0, 0)] * (length - len(each))] for each in batch]).unbind(-1)
        padding = torch.tensor([[0.0] * len(each) + [-1e4] * (length - len(each)) for each in batch])
        padding = padding[:, None, None].to(self._precision)
        buckets = torch.from_numpy(position_buckets(length, self.config))
        lowest, highest = int(buckets.min()), int(buckets.max())
        table = self._weights["deberta.encoder.rel_embeddings.weight"][lowest : highest + 1]
        positions, buckets = self._normalise(table, "deberta.encoder.LayerNorm")[None], buckets - lowest
        words = self._weights["deberta.embeddings.word_embeddings.weight"][pieces]
        hidden = self._normalise(words, "deberta.embeddings.LayerNorm")
        for layer in range(self._layers):
            name, rows = f"deberta.encoder.layer.{layer}", 1 if layer == self._layers - 1 else length
            if layer == self._marked_layer:
                hidden = hidden + functional.embedding(marks, self.marks)
            asking = hidden[:, :rows]
            mixed = self._attend(asking, hidden, f"{name}.attention.self", positions, buckets[:rows], padding)
            hidden = self._add_and_normalise(mixed, asking, f"{name}.attention.output")
            inner = functional.gelu(self._dense(hidden, f"{name}.intermediate.dense"))
            hidden = self._add_and_normalise(inner, hidden, f"{name}.output")
        pooled = functional.gelu(self._dense(hidden[:, 0], "pooler.dense"))
        return functional.linear(pooled.float(), self.head_weight, self.head_bias)

    def _attend(
        self, asking: Tensor, hidden: Tensor, name: str, positions: Tensor, buckets: Tensor, padding: Tensor
    ) -> Tensor:
        def by_head(rows: Tensor, projection: str) -> Tensor:
            return self._dense(rows, f"{name}.{projection}").unflatten(-1, (self._heads, -1)).transpose(1, 2)

        scale = 1 / math.sqrt(3 * hidden.shape[-1] / self._heads)
        query, key = by_head(asking, "query_proj") * scale, by_head(hidden, "key_proj")
        picks = buckets.expand(len(hidden), self._heads, -1, -1)
        to_position = (query @ by_head(positions, "key_proj").mT).gather(3, picks)
        from_position = (key @ (by_head(positions, "query_proj") * scale).mT).gather(3, picks.mT).mT
        weights = (query @ key.mT + to_position + from_position + padding).softmax(-1)
        return (weights @ by_head(hidden, "value_proj")).transpose(1, 2).flatten(2)

    def _dense(self, rows: Tensor, name: str) -> Tensor:
        rows = rows.to(self._precision)
        product = functional.linear(rows, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])
        if name not in self._names:
            return product
        at = self._names.index(name)
        narrow = functional.linear(rows, self.down[at].to(self._precision))
        up = (_SCALE * self.up[at]).to(self._precision)
        return torch.addmm(product.flatten(0, -2), narrow.flatten(0, -2), up.T).view_as(product)

    def _add_and_normalise(self, rows: Tensor, residual: Tensor, name: str) -> Tensor:
        return self._normalise(residual + self._dense(rows, f"{name}.dense"), f"{name}.LayerNorm")

    def _normalise(self, rows: Tensor, name: str) -> Tensor:
        scale, shift = self._norms[f"{name}.weight"], self._norms[f"{name}.bias"]
        return functional.layer_norm(rows.float(), scale.shape, scale, shift, self.config["layer_norm_eps"])
