"""Runs the layers of BERT and its kin on a batch's rows end to end, so that none is padded.

It calls the model's own modules, so it follows their weights, mode and gradients.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import torch

from spanscore.systems import pretrained
from spanscore.systems.tagger.fast_linear import large_weights


class _EncoderLayer(NamedTuple):
    """A layer's modules, or the paths to them."""

    query: Any
    key: Any
    value: Any
    attention_dropout: Any
    merge: Any
    merge_dropout: Any
    first_norm: Any
    widen: Any
    activation: Any
    narrow: Any
    narrow_dropout: Any
    last_norm: Any


_BERT = (
    "encoder.layer",
    _EncoderLayer(
        *(f"attention.self.{name}" for name in ("query", "key", "value", "dropout")),
        *(f"attention.output.{name}" for name in ("dense", "dropout", "LayerNorm")),
        *(f"intermediate.{name}" for name in ("dense", "intermediate_act_fn")),
        *(f"output.{name}" for name in ("dense", "dropout", "LayerNorm")),
    ),
)
_DISTILBERT = (
    "transformer.layer",
    _EncoderLayer._make(
        (
            *(f"attention.{name}" for name in ("q_lin", "k_lin", "v_lin", "dropout", "out_lin")),
            None,
            "sa_layer_norm",
            *(f"ffn.{name}" for name in ("lin1", "activation", "lin2", "dropout")),
            "output_layer_norm",
        )
    ),
)
_LAYOUTS = {
    "BertForTokenClassification": _BERT,
    "CamembertForTokenClassification": _BERT,
    "DistilBertForTokenClassification": _DISTILBERT,
    "RobertaForTokenClassification": _BERT,
    "XLMRobertaForTokenClassification": _BERT,
}


def unpadded(model: Any) -> Unpadded | None:
    """None unless the model is a known one, unaltered, and both give the same logits on a probe."""
    if type(model).__name__ not in _LAYOUTS or not all(map(_is_unaltered, model.modules())):
        return None
    is_plain = getattr(model.config, "position_embedding_type", "absolute") == "absolute"
    if not is_plain or any(getattr(model.config, n, None) for n in ("is_decoder", "pruned_heads")):
        return None
    # A GPU or a tiny model loses more to the loop over lengths than it does to padding.
    if (model.device.type, model.dtype) != ("cpu", torch.float32) or not large_weights(model):
        return None
    try:
        return Unpadded(model) if _agrees(_with_one_layer(model)) else None
    except (AttributeError, IndexError, RuntimeError, TypeError):  # another version's modules
        return None


def _with_one_layer(model: Any) -> Any:
    """A copy that shares the weights. Reading all of them would cost as much as many sentences."""
    layers = model.base_model.get_submodule(_LAYOUTS[type(model).__name__][0])
    shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    return copy.deepcopy(model, {**shared, id(layers): layers[:1]})


def _agrees(model: Any) -> bool:
    is_real = torch.arange(5) < torch.tensor([[5], [3]])
    probe = {"input_ids": torch.arange(10).view(2, 5), "attention_mask": is_real.long()}
    with pretrained.inference(model):
        found, expected = Unpadded(model)(probe), model(**probe)[0]
    return torch.allclose(found[is_real], expected[is_real], rtol=1e-4, atol=1e-4)


def _is_unaltered(module: torch.nn.Module) -> bool:
    """Hooks and a user's own classes would be skipped."""
    is_stock = type(module).__module__.startswith(("torch.nn.", "transformers."))
    has_hooks = module._forward_hooks or module._forward_pre_hooks
    return is_stock and not has_hooks and "forward" not in vars(module)


class Unpadded:
    def __init__(self, model: Any) -> None:
        layers, paths = _LAYOUTS[type(model).__name__]
        self._model, self._heads = model, model.config.num_attention_heads
        self._layers = [
            _EncoderLayer._make(
                attrgetter(path)(layer) if path else torch.nn.Identity() for path in paths
            )
            for layer in model.base_model.get_submodule(layers)
        ]

    def __call__(self, inputs: Mapping[str, torch.Tensor]) -> Any:
        """Logits in the shape of the batch, which is padded on the right."""
        is_real = inputs["attention_mask"].bool()
        shapes = [(len(list(run)), length) for length, run in groupby(is_real.sum(1).tolist())]
        ids = {name: values for name, values in inputs.items() if name != "attention_mask"}
        states = self._model.base_model.embeddings(**ids)[is_real]
        for layer in self._layers:
            attended = layer.merge(self._attend(layer, states, shapes))
            states = layer.first_norm(layer.merge_dropout(attended).add_(states))
            narrowed = layer.narrow(layer.activation(layer.widen(states)))
            states = layer.last_norm(layer.narrow_dropout(narrowed).add_(states))
        logits = self._model.classifier(self._model.dropout(states))
        return logits.new_zeros(*is_real.shape, logits.shape[-1]).index_put((is_real,), logits)

    def _attend(
        self, layer: _EncoderLayer, states: torch.Tensor, shapes: Sequence[tuple[int, int]]
    ) -> torch.Tensor:
        """`shapes` has the count and the length of each run of equally long rows."""
        sizes = [count * length for count, length in shapes]
        runs = (project(states).split(sizes) for project in (layer.query, layer.key, layer.value))
        dropout = layer.attention_dropout.p if layer.attention_dropout.training else 0.0
        attended = []
        for (count, length), *run in zip(shapes, *runs, strict=True):
            query, key, value = (
                part.view(count, length, self._heads, -1).transpose(1, 2) for part in run
            )
            mixed = torch.nn.functional.scaled_dot_product_attention(
                query, key, value, dropout_p=dropout
            )
            attended.append(mixed.transpose(1, 2).reshape(count * length, -1))
        return torch.cat(attended)
