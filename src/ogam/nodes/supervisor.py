"""Takes requests, has them checked and run, and says how they ended."""

from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from ogam.action import Execute
from ogam.episode.requests import Reception, homing_episode, outcome_of
from ogam.episode.watcher import configured_profile
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import DISCOVERY_TIME, LATCHED, OgamNode, Sender, listen, to_message
from ogam.nodes.live_cell import LiveCell
from ogam.policy.interface import PolicyInfo
from ogam.recording.records import TOPICS, Choice, Outcome, Setup, Status
from ogam.recovery.loop import Loop, admit
from ogam.safety.messages import Cause, Ending, Stop, Terms
from ogam.settings import Settings
from ogam.sim.scenes import load_scene


class Supervisor(OgamNode):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        profile = configured_profile(settings)
        self._scene = load_scene(settings.scene) if settings.scene else None
        self._reception = Reception(settings, self._scene, profile)
        self._cell = LiveCell(self, profile, self._tell, self._publish_setup)
        self._starter = self._cell.starter
        self._policy: PolicyInfo | None = None
        self._goal: Any = None
        self._send_setup = Sender(self, Setup, topics.SETUP, LATCHED)
        self._send_outcome = Sender(self, Outcome, TOPICS[Outcome])
        self._send_choice = Sender(self, Choice, TOPICS[Choice])
        listen(self, PolicyInfo, topics.POLICY, self._on_policy, LATCHED)
        listen(self, Status, TOPICS[Status], self._on_status)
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
        self._goal, self._starter.client = goal, goal.request.client
        try:
            result = self._result(self._outcome(await self._run(goal.request)))
        except OgamError as error:
            result = Execute.Result(outcome="refused", reason=str(error))
        finally:
            self._goal = None
        if goal.is_cancel_requested:
            goal.canceled()
        elif result.outcome in ("refused", "stopped"):
            goal.abort()
        else:
            goal.succeed()
        return result

    async def _run(self, request: Any) -> Ending:
        settings, cell = self.settings, self._cell
        await self._starter.check_unlatched()
        if request.home:
            return await self._starter.run(homing_episode(), Terms(), home=True)
        asked = request.instruction, request.task, request.seed
        episode, subgoals = await cell.think(partial(admit, self._reception, self._scene, settings, *asked))
        if warning := self._reception.warning:
            self._tell(Choice(episode.id, "", 0, 0.0, "warning", warning))
        # A dead recorder stops no motion, but an episode that would be lost does not start.
        if settings.record:
            await self.until(lambda: not self._starter.problem_of("recorder"), DISCOVERY_TIME)
            if problem := self._starter.problem_of("recorder"):
                raise OgamError(problem)
        await cell.prepare(episode, request.layout)
        if not settings.judges_completion:
            ending = await self._starter.run(episode, Terms())
            self._tell(self._outcome(ending))
            return ending
        assert self._scene is not None
        ending = await Loop(cell, settings, self._scene, self._reception, episode).run(subgoals)
        if ending.cause is not Cause.UNRECOVERED:
            return ending
        if stop := self._starter.final_stop:  # it came between two motions
            ending = replace(ending, cause=stop.cause, detail=stop.detail)
        self._starter.stop(Stop(ending.cause, ending.detail))
        await self._starter.wait_for_rest(latched=ending.cause)
        return ending

    def _result(self, record: Outcome) -> Any:
        outcome, ending = record.outcome, record.ending
        self.get_logger().info(f"{ending.episode.instruction!r}: {outcome}, {ending.detail}")
        return Execute.Result(
            outcome=outcome,
            episode=ending.episode.id,
            cause=ending.cause.value,
            reason=ending.detail,
            time=ending.time,
            budget=ending.episode.budget,
            at_rest=self._starter.is_at_rest(),
        )

    def _outcome(self, ending: Ending) -> Outcome:
        return outcome_of(ending, self.settings.graph == "libero" or self.settings.judges_completion)

    def _cancel(self, goal: Any) -> Any:
        # For no episode in particular, so that it also holds between two and before the first.
        if goal is self._goal:
            self._starter.stop(Stop(Cause.OPERATOR, "the request was cancelled"))
        return CancelResponse.ACCEPT

    def _tell(self, record: Choice | Outcome) -> None:
        if isinstance(record, Outcome):
            self._send_outcome(record)
        else:
            self._send_choice(record)
            self._goal.publish_feedback(Execute.Feedback(choice=[to_message(record)]))

    def _on_status(self, status: Status) -> None:
        if self._goal and status.episode == self._starter.episode:
            self._goal.publish_feedback(Execute.Feedback(status=to_message(status)))

    def _on_policy(self, info: PolicyInfo) -> None:
        self._policy = info
        self._publish_setup()

    def _publish_setup(self) -> None:
        if self._policy and self._cell.camera:
            settings = self.settings
            self._send_setup(Setup(self._policy, settings.mask_source, self._cell.camera, settings.scale))
