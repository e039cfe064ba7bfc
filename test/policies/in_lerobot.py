"""pi0.5 and SmolVLA as LeRobot's own classes at a tiny size, and the capture on trained weights."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from lerobot.policies.factory import get_policy_class, make_pre_post_processors
from PIL import Image, ImageDraw

from fakes import lerobot_models as models
from ogam.errors import OgamError
from ogam.policy import checks
from ogam.policy.attention import scene_map
from ogam.policy.capture import Capture, intercept
from ogam.policy.interface import decide
from ogam.policy.registry import load_policy
from ogam.policy.states import state_vector
from ogam.settings import Settings
from vla_claims import *  # noqa: F403


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkpoints")
    with models.pi05_of_size(models.TINY):
        models.save_pi05(root / "pi05")
        models.save_pi05(root / "pi05 wrist first", ("observation.images.wrist", "observation.images.top"))
        models.save_as_openpi(root / "pi05", root / "pi05 openpi libero", 7)
        models.save_as_openpi(root / "pi05", root / "pi05 openpi droid", 8)
        models.save_smolvla(root / "smolvla")
        models.save_smolvla(root / "smolvla marked", dtype=torch.bfloat16, add_image_special_tokens=True)
        yield root


def load(folder, **values):
    values = {"policy": folder.name.split()[0], "tokenizer": models.SMOLVLM} | values
    return load_policy(Settings(graph="monitor", checkpoint=str(folder), **values))


@pytest.fixture(
    scope="module",
    params=[
        "pi05",
        "pi05 wrist first",
        "pi05 openpi libero",
        "pi05 openpi droid",
        "smolvla",
        "smolvla marked",
    ],
)
def vla(request, saved):
    return load(saved / request.param)


@pytest.mark.parametrize("name", ["pi05", "smolvla"])
def test_actions_are_those_of_lerobot_alone(saved, name):
    policy = get_policy_class(name).from_pretrained(saved / name)
    overrides = {"tokenizer_processor": {"tokenizer_name": models.SMOLVLM}}
    before, after = make_pre_post_processors(policy.config, saved / name, preprocessor_overrides=overrides)
    observation = checks.sample(0, (720, 1280))
    pictures = zip(models.CAMERAS, (observation.image, observation.wrist_image), strict=True)
    frame = {key: torch.tensor(picture).permute(2, 0, 1).contiguous() / 255 for key, picture in pictures}
    frame["observation.state"] = torch.tensor(state_vector(observation.arm, "libero")).float()
    torch.manual_seed(7)
    own = after(policy.predict_action_chunk(before(frame | {"task": observation.instruction})))[0]
    ours = load(saved / name)
    ours.reset(7)
    np.testing.assert_allclose(decide(ours, observation).actions, own, atol=1e-6)


@pytest.mark.parametrize(
    ("robot", "preset", "executed", "prompt"),
    [
        ("libero", "libero", 5, "put the bowl on the plate\n"),
        (
            "droid",
            "pi05_droid",
            8,
            "Task: put the bowl on the plate, State: 127 102 127 52 127 178 153 127;\nAction: ",
        ),
    ],
)
def test_an_openpi_checkpoint_gets_openpi_s_prompt_and_statistics(saved, robot, preset, executed, prompt):
    vla, seen = load(saved / f"pi05 openpi {robot}"), {}

    def note(original, images, present, tokens, mask):
        seen.update(present=[bool(one) for one in present], tokens=tokens[mask].tolist())
        return torch.ones_like(original(images, present, tokens, mask))

    with intercept(vla.model.model, "sample_actions", note):
        actions = vla.predict(checks.sample())
    assert (vla.info.actions, vla.info.executed, seen["present"]) == (preset, executed, [True, True, False])
    assert transformers.AutoTokenizer.from_pretrained(models.SMOLVLM).decode(seen["tokens"][1:]) == prompt
    assert len(actions) == 12 and np.allclose(actions, 0.3, atol=1e-5)


def _edit_weights(change):
    def damage(folder):
        weights = safetensors.torch.load_file(folder / "model.safetensors")
        safetensors.torch.save_file(change(weights), folder / "model.safetensors")

    return damage


def _without_statistics(folder):
    path = folder / "policy_postprocessor.json"
    pipeline = json.loads(path.read_text())
    for step in pipeline["steps"]:
        step.pop("state_file", None)
    path.write_text(json.dumps(pipeline))


DAMAGE = {
    "SafetensorError": lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
    "exactly one model.safetensors": lambda folder: (folder / "model.safetensors").unlink(),
    "did not load: 2 missing": _edit_weights(
        lambda w: {k: v for k, v in w.items() if "action_in_proj" not in k}
    ),
    "ignores the image": _edit_weights(lambda w: {k: v * ("patch_embedding" not in k) for k, v in w.items()}),
    "not finite": _edit_weights(lambda w: {k: v * np.nan if "action_out" in k else v for k, v in w.items()}),
    "no action statistics": _without_statistics,
}


@pytest.mark.parametrize("name", ["pi05", "smolvla"])
@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_checkpoint_is_refused(saved, tmp_path, name, cause):
    DAMAGE[cause](shutil.copytree(saved / name, tmp_path / name))
    with pytest.raises(OgamError, match=cause):
        load(tmp_path / name)


def test_the_wrong_kind_of_checkpoint_is_refused(saved, tmp_path):
    with pytest.raises(OgamError, match="says it is smolvla"):
        load(saved / "smolvla", policy="pi05")
    with pytest.raises(OgamError, match="gives only 50"):
        load(saved / "smolvla", executed=51)
    (tmp_path / "params").mkdir()
    with pytest.raises(OgamError, match="JAX checkpoint"):
        load(tmp_path, policy="pi05")


def test_a_trained_model_attends_to_the_object_that_it_is_asked_about():
    """Each object is asked about in each place, so a liking for one object or one side cannot pass."""
    processor = transformers.AutoProcessor.from_pretrained(models.SMOLVLM, do_image_splitting=False)
    model = transformers.AutoModelForImageTextToText.from_pretrained(models.SMOLVLM, dtype=torch.float32)
    model.requires_grad_(False)
    layouts = [[(1, 4), (5, 2)], [(1, 1), (5, 5)]]  # the column and row of each object's first patch
    answers = []
    for places in (*layouts, *(layout[::-1] for layout in layouts)):
        picture = Image.new("RGB", (512, 512), "white")
        circle, square = ([64 * x, 64 * y, 64 * x + 127, 64 * y + 127] for x, y in places)
        ImageDraw.Draw(picture).ellipse(circle, "red")
        ImageDraw.Draw(picture).rectangle(square, "blue")
        features = None
        for asked, (shape, colour) in enumerate([("circle", "red"), ("square", "blue")]):
            chat = f"<|im_start|>User:<image>What color is the {shape}?<end_of_utterance>\nAssistant:"
            inputs = processor(text=f"{chat} The {shape} is", images=[picture], return_tensors="pt")
            if features is None:
                features = model.model.get_image_features(inputs["pixel_values"]).pooler_output
            with Capture(slice(-1, None)) as capture:
                logits = model(input_ids=inputs["input_ids"], image_hidden_states=features).logits[0, -1]
            first = int((inputs["input_ids"][0] == model.config.image_token_id).nonzero()[0])
            look = scene_map(capture.per_key(logits.max()), [slice(first, first + 64)], np.eye(2, 3))
            shares = [look.weights[y : y + 2, x : x + 2].sum() for x, y in places]
            right = processor.decode(logits.argmax()).strip() == colour
            answers.append((shares[asked], shares[1 - asked], right))
    on_it, on_other, right = np.transpose(answers)
    print(f"\non the object {on_it.round(3)}\non the other {on_other.round(3)}\nanswered right {right}")
    assert on_it.mean() > on_other.mean()
    # Where the model gives the other object's colour, the map is right to lie on the other object.
    assert right.sum() >= 6 and (on_it > on_other)[right == 1].all()
