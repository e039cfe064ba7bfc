"""Putting a query to the policy."""

from collections.abc import Callable

import numpy as np

from ogam.errors import OgamError
from ogam.perception.images import encode_jpeg
from ogam.policy.interface import Decision, Observation, Policy, decide
from ogam.policy.registry import load_policy
from ogam.recording.records import Attention
from ogam.safety.messages import Chunk, Query
from ogam.settings import Settings


def configured_policy(settings: Settings) -> Policy:
    policy = load_policy(settings)
    if policy.info.actions != settings.actions:
        raise OgamError(
            f"policy {policy.info.name!r} gives {policy.info.actions!r} actions,"
            f" but `actions` is {settings.actions!r}"
        )
    return policy


def ask(
    policy: Policy,
    query: Query,
    send: Callable[[Chunk], object],
    image: np.ndarray,
    wrist_image: np.ndarray | None = None,
) -> Decision:
    """The actions go to `send` first, since the attention can take as long again."""
    if query.index == 0:
        policy.reset(query.episode.seed)
    return decide(
        policy,
        Observation(image, query.episode.instruction, query.arm, wrist_image),
        lambda actions: send(Chunk(query.episode.id, query.index, actions[: policy.info.executed])),
    )


def attention_record(query: Query, decision: Decision, image: np.ndarray, stamp: int) -> Attention:
    return Attention(query, decision, stamp, encode_jpeg(image))
