"""From a request to an episode, and from its ending to an outcome."""

import logging
from dataclasses import replace

from ogam.episode.reliability import Reliability
from ogam.errors import OgamError
from ogam.language import guesses
from ogam.language.chat import Chat
from ogam.language.gate import Gate
from ogam.language.scene import Scene, Task
from ogam.language.verdict import Refusal, Subgoal
from ogam.monitor.profile import Profile
from ogam.recording.bag_writer import unique_name
from ogam.recording.records import Outcome
from ogam.safety.messages import Cause, Ending, Episode
from ogam.settings import Settings
from ogam.text import LONGEST_REQUEST

_HOMING_BUDGET = 60.0  # seconds


class Reception:
    """Turns requests into episodes. Whatever is slow to load is loaded here, not at the first request."""

    def __init__(self, settings: Settings, scene: Scene | None, profile: Profile | None) -> None:
        self._settings, self._scene, self._profile = settings, scene, profile
        llm = Chat(settings.llm_url, settings.llm_model, settings.llm_timeout) if settings.llm_url else None
        self._gate = Gate(scene, llm) if scene else None
        self._reliability = Reliability(settings.campaign) if settings.campaign else None
        if scene and (problem := guesses.prepare()):
            logging.getLogger(__name__).warning("%s; requests with unknown words will be refused", problem)
        self.warning = ""  # about the last request

    def admit(self, instruction: str, task: str = "", seed: int = 0, unchecked: bool = False) -> Episode:
        """Raises OgamError if the arm must not move for this request, and Refusal if the gate says so.

        `unchecked` skips the gate and the need for a reference. It is for simulated campaigns.
        """
        if not unchecked:
            return self.begin(self._check(instruction, task)[0], seed)
        self._validate(instruction, task)
        known = self._scene.resolve(instruction, task) if self._scene else Task(task or instruction, ())
        return self._episode(instruction, known, seed)

    def plan(self, instruction: str, task: str = "") -> tuple[Subgoal, ...]:
        """The request's subgoals. It refuses as `admit` does, but needs no reference."""
        return self._check(instruction, task)[1]

    def begin(self, subgoal: Subgoal, seed: int = 0) -> Episode:
        """The episode for a subgoal of `plan`, which has judged it in the state that those before leave."""
        settings, profile, task = self._settings, self._profile, subgoal.task
        episode = self._episode(task.instruction if settings.rewrite else subgoal.words, task, seed)
        if settings.mode == "enforce" and not (profile and profile.find(episode.task, episode.named)):
            raise OgamError(
                f"the profile has no reference for {task.instruction!r};"
                " record it with mode:=observe and calibrate again"
            )
        return episode

    def _check(self, instruction: str, task: str) -> tuple[Subgoal, tuple[Subgoal, ...]]:
        """The request as a whole, and in parts."""
        self._validate(instruction, task)
        if self._scene and self._gate:
            verdict = self._gate.check(instruction, self._scene.task(task) if task else None)
            if verdict.task is None:
                raise Refusal(verdict)
            whole, subgoals = Subgoal(instruction, verdict.task), verdict.subgoals
        else:
            whole = Subgoal(instruction, Task(task or instruction, ()))
            subgoals = (whole,)
        self.warning = self._reliability.warning((whole, *subgoals)) if self._reliability else ""
        return whole, subgoals

    def _validate(self, instruction: str, task: str) -> None:
        self.warning = ""
        if not instruction.strip():
            raise OgamError("the instruction is empty")
        if max(len(instruction), len(task)) > LONGEST_REQUEST:
            raise OgamError(f"the request is longer than {LONGEST_REQUEST} characters")

    def _episode(self, words: str, task: Task, seed: int) -> Episode:
        named = task.named
        if self._scene and self._settings.object_masks == "sam2":
            named = self._scene.segmented(named)
        return Episode(unique_name(), words, task.instruction, named, self._settings.budget, seed)


def homing_episode() -> Episode:
    return Episode(unique_name(), "go home", "", (), _HOMING_BUDGET)


def outcome_of(ending: Ending, goal_is_watched: bool) -> Outcome:
    """Where nothing watches the goal, running out of time says nothing about success."""
    if ending.cause.latches:
        return Outcome("stopped", ending)
    if ending.cause is Cause.BUDGET:
        return Outcome("failure" if goal_is_watched else "unlabelled", ending)
    if ending.cause is Cause.DONE:
        ending = replace(ending, cause=Cause.SUCCESS)
    return Outcome(ending.cause.value, ending)
