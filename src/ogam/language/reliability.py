"""How often a campaign saw each task succeed."""

import json
from pathlib import Path

from ogam.errors import OgamError
from ogam.language.verdict import Step
from ogam.reading import naming, read_text
from ogam.text import task_key

_LARGEST_FILE = 10_000_000  # bytes
_RELIABLE = 0.5  # the least share of successes


class Reliability:
    def __init__(self, campaign: Path) -> None:
        path = campaign / "reliability.json"
        with naming("campaign results", path):
            try:
                content = json.loads(read_text(path, _LARGEST_FILE))
                if content["format_version"] != 1:
                    raise OgamError("this version of OGAM reads only format_version 1")
                tasks = content["tasks"].items()
                self._counts = {task_key(key): (row["successes"], row["trials"]) for key, row in tasks}
                for successes, trials in self._counts.values():
                    if not (type(successes) is type(trials) is int and 0 <= successes <= trials):
                        raise ValueError
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise OgamError("expected JSON with the successes and trials of each task") from None

    def warning(self, steps: tuple[Step, ...]) -> str:
        """About those steps that mostly failed; empty if there are none."""
        notes = []
        for wording in dict.fromkeys(step.task.instruction for step in steps):
            successes, trials = self._counts.get(task_key(wording), (0, 0))
            if successes < _RELIABLE * trials:
                notes.append(f"{wording!r} succeeded in only {successes} of {trials} campaign trials")
        return "; ".join(notes)
