"""The default rule: how unlike any success the present moment is, and how late the episode runs.

`docs/method.md` gives the reasoning. The constants were chosen once, on tuning episodes.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from ogam.errors import OgamError
from ogam.monitor.features import MEMORIES, Features, fit_knots
from ogam.monitor.neighbours import nearest
from ogam.monitor.rule import NO_SPREAD, Arrays, Departure, Rule, TaskCourses

_MOST_REFERENCES = 40  # a task; with _MOST_POINTS, this keeps calibration linear in episodes
_MOST_POINTS = 64  # a reference
_UNIT_QUANTILE = 0.9


class _Task:
    """One task's references as points in feature space, each with its phase from 0 to 1."""

    def __init__(self, rule: Rule, points: np.ndarray, sizes: np.ndarray, phases: np.ndarray) -> None:
        self.points, self.phases = points, phases
        self.bounds = len(MEMORIES) * np.array([0, *(span.stop for span in rule.spans.values())])
        self._starts = np.concatenate([[0], np.cumsum(sizes)])
        self._by_dimension = np.ascontiguousarray(points.T)

    def look_up(self, features: np.ndarray, left_out: int) -> tuple[np.ndarray, np.ndarray]:
        """Each group's distance, and the leading group's neighbours."""
        return nearest(self._by_dimension, self._starts, self.bounds, features, left_out)


class DefaultModel:
    """The last group leads: it says how far along the episode is. That is motion, where there is any."""

    def __init__(self, rule: Rule, arrays: Arrays) -> None:
        self.rule, self.arrays = rule, arrays
        self.readouts = (*rule.groups, "lateness")
        self.tasks = [
            _Task(rule, arrays[f"points{n}"], arrays[f"sizes{n}"], arrays[f"phases{n}"])
            for n in range(len(arrays["usual_lengths"]) - 1)
        ]

    @classmethod
    def fit(cls, rule: Rule, tasks: Sequence[TaskCourses]) -> tuple["DefaultModel", np.ndarray]:
        """The model, and each success's score against the references other than itself."""
        arrays = {
            "knots": fit_knots([course for task in tasks for course in task.courses], rule.columns),
            "usual_lengths": _usual_lengths(tasks),
            "centres": np.zeros(len(rule.groups) + 1),
            "units": np.ones(len(rule.groups) + 1),
        }
        chosen = [_choose_references(task) for task in tasks]
        for number, (task, indices) in enumerate(zip(tasks, chosen, strict=True)):
            references = [task.courses[index] for index in indices]
            parts = _as_points(references, arrays["knots"], arrays["usual_lengths"][number])
            arrays |= {f"{name}{number}": part for name, part in parts.items()}
        model = cls(rule, arrays)

        rows = []
        for number, (task, indices) in enumerate(zip(tasks, chosen, strict=True)):
            slots = {index: slot for slot, index in enumerate(indices)}
            for index, course in enumerate(task.courses[task.marked :], start=task.marked):
                if len(indices) > 1:  # a lone success has nothing to be compared with
                    scorer = _Scorer(model, number, left_out=slots.get(index, -1))
                    rows.append(scorer.extend(course)[0].max(axis=0))
        if not rows:
            return model, np.empty(0)
        peaks = np.array(rows)
        if np.median(peaks[:, :-1], axis=0).max() < 1e-6:
            raise OgamError(NO_SPREAD)
        # Each readout is measured from its median peak, in steps to its 90th percentile.
        centres, high = np.quantile(peaks, [0.5, _UNIT_QUANTILE], axis=0)
        units = np.maximum(high - centres, np.maximum(0.05 * centres, 1e-3))
        arrays["centres"], arrays["units"] = centres, units
        return model, ((peaks - centres) / units).max(axis=1)

    def scorer(self, task: int | None, borrowed: bool = False) -> "_Scorer":
        return _Scorer(self, task, borrowed)


class _Scorer:
    """Without references an episode can still be late, and borrowed ones still fit its attention."""

    def __init__(
        self, model: DefaultModel, task: int | None, borrowed: bool = False, left_out: int = -1
    ) -> None:
        self._model, self._left_out = model, left_out
        self._task = None if task is None else model.tasks[task]
        self._usual_length = float(model.arrays["usual_lengths"][-1 if task is None else task])
        self._features = Features(model.arrays["knots"], self._usual_length)
        self._judged = np.array([group == "attention" or not borrowed for group in model.rule.groups])
        self._phases = self._task.phases if self._task and not borrowed else np.empty(0)
        self._seen = 0

    def extend(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self._task:
            self._latest = self._features.extend(samples)
            distances, self._neighbours = self._task.look_up(self._latest, self._left_out)
        else:
            distances = np.zeros((len(samples), len(self._judged)))
            self._neighbours = np.empty((len(samples), 0), np.int64)
        lateness = _lateness(self._phases, self._neighbours, self._seen, self._usual_length)
        self._seen += len(samples)
        arrays = self._model.arrays
        self._excess, scores = _excess(distances, self._judged, lateness, arrays["centres"], arrays["units"])
        return self._excess, scores

    def departures(self, q: float) -> list[Departure]:
        excess = self._excess[-1]
        blamed = [int(excess.argmax())]
        if self._model.readouts[0] == "attention" and blamed != [0] and excess[0] > 1:
            blamed.append(0)  # above nine in ten successes, so worth telling
        return [self._departure(index) for index in blamed]

    def _departure(self, index: int) -> Departure:
        groups = list(self._model.rule.groups)
        if index == len(groups) or self._task is None:
            return Departure("late")
        # The leading group's neighbours are the successes "at this stage".
        span, neighbours = slice(*self._task.bounds[index : index + 2]), self._neighbours[-1]
        change = self._latest[-1, span] - self._task.points[neighbours, span].mean(axis=0)
        # Squashed, so that one channel far out of its range does not hide the others.
        return Departure("off course", groups[index], np.tanh(change.reshape(-1, len(MEMORIES)).sum(axis=1)))


@njit(cache=True)
def _lateness(phases: np.ndarray, neighbours: np.ndarray, seen: int, usual_length: float) -> np.ndarray:
    """The predicted duration over the usual one. Without `phases`, only the time that has passed tells."""
    lateness = np.empty(len(neighbours))
    for i, own in enumerate(neighbours):
        elapsed = (seen + i + 1) / usual_length
        lateness[i] = elapsed + 1 - phases[own].sum() / len(own) if len(phases) else max(elapsed, 1.0)
    return lateness


@njit(cache=True, error_model="numpy")
def _excess(
    distances: np.ndarray, judged: np.ndarray, lateness: np.ndarray, centres: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each readout in its units, and the largest of them."""
    excess, scores = np.empty((len(lateness), len(centres))), np.empty(len(lateness))
    for i in range(len(lateness)):
        for index in range(len(centres)):
            readout = lateness[i] if index == len(judged) else distances[i, index] * judged[index]
            excess[i, index] = (readout - centres[index]) / units[index]
        scores[i] = excess[i].max()
    return excess, scores


def _usual_lengths(tasks: Sequence[TaskCourses]) -> np.ndarray:
    """Each task's median length in samples, then that of all, which steadies a task with few successes."""
    lengths = [[len(course) for course in task.courses] for task in tasks]
    overall = float(np.median(np.concatenate(lengths)))
    return np.array([(np.median(own) * len(own) + overall) / (len(own) + 1) for own in lengths] + [overall])


def _choose_references(task: TaskCourses) -> list[int]:
    """The marked ones, then successes spread evenly over the recording."""
    marked = list(range(min(task.marked, _MOST_REFERENCES)))
    room = min(_MOST_REFERENCES - len(marked), len(task.courses) - task.marked)
    others = np.linspace(task.marked, len(task.courses) - 1, room).round()
    return marked + [int(index) for index in others]


def _as_points(references: list[np.ndarray], knots: np.ndarray, usual_length: float) -> Arrays:
    points, phases = [], []
    for course in references:
        kept = np.linspace(0, len(course) - 1, min(len(course), _MOST_POINTS)).round().astype(int)
        points.append(Features(knots, usual_length).extend(course)[kept])
        phases.append((kept + 1) / len(course))
    sizes = np.array([len(part) for part in points])
    return {"points": np.concatenate(points), "sizes": sizes, "phases": np.concatenate(phases)}
