"""Putting a query to the policy."""

import cv2
import numpy as np

from ogam.errors import OgamError
from ogam.policy.interface import Decision, Observation, Policy
from ogam.policy.registry import load_policy
from ogam.recording.records import Attention
from ogam.safety.messages import Chunk, Query
from ogam.settings import Settings

_JPEG_QUALITY = 90


def configured_policy(settings: Settings) -> Policy:
    policy = load_policy(settings.policy, settings.checkpoint)
    if policy.info.actions != settings.actions:
        raise OgamError(
            f"policy {policy.info.name!r} gives {policy.info.actions!r} actions,"
            f" but `actions` is {settings.actions!r}"
        )
    return policy


def ask(
    policy: Policy, query: Query, image: np.ndarray, wrist_image: np.ndarray | None = None
) -> tuple[Decision, Chunk]:
    if query.index == 0:
        policy.reset(query.episode.seed)
    decision = policy.infer(Observation(image, query.episode.instruction, query.arm, wrist_image))
    return decision, Chunk(query.episode.id, query.index, decision.actions[: policy.info.executed])


def attention_record(query: Query, decision: Decision, image: np.ndarray, stamp: int) -> Attention:
    picture = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
    return Attention(query, decision, stamp, jpeg.tobytes())
