"""Supervised episodes in one process, with the objects that the live graph runs."""

from collections.abc import Callable
from dataclasses import dataclass

from ogam.episode.querying import ask, attention_record, configured_policy
from ogam.episode.requests import admit, outcome_of
from ogam.episode.watcher import Watcher, configured_profile
from ogam.errors import OgamError
from ogam.recording.records import Outcome, Record, Setup
from ogam.safety import lockstep
from ogam.safety.controller import SafetyController
from ogam.safety.limits import Limiter
from ogam.safety.messages import Query, Unsafe
from ogam.settings import Settings
from ogam.sim.world import World, configured_world


@dataclass(frozen=True)
class Request:
    """`task` is the known task that a reworded instruction means. An empty `layout` is the config's."""

    instruction: str
    task: str = ""
    seed: int = 0
    layout: str = ""


class Rollouts:
    """The world, the policy and the monitor that `settings` describe, loaded once."""

    def __init__(self, settings: Settings) -> None:
        if settings.gripper_mask != "simulator":
            raise OgamError("in-process rollouts use the simulator's gripper mask")
        self._settings = settings
        self._profile = configured_profile(settings)
        self.world: World = configured_world(settings)
        self.policy = configured_policy(settings)
        setup = Setup(self.policy.info, settings.mask_source, self.world.camera.pose(), settings.scale)
        self._watcher = Watcher(self._profile, settings.mode, setup)

    def run(self, request: Request, record: Callable[[Record], None] = lambda _: None) -> Outcome:
        """Run until the episode has ended and the arm is at rest, passing on all that a bag holds."""
        settings, world = self._settings, self.world
        episode = admit(request.instruction, request.task, request.seed, settings, world.scene, self._profile)
        world.reset(episode.task, episode.seed, request.layout or settings.layout)
        controller = SafetyController(settings, Limiter(settings))
        lockstep.observe(controller, world.state())
        controller.start(episode)
        while True:
            if query := controller.next_query():
                self._answer(query, controller, record)
            if (command := lockstep.next_step(controller)) is None:
                break
            world.step(command)
            lockstep.observe(controller, world.state())
        assert controller.state.ending is not None
        outcome = outcome_of(controller.state.ending, goal_is_watched=True)
        self._watcher.conclude(outcome)
        record(outcome)
        return outcome

    def _answer(self, query: Query, controller: SafetyController, record: Callable[[Record], None]) -> None:
        image = self.world.camera.image()
        decision, chunk = ask(self.policy, query, image)
        controller.offer(chunk)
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
