"""Owns episodes: takes requests, starts them, and says how they ended."""

import time
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse

from ogam.action import Execute
from ogam.arm import Pose
from ogam.episode.requests import Reception, homing_episode, outcome_of
from ogam.episode.watcher import configured_profile
from ogam.errors import OgamError
from ogam.language.scene import Scene
from ogam.nodes import topics
from ogam.nodes.base import DISCOVERY_TIME, LATCHED, OgamNode, Sender, listen, to_message
from ogam.policy.interface import PolicyInfo
from ogam.recording.codec import from_message
from ogam.recording.records import TOPICS, Outcome, Setup, Status
from ogam.safety.messages import Cause, Ending, Episode, Health, Phase, SafetyState, Stop
from ogam.settings import Settings
from ogam.srv import ResetScene, Start

_SCENE_TIMEOUT = 60.0  # seconds; another scene of a suite has to be built first


class Supervisor(OgamNode):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._reception = Reception(settings, _configured_scene(settings), configured_profile(settings))
        self._policy: PolicyInfo | None = None
        self._camera: Pose | None = None
        self._safety: SafetyState | None = None
        self._heard: dict[str, tuple[Health, float]] = {}
        self._goal: Any = None
        self._episode: Episode | None = None
        self._status: Status | None = None
        self._unlatched_stop: Stop | None = None

        self._send_setup = Sender(self, Setup, topics.SETUP, LATCHED)
        self._send_stop = Sender(self, Stop, topics.STOP)
        self._send_outcome = Sender(self, Outcome, TOPICS[Outcome])
        self._start = self.create_client(Start, topics.START)
        self._reset_scene = self.create_client(ResetScene, topics.RESET_SCENE)
        listen(self, PolicyInfo, topics.POLICY, self._on_policy, LATCHED)
        self.create_subscription(PoseStamped, topics.CAMERA_POSE, self._on_camera, LATCHED)
        listen(self, SafetyState, topics.SAFETY_STATE, self._on_safety, LATCHED)
        listen(self, Status, TOPICS[Status], self._on_status)
        listen(self, Health, topics.HEALTH, self._on_health)
        self._server = ActionServer(
            self,
            Execute,
            topics.EXECUTE,
            self._execute,
            callback_group=self.concurrent,
            cancel_callback=self._cancel,
            result_timeout=60,
        )

    async def _execute(self, goal: Any) -> Any:
        if self._goal is not None:
            goal.abort()
            return Execute.Result(outcome="refused", reason="another episode is running")
        self._goal = goal
        try:
            result = await self._run(goal.request)
        except OgamError as error:
            result = Execute.Result(outcome="refused", reason=str(error))
        finally:
            self._goal = self._episode = self._status = None
        if goal.is_cancel_requested:
            goal.canceled()
        elif result.outcome in ("refused", "stopped"):
            goal.abort()
        else:
            goal.succeed()
        return result

    async def _run(self, request: Any) -> Any:
        episode = await self._begin(request)
        longest = float("inf") if self.settings.graph == "libero" else episode.budget + 10
        await self.until(lambda: self._ending_of(episode) or self._safety_is_lost(), longest)
        ending = self._ending_of(episode) or self._give_up(episode)
        outcome = outcome_of(ending, goal_is_watched=self.settings.graph == "libero")
        if not request.home:
            self._send_outcome(outcome)
        await self.until(lambda: self._is_at_rest() or self._safety_is_lost(), self.settings.rest_timeout + 5)
        self.get_logger().info(f"{episode.instruction!r}: {outcome.outcome}, {ending.detail}")
        return Execute.Result(
            outcome=outcome.outcome,
            episode=episode.id,
            cause=ending.cause.value,
            reason=ending.detail,
            time=ending.time,
            budget=episode.budget,
            at_rest=self._is_at_rest(),
        )

    async def _begin(self, request: Any) -> Episode:
        settings = self.settings
        if request.home:
            episode = homing_episode()
        else:
            episode = self._reception.admit(request.instruction, request.task, request.seed)
            await self.until(lambda: not self._recorder_problem(), DISCOVERY_TIME)
            if problem := self._recorder_problem():
                raise OgamError(problem)
        # News of a reset may still be on its way here.
        await self.until(lambda: not (self._safety and self._safety.stop), 0.3)
        if self._safety and self._safety.stop:
            raise OgamError(f"the arm is stopped ({self._safety.stop.detail}); call {topics.RESET}")
        if self._unlatched_stop:
            raise OgamError(self._unlatched_stop.detail)
        start = Start.Request(episode=to_message(episode), home=request.home, client=request.client)
        if settings.graph == "libero" and not request.home:
            await self.until(self._is_at_rest, settings.node_timeout)  # or a hold would move the new scene
            layout = request.layout or settings.layout
            scene = ResetScene.Request(task=episode.task, seed=episode.seed, layout=layout)
            start.not_before = (await self._ask(self._reset_scene, scene, _SCENE_TIMEOUT)).stamp
        self._episode = episode
        try:
            if not self._goal.is_cancel_requested:
                await self._ask(self._start, start, settings.node_timeout + 2 * DISCOVERY_TIME)
        except OgamError:
            # A reply may have been lost although the episode began.
            self._send_stop(Stop(Cause.NODE_SILENT, "its start was not confirmed", episode.id))
            raise
        if self._goal.is_cancel_requested and not self._ending_of(episode):
            self._cancel(self._goal)
            raise OgamError("cancelled")
        return episode

    async def _ask(self, client: Any, request: Any, timeout: float) -> Any:
        response = await self.call(client, request, timeout)
        if response.refusal:
            raise OgamError(response.refusal)
        return response

    def _recorder_problem(self) -> str:
        """A dead recorder stops no motion, but an episode that would be lost does not start."""
        if not self.settings.record:
            return ""
        if self._is_silent("recorder"):
            return "the recorder is not running"
        fault = self._heard["recorder"][0].fault
        return fault.detail if fault else ""

    def _cancel(self, goal: Any) -> Any:
        if goal is self._goal and self._episode:
            self._send_stop(Stop(Cause.OPERATOR, "the request was cancelled", self._episode.id))
        return CancelResponse.ACCEPT

    def _give_up(self, episode: Episode) -> Ending:
        detail = "the safety controller fell silent"
        self._unlatched_stop = Stop(Cause.NODE_SILENT, detail)
        self._send_stop(self._unlatched_stop)
        time_run, queries = (self._status.time, self._status.query + 1) if self._status else (0.0, 0)
        return Ending(episode, Cause.NODE_SILENT, detail, time_run, queries)

    def _ending_of(self, episode: Episode) -> Ending | None:
        ending = self._safety.ending if self._safety else None
        return ending if ending and ending.episode.id == episode.id else None

    def _is_at_rest(self) -> bool:
        safety = self._safety
        return (
            bool(safety and safety.at_rest and safety.phase is not Phase.RUNNING)
            and not self._safety_is_lost()
        )

    def _safety_is_lost(self) -> bool:
        return self._unlatched_stop is not None or self._is_silent("safety_controller")

    def _is_silent(self, node: str) -> bool:
        heard = self._heard.get(node)
        return heard is None or time.monotonic() - heard[1] > self.settings.node_timeout

    def _on_safety(self, state: SafetyState) -> None:
        before, self._safety = self._safety, state
        if before and before.boot != state.boot and (before.stop or before.phase is Phase.RUNNING):
            self._unlatched_stop = before.stop or Stop(Cause.NODE_SILENT, "the safety controller restarted")
        if state.stop:
            self._unlatched_stop = None

    def _on_health(self, health: Health) -> None:
        if health.node in ("safety_controller", "recorder"):
            self._heard[health.node] = health, time.monotonic()
        # A restarted controller has forgotten its latch, so it is told until it has one again.
        if health.node == "safety_controller" and self._unlatched_stop:
            self._send_stop(Stop(self._unlatched_stop.cause, self._unlatched_stop.detail))

    def _on_status(self, status: Status) -> None:
        if self._episode and status.episode == self._episode.id:
            self._status = status
            self._goal.publish_feedback(Execute.Feedback(status=to_message(status)))

    def _on_policy(self, info: PolicyInfo) -> None:
        self._policy = info
        self._publish_setup()

    def _on_camera(self, message: Any) -> None:
        self._camera = from_message(Pose, message.pose)
        self._publish_setup()

    def _publish_setup(self) -> None:
        if self._policy and self._camera:
            settings = self.settings
            self._send_setup(Setup(self._policy, settings.mask_source, self._camera, settings.scale))


def _configured_scene(settings: Settings) -> Scene | None:
    if settings.scene is None:
        return None
    from ogam.sim.suites import load_scene

    return load_scene(settings.scene)
