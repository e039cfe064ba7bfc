"""The simulator, the policy and the safety controller in one process, as the graph would run them."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import numpy as np

from ogam.episode.pairing import merge
from ogam.episode.querying import ask, attention_record, configured_policy
from ogam.episode.watcher import Watcher
from ogam.errors import OgamError
from ogam.monitor.profile import Profile
from ogam.perception.masks import Masks
from ogam.perception.shapes import View
from ogam.recording.records import Choice, Outcome, Record, Setup
from ogam.recovery.cell import Pilot
from ogam.recovery.loop import STILL_STEPS
from ogam.safety import lockstep
from ogam.safety.controller import SafetyController
from ogam.safety.limits import Limiter
from ogam.safety.messages import Ending, Episode, Query, Review, Terms, Unsafe
from ogam.settings import Settings
from ogam.sim.description import PandaMasks
from ogam.sim.world import World, configured_world
from ogam.viewpoint import check_view

T = TypeVar("T")


class SimulatedCell:
    """Nothing in it waits, so `run_through` can run its coroutines without an event loop."""

    def __init__(self, settings: Settings, profile: Profile | None) -> None:
        self._settings, self._profile = settings, profile
        self.world = configured_world(settings)
        self.policy = configured_policy(settings)
        setup = Setup(self.policy.info, settings.mask_source, self.world.camera.pose(), settings.scale)
        self._watcher = Watcher(profile, settings.mode, setup)
        self._draw_robot = PandaMasks(settings) if settings.draws_gripper else None
        self._segmenter = None
        if settings.object_masks == "sam2":
            from ogam.perception.segmenter import Segmenter

            self._segmenter = Segmenter(self.world.scene, settings)

    def begin(
        self, named: tuple[str, ...], record: Callable[[Record], None], watch: Callable[[World], object]
    ) -> None:
        """Call once the world has been reset. Raises OgamError if the arm must not move."""
        self._record, self._watch, self.arm = record, watch, self.world.arm()
        self._controller = SafetyController(self._settings, Limiter(self._settings))
        lockstep.observe(self._controller, self.world.state())
        if self._profile and self._profile.view.size:
            check_view(self._profile.view, self.world.camera.image())
        if self._segmenter:
            self._segmenter.begin(self.world.camera.image(), self._robot_masks()).require(named)
        watch(self.world)

    async def look(self) -> View:
        image = self.world.camera.image()
        return self.world.camera.view(image, self._masks(image))

    async def run_policy(self, episode: Episode, terms: Terms, is_done: Callable[[View], bool]) -> Ending:
        def answer(query: Query) -> None:
            camera, controller = self.world.camera, self._controller
            image = camera.image()
            wrist_image = camera.image(wrist=True) if self.policy.info.wrist else None
            decision = ask(self.policy, query, controller.offer, image, wrist_image)
            attention, masks = attention_record(query, decision, image, query.stamp), self._masks(image)
            self._record(attention)
            try:
                roles, status = self._watcher.judge(attention, masks)
            except Unsafe as unsafe:
                controller.stop(unsafe.stop)
                return
            self._record(roles)
            self._record(status)
            if status.stop:
                controller.stop(status.stop)
            if terms.reviewed:
                controller.review(
                    Review(episode.id, query.index, is_done(self.world.camera.view(image, masks)))
                )

        return self._run(episode, terms, answer)

    async def run_pilot(self, episode: Episode, terms: Terms, pilot: Pilot) -> Ending:
        def answer(query: Query) -> None:
            if self._segmenter and query.index % lockstep.PILOTED_FRAME_PERIOD == 0:
                self._masks(self.world.camera.image())
            if chunk := pilot(query):
                self._controller.offer(chunk)
            else:
                self._controller.review(Review(episode.id, query.index, True))

        return self._run(episode, terms, answer)

    async def confirmed(self) -> bool:
        raise OgamError("nobody can confirm a motion in an in-process rollout")

    async def think(self, work: Callable[[], T]) -> T:
        return work()

    def report(self, record: Choice | Outcome) -> None:
        if isinstance(record, Outcome):
            self._watcher.conclude(record)
        self._record(record)

    def stays(self, holds: Callable[[World], bool]) -> bool:
        """After a request: whether something is true throughout a spell of holding still."""
        assert self._controller.hold is not None
        for _ in range(STILL_STEPS):
            self.world.step(self._controller.hold)
            if not holds(self.world):
                return False
        return True

    def _run(self, episode: Episode, terms: Terms, answer: Callable[[Query], None]) -> Ending:
        controller, world = self._controller, self.world
        controller.start(episode, terms=terms)
        while True:
            if query := controller.next_query():
                self.arm = query.arm
                answer(query)
            if (command := lockstep.next_step(controller)) is None:
                break
            world.step(command)
            self._watch(world)
            lockstep.observe(controller, world.state())
        assert controller.state.ending is not None
        return controller.state.ending

    def _masks(self, image: np.ndarray) -> Masks:
        if self._segmenter:
            return self._segmenter.follow(image, self._robot_masks())
        true = self.world.camera.masks(self.world.stamp) if self._settings.object_masks != "off" else None
        return merge(true, self._robot_masks() if self._draw_robot else None)

    def _robot_masks(self) -> Masks:
        assert self._draw_robot is not None
        return self._draw_robot(self.world.arm(), self.world.camera.pose(), self.world.stamp)


def run_through(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value
    raise RuntimeError("a simulated cell never waits")
