"""Exact savings in frozen linear layers, which take nearly all of a transformer's time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ogam.policy.capture import ALL_ROWS, intercept


class LastRows:
    """What each linear layer gave for the last token of each pass, so that a replay need not read weights."""

    def __init__(self, model: nn.Module) -> None:
        self._outputs: dict[nn.Linear, list[Tensor]] = {layer: [] for layer in linear_layers(model)}

    def recording(self) -> AbstractContextManager[None]:
        def record(layer: nn.Linear, original: Any, x: Tensor) -> Tensor:
            output = original(x)
            # A view of a long prompt's output would keep all of it alive.
            self._outputs[layer].append(output if output.shape[1] == 1 else output[:, -1:].clone())
            return output

        return _intercept_all(self._outputs, record)

    def replaying(self) -> AbstractContextManager[None]:
        """For one pass over those same tokens together."""

        def replay(layer: nn.Linear, _: Any, x: Tensor) -> Tensor:
            return _Linear.apply(x, lambda _: torch.cat(self._outputs[layer], dim=1), layer.weight, ALL_ROWS)

        return _intercept_all(self._outputs, replay)


def backward_only_on(rows: slice, layers: Iterable[nn.Linear]) -> AbstractContextManager[None]:
    """For layers in which the gradient of every other row is zero, or is never used."""
    return _intercept_all(layers, lambda layer, original, x: _Linear.apply(x, original, layer.weight, rows))


def linear_layers(*parts: nn.Module) -> list[nn.Linear]:
    """Not subclasses: a quantised layer's weight is not the matrix that it applies."""
    return [layer for part in parts for layer in part.modules() if type(layer) is nn.Linear]


@contextmanager
def _intercept_all(layers: Iterable[nn.Linear], wrapper: Callable[..., Tensor]) -> Iterator[None]:
    with ExitStack() as stack:
        for layer in layers:
            stack.enter_context(intercept(layer, "forward", partial(wrapper, layer)))
        yield


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, compute: Callable[[Tensor], Tensor], weight: Tensor, rows: slice
    ) -> Tensor:
        ctx.shape, ctx.weight, ctx.rows = x.shape, weight, rows
        return compute(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        at_input = gradient.new_zeros(ctx.shape)
        at_input[0, ctx.rows] = gradient[0, ctx.rows] @ ctx.weight
        return at_input, None, None, None
