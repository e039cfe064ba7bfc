"""Object masks: the bookkeeping with a colour-picking stand-in, and the real models."""

import gc
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from commands import ogam, ogam_json
from fakes.cell import isolated
from ogam.config import load_settings
from ogam.errors import OgamError
from ogam.language.scene import Scene, SceneObject
from ogam.perception import boxes
from ogam.perception.detector import Detector
from ogam.perception.masks import ARM, FIRST_OBJECT, GRIPPER, Masks
from ogam.perception.sam import Follower, Sam
from ogam.perception.segmenter import Segmenter
from ogam.perception.tracking import Tracker
from ogam.recording.bag_writer import BagWriter
from ogam.recording.sources import load_episodes
from ogam.sim.rollout import Request, Rollouts
from ogam.viewpoint import check_view, thumbnail, usual_view

OWL = "google/owlvit-base-patch32"
COLOURS = {"red": (220, 30, 30), "blue": (30, 30, 220)}
NO_ROBOT, NO_BOXES = np.zeros((10, 10), bool), np.empty((0, 4))


def scene_of(arm=None, gripper=None, **places):
    """Squares of 20 pixels at their (x, y), under a robot that is a band of columns."""
    image, labels = np.full((200, 200, 3), 128, np.uint8), np.zeros((200, 200), np.uint8)
    for name, (x, y) in places.items():
        image[y : y + 20, x : x + 20] = COLOURS[name]
    for label, band in ((ARM, arm), (GRIPPER, gripper)):
        if band:
            image[:, slice(*band)], labels[:, slice(*band)] = 250, label
    return image, Masks(labels, ())


def colour_tracker():
    asked = []

    def picker(name):
        return lambda image, _: asked.append(name) or (image == COLOURS[name]).all(axis=2)

    return Tracker(lambda image: image, {name: picker(name) for name in COLOURS}), asked


def region(masks, name):
    return masks.labels == FIRST_OBJECT + masks.names.index(name)


def test_only_what_moves_is_looked_at_and_its_mask_follows():
    track, asked = colour_tracker()
    track(*scene_of(red=(10, 10), blue=(150, 150)))
    asked.clear()
    for x in range(16, 100, 6):
        image, robot = scene_of(red=(x, 10), blue=(150, 150))
        masks = track(image, robot)
        assert np.array_equal(region(masks, "red"), (image == COLOURS["red"]).all(axis=2))
    assert set(asked) == {"red"} and len(asked) < 10, "every other frame is a mere shift"
    assert region(masks, "blue").sum() == 400


def test_the_robot_hides_an_object_at_no_cost_and_the_gripper_is_cut_out():
    track, asked = colour_tracker()
    places = {"red": (50, 50), "blue": (150, 150)}
    track(*scene_of(**places))
    asked.clear()
    half = track(*scene_of(gripper=(60, 90), **places))
    assert (half.labels[:, 60:90] == GRIPPER).all() and 150 < region(half, "red").sum() <= 200
    assert not region(track(*scene_of(arm=(40, 90), **places)), "red").any()
    assert region(track(*scene_of(**places)), "red").sum() == 400
    assert not asked


def test_an_object_that_was_put_away_is_picked_up_where_it_shows_again():
    track, _ = colour_tracker()
    track(*scene_of(red=(10, 10), blue=(150, 150)))
    for _ in range(20):
        assert not region(track(*scene_of(blue=(150, 150))), "red").any()
    assert region(track(*scene_of(red=(100, 60), blue=(150, 150))), "red")[60:80, 100:120].all()


def test_two_names_never_take_one_box():
    found = np.array([[0.1, 0.1, 0.3, 0.3], [0.11, 0.1, 0.3, 0.31], [0.6, 0.6, 0.8, 0.8]])
    scores = np.array([[0.9, 0.8], [0.7, 0.85], [0.1, 0.4]])
    chosen = boxes.assign(found, scores, 0.3, NO_ROBOT, NO_BOXES)
    assert np.array_equal([chosen[0], chosen[1]], found[[0, 2]])
    assert list(boxes.assign(found, scores, 0.5, NO_ROBOT, NO_BOXES)) == [0]
    assert list(boxes.assign(found, scores, 0.3, NO_ROBOT, found[:1])) == [1], "nor a box that the user gave"
    assert not boxes.assign(found, scores, 0.3, ~NO_ROBOT, NO_BOXES), "nor the robot"


@given(st.integers(0, 10**6))
def test_assigned_boxes_are_distinct_and_score_enough(seed):
    rng = np.random.default_rng(seed)
    corners, scores = rng.random((30, 2)) * 0.6, rng.random((30, 5)) ** 4
    found = np.c_[corners, corners + rng.uniform(0.1, 0.4, (30, 2))]
    chosen = boxes.assign(found, scores, 0.3, NO_ROBOT, NO_BOXES)
    rows = {column: np.flatnonzero((found == box).all(axis=1))[0] for column, box in chosen.items()}
    assert len(set(rows.values())) == len(rows)
    assert all(scores[row, column] >= 0.3 for column, row in rows.items())


@pytest.fixture(scope="module")
def views(world):
    pictures = []
    for seed in range(9):
        world.reset("turn on the stove", seed, "random")
        pictures.append(world.camera.image())
    return usual_view([thumbnail(picture) for picture in pictures[:-1]]), pictures[-1]


def test_a_knocked_camera_is_noticed_and_new_layouts_and_light_are_not(views):
    usual, picture = views
    check_view(usual, picture)
    check_view(usual, (picture * 0.6).astype(np.uint8))
    turned = cv2.getRotationMatrix2D((128, 128), 6, 1)
    for motion in ([[1, 0, 6], [0, 1, 0]], [[1, 0, 0], [0, 1, -6]], [[1, 0, 70], [0, 1, 50]], turned):
        moved = cv2.warpAffine(picture, np.float32(motion), (256, 256), borderMode=cv2.BORDER_REFLECT)
        with pytest.raises(OgamError, match="view has moved"):
            check_view(usual, moved)


def tiny_grounding_dino(folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "a", "red", "mug", "bowl"]
    tokenizer = transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)})
    backbone = transformers.SwinConfig(
        embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_indices=[2, 3, 4]
    )
    text = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "num_queries": 12}
    config = transformers.GroundingDinoConfig(
        backbone_config=backbone, text_config=text, encoder_ffn_dim=32, decoder_ffn_dim=32, **sizes
    )
    torch.manual_seed(0)
    transformers.GroundingDinoForObjectDetection(config).save_pretrained(folder)
    images = transformers.GroundingDinoImageProcessorPil(size={"shortest_edge": 128, "longest_edge": 192})
    transformers.GroundingDinoProcessor(images, tokenizer).save_pretrained(folder)
    return str(folder)


def test_grounding_dino_scores_each_phrase_by_its_own_tokens(tmp_path):
    folder, image = tiny_grounding_dino(tmp_path), scene_of(red=(10, 10))[0]
    detector = Detector(folder, torch.device("cpu"))
    found, scores = detector(image, ["A red mug.", "bowl"])

    model = transformers.GroundingDinoForObjectDetection.from_pretrained(folder)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    output = model(**processor(images=image, text="a red mug. bowl.", return_tensors="pt"))
    tokens = output.logits[0].sigmoid().detach().numpy()
    np.testing.assert_allclose(scores, np.c_[tokens[:, 1:4].max(axis=1), tokens[:, 5]], atol=1e-4)
    (theirs,) = processor.post_process_grounded_object_detection(output, [[0] * 256], threshold=-1)
    np.testing.assert_allclose(found, theirs["boxes"].detach().clamp(0, 1), atol=1e-4)
    assert detector(image, ["a mug"] * 40)[1].shape == (36, 40), "a long scene takes several passes"
    with pytest.raises(OgamError, match="1 to 14 tokens"):
        detector.check("red " * 20)


def test_a_model_that_is_none_or_the_wrong_kind_is_refused(tmp_path):
    with pytest.raises(OgamError, match="cannot load"):
        Detector(str(tmp_path), torch.device("cpu"))
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(OgamError, match="is a bert"):
        Detector(str(tmp_path), torch.device("cpu"))


def test_sam_follows_a_box_and_a_point_and_a_part_falls_back_to_its_parent():
    things = (
        SceneObject("red", box=(0.05, 0.05, 0.15, 0.15)),
        SceneObject("blue", point=(0.8, 0.8)),
        SceneObject("lid", part_of="blue"),
    )
    scene = Scene("squares", (), things)
    assert scene.segmented(["lid", "blue", "red"]) == ("blue", "red")
    segmenter = Segmenter(scene, load_settings("libero", {"detector": "never loaded"}))
    segmenter.begin(*scene_of(red=(10, 10), blue=(150, 150))).require(("red", "blue"))
    for x in (20, 32, 44):
        image, robot = scene_of(red=(x, 10), blue=(150, 150))
        masks = segmenter.follow(image, robot)
    for name, colour in COLOURS.items():
        true, found = (image == colour).all(axis=2), region(masks, name)
        assert (true & found).sum() / (true | found).sum() > 0.7
    with pytest.raises(OgamError, match="cannot see the mug"):
        masks.require(("red", "mug"))


@pytest.mark.parametrize("frames", [40, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.timeout(1200)
def test_what_is_kept_of_an_object_stays_flat(frames):
    sam, image = Sam("facebook/sam2.1-hiera-tiny", torch.device("cpu"), 128), scene_of(red=(90, 90))[0]
    follower, features = Follower(sam, np.array([0.45, 0.45, 0.55, 0.55])), sam.encode(image)

    def tensors_after(looks):
        for _ in range(looks):
            assert follower.look(features, image.shape).any()
        gc.collect()
        return sum(type(thing) is torch.Tensor for thing in gc.get_objects())

    assert tensors_after(5) == tensors_after(frames)


@pytest.mark.models
def test_libero_with_the_real_detector_in_process_and_on_a_bag(tmp_path):
    options = {"mode": "observe", "profile": None}
    request = Request("open the middle drawer of the cabinet", seed=1)
    with BagWriter(tmp_path / "true") as bag:
        Rollouts(load_settings("libero", options)).run(request, bag.write)
    settings = load_settings("libero", options | {"masks": "sam2", "detector": OWL})
    rollouts = Rollouts(settings)
    with BagWriter(tmp_path / "live") as bag:
        assert rollouts.run(request, bag.write).ending.episode.named == ("cabinet",)
    arguments = "segment", tmp_path / "true", "--set", f"detector:={OWL}", "--output"
    assert ogam_json(*arguments, tmp_path / "copy")["episodes"] == 1
    assert "there twice" in ogam(*arguments, tmp_path / "true" / "inside").stderr
    live, copy = (load_episodes([tmp_path / name]).traces[0] for name in ("live", "copy"))
    assert live.setup == copy.setup and copy.outcome == "success" and copy.view is not None
    np.testing.assert_allclose(live.select(["named"]), copy.select(["named"]), atol=0.15)

    with isolated():
        played = ogam(
            "up",
            "replay",
            f"bag:={tmp_path / 'true'}",
            "config:=libero",
            "masks:=sam2",
            f"detector:={OWL}",
            "mode:=observe",
        )
    assert played.returncode == 0 and "no stop" in played.stderr, played.stderr

    absent = SceneObject("apple", prompts=("a red apple",))
    scene = replace(rollouts.world.scene, objects=(*rollouts.world.scene.objects, absent))
    rollouts.world.reset(request.instruction, 1)
    robot = Masks(np.zeros((256, 256), np.uint8), ())
    assert "apple" not in Segmenter(scene, settings).locate(rollouts.world.camera.image(), robot)
