"""LIBERO's physics behind the arm's commands."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ogam.actions import LIBERO
from ogam.arm import ArmState, Command, Pose
from ogam.errors import OgamError, unknown
from ogam.language.commands import TaskCommand, lasting
from ogam.safety.lockstep import SimState
from ogam.settings import Settings
from ogam.sim import goals, layouts
from ogam.sim.suites import BddlProblem, import_libero, load_problems, suite_scene

import_libero()  # chooses the headless GL back end, which MuJoCo reads on import

import mujoco  # noqa: E402

from ogam.sim.camera import SceneCamera  # noqa: E402

Placement = tuple[str, float, float, float]  # an object, x, y and yaw
LAYOUTS = ("stock", "random", "moved")
_SERVO_RATE = 30.0  # rad/s, critically damped
_SETTLING_STEPS = 10
_ROBOT = "robot0_base"
_BACK, _UPRIGHT = 0.04, 0.9  # metres from where an object began, and the cosine of its tilt since
_FRONT, _FRONT_WIDTH = (0.05, 0.25), 0.1  # metres towards the camera, and across
IDLE = np.array([0, 0, 0, 0, 0, 0, -1.0])


class Start(NamedTuple):
    """Every joint of the scene that `seed` begins, loose objects included."""

    seed: int
    joints: tuple[float, ...]


class World:
    """One LIBERO suite. The same task, seed, layout and commands give the same episode, bit for bit.

    Args:
        suite: A folder of BDDL files, such as `libero_goal` or `libero_10`.
        fast: Render and step faster. The physics is identical; the picture is not.
    """

    camera: SceneCamera
    robot_joints = 9  # the first of `joints`

    def __init__(self, suite: str = "libero_goal", fast: bool = True) -> None:
        self.scene = suite_scene(suite)
        self.stamp = 0  # nanoseconds; it runs on through resets, as a clock must
        self._fast = fast
        self.problem = next(iter(load_problems(suite).values()))
        self.task = self.problem.task
        self._build(self.problem)

    def reset(
        self,
        task: str,
        seed: int,
        layout: str = "stock",
        placements: Sequence[Placement] = (),
        start: Start | None = None,
    ) -> None:
        """Start `task` with everything at rest. `stock` is the benchmark's start state `seed`.

        A task that the suite lacks starts as the first of its problems that has the objects.
        """
        if layout not in LAYOUTS:
            raise unknown("layout", layout, LAYOUTS)
        if layout != "stock" and self.scene.name != "libero_goal":
            raise OgamError(f"layout {layout!r} exists only for libero_goal; use 'stock'")
        self.task, problems = self.scene.task(task), load_problems(self.scene.name)
        fitting = (problem for problem in problems.values() if set(self.task.named) <= set(problem.terms))
        if (problem := problems.get(self.task.instruction) or next(fitting, None)) is None:
            raise OgamError(f"no scene of {self.scene.name} has {', '.join(self.task.named)} together")
        states, seed = problem.stock_states(), start.seed if start else seed
        if not problem.shares_scene_with(self.problem):
            self.close()
            self._build(problem)
        self.problem = problem
        self._env.parsed_problem["goal_state"] = problem.goal

        # Start states leave out the fixtures, which LIBERO places with NumPy's global generator.
        callers_state = np.random.get_state()
        np.random.seed(seed)
        self._env.reset()
        np.random.set_state(callers_state)
        self._env.robots[0].gripper.current_action = np.zeros(1)  # a soft reset keeps it
        self._env.sim.set_state_from_flattened(states[seed % len(states)])
        rng = np.random.default_rng([seed, *self.task.instruction.encode()])
        if layout == "random":
            self._arrange(layouts.random_layout(rng))
        elif layout == "moved":
            self._arrange(layouts.moved_layout(rng, self.task.named))
        for name, x, y, yaw in placements:
            self.place(name, np.array([x, y]), yaw)
        if start:
            self.restore(start.joints)
        for _ in range(_SETTLING_STEPS):
            self.act(IDLE)
        self._starts = {name: (self.position(name), self.up(name)) for name in self._bodies}
        self._steps_done = 0
        self.stamp += 1_000_000_000

    def joints(self) -> tuple[float, ...]:
        return tuple(self.data.qpos.tolist())

    def restore(self, joints: tuple[float, ...]) -> None:
        """With everything at rest."""
        if len(joints) != self.model.nq:
            raise OgamError("the saved state belongs to another scene")
        self.data.qpos[:], self.data.qvel[:] = joints, 0
        mujoco.mj_forward(self.model, self.data)

    def step(self, command: Command) -> None:
        """Follow `command` for one control period: its joints if it has them, as a hold does."""
        if command.joints.size:
            self._servo_joints(command)
        else:
            self.act(LIBERO.action(command, self._hand()))
        self.stamp += round(LIBERO.period * 1e9)

    def act(self, action: np.ndarray) -> None:
        """Apply one of LIBERO's own seven-value actions."""
        if self._fast:
            self._act_without_repeats(action)
        else:
            self._env.step(action)
        mujoco.mj_step1(self.model, self.data)  # a step leaves poses 2 ms behind the joints

    def state(self) -> SimState:
        return SimState(self.stamp, self.arm(), self.succeeded())

    def succeeded(self) -> bool:
        """Whether the task's goal predicate holds now."""
        commands = self.task.commands
        if self.task == self.problem.task:
            return bool(self._env._check_success())
        # A task that undoes an earlier step can look done before anything has happened.
        while self._steps_done < len(commands) and self.holds(commands[self._steps_done]):
            self._steps_done += 1
        final = lasting(commands)
        return (len(final) == len(commands) or self._steps_done == len(commands)) and all(
            map(self.holds, final)
        )

    def holds(self, command: TaskCommand) -> bool:
        """Whether a command's effect is in place, by LIBERO's own predicates where it has one."""
        if command.action == "put_back":
            shift = np.linalg.norm(self.position(command.object) - self._starts[command.object][0])
            return bool(
                shift < _BACK and self.up(command.object) @ self._starts[command.object][1] > _UPRIGHT
            )
        predicate = goals.predicate(command, self.problem.terms, self._env.object_states_dict)
        if predicate is None:
            ahead, aside, above = self.position(command.object) - self.position(command.target)
            return bool(_FRONT[0] < ahead < _FRONT[1] and max(abs(aside), abs(above)) < _FRONT_WIDTH / 2)
        try:
            return bool(self._env._eval_predicate(predicate))
        except (AttributeError, LookupError, NotImplementedError):  # LIBERO's answers to opening a plate
            return False

    def place(self, name: str, position: np.ndarray, yaw: float = 0.0) -> None:
        """Put an object at an (x, y) or (x, y, z), and turn it by `yaw` from how it stands."""
        body = self.model.body(self._bodies[name])
        if body.jntnum[0]:
            values = self.data.joint(body.jntadr[0]).qpos
            place, quaternion = values[:3], values[3:]
        else:
            place, quaternion = body.pos, body.quat
        place[: len(position)] = position
        if yaw:
            mujoco.mju_mulQuat(
                quaternion, np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)]), quaternion.copy()
            )

    def arm(self) -> ArmState:
        robot = self._env.robots[0]
        fingers = self.data.qpos[robot._ref_gripper_joint_pos_indexes]
        return ArmState(
            hand=self._hand(),
            opening=float(fingers[0] - fingers[1]),
            joint_positions=self.data.qpos[robot._ref_joint_pos_indexes],
            joint_velocities=self.data.qvel[robot._ref_joint_vel_indexes],
        )

    def position(self, name: str) -> np.ndarray:
        """An object's true position, for experts and scoring. No policy may read it."""
        return np.array(self.data.xpos[self._bodies[name]])

    def loose_objects(self) -> list[str]:
        return [name for name, body in self._bodies.items() if self.model.body_dofnum[body] == 6]

    def touched_by_robot(self) -> set[str]:
        return {name for one, name in self.contacts() if one == _ROBOT and name in self._bodies}

    def contacts(self) -> set[tuple[str, str]]:
        """The names of things that touch, each pair in both orders. The table's is empty."""
        pairs = {(self._owners[a], self._owners[b]) for a, b in self.data.contact.geom.tolist()}
        return pairs | {(b, a) for a, b in pairs}

    def close(self) -> None:
        self.camera.close()
        self._env.close()

    def _build(self, problem: BddlProblem) -> None:
        wrapper = import_libero().ControlEnv(
            str(problem.path),
            use_camera_obs=False,
            has_offscreen_renderer=False,
            hard_reset=False,
            ignore_done=True,
        )
        self._env: Any = wrapper.env
        self.model, self.data = self._env.sim.model._model, self._env.sim.data._data
        self._bodies = {name: self.model.body(body).id for body, name in problem.bodies.items()}
        names = {body: name for name, body in self._bodies.items()} | {self.model.body(_ROBOT).id: _ROBOT}
        roots = self.model.body_rootid
        self._owners = [names.get(body) or names.get(roots[body], "") for body in self.model.geom_bodyid]
        self.camera = SceneCamera(self.model, self.data, problem.bodies, self._fast)

    def _arrange(self, layout: layouts.Layout) -> None:
        for name, place in layout.items():
            self.place(name, place)

    def up(self, name: str) -> np.ndarray:
        """The vertical, in the object's own frame."""
        return np.array(self.data.xmat[self._bodies[name]][6:])

    def _hand(self) -> Pose:
        scalar_first = self.data.body("robot0_right_hand").xquat
        return Pose(self.data.site("gripper0_grip_site").xpos.copy(), np.roll(scalar_first, -1))

    def _servo_joints(self, command: Command) -> None:
        """LIBERO's own controller is so soft that the arm would sway for seconds after a stop."""
        robot, model, data = self._env.robots[0], self.model, self.data
        angles, speeds = robot._ref_joint_pos_indexes, robot._ref_joint_vel_indexes
        acceleration, torque = np.zeros((2, model.nv))
        for _ in range(round(LIBERO.period / model.opt.timestep)):
            mujoco.mj_step1(model, data)
            error = command.joints - data.qpos[angles]
            acceleration[speeds] = _SERVO_RATE**2 * error - 2 * _SERVO_RATE * data.qvel[speeds]
            mujoco.mj_mulM(model, data, torque, acceleration)
            data.ctrl[robot._ref_joint_actuator_indexes] = (torque + data.qfrc_bias)[speeds]
            robot.grip_action(robot.gripper, [1.0 if command.close_gripper else -1.0])
            mujoco.mj_step2(model, data)
        mujoco.mj_step1(model, data)

    def _act_without_repeats(self, action: np.ndarray) -> None:
        """robosuite's step, which solves the dynamics three times per substep, solving them once."""
        env = self._env
        env.sim.forward = lambda: None  # mj_step1 has computed all that the controller reads
        try:
            for substep in range(round(LIBERO.period / env.model_timestep)):
                mujoco.mj_step1(self.model, self.data)
                env.robots[0].control(action, policy_step=substep == 0)
                mujoco.mj_step2(self.model, self.data)
        finally:
            del env.sim.forward
        env._post_process()


def configured_world(settings: Settings) -> World:
    if settings.scene is None:
        raise OgamError("`scene` must name a LIBERO suite")
    return World(settings.scene, fast=settings.rendering == "fast")
