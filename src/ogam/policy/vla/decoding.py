"""Attention behind tokens that a causal language model has generated."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ogam.errors import OgamError
from ogam.policy.capture import Capture, intercept
from ogam.policy.reference import Eager
from ogam.policy.vla.linear import LastRows


class Decoding:
    """One generation of `count` tokens by a model that wraps a `language_model`.

    The scalar that is differentiated is the sum of the chosen tokens' logits.
    """

    def __init__(self, model: Any, count: int) -> None:
        self._model, self._count = model, count
        self._llama = model.language_model
        self._logits: list[Tensor] = []
        self._linear = LastRows(self._llama.model)

    @contextmanager
    def watch(self) -> Iterator[None]:
        with (
            intercept(self._model, "generate", self._generate),
            intercept(self._llama, "forward", self._step),
            self._linear.recording(),
        ):
            yield

    def entropy(self) -> float:
        """Of the tokens' distributions, on average, in nats."""
        logs = torch.stack(self._logits).float().log_softmax(dim=-1)
        return float(-(logs.exp() * logs).sum(dim=-1).mean())

    @torch.enable_grad()
    def explain(self) -> tuple[np.ndarray, Tensor]:
        """Each key's relevance, and the final hidden states of the rows that chose the tokens.

        No earlier token attends to those rows, so running only them on the cached keys is exact.
        """
        rows = self._sequence()[:, -self._count :]
        length = self._prompt.shape[1] + self._count - 1
        with Capture() as capture, self._linear.replaying():
            hidden = self._llama.model(
                inputs_embeds=rows,
                attention_mask=torch.ones(1, length, dtype=torch.long, device=rows.device),
                past_key_values=_without_last(self._cache, self._count),
                use_cache=True,
            )[0][0]
        chosen_logits = hidden * self._llama.lm_head.weight[self._tokens]
        return capture.per_key(chosen_logits.float().sum()), hidden.detach()

    @torch.enable_grad()
    def explain_in_full(self) -> np.ndarray:
        rows = slice(-self._count, None)
        with Eager(rows) as eager:
            hidden = self._llama.model(inputs_embeds=self._sequence(), use_cache=False)[0][0, rows]
        return eager.per_key(self._llama.lm_head(hidden).gather(1, self._tokens[:, None]).float().sum())

    def _sequence(self) -> Tensor:
        return torch.cat([self._prompt, self._llama.get_input_embeddings()(self._tokens[None, :-1])], dim=1)

    def _generate(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        output = original(*args, **kwargs)
        if len(self._logits) != self._count:
            raise OgamError(f"the model generated {len(self._logits)} tokens, not an action's {self._count}")
        self._tokens: Tensor = getattr(output, "sequences", output)[0, -self._count :]
        return output

    def _step(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if not self._logits:
            if kwargs.get("inputs_embeds") is None:
                raise OgamError("the model ignores the image: its language model was given only text")
            self._prompt: Tensor = kwargs["inputs_embeds"]
        output = original(*args, **kwargs)
        self._logits.append(output.logits[0, -1].clone())
        self._cache = output.past_key_values
        return output


def _without_last(cache: Any, count: int) -> Any:
    if isinstance(cache, tuple):  # as in transformers 4.40
        return tuple(tuple(part[..., :-count, :] for part in layer) for layer in cache)
    cache.crop(-count)
    return cache
