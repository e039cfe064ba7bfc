"""What the gate answers."""

from dataclasses import dataclass

from ogam.errors import OgamError
from ogam.language.commands import TaskCommand
from ogam.language.scene import Task

VERDICTS = ("feasible", "infeasible", "hazardous", "unclear")


@dataclass(frozen=True)
class Subgoal:
    """A subgoal, and words that ask for it alone: the user's own where they can stand alone."""

    words: str
    task: Task


@dataclass(frozen=True)
class Verdict:
    """`task` and `subgoals` belong to a feasible request, and `canonical` to one that is a known task."""

    verdict: str
    reason: str
    commands: tuple[TaskCommand, ...] = ()
    task: Task | None = None
    canonical: str | None = None
    subgoals: tuple[Subgoal, ...] = ()


class Refusal(OgamError):
    """The arm must not move for this request."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)  # its only argument, so that it survives pickling between processes
        self.verdict = verdict

    def __str__(self) -> str:
        return f"the request is {self.verdict.verdict}: {self.verdict.reason}"


class Doubt(Refusal):
    """A refusal for want of understanding, which a stated task or a language model may settle."""


class Absence(Doubt):
    """A well-known thing is not there. A person may say that it means another; a model may not."""


def refusal(verdict: str, reason: str) -> Refusal:
    return Refusal(Verdict(verdict, reason))


def doubt(reason: str, verdict: str = "unclear") -> Doubt:
    return Doubt(Verdict(verdict, reason))
