"""The paper's rule: one reference a task, two readouts a group, and a band that must stay exceeded."""

import math
from collections.abc import Sequence

import numpy as np

from ogam.errors import OgamError
from ogam.monitor.alignment import Aligner, distances
from ogam.monitor.band import SPREAD_FLOOR, Band, sustained
from ogam.monitor.grid import SAME_TIME
from ogam.monitor.rule import NO_SPREAD, Arrays, Departure, Rule, TaskCourses
from ogam.monitor.trace import ROLES

_MEDOID_AMONG = 50


class PaperModel:
    def __init__(self, rule: Rule, arrays: Arrays) -> None:
        self.rule, self.arrays = rule, arrays
        self.readouts = tuple(f"{group} {measure}" for group in rule.groups for measure in rule.measures)
        self.references = np.split(arrays["references"], np.cumsum(arrays["lengths"])[:-1])

    @classmethod
    def fit(cls, rule: Rule, tasks: Sequence[TaskCourses]) -> tuple["PaperModel", np.ndarray]:
        """The model, and each success's score from a fit without it."""
        units = _units(rule, [course for task in tasks for course in task.courses])
        references, readouts = [], []
        for task in tasks:
            courses = [course / units for course in task.courses]
            chosen = 0 if task.marked else _medoid(courses[:_MEDOID_AMONG])
            references.append(courses.pop(chosen))
            successes = courses[max(task.marked - 1, 0) :]
            readouts.append([_Readouts(rule, references[-1]).extend(course) for course in successes])
        if all(len(task) < 2 for task in readouts):
            return cls._of(rule, units, references, Band([[np.zeros((1, 1))]])), np.empty(0)
        band = Band(readouts)
        scores = np.array(
            [
                _Window(rule, readout.shape[1]).extend(band.held_out_excess(task, readout)).max()
                for task, successes in enumerate(readouts)
                for readout in successes
                if len(successes) > 1
            ]
        )
        if np.isinf(scores).mean() > 0.5:
            raise OgamError(
                f"{np.isinf(scores).sum()} of {len(scores)} successes end before the first window does,"
                f" at {rule.burn_in + rule.sustain:g} s, so the threshold would collapse;"
                " shorten --burn-in and --sustain"
            )
        if band.spread.max() <= SPREAD_FLOOR:
            raise OgamError(NO_SPREAD)
        return cls._of(rule, units, references, band), scores

    @classmethod
    def _of(cls, rule: Rule, units: np.ndarray, references: list[np.ndarray], band: Band) -> "PaperModel":
        arrays = {
            "units": units,
            "references": np.concatenate(references),
            "lengths": np.array([len(reference) for reference in references]),
            "means": band.means,
            "spread": band.spread,
        }
        return cls(rule, arrays)

    def scorer(self, task: int | None, borrowed: bool = False) -> "_PaperScorer | Silent":
        return Silent(len(self.readouts)) if task is None else _PaperScorer(self, task, borrowed)


class Silent:
    """The paper's rule has nothing to say about a task without a reference."""

    def __init__(self, readouts: int) -> None:
        self._readouts = readouts

    def extend(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((len(samples), self._readouts)), np.full(len(samples), -np.inf)

    def departures(self, q: float) -> list[Departure]:
        return []


class _PaperScorer:
    def __init__(self, model: PaperModel, task: int, borrowed: bool) -> None:
        self._rule = model.rule
        self._units, self._spread = model.arrays["units"], model.arrays["spread"]
        self._mean = model.arrays["means"][task]
        self._readouts = _Readouts(model.rule, model.references[task])
        self._window = _Window(model.rule, len(model.readouts))
        # Roles mean the same in another task; where the hand goes does not.
        self._applies = np.array([not borrowed or name.startswith("attention") for name in model.readouts])

    def extend(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at = np.arange(self._window.seen, self._window.seen + len(samples))
        readouts = self._readouts.extend(samples / self._units)
        # Past the longest success, mean and spread keep their last values.
        mean, spread = self._mean.take(at, 0, mode="clip"), self._spread.take(at, 0, mode="clip")
        excess = (readouts - mean) / spread * self._applies
        return excess, self._window.extend(excess)

    def departures(self, q: float) -> list[Departure]:
        # Leaving the course also fails to complete it, and says more.
        levels = self._window.recent.min(axis=0).reshape(len(self._rule.groups), -1)
        off_course = levels[:, [measure != "completion" for measure in self._rule.measures]]
        groups = [
            group for group, kept in zip(self._rule.groups, off_course, strict=True) if (kept > q).any()
        ]
        return [Departure("off course", g, self._readouts.change(g)) for g in groups] or [Departure("late")]


class _Readouts:
    """Every measure of every group, against one task's reference."""

    def __init__(self, rule: Rule, reference: np.ndarray) -> None:
        self._rule = rule
        self._aligners = {group: Aligner(reference[:, span]) for group, span in rule.spans.items()}
        self._unwarped = dict.fromkeys(rule.groups, 0.0)
        self._latest = np.empty(0)
        self._seen = 0

    def extend(self, samples: np.ndarray) -> np.ndarray:
        measures = self._rule.measures
        readouts = np.empty((len(samples), len(self._aligners) * len(measures)))
        for index, (group, span) in enumerate(self._rule.spans.items()):
            course = np.ascontiguousarray(samples[:, span])
            aligned = self._aligners[group].extend(course)
            for column, measure in enumerate(measures, start=index * len(measures)):
                if measure == "level":
                    readouts[:, column] = course[:, 0]
                elif measure == "unwarped":
                    readouts[:, column] = self._mean_cost_by_index(group, course)
                else:
                    readouts[:, column] = aligned[:, 0 if measure == "track" else 1]
        self._latest, self._seen = samples[-1], self._seen + len(samples)
        return readouts

    def change(self, group: str) -> np.ndarray:
        """The latest sample, less the reference where the on-track readout has it."""
        aligner = self._aligners[group]
        return self._latest[self._rule.spans[group]] - aligner.reference[aligner.prefix_costs().argmin()]

    def _mean_cost_by_index(self, group: str, course: np.ndarray) -> np.ndarray:
        at = np.arange(self._seen, self._seen + len(course))
        costs = np.abs(course - self._aligners[group].reference.take(at, 0, mode="clip")).sum(axis=1)
        totals = np.cumsum(np.append(self._unwarped[group], costs))
        self._unwarped[group] = totals[-1]
        return totals[1:] / (at + 1)


class _Window:
    """The samples in (t - sustain, t], first complete at burn-in plus sustain."""

    def __init__(self, rule: Rule, readouts: int) -> None:
        self.recent = np.zeros((max(1, math.ceil((rule.sustain - SAME_TIME) / rule.dt)), readouts))
        self.seen = 0
        self._first = math.ceil((rule.burn_in + rule.sustain - SAME_TIME) / rule.dt)

    def extend(self, excess: np.ndarray) -> np.ndarray:
        scores: np.ndarray = sustained(self.recent, self.seen, self._first, excess)
        self.seen += len(excess)
        return scores


def _units(rule: Rule, courses: list[np.ndarray]) -> np.ndarray:
    """Shares are comparable as they are. Other signals are measured in their standard deviations."""
    deviations = np.concatenate(courses).std(axis=0)
    return np.where(np.isin(rule.columns, ROLES) | (deviations < 1e-12), 1.0, deviations)


def _medoid(courses: list[np.ndarray]) -> int:
    totals = distances(courses).sum(axis=1)
    return int(np.argmax(totals <= totals.min() * (1 + 1e-12)))  # the earliest wins a tie
