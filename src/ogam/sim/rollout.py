"""Supervised episodes in one process, with the objects that the live graph runs."""

from collections.abc import Callable
from dataclasses import dataclass

from ogam.episode.querying import ask, attention_record, configured_policy
from ogam.episode.requests import Reception, outcome_of
from ogam.episode.watcher import Watcher, configured_profile
from ogam.errors import OgamError
from ogam.recording.records import Outcome, Record, Setup
from ogam.safety import lockstep
from ogam.safety.controller import SafetyController
from ogam.safety.limits import Limiter
from ogam.safety.messages import Query, Unsafe
from ogam.settings import Settings
from ogam.sim.world import Placement, World, configured_world


@dataclass(frozen=True)
class Request:
    """`task` is the known task that a reworded instruction means. An empty `layout` is the config's.

    With `unchecked`, the policy gets the instruction whatever it says, and `task` is what is scored.
    `placements` moves objects to an (x, y, yaw) of their own.
    """

    instruction: str
    task: str = ""
    seed: int = 0
    layout: str = ""
    unchecked: bool = False
    placements: tuple[Placement, ...] = ()


class Rollouts:
    """The world, the policy and the monitor that `settings` describe, loaded once."""

    def __init__(self, settings: Settings) -> None:
        if settings.gripper_mask != "simulator":
            raise OgamError("in-process rollouts use the simulator's gripper mask")
        self._settings = settings
        self._profile = configured_profile(settings)
        self.world: World = configured_world(settings)
        self._reception = Reception(settings, self.world.scene, self._profile)
        self.policy = configured_policy(settings)
        setup = Setup(self.policy.info, settings.mask_source, self.world.camera.pose(), settings.scale)
        self._watcher = Watcher(self._profile, settings.mode, setup)

    def run(
        self,
        request: Request,
        record: Callable[[Record], None] = lambda _: None,
        watch: Callable[[World], None] = lambda _: None,
    ) -> Outcome:
        """Run until the episode has ended and the arm is at rest, passing on all that a bag holds.

        `watch` sees the world at the start and after every step.
        """
        settings, world = self._settings, self.world
        episode = self._reception.admit(request.instruction, request.task, request.seed, request.unchecked)
        world.reset(episode.task, episode.seed, request.layout or settings.layout, request.placements)
        controller = SafetyController(settings, Limiter(settings))
        lockstep.observe(controller, world.state())
        controller.start(episode)
        watch(world)
        while True:
            if query := controller.next_query():
                self._answer(query, controller, record)
            if (command := lockstep.next_step(controller)) is None:
                break
            world.step(command)
            watch(world)
            lockstep.observe(controller, world.state())
        assert controller.state.ending is not None
        outcome = outcome_of(controller.state.ending, goal_is_watched=True)
        self._watcher.conclude(outcome)
        record(outcome)
        return outcome

    def _answer(self, query: Query, controller: SafetyController, record: Callable[[Record], None]) -> None:
        image = self.world.camera.image()
        wrist_image = self.world.camera.image(wrist=True) if self.policy.info.wrist else None
        decision = ask(self.policy, query, controller.offer, image, wrist_image)
        attention = attention_record(query, decision, image, query.stamp)
        record(attention)
        try:
            roles, status = self._watcher.judge(attention, self.world.camera.masks(query.stamp))
        except Unsafe as unsafe:
            controller.stop(unsafe.stop)
            return
        record(roles)
        record(status)
        if status.stop:
            controller.stop(status.stop)
