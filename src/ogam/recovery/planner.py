"""What to do about a subgoal that is not done."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ogam.language.verdict import Subgoal

MEANINGS = {
    "continue": "let the policy go on from where the arm is",
    "retry": "return the arm and give the policy the task in its usual words",
    "replan": "redo what has come undone, and take the rest one step at a time",
    "grasp": "pick the object up and put it in its place without the policy",
    "place": "put down what the hand holds without the policy",
    "ask": "hold still and leave it to the operator",
}


@dataclass(frozen=True)
class Situation:
    """`options` are the keys of `MEANINGS` that can be carried out now, and `tried` those that were."""

    subgoal: Subgoal
    trouble: str
    held: str
    undone: tuple[str, ...]
    options: tuple[str, ...]
    tried: tuple[str, ...]
    policy_is_trained: bool
    before: np.ndarray
    now: np.ndarray


class Advice(NamedTuple):
    choice: str
    why: str


class Planner(Protocol):
    """Both methods may be slow, and raise OgamError if they have no valid answer."""

    def choose(self, situation: Situation) -> Advice: ...

    def agrees_done(self, subgoal: Subgoal, before: np.ndarray, now: np.ndarray) -> bool:
        """A second opinion on a subgoal that masks and depth show as done."""


class RulePlanner:
    def choose(self, situation: Situation) -> Advice:
        subgoal, tried = situation.subgoal, situation.tried
        reworded = subgoal.words != subgoal.task.instruction
        rules = [
            ("place", True, f"the hand holds the {situation.held}"),
            ("replan", bool(situation.undone), f"no longer done: {'; '.join(situation.undone)}"),
            (
                "retry",
                reworded and situation.policy_is_trained and not tried,
                "the policy may know the usual words better",
            ),
            ("replan", True, "its parts can be done one at a time"),
            ("grasp", tried.count("grasp") < 3, "the object and its place are in sight"),
            ("continue", "continue" not in tried, "the stop may have been a false one"),
            ("retry", tried.count("retry") < 2, "a fresh start may do better"),
        ]
        fitting = (Advice(choice, why) for choice, fits, why in rules if fits and choice in situation.options)
        return next(fitting, Advice("ask", "nothing is left to try"))

    def agrees_done(self, subgoal: Subgoal, before: np.ndarray, now: np.ndarray) -> bool:
        return True
