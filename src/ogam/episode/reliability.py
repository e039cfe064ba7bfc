"""How often a campaign saw each task succeed."""

from pathlib import Path

from ogam.errors import OgamError
from ogam.language.verdict import Subgoal
from ogam.recording.campaign_json import RELIABILITY, read_json
from ogam.text import task_key

_RELIABLE = 0.5  # the least share of successes


class Reliability:
    def __init__(self, campaign: Path) -> None:
        path = campaign / RELIABILITY
        try:
            tasks = read_json(path)["tasks"].items()
            self._counts = {task_key(key): (row["successes"], row["trials"]) for key, row in tasks}
            for successes, trials in self._counts.values():
                if not (type(successes) is type(trials) is int and 0 <= successes <= trials):
                    raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError):
            raise OgamError(f"{path} does not hold the successes and trials of each task") from None

    def warning(self, subgoals: tuple[Subgoal, ...]) -> str:
        """About those subgoals that mostly failed; empty if there are none."""
        notes = []
        for wording in dict.fromkeys(subgoal.task.instruction for subgoal in subgoals):
            successes, trials = self._counts.get(task_key(wording), (0, 0))
            if successes < _RELIABLE * trials:
                notes.append(f"{wording!r} succeeded in only {successes} of {trials} campaign trials")
        return "; ".join(notes)
