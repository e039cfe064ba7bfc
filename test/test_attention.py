"""Attention capture and the OpenVLA family's adapters, on a tiny Llama. test/policies loads checkpoints."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from torch.nn.functional import scaled_dot_product_attention

from fakes import prismatic
from ogam.arm import ArmState, Pose
from ogam.errors import OgamError
from ogam.policy import checks, geometry, states
from ogam.policy.attention import gradient_weighted
from ogam.policy.capture import Capture, intercept
from ogam.policy.interface import decide
from ogam.policy.registry import load_policy
from ogam.policy.vla.checkpoints import locate
from ogam.settings import Settings
from vla_claims import *  # noqa: F403

pytestmark = pytest.mark.filterwarnings("ignore:`past_key_values` is deprecated")


@pytest.fixture(scope="module", params=prismatic.NAMES)
def vla(request, tmp_path_factory):
    return prismatic.adapter(request.param, tmp_path_factory.mktemp("heads"))


@pytest.mark.parametrize("mask", ["none", "causal", "boolean", "additive"])
def test_a_fused_kernel_gives_the_map_of_the_written_out_softmax(mask):
    torch.manual_seed(0)
    query, (key, value) = torch.randn(1, 4, 9, 8), torch.randn(2, 1, 2, 9, 8)
    allowed = torch.ones(9, 9, dtype=torch.bool).tril(9 if mask == "none" else 0)
    bias = torch.zeros(9, 9).masked_fill(~allowed, -torch.inf)
    options = {
        "causal": {"is_causal": True},
        "boolean": {"attn_mask": allowed},
        "additive": {"attn_mask": bias},
    }
    with Capture(slice(5, 8)) as capture:
        output = scaled_dot_product_attention(query, key, value, enable_gqa=True, **options.get(mask, {}))
    weights = (query @ key.repeat_interleave(2, 1).mT / 8**0.5 + bias).softmax(-1)[:, :, 5:8].requires_grad_()
    expected = gradient_weighted((weights @ value.repeat_interleave(2, 1)).square().sum(), [weights])
    np.testing.assert_allclose(capture.per_key(output.square().sum()), expected, atol=1e-6)


def test_a_model_without_attention_is_named():
    with pytest.raises(OgamError, match="no attention layer"):
        Capture().per_key(torch.ones((), requires_grad=True))


def test_the_checks_notice_a_blind_model_and_a_wrong_transform(tmp_path, monkeypatch):
    vla = prismatic.adapter("openvla", tmp_path)
    blindfold = intercept(vla.model.vision_backbone, "forward", lambda original, pixels: original(pixels * 0))
    with blindfold, pytest.raises(OgamError, match="ignores the image"):
        checks.sees_the_image(vla)
    assert "different" in checks.sees_the_image(vla)
    monkeypatch.setattr(geometry, "FROM_CROP", np.eye(2, 3))
    with pytest.raises(OgamError, match="px off"):
        checks.marker_lands(vla, mirror=False)


def test_univla_remembers_within_an_episode_and_not_across(tmp_path):
    vla, prompts = prismatic.adapter("univla", tmp_path), []

    def note(original, input_ids, **inputs):
        prompts.append(int((input_ids > 32000).sum()))
        return original(input_ids, **inputs)

    def episode():
        vla.reset(5)
        return [decide(vla, checks.sample()).actions for _ in range(2)]

    with intercept(vla.model, "generate", note):
        assert np.array_equal(episode(), episode())
    assert prompts == [0, 4, 0, 4]


def test_padding_is_undone_as_each_model_lays_it():
    corners = np.array([[0, 1], [49 / 224, 175 / 224], [1, 1]])
    np.testing.assert_allclose(
        geometry.from_padding((720, 1280), 224, True) @ corners, [[0, 1]] * 2, atol=1e-9
    )
    corners[1] = 224 / 512, 1
    np.testing.assert_allclose(
        geometry.from_padding((720, 1280), 512, False) @ corners, [[0, 1]] * 2, atol=1e-9
    )


@pytest.mark.parametrize("angle", [3.0, np.pi, 3.3])
@pytest.mark.parametrize("sign", [1, -1])
def test_libero_s_rotation_vector_runs_on_past_pi(angle, sign):
    hand = Pose(np.array([0.1, 0.2, 0.9]), sign * Rotation.from_rotvec([angle, 0, 0]).as_quat())
    state = states.state_vector(ArmState(hand, 0.06, np.zeros(7), np.zeros(7)), "libero")
    np.testing.assert_allclose(state, [0.1, 0.2, 0.9, angle, 0, 0, 0.03, -0.03], atol=1e-9)
    np.testing.assert_allclose(states.state_vector(states.arm_state(state, "libero"), "libero"), state)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"policy": "openvla"}, "checkpoint:=openvla/"),
        ({"policy": "univla", "checkpoint": "."}, "allow_remote_code:=true"),
        ({"policy": "openvla", "checkpoint": ".", "allow_remote_code": True}, r"transformers>=4.40,<4.50"),
        ({"policy": "smolvla", "checkpoint": "."}, "lerobot.txt"),
        ({"policy": "openval"}, "choose from: .*openvla"),
        ({"policy": "absent:Policy"}, "cannot load"),
        ({"policy": "fractions:Fraction"}, "must give an object with `info`"),
        ({"policy": "fakes.prismatic:save_heads"}, "without a `checkpoint`"),
    ],
)
def test_a_policy_that_cannot_work_is_refused_with_the_cause(values, cause):
    with pytest.raises(OgamError, match=cause):
        load_policy(Settings(graph="monitor", **values))


def test_a_path_that_does_not_exist_is_not_looked_up_on_the_hub(tmp_path):
    with pytest.raises(OgamError, match="neither a folder nor a hub name"):
        locate(str(tmp_path / "absent"))


def test_an_entry_point_names_a_policy(tmp_path, monkeypatch):
    package = tmp_path / "mine-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[ogam.policies]\nmine = fakes.policies:Sweep\n")
    monkeypatch.syspath_prepend(tmp_path)
    info = load_policy(Settings(graph="libero", policy="mine", checkpoint="weights", executed=2)).info
    assert (info.name, info.digest, info.executed) == ("sweep", "weights", 2)
