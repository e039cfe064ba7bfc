"""Checks that need no robot and hold for any weights. Each says what it found, or raises OgamError."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ogam.errors import OgamError
from ogam.policy.interface import NO_ATTENTION, AttentionMap, Decision, Observation, Policy, decide
from ogam.policy.mirror import Mirrored, mirrored
from ogam.policy.states import READY

if TYPE_CHECKING:  # a server's client has no torch
    from ogam.policy.vla.base import Vla

CAMERA_SHAPES = ((256, 256), (720, 1280))
MARKER = np.array([0.7, 0.3])  # (x, y) in the unit square; every flip or turn moves it
_MARKER_RADIUS = 0.04  # of the picture's longer side
_MOST_MARKER_ERROR = 0.01
# The share of the map that may differ from the reference. bfloat16 keeps only 8 bits of each number.
_MOST_MOVED = {"float32": 0.001, "bfloat16": 0.05}


def sample(seed: int = 0, shape: tuple[int, int] = CAMERA_SHAPES[0]) -> Observation:
    """Pictures of coloured blocks. Only the scene camera's depends on `seed`."""

    def blocks(seed: int) -> np.ndarray:
        colours = np.random.default_rng(seed).integers(0, 200, (8, 8, 3), dtype=np.uint8)
        return colours[np.ix_(*(np.arange(length) * 8 // length for length in shape))]

    return Observation(blocks(seed + 1), "put the bowl on the plate", READY, blocks(0))


def with_marker(observation: Observation) -> Observation:
    """The same with a white square at `MARKER`."""
    image = observation.image.copy()
    radius = round(_MARKER_RADIUS * max(image.shape))
    x, y = np.round(MARKER * image.shape[1::-1]).astype(int)
    image[y - radius : y + radius, x - radius : x + radius] = 255
    return Observation(image, observation.instruction, observation.arm, observation.wrist_image)


def sees_the_image(policy: Policy) -> str:
    # Two pictures may well give the same action tokens, but not the same hidden state.
    one, other = (_outputs(_first_decision(policy, sample(seed))) for seed in range(2))
    if not (np.isfinite(one).all() and np.isfinite(other).all()):
        raise OgamError("the model's output is not finite; its weights may be damaged")
    if np.array_equal(one, other):
        raise OgamError("the model ignores the image: two different pictures gave the same output")
    return "two pictures give different outputs"


def gives_a_map(policy: Policy) -> str:
    attention = _first_decision(policy, sample()).attention
    if attention is None and policy.info.attention == NO_ATTENTION:
        return "the policy sends no attention, so only its motion can be supervised"
    if attention is None or not ((attention.weights >= 0).all() and abs(attention.weights.sum() - 1) < 1e-3):
        raise OgamError("the attention map must be finite, not negative, and sum to 1")
    grid = " x ".join(map(str, attention.weights.shape))
    return f"{grid} patches, with {attention.scene_share:.0%} of the attention on the scene camera"


def actions_are_unchanged(vla: "Vla") -> str:
    """Over two queries, since the first could disturb the next through the seed or a history."""

    def run(query: Callable[[Observation], np.ndarray]) -> np.ndarray:
        vla.reset(0)
        return np.stack([query(sample(seed)) for seed in range(2)])

    gap = np.abs(run(vla.predict) - run(lambda observation: decide(vla, observation).actions)).max()
    if gap != 0:
        raise OgamError(f"watched actions differ from the model's own by up to {gap:.2g}")
    return "equal to those of the model's own predict call"


def map_equals_reference(vla: "Vla") -> str:
    ours = _first_map(vla, sample())
    vla.reset(0)
    usual = vla.reference(sample())
    moved = max(np.abs(ours.weights - usual.weights).sum() / 2, abs(ours.scene_share - usual.scene_share))
    found = f"{moved:.1e} of the map differs from that of a full backward pass"
    if not moved <= _MOST_MOVED[vla.precision]:
        raise OgamError(found)
    return found


def marker_lands(vla: "Vla", mirror: bool) -> str:
    """Finds a marker in what the vision encoder is given, and takes it back through the map's transform."""
    worst = 0.0
    for shape in CAMERA_SHAPES:
        pair = sample(0, shape), with_marker(sample(0, shape))
        plain, marked = (vla.scene_input(mirrored(one) if mirror else one) for one in pair)
        to_image = _first_map(Mirrored(vla) if mirror else vla, pair[1]).to_image
        change = np.abs(marked - plain).sum(axis=0)
        error = to_image @ [*centre_of(change > change.max() / 8), 1] - MARKER
        worst = max(worst, float(np.linalg.norm(error * shape[::-1])))
        if not np.abs(error).max() <= _MOST_MARKER_ERROR:
            raise OgamError(f"a marker lands {worst:.0f} px off at {shape[1]} x {shape[0]}")
    return f"a marker lands within {worst:.1f} px, at 256 x 256 and 1280 x 720"


def centre_of(weights: np.ndarray) -> np.ndarray:
    """(x, y) in the unit square."""
    places = (np.indices(weights.shape) + 0.5) / np.reshape(weights.shape, (2, 1, 1))
    return (places[::-1] * weights).sum(axis=(1, 2)) / weights.sum()


def _first_decision(policy: Policy, observation: Observation) -> Decision:
    policy.reset(0)
    return decide(policy, observation)


def _first_map(policy: Policy, observation: Observation) -> AttentionMap:
    attention = _first_decision(policy, observation).attention
    assert attention is not None
    return attention


def _outputs(decision: Decision) -> np.ndarray:
    return np.append(decision.actions, [] if decision.hidden is None else decision.hidden)
