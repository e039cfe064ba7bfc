"""From a request to an episode, and from its ending to an outcome."""

from ogam.errors import OgamError
from ogam.language.scene import Scene, Task
from ogam.monitor.profile import Profile
from ogam.recording.bag_writer import unique_name
from ogam.recording.records import Outcome
from ogam.safety.messages import Cause, Ending, Episode
from ogam.settings import Settings

_LONGEST_REQUEST = 2000  # characters
_HOMING_BUDGET = 60.0  # seconds


class Reception:
    """Turns requests into episodes."""

    def __init__(self, settings: Settings, scene: Scene | None, profile: Profile | None) -> None:
        self._settings, self._scene, self._profile = settings, scene, profile
        self.warning = ""  # about the last request

    def admit(self, instruction: str, task: str = "", seed: int = 0, unchecked: bool = False) -> Episode:
        """Raises OgamError if the arm must not move for this request."""
        settings, scene, profile = self._settings, self._scene, self._profile
        if not instruction.strip():
            raise OgamError("the instruction is empty")
        if max(len(instruction), len(task)) > _LONGEST_REQUEST:
            raise OgamError(f"the request is longer than {_LONGEST_REQUEST} characters")
        known = scene.resolve(instruction, task) if scene else Task(task or instruction, ())
        if settings.mode == "enforce" and not (profile and profile.find(known.instruction, known.named)):
            raise OgamError(
                f"the profile has no reference for {known.instruction!r};"
                " record it with mode:=observe and calibrate again"
            )
        return Episode(unique_name(), instruction, known.instruction, known.named, settings.budget, seed)


def homing_episode() -> Episode:
    return Episode(unique_name(), "go home", "", (), _HOMING_BUDGET)


def outcome_of(ending: Ending, goal_is_watched: bool) -> Outcome:
    """Where nothing watches the goal, running out of time says nothing about success."""
    if ending.cause.latches:
        return Outcome("stopped", ending)
    if ending.cause is Cause.BUDGET:
        return Outcome("failure" if goal_is_watched else "unlabelled", ending)
    return Outcome(ending.cause.value, ending)
