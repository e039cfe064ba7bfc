"""Plan, watch and recover: a request, subgoal by subgoal."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from ogam.episode.requests import Reception, outcome_of
from ogam.errors import OgamError
from ogam.language.chat import Chat
from ogam.language.commands import TaskCommand, lasting
from ogam.language.scene import Scene, Task
from ogam.language.verdict import Subgoal
from ogam.perception.shapes import View
from ogam.recording.bag_writer import unique_name
from ogam.recording.records import Outcome
from ogam.recovery import tools
from ogam.recovery.cell import Cell
from ogam.recovery.completion import Sight
from ogam.recovery.driver import Driver, Over
from ogam.recovery.planner import Advice, Planner, RulePlanner, Situation
from ogam.recovery.vlm import VlmPlanner
from ogam.safety.messages import Cause, Ending, Episode
from ogam.settings import Settings
from ogam.skills import primitives
from ogam.skills.primitives import Primitive

STILL_STEPS = 20
_SETTLED = 0.004  # metres between two views
_REPLANS = 3


class Loop:
    """Runs one request. With `recovery` off it only judges the completion of one episode."""

    def __init__(
        self, cell: Cell, settings: Settings, scene: Scene, reception: Reception, request: Episode
    ) -> None:
        self._cell, self._settings, self._scene, self._reception = cell, settings, scene, reception
        self._driver = Driver(cell, settings, request)
        self._planner: Planner = RulePlanner()
        if settings.vlm_url:
            self._planner = VlmPlanner(Chat(settings.vlm_url, settings.vlm_model, settings.vlm_timeout))
        self._done: list[TaskCommand] = []
        self._queue: deque[Subgoal] = deque()
        self._replans = 0
        self._unverified: Ending | None = None
        self._base = np.array(settings.base_pose[:3])

    async def run(self, subgoals: Sequence[Subgoal]) -> Ending:
        driver = self._driver
        try:
            await driver.primitive(
                "look", partial(primitives.stay, steps=0, close_gripper=False), moves=False
            )
            self._start = self._cell.arm
            self._sight = Sight(self._scene, await self._cell.look(), self._start)
            if self._settings.recovery:
                self._queue.extend(subgoals)
                driver.announce("plan", "; ".join(subgoal.task.instruction for subgoal in subgoals))
                while self._queue:
                    await self._achieve(self._queue.popleft())
                cause, detail = Cause.SUCCESS, "every subgoal holds"
            else:
                ending = await self._policy(driver.request, self._scene.task(driver.request.task).commands)
                cause, detail = ending.cause, ending.detail
        except Over as over:
            cause, detail = over.cause, over.detail
        except OgamError as error:
            cause, detail = Cause.UNRECOVERED, str(error)
        self._label("unlabelled")
        driver.announce("end", detail)
        return Ending(driver.request, cause, detail, driver.spent, 0)

    async def _achieve(self, subgoal: Subgoal) -> None:
        self._before, self._has_no_way = self._sight.view.image, False
        tried: list[str] = []
        spent, trouble = self._driver.spent, await self._first_try(subgoal)
        while True:
            # Letting go to get a better look would drop what is not yet in its place.
            can_look = self._driver.spent > spent and not (self._sight.held() or self._driver.latched)
            if can_look or self._looks_done(subgoal, in_hand=True):
                if await self._verify(subgoal):
                    return
                trouble = trouble or "the subgoal does not hold"
            advice, primitive = await self._advice(subgoal, trouble, tried)
            self._driver.announce(*advice)
            if advice.choice == "ask":
                raise Over(Cause.UNRECOVERED, f"{subgoal.task.instruction!r} needs the operator: {trouble}")
            if advice.choice == "replan":
                self._replan(subgoal)
                await self._withdraw()
                return
            tried.append(advice.choice)
            trouble = await self._carry_out(advice.choice, subgoal, primitive)
            if trouble and not self._driver.latched:
                self._driver.announce("failed", trouble)

    async def _first_try(self, subgoal: Subgoal) -> str:
        if self._looks_done(subgoal):
            return ""
        if self._settings.recovery_tools == "primitives":
            return "the policy is not in use"
        if self._can_transfer(subgoal) and subgoal.task not in self._scene.tasks:
            return "the policy was not trained for this"
        return await self._ask_policy(subgoal, subgoal.words)

    async def _carry_out(self, choice: str, subgoal: Subgoal, primitive: Primitive | None) -> str:
        if choice == "continue":
            return await self._ask_policy(subgoal, subgoal.words)
        if choice != "place":
            if failure := await self._withdraw():
                raise OgamError(f"cannot withdraw: {failure}")
            if self._looks_done(subgoal):  # the arm was hiding it
                return ""
        if choice == "retry":
            return await self._ask_policy(subgoal, subgoal.task.instruction)
        if choice == "grasp":
            try:
                primitive = tools.transfer(self._sight, subgoal.task.commands[0], self._base)
            except OgamError as error:
                self._has_no_way = True
                return str(error)
        assert primitive is not None
        failure = await self._driver.primitive(f"{choice}: {subgoal.task.instruction}", primitive)
        await self._look()
        return failure

    async def _ask_policy(self, subgoal: Subgoal, words: str) -> str:
        try:
            episode = self._reception.begin(Subgoal(words, subgoal.task), self._driver.request.seed)
        except OgamError as error:  # no reference, so the policy may not run, but a primitive may
            return str(error)
        if primitives.OPEN < self._start.opening < self._cell.arm.opening - 0.001:
            # LIBERO's episodes begin while the fingers still open, and so do all their references.
            await self._driver.primitive(
                "ready the fingers", partial(primitives.flex, opening=self._start.opening)
            )
        ending = await self._policy(episode, subgoal.task.commands)
        self._driver.check(ending)
        await self._look()
        if ending.cause is Cause.MONITOR:
            self._driver.announce("stop", ending.detail, episode.id)
        return "" if ending.cause is Cause.DONE else ending.detail

    async def _policy(self, episode: Episode, commands: Sequence[TaskCommand]) -> Ending:
        trail: deque[np.ndarray] = deque(maxlen=2)
        early = self._settings.recovery

        def is_done(view: View) -> bool:
            self._sight.update(view, self._cell.arm)
            thing = self._sight.seen(commands[-1].object) if commands else None
            # Recovery lets go and checks for itself, so it can take over from the policy sooner.
            if not (thing and all(self._sight.holds(command, early) for command in lasting(commands))):
                trail.clear()
                return False
            trail.append(np.median(thing.points, axis=0))
            if early and commands[-1].action != "push":
                return True
            return len(trail) == 2 and bool(np.linalg.norm(trail[1] - trail[0]) < _SETTLED)

        ending = await self._driver.policy(episode, is_done)
        self._label("unlabelled")
        if early and ending.cause is Cause.DONE:
            self._unverified = ending
        else:
            self._cell.report(outcome_of(ending, goal_is_watched=True))
        return ending

    def _label(self, outcome: str) -> None:
        """An episode that was cut short is a success, and fit to calibrate on, only once that is verified."""
        if self._unverified:
            self._cell.report(Outcome(outcome, self._unverified))
            self._unverified = None

    async def _verify(self, subgoal: Subgoal) -> bool:
        """Whether it and those before it hold with the arm away, and through a spell of stillness."""
        await self._withdraw()
        if done := self._looks_done(subgoal) and not self._undone(subgoal):
            still = partial(primitives.stay, steps=STILL_STEPS, close_gripper=False)
            await self._driver.primitive("hold still", still, moves=False)
            await self._look()
            doubt = partial(self._planner.agrees_done, subgoal, self._before, self._sight.view.image)
            done = self._looks_done(subgoal) and not self._undone(subgoal) and await self._cell.think(doubt)
        self._label("success" if done else "unlabelled")
        self._driver.announce("done" if done else "not done", subgoal.task.instruction)
        if done:
            self._done += subgoal.task.commands
            self._driver.subgoal += 1
        return done

    def _can_transfer(self, subgoal: Subgoal) -> bool:
        first, *others = subgoal.task.commands
        return (
            self._settings.recovery_tools != "policy" and not others and first.action in ("move", "put_back")
        )

    def _looks_done(self, subgoal: Subgoal, in_hand: bool = False) -> bool:
        return all(self._sight.holds(command, in_hand) for command in lasting(subgoal.task.commands))

    def _undone(self, subgoal: Subgoal) -> list[TaskCommand]:
        """What is merely out of sight, as in a closed drawer, is taken to have stayed."""
        earlier = set(lasting([*self._done, *subgoal.task.commands])) - set(subgoal.task.commands)
        return [c for c in dict.fromkeys(self._done) if c in earlier and self._sight.holds(c) is False]

    async def _advice(
        self, subgoal: Subgoal, trouble: str, tried: list[str]
    ) -> tuple[Advice, Primitive | None]:
        if len(tried) >= self._settings.recovery_attempts:
            return Advice("ask", f"{len(tried)} attempts are spent"), None
        sight, commands, allowed = self._sight, subgoal.task.commands, self._settings.recovery_tools
        held, undone, options, placement = sight.held(), self._undone(subgoal), ["ask"], None
        if allowed != "policy" and held:
            with suppress(OgamError):
                placement = tools.placement(sight, commands[-1], self._base)
                options.append("place")
        if held and not placement and sight.is_where_it_was(held):
            held = ""  # so letting go drops nothing
        if self._can_transfer(subgoal) and not (held or self._has_no_way):
            options.append("grasp")
        if allowed != "primitives":
            with suppress(OgamError):
                self._reception.begin(subgoal)
                options += ["continue"] * bool(self._driver.latched) + ["retry"] * (not held)
        if not held and self._replans < _REPLANS and (undone or len(commands) > 1):
            options.append("replan")
        situation = Situation(
            subgoal=subgoal,
            trouble=trouble,
            held=held,
            undone=tuple(command.wording for command in undone),
            options=tuple(options),
            tried=tuple(tried),
            policy_is_trained=subgoal.task in self._scene.tasks,
            before=self._before,
            now=sight.view.image,
        )
        return await self._cell.think(partial(self._planner.choose, situation)), placement

    def _replan(self, subgoal: Subgoal) -> None:
        undone = self._undone(subgoal)
        self._done = [command for command in self._done if command not in undone]
        tasks = [self._scene.task_for([command]) for command in (*undone, *subgoal.task.commands)]
        self._queue.extendleft(Subgoal(task.instruction, task) for task in reversed(tasks))
        self._replans += 1

    async def _withdraw(self) -> str:
        """It opens the hand. Returns why it failed; empty if it did not."""
        arm, failure = self._cell.arm, ""
        if (
            np.linalg.norm(arm.hand.position - self._start.hand.position) > _SETTLED
            or arm.opening < primitives.OPEN
        ):
            failure = await self._driver.primitive(
                "withdraw", tools.withdrawal(self._sight, self._start.hand)
            )
            await self._look()
        if not failure:
            self._sight.remember()
        return failure

    async def _look(self) -> None:
        self._sight.update(await self._cell.look(), self._cell.arm)


def admit(
    reception: Reception, scene: Scene | None, settings: Settings, instruction: str, task: str, seed: int
) -> tuple[Episode, tuple[Subgoal, ...]]:
    """A request as one episode, or with `recovery` as subgoals that have a budget for each command."""
    if not (settings.recovery and scene):
        episode = reception.admit(instruction, task, seed)
        if settings.judge_completion and scene:
            _require_commands(scene.task(episode.task))
        return episode, ()
    subgoals = reception.plan(instruction, task)
    for subgoal in subgoals:
        _require_commands(subgoal.task)
    whole = scene.task_for([command for subgoal in subgoals for command in subgoal.task.commands])
    named = scene.segmented(whole.named) if settings.object_masks == "sam2" else whole.named
    budget = settings.budget * len(whole.commands)
    return Episode(unique_name(), instruction, whole.instruction, named, budget, seed), subgoals


def _require_commands(task: Task) -> None:
    if not task.commands:
        raise OgamError(f"to judge its completion, the scene must give the commands of {task.instruction!r}")
