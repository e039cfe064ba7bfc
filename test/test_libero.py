"""The simulator, the experts and the bundled policy."""

import numpy as np
import pytest
import torch

from ogam.errors import OgamError
from ogam.perception.masks import FIRST_OBJECT, GRIPPER
from ogam.policy.interface import Observation
from ogam.policy.mini.adapter import MiniPolicy
from ogam.policy.mini.inputs import arm_features, shrink
from ogam.resources import BUNDLED_WEIGHTS
from ogam.sim import episode_sets, training
from ogam.sim.demonstrations import record_shard
from ogam.sim.experts import expert_action
from ogam.sim.suites import import_libero, suite_scene
from ogam.sim.wordings import trained_wordings, unseen_wordings
from ogam.sim.world import World
from simulated import expert_states

BOWL = "put the bowl on the plate"
TASKS = [task.instruction for task in suite_scene("libero_goal").tasks]


@pytest.fixture(scope="module")
def policy():
    return MiniPolicy()


def test_the_goal_suite_has_ten_tasks_over_nine_objects(world):
    assert len(TASKS) == 10 and len(world.camera.masks().names) == 9
    assert world.scene.task("Push the plate to the front of the stove.").named == ("plate", "stove")
    assert world.scene.task(TASKS[1]).named == ("bowl", "top drawer")
    with pytest.raises(OgamError, match="also give the task"):
        world.scene.resolve("put the basin on the saucer")


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_reaches_the_goal_predicate(world, task):
    assert len(list(expert_states(world, task))) > 30
    assert world.succeeded()


def test_a_seeded_run_repeats_exactly_whatever_ran_before(world):
    def run(task, seed):
        list(expert_states(world, task, seed))
        return world.data.qpos.tobytes(), world.camera.image().tobytes()

    first = run(BOWL, 3)
    assert run("turn on the stove", 4) != first
    assert run(BOWL, 3) == first


def test_fast_mode_has_the_physics_and_stock_mode_the_picture_of_plain_libero(world):
    stock = World(fast=False)
    for each in (world, stock):
        each.reset(BOWL, 2)
    picture = stock.camera.image()
    for _ in range(70):
        action = expert_action(world)
        world.act(action)
        stock.act(action)
    assert world.data.qpos.tobytes() == stock.data.qpos.tobytes()
    stock.close()

    plain = import_libero().OffScreenRenderEnv(
        bddl_file_name=str(world.problem.path), camera_heights=256, camera_widths=256, hard_reset=False
    )
    plain.seed(2)
    plain.reset()
    plain.set_init_state(world.problem.stock_states()[2])
    for _ in range(10):
        observation, *_ = plain.step([0] * 6 + [-1])
    plain.close()
    assert np.abs(observation["agentview_image"][::-1].astype(int) - picture).mean() < 0.1


def test_masks_line_up_with_the_camera_calibration(world):
    world.reset(BOWL, 5, "random")
    masks, to_camera = world.camera.masks(), np.linalg.inv(world.camera.pose().matrix())
    for name in ("plate", "cream cheese"):
        x, y, z = world.camera.intrinsics() @ (to_camera @ np.append(world.position(name), 1))[:3]
        assert masks.labels[round(y / z), round(x / z)] == FIRST_OBJECT + masks.names.index(name)
    assert set(np.unique(masks.labels)) >= {GRIPPER, *range(FIRST_OBJECT, FIRST_OBJECT + 9)}


def test_other_suites_load_by_name():
    other = World("libero_10")
    task = next(task for task in other.scene.tasks if "both moka pots" in task.instruction)
    other.reset(task.instruction, 0)
    assert set(task.named) == {"moka pot 1", "moka pot 2", "stove"}
    assert not other.succeeded() and other.camera.masks().centre(FIRST_OBJECT)
    with pytest.raises(OgamError, match="only for libero_goal"):
        other.reset(task.instruction, 0, "random")
    other.close()
    with pytest.raises(OgamError, match="did you mean 'libero_goal'"):
        World("libero_gaol")


def test_the_policys_map_is_attention_times_its_gradient(world, policy):
    """The gradient of y by a gain on each attention weight is A * dy/dA."""
    world.reset(BOWL, 0, "random")
    observation = Observation(world.camera.image(), BOWL, world.arm())
    decision = policy.infer(observation)
    assert decision.actions.shape == (8, 7) and decision.uncertainty > 0 and decision.hidden.ndim == 2

    inputs = (
        torch.from_numpy(shrink(observation.image))[None],
        policy._embed(BOWL)[None],
        torch.from_numpy(arm_features(observation.arm))[None],
    )
    gains, softmax = [], torch.softmax

    def scaled_softmax(logits, dim):
        gains.append(torch.ones_like(logits, requires_grad=True))
        return softmax(logits, dim=dim) * gains[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "softmax", scaled_softmax)
        (policy._network(*inputs).actions[0, :4].square().sum() / 2).backward()
    expected = torch.stack([gain.grad for gain in gains]).clamp(min=0).mean(dim=(0, 1, 2)).numpy()
    np.testing.assert_allclose(decision.attention.weights.ravel(), expected / expected.sum(), atol=1e-6)


def test_the_policy_uses_both_the_picture_and_the_words(world, policy):
    world.reset(BOWL, 0, "random")
    image, arm = world.camera.image(), world.arm()
    usual = policy.infer(Observation(image, BOWL, arm)).actions
    for other in (Observation(0 * image, BOWL, arm), Observation(image, "turn on the stove", arm)):
        assert np.abs(policy.infer(other).actions - usual).max() > 0.1


def test_the_weights_are_small_and_a_wrong_checkpoint_is_refused(tmp_path):
    assert BUNDLED_WEIGHTS.stat().st_size < 10e6
    (tmp_path / "w").write_bytes(BUNDLED_WEIGHTS.read_bytes()[:1000])
    with pytest.raises(OgamError, match="not a checkpoint"):
        MiniPolicy(tmp_path / "w")


@pytest.mark.slow
def test_training_learns_from_a_demonstration(world, tmp_path):
    shard, checkpoint = tmp_path / "shard.npz", tmp_path / "new.safetensors"
    record_shard(shard, range(3, 4), learner=BUNDLED_WEIGHTS)
    training.fit([shard], training.Round(1, steps=25, learning_rate=2e-3), None, checkpoint)
    world.reset(BOWL, 3, "random")
    action = MiniPolicy(checkpoint).infer(Observation(world.camera.image(), BOWL, world.arm())).actions[0]
    assert action[:3] @ expert_action(world)[:3] > 0.05


def test_training_tuning_and_testing_share_no_seed_or_rewording():
    seeds = {
        name: {episode_sets.request_for(kind, seed).seed for kind in episode_sets.KINDS for seed in each}
        for name, each in episode_sets.SETS.items()
    }
    assert sum(map(len, seeds.values())) == len(set.union(*seeds.values()))
    assert max(set.union(*seeds.values())) < training.FIRST_TRAINING_SEED
    tuning, test = (
        {episode_sets.request_for("reworded", seed).instruction for seed in episode_sets.SETS[name]}
        for name in ("tuning", "test")
    )
    assert not tuning & test
    trained = {wording for task in TASKS for wording in trained_wordings(task)}
    assert not trained & {wording for task in TASKS for wording in unseen_wordings(task)}


def test_closing_one_world_leaves_anothers_camera_alone(world):
    other = World()
    before = world.camera.masks().labels
    other.close()
    assert np.array_equal(world.camera.masks().labels, before)
