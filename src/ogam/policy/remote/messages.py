"""Observations and decisions under openpi's keys. OGAM's own keys start with `ogam/`."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pydantic

from ogam.arm import ArmState, Pose
from ogam.errors import OgamError
from ogam.policy.interface import AttentionMap, Decision, Observation, PolicyInfo
from ogam.policy.states import arm_state, state_vector
from ogam.text import LONGEST_REQUEST

Message = dict[str, Any]

SEED = "ogam/seed"  # in a request: start an episode
ACTIONS_FIRST = "ogam/actions_first"  # in a request: send the rest in a second reply
_ARM, _INFO, _VERSION = "ogam/arm", "ogam/policy", "ogam/version"
_OUR_VERSION = 1
_SIDES = range(16, 4097)  # pixels
_PICTURE_KEYS = {
    "libero": ("observation/image", "observation/wrist_image"),
    "pi05_droid": ("observation/exterior_image_1_left", "observation/wrist_image_left"),
}
_STATE_KEYS = {
    "libero": {"observation/state": slice(0, 8)},
    "pi05_droid": {"observation/joint_position": slice(0, 7), "observation/gripper_position": slice(7, 8)},
}


def greeting(info: PolicyInfo) -> Message:
    if info.actions not in _STATE_KEYS:
        raise OgamError(f"policy {info.name!r} gives unknown actions {info.actions!r}")
    return {_VERSION: _OUR_VERSION, _INFO: asdict(info)}


def read_greeting(message: Message) -> PolicyInfo | None:
    """None from a stock openpi server."""
    if _VERSION not in message:
        return None
    try:
        if str(message[_VERSION]) == str(_OUR_VERSION):
            return pydantic.TypeAdapter(PolicyInfo).validate_python(message.get(_INFO))
    except pydantic.ValidationError:
        raise OgamError("it describes its policy in a way that is not understood") from None
    raise OgamError(f"it speaks version {message[_VERSION]!r:.20} of OGAM's keys, not {_OUR_VERSION}")


def request(observation: Observation, actions: str) -> Message:
    """What openpi's own examples send."""
    state = state_vector(observation.arm, actions)
    pictures = zip(_PICTURE_KEYS[actions], (observation.image, observation.wrist_image), strict=True)
    return (
        {"prompt": observation.instruction}
        | {key: picture for key, picture in pictures if picture is not None}
        | {key: state[part] for key, part in _STATE_KEYS[actions].items()}
    )


def whole_arm(arm: ArmState) -> Message:
    """openpi's state leaves out either the hand or the joints, and a user's policy may read both."""
    return {_ARM: np.r_[arm.hand.values(), arm.opening, arm.joint_positions, arm.joint_velocities]}


def read_request(message: Message, info: PolicyInfo) -> Observation:
    prompt = message.get("prompt")
    text = prompt.decode(errors="replace") if isinstance(prompt, bytes) else prompt
    if not isinstance(text, str) or len(text) > LONGEST_REQUEST:
        raise OgamError(f"`prompt` must be text of at most {LONGEST_REQUEST} characters")
    scene, wrist = _PICTURE_KEYS[info.actions]
    image = _picture(message, scene)
    wrist_image = _picture(message, wrist) if info.wrist or wrist in message else None
    return Observation(image, text, _arm(message, info.actions), wrist_image)


def read_seed(message: Message) -> int | None:
    seed = message.get(SEED)
    if seed is not None and not (isinstance(seed, int) and 0 <= seed < 2**63):
        raise OgamError(f"`{SEED}` must be a whole number from 0 to 2^63 - 1")
    return seed


def findings(decision: Decision) -> Message:
    """All of a decision but its actions."""
    found: Message = {"ogam/uncertainty": decision.uncertainty, "ogam/hidden": decision.hidden}
    if look := decision.attention:
        found |= {
            "ogam/attention": look.weights,
            "ogam/to_image": look.to_image,
            "ogam/scene_share": look.scene_share,
        }
    return {key: value for key, value in found.items() if value is not None}


def read_actions(message: Message) -> np.ndarray:
    return _matrix(message, "actions")


def read_findings(message: Message, actions: np.ndarray) -> Decision:
    """Only the form is checked here. The monitor and the safety controller judge the values."""
    look = None
    if "ogam/attention" in message:
        weights, to_image = _matrix(message, "ogam/attention"), _matrix(message, "ogam/to_image")
        look = AttentionMap(weights, to_image, _number(message, "ogam/scene_share"))
    uncertainty = _number(message, "ogam/uncertainty") if "ogam/uncertainty" in message else None
    hidden = _matrix(message, "ogam/hidden") if "ogam/hidden" in message else None
    return Decision(actions, look, uncertainty, hidden)


def _arm(message: Message, actions: str) -> ArmState:
    if _ARM in message:
        hand, opening, joints, speeds = np.split(_vector(message, _ARM, 22), [7, 8, 15])
        return ArmState(Pose.from_values(hand.tolist()), float(opening[0]), joints, speeds)
    parts = [_vector(message, key, part.stop - part.start) for key, part in _STATE_KEYS[actions].items()]
    return arm_state(np.concatenate(parts), actions)


def _picture(message: Message, key: str) -> np.ndarray:
    picture = message.get(key)
    if not (isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.shape[2:] == (3,)):
        raise OgamError(f"`{key}` must be a uint8 array of (rows, columns, 3)")
    if not all(side in _SIDES for side in picture.shape[:2]):
        raise OgamError(f"each side of `{key}` must be {_SIDES[0]} to {_SIDES[-1]} pixels")
    return picture


def _numbers(message: Message, key: str) -> np.ndarray:
    if message.get(key) is None:
        raise OgamError(f"the message has no `{key}`")
    try:
        return np.asarray(message[key], float)
    except (TypeError, ValueError):
        raise OgamError(f"`{key}` must hold numbers") from None


def _vector(message: Message, key: str, length: int) -> np.ndarray:
    values = _numbers(message, key).ravel()
    if len(values) != length or not np.isfinite(values).all():
        raise OgamError(f"`{key}` must be {length} finite numbers")
    return values


def _number(message: Message, key: str) -> float:
    if (value := _numbers(message, key)).ndim:
        raise OgamError(f"`{key}` must be one number")
    return float(value)


def _matrix(message: Message, key: str) -> np.ndarray:
    if (values := _numbers(message, key)).ndim != 2:
        raise OgamError(f"`{key}` must have two dimensions, not {values.ndim}")
    return values
