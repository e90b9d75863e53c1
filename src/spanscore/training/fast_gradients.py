"""Cheaper ways to the same gradients on a CPU, without changing the model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from spanscore.systems.tagger.fast_linear import large_weights, linear, suits_onednn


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
