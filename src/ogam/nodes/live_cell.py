"""The running graph, as the recovery loop sees it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from ogam.arm import ArmState, Pose
from ogam.monitor.profile import Profile
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, OgamNode, Sender
from ogam.nodes.conversions import time_message
from ogam.nodes.eyes import Eyes
from ogam.nodes.starter import Starter
from ogam.perception.shapes import View
from ogam.recording.codec import from_message, nanoseconds
from ogam.recording.records import Choice, Outcome
from ogam.recovery.cell import Pilot
from ogam.safety.messages import Chunk, Ending, Episode, Query, Review, Terms
from ogam.srv import FindObjects, Render, ResetScene
from ogam.viewpoint import check_view

T = TypeVar("T")

_SCENE_TIMEOUT = 60.0  # seconds; another scene of a suite has to be built first


class LiveCell:
    arm: ArmState

    def __init__(
        self,
        node: OgamNode,
        profile: Profile | None,
        report: Callable[[Choice | Outcome], None],
        on_camera: Callable[[], None],
    ) -> None:
        self.starter, self.report = Starter(node), report
        self.camera: Pose | None = None
        self._camera_changed = on_camera
        self._node, self._settings = node, node.settings
        self._simulated = node.settings.graph == "libero"
        self._usual_view = profile.view if profile and profile.view.size else None
        if self._usual_view is not None or self._settings.judges_completion:
            self._eyes = Eyes(node, self._settings.judges_completion)
        self._thinker = ThreadPoolExecutor(1)
        self._awaits_confirmation = False
        self._send_chunk = Sender(node, Chunk, topics.CHUNK)
        self._send_review = Sender(node, Review, topics.REVIEW)
        self._reset_scene = node.create_client(ResetScene, topics.RESET_SCENE)
        self._render = node.create_client(Render, topics.RENDER)
        self._find = node.create_client(FindObjects, topics.FIND_OBJECTS)
        node.create_service(Trigger, topics.CONFIRM, self._confirm)
        node.create_subscription(PoseStamped, topics.CAMERA_POSE, self._on_camera, LATCHED)

    async def prepare(self, request: Episode, layout: str) -> None:
        """Set the scene and look at it. Raises OgamError if the arm must not move."""
        node, settings, stamp = self._node, self._settings, 0
        if self._simulated:
            # A hold that is still under way would move the new scene.
            await node.until(self.starter.is_at_rest, settings.node_timeout)
            scene = ResetScene.Request(task=request.task, seed=request.seed, layout=layout or settings.layout)
            stamp = nanoseconds((await node.ask(self._reset_scene, scene, _SCENE_TIMEOUT)).stamp)
        self.starter.not_before = stamp
        if self._usual_view is not None:
            check_view(self._usual_view, await self._eyes.picture(stamp))
        if settings.object_masks == "sam2":
            search = FindObjects.Request(named=request.named, not_before=time_message(stamp))
            await node.ask(self._find, search, settings.detection_timeout + settings.masks_timeout + 1)

    async def look(self) -> View:
        if not self._simulated:
            return await self._view(self._eyes.newest + 1)
        return await self._view(
            nanoseconds((await self._node.call(self._render, Render.Request(), 10.0)).stamp)
        )

    async def run_policy(self, episode: Episode, terms: Terms, is_done: Callable[[View], bool]) -> Ending:
        async def review(query: Query) -> None:
            self.arm = query.arm
            view = await self._view(query.stamp if self._simulated else self._eyes.newest)
            self._send_review(Review(episode.id, query.index, is_done(view)))

        return await self.starter.run(episode, terms, review if terms.reviewed else None)

    async def run_pilot(self, episode: Episode, terms: Terms, pilot: Pilot) -> Ending:
        async def steer(query: Query) -> None:
            self.arm = query.arm
            if chunk := pilot(query):
                self._send_chunk(chunk)
            else:
                self._send_review(Review(episode.id, query.index, True))

        return await self.starter.run(episode, terms, steer)

    async def confirmed(self) -> bool:
        self._awaits_confirmation = True
        try:
            return await self._wait(lambda: not self._awaits_confirmation, self._settings.confirm_timeout)
        finally:
            self._awaits_confirmation = False

    async def think(self, work: Callable[[], T]) -> T:
        job = self._thinker.submit(work)
        await self._wait(job.done, float("inf"))  # the work has its own deadline
        return job.result()

    async def _wait(self, condition: Callable[[], bool], timeout: float) -> bool:
        """Any stop but the monitor's ends the wait, and with it the request."""

        came = await self._node.until(lambda: self.starter.final_stop or condition(), timeout)
        if stop := self.starter.final_stop:
            raise stop.refusal()
        return came

    async def _view(self, not_before: int) -> View:
        assert self.camera is not None
        return await self._eyes.view(not_before, self.camera)

    def _confirm(self, _: Any, response: Any) -> Any:
        """It counts only for the motion that waits now, never for a later one."""
        response.success, self._awaits_confirmation = self._awaits_confirmation, False
        response.message = "" if response.success else "no motion is waiting"
        return response

    def _on_camera(self, message: Any) -> None:
        self.camera = from_message(Pose, message.pose)
        self._camera_changed()
