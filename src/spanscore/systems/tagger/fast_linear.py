"""Cheaper ways to the same logits and gradients on a CPU, which leave the model as it is.

On AMD CPUs with AVX-512, float32 linear layers go through oneDNN. torch's default, MKL, runs at
half speed on those. Elsewhere it is at least as fast as oneDNN.
"""

from __future__ import annotations

import platform
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_SMALLEST_WEIGHT = 2**16
_LARGEST_MODEL = 10**9  # each weight is copied into oneDNN's layout
_TYPICAL_ROWS = 512


def fast_linear(model: torch.nn.Module) -> AbstractContextManager[Any]:
    """For inference. The weights must not change while the context is in use."""
    return _OneDnnLinear(large_weights(model)) if suits_onednn(model) else nullcontext()


def suits_onednn(model: torch.nn.Module) -> bool:
    weights = list(model.parameters())
    is_plain = all(
        type(w) is torch.nn.Parameter and w.is_cpu and w.dtype == torch.float32 for w in weights
    )
    is_usable = torch.backends.mkldnn.enabled and sum(map(torch.numel, weights)) < _LARGEST_MODEL
    is_faster = torch.backends.cpu.get_cpu_capability() == "AVX512" and _is_amd()
    return bool(is_plain and is_usable and is_faster and _works())


def large_weights(model: torch.nn.Module) -> set[int]:
    """The `id` of each matrix that is worth a detour."""
    return {id(w) for w in model.parameters() if w.ndim == 2 and w.numel() >= _SMALLEST_WEIGHT}


def _pack(weight: torch.Tensor) -> Any:
    """A copy in oneDNN's layout, for a weight that is used many times."""
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _TYPICAL_ROWS)


def linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Any:
    """`inputs @ weight.T + bias`, without a gradient. The weight may be packed."""
    return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")


class _OneDnnLinear(TorchFunctionMode):
    def __init__(self, eligible: set[int]) -> None:
        super().__init__()
        self._eligible = eligible
        self._packed: dict[int, torch.Tensor] = {}

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if func is functional.linear and len(args) == 3 and id(args[1]) in self._eligible:
            inputs, weight, bias = args
            if inputs.dtype == torch.float32 and inputs.ndim > 1:
                if id(weight) not in self._packed:
                    self._packed[id(weight)] = _pack(weight)
                return linear(inputs, self._packed[id(weight)], bias)
        return func(*args, **(kwargs or {}))


class FastGradients(TorchFunctionMode):
    """A context for forward passes, which sends large linear layers through oneDNN on AMD.

    With `sparse`, a pass adds only the rows that it read to an embedding's gradient. That
    gradient is then sparse, unless it was dense before.
    """

    def __init__(self, model: torch.nn.Module, sparse: bool) -> None:
        super().__init__()
        self._large, self._onednn, self._sparse = large_weights(model), suits_onednn(model), sparse

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if func is functional.linear and len(args) == 3 and id(args[1]) in self._large:
            if self._onednn and args[0].ndim > 1 and not torch.is_autocast_enabled("cpu"):
                return _Linear.apply(*args)  # type: ignore[no-untyped-call]
        elif func is functional.embedding and len(args) == 2 and id(args[1]) in self._large:
            kwargs = {**kwargs, "sparse": self._sparse}
        return func(*args, **kwargs)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
    ) -> Any:
        ctx.save_for_backward(inputs, weight)
        return linear(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        (inputs, weight), (gradient,) = ctx.saved_tensors, gradients
        rows, wanted = gradient.flatten(0, -2), ctx.needs_input_grad
        return (
            linear(gradient, weight.T) if wanted[0] else None,
            linear(rows.T, inputs.flatten(0, -2).contiguous().T) if wanted[1] else None,
            rows.sum(0) if wanted[2] else None,
        )


@cache
def _is_amd() -> bool:
    listed = Path("/proc/cpuinfo")
    return "AuthenticAMD" in (listed.read_text() if listed.exists() else platform.processor())


@cache
def _works() -> bool:
    """These operators are private to torch, so they are tried before they are trusted."""
    inputs, weight = (
        torch.arange(48.0).reshape(2, 3, 8).sin(),
        torch.arange(32.0).reshape(4, 8).cos(),
    )
    bias = weight[:, 0].clone()
    try:
        return all(
            torch.allclose(linear(inputs, form, bias), inputs @ weight.T + bias, atol=1e-5)
            for form in (_pack(weight), weight, weight.T.contiguous().T)
        )
    except (AttributeError, RuntimeError, NotImplementedError):
        return False
