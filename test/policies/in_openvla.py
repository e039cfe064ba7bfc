"""The OpenVLA family's stand-ins as checkpoints on transformers 4.40.1, and the real openpi client."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from openpi_client.image_tools import resize_with_pad
from openpi_client.websocket_client_policy import WebsocketClientPolicy

from commands import ogam_json
from fakes import prismatic
from fakes.servers import running
from ogam.errors import OgamError
from ogam.policy import checks, geometry
from ogam.policy.capture import intercept
from ogam.policy.interface import decide
from ogam.policy.registry import load_policy
from ogam.policy.states import state_vector
from ogam.settings import Settings
from vla_claims import *  # noqa: F403


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkpoints")
    return {name: prismatic.save_checkpoint(name, root / name.replace("-", "_")) for name in prismatic.NAMES}


def load(name, folder, **values):
    values = {"allow_remote_code": True} | values
    return load_policy(Settings(graph="monitor", policy=name, checkpoint=str(folder), **values))


@pytest.fixture(scope="module", params=prismatic.NAMES)
def vla(request, saved):
    return load(request.param, saved[request.param])


def test_the_map_equals_that_of_transformers_own_eager_attention(vla):
    """Shares no code with the capture: a second Llama, `output_attentions`, and the formula in full."""
    sequences, tokens, is_oft = [], [], vla.info.name == "openvla-oft"

    def note_step(original, *args, **kwargs):
        sequences.append(kwargs.get("inputs_embeds"))
        return original(*args, **kwargs)

    def note_tokens(original, *args, **kwargs):
        output = original(*args, **kwargs)
        tokens.append(getattr(output, "sequences", output)[0])
        return output

    vla.reset(0)
    with (
        intercept(vla.model.language_model, "forward", note_step),
        intercept(vla.model, "generate", note_tokens),
    ):
        ours = decide(vla, checks.sample()).attention.weights
    config = transformers.LlamaConfig(vocab_size=32064, attn_implementation="eager", **prismatic.TINY)
    llama = transformers.LlamaForCausalLM(config)
    llama.load_state_dict(vla.model.language_model.state_dict())
    options = {"output_attentions": True, "output_hidden_states": True}
    if is_oft:
        length = sequences[0].shape[1]
        output = llama(inputs_embeds=sequences[0], attention_mask=torch.ones(1, 1, length, length), **options)
        rows = slice(length - 58, length - 2)
        scalar = vla._head.predict_action(output.hidden_states[-1][:, rows]).square().sum() / 2
    else:
        chosen, rows = tokens[0][-vla.tokens :], slice(-vla.tokens, None)
        output = llama(
            inputs_embeds=torch.cat([sequences[0], llama.model.embed_tokens(chosen[None, :-1])], 1), **options
        )
        scalar = output.logits[0, rows][range(vla.tokens), chosen].sum()
    gradients = torch.stack(torch.autograd.grad(scalar, output.attentions))
    usual = (
        (torch.stack(output.attentions) * gradients).relu()[..., rows, 1:257].mean(dim=(0, 1, 2, 3)).detach()
    )
    np.testing.assert_allclose(ours.ravel(), usual / usual.sum(), rtol=1e-3, atol=1e-7)


def test_the_gripper_is_turned_to_libero_s_convention(saved):
    vla = load("openvla", saved["openvla"])
    for said, sent in ((0.0, 1.0), (0.996, -1.0)):
        with intercept(vla.model, "predict_action", lambda *_, said=said, **__: np.full(7, said)):
            assert vla.predict(checks.sample()).tolist() == [[said] * 6 + [sent]]


def test_a_checkpoint_s_code_does_not_run_unless_allowed(saved, tmp_path):
    folder = shutil.copytree(saved["openvla"], tmp_path / "watched")
    with (folder / "modeling.py").open("a") as code:
        code.write(f"\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n")
    with pytest.raises(OgamError, match="allow_remote_code"):
        load("openvla", folder, allow_remote_code=False)
    assert not (tmp_path / "ran").exists()
    load("openvla", folder)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("did not load: 3 missing", lambda w: {k: v for k, v in w.items() if "q_proj" not in k}),
        ("ignores the image", lambda w: {k: v * ("vision" not in k) for k, v in w.items()}),
    ],
)
@pytest.mark.parametrize("name", prismatic.NAMES)
def test_damaged_weights_are_refused(saved, tmp_path, name, cause, change):
    path = shutil.copytree(saved[name], tmp_path / "damaged") / "model.safetensors"
    safetensors.torch.save_file(change(safetensors.torch.load_file(path)), path, {"format": "pt"})
    with pytest.raises(OgamError, match=cause):
        load(name, path.parent)


def test_missing_parts_and_unclear_choices_are_refused(saved, tmp_path):
    with pytest.raises(OgamError, match="exactly one action_head"):
        load("openvla-oft", saved["openvla"])
    with pytest.raises(OgamError, match="device 'cuda:99'"):
        load("openvla", saved["openvla"], device="cuda:99")
    folder = shutil.copytree(saved["univla"], tmp_path / "two")
    statistics = dict.fromkeys(["one", "other"], prismatic.STATISTICS["libero_goal"])
    (folder / "dataset_statistics.json").write_text(json.dumps(statistics))
    with pytest.raises(OgamError, match=r"statistics:=NAME \(one, other\)"):
        load("univla", folder)
    torch.save({}, folder / prismatic.DECODER)
    with pytest.raises(OgamError, match=r"action_decoder\.pt lacks"):
        load("univla", folder, statistics="other")


def test_the_doctor_passes_a_sound_checkpoint(saved):
    report = ogam_json(
        "serve", "--check", "policy:=univla", f"checkpoint:={saved['univla']}", "allow_remote_code:=true"
    )
    assert report["ok"] and {"actions", "reference", "geometry"} < {one["check"] for one in report["checks"]}


def test_openpi_s_client_gets_the_actions_and_the_attention(saved):
    vla, observation = load("openvla-oft", saved["openvla-oft"]), checks.sample()
    expected = decide(vla, observation)
    request = {
        "observation/image": observation.image,
        "observation/wrist_image": observation.wrist_image,
        "observation/state": state_vector(observation.arm, "libero"),
        "prompt": np.str_(observation.instruction),
    }
    with running(vla, key="sesame") as server:
        client = WebsocketClientPolicy(server.url, api_key="sesame")
        assert client.get_server_metadata()["ogam/policy"]["name"] == "openvla-oft"
        for reply in (client.infer(request), client.infer(request)):
            np.testing.assert_allclose(reply["actions"], expected.actions, atol=1e-6)
            np.testing.assert_allclose(reply["ogam/attention"], expected.attention.weights, atol=1e-6)
        with pytest.raises(RuntimeError, match="observation/image"):
            client.infer({"prompt": "no pictures"})


def test_pictures_are_padded_as_openpi_s_client_does():
    picture = checks.sample(0, (720, 1280)).image
    assert np.array_equal(geometry.padded(picture, 224), resize_with_pad(picture, 224, 224))
