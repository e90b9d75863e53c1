"""Routes float32 linear layers through oneDNN on CPUs with AVX-512, without changing the model.

torch's default, MKL, runs at half speed on AMD's. Without AVX-512, MKL is the faster one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_SMALLEST_WEIGHT = 2**16
_LARGEST_MODEL = 10**9  # each weight is copied into oneDNN's layout
_TYPICAL_ROWS = 512


def fast_linear(model: torch.nn.Module) -> AbstractContextManager[Any]:
    """For inference. The weights must not change while the context is in use."""
    weights = list(model.parameters())
    is_plain = all(
        type(w) is torch.nn.Parameter and w.is_cpu and w.dtype == torch.float32 for w in weights
    )
    is_usable = torch.backends.mkldnn.enabled and sum(map(torch.numel, weights)) < _LARGEST_MODEL
    is_faster = torch.backends.cpu.get_cpu_capability() == "AVX512"
    if is_plain and is_usable and is_faster and _works():
        return _OneDnnLinear(weights)
    return nullcontext()


class _OneDnnLinear(TorchFunctionMode):
    def __init__(self, weights: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self._eligible = {id(w) for w in weights if w.ndim == 2 and w.numel() >= _SMALLEST_WEIGHT}
        self._packed: dict[int, torch.Tensor] = {}

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3 and id(args[1]) in self._eligible:
            inputs, weight, bias = args
            if inputs.dtype == torch.float32 and inputs.ndim > 1:
                if id(weight) not in self._packed:
                    self._packed[id(weight)] = _pack(weight)
                return _linear(inputs, self._packed[id(weight)], bias)
        return func(*args, **(kwargs or {}))


def _pack(weight: torch.Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _TYPICAL_ROWS)


def _linear(inputs: torch.Tensor, packed: torch.Tensor, bias: torch.Tensor | None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), packed, bias, "none", [], "")


@cache
def _works() -> bool:
    """These operators are private to torch, so they are tried before they are trusted."""
    inputs, weight = (
        torch.arange(48.0).reshape(2, 3, 8).sin(),
        torch.arange(32.0).reshape(4, 8).cos(),
    )
    try:
        found = _linear(inputs, _pack(weight), weight[:, 0].clone())
        return torch.allclose(found, inputs @ weight.T + weight[:, 0], atol=1e-5)
    except (AttributeError, RuntimeError, NotImplementedError):
        return False
