"""What must hold for every adapter. A test module imports these and supplies the fixture `vla`."""

import numpy as np
import pytest

from ogam.policy import checks
from ogam.policy.capture import intercept
from ogam.policy.interface import Pending, decide
from ogam.policy.mirror import Mirrored

__all__ = [
    "test_a_marker_lands_on_its_pixels",
    "test_it_fills_the_whole_interface",
    "test_the_map_equals_that_of_a_full_backward_pass",
    "test_watching_does_not_change_the_actions",
]


def test_it_fills_the_whole_interface(vla):
    vla.reset(0)
    pending = vla.infer(checks.sample())
    assert isinstance(pending, Pending)
    decision = pending.finish()
    assert len(decision.actions) >= vla.info.executed and np.array_equal(decision.actions, pending.actions)
    assert decision.actions.shape[1] == {"libero": 7, "pi05_droid": 8}[vla.info.actions]
    assert decision.attention.weights.shape == ((8, 8) if vla.info.name == "smolvla" else (16, 16))
    assert decision.attention.weights.sum() == pytest.approx(1)
    assert (0 < decision.attention.scene_share < 1) == vla.info.wrist
    assert decision.uncertainty >= 0 and decision.hidden.ndim == 2 and len(vla.info.digest) == 64


def test_watching_does_not_change_the_actions(vla):
    assert "equal" in checks.actions_are_unchanged(vla)


def test_the_map_equals_that_of_a_full_backward_pass(vla):
    vla.reset(3)
    ours = decide(vla, checks.sample()).attention
    vla.reset(3)
    usual = vla.reference(checks.sample())
    assert ours.weights.max() > 1.5 * ours.weights.min()
    np.testing.assert_allclose(ours.weights, usual.weights, rtol=1e-3, atol=1e-7)
    assert ours.scene_share == pytest.approx(usual.scene_share, rel=1e-4)


@pytest.mark.parametrize("mirror", [False, True])
def test_a_marker_lands_on_its_pixels(vla, mirror):
    """Both in the vision encoder's input, and in the very tokens that the map is read from."""
    assert "lands" in checks.marker_lands(vla, mirror)
    policy = Mirrored(vla) if mirror else vla
    for shape in checks.CAMERA_SHAPES:
        plain, _ = _scene_tokens(vla, policy, checks.sample(0, shape))
        marked, look = _scene_tokens(vla, policy, checks.with_marker(checks.sample(0, shape)))
        change = (marked - plain).norm(dim=-1).reshape(look.weights.shape).numpy()
        found = look.to_image @ [*checks.centre_of(change * (change > change.max() / 2)), 1]
        patch = np.abs(np.diag(look.to_image)) / len(change)
        assert (np.abs(found - checks.MARKER) < 0.75 * patch).all()


def _scene_tokens(vla, policy, observation):
    sequences = []

    def note(original, *args, **kwargs):
        output = original(*args, **kwargs)
        sequences.append(kwargs.get("inputs_embeds") if is_llama else output[0])
        return output

    is_llama = hasattr(vla.model, "language_model")
    place = (vla.model.language_model, "forward") if is_llama else (vla.model.model, "embed_prefix")
    policy.reset(0)
    with intercept(*place, note):
        look = decide(policy, observation).attention
    return sequences[0][0, vla.cameras[0]], look
