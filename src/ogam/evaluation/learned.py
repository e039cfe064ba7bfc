"""Comparison signals that are themselves fitted to episodes."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from ogam.errors import OgamError
from ogam.monitor.trace import ROLES, Trace
from ogam.text import task_key

Signal = Callable[[Trace], np.ndarray]
_RIDGE = 1e-2
_NEWTON_STEPS = 12


def role_distance(traces: Sequence[Trace]) -> Signal:
    """Each query's Mahalanobis distance from the role vectors of its task's successes."""
    vectors = defaultdict(list)
    for trace in traces:
        if trace.succeeded:
            for key in (task_key(trace.task), ""):
                vectors[key].append(np.sqrt(trace.select(ROLES)))
    fits = {}
    for key, parts in vectors.items():
        rows = np.concatenate(parts)
        fits[key] = (rows.mean(axis=0), np.linalg.inv(np.cov(rows.T, ddof=0) + 1e-6 * np.eye(len(ROLES))))

    def distance(trace: Trace) -> np.ndarray:
        mean, precision = fits.get(task_key(trace.task), fits[""])
        offsets = np.sqrt(trace.select(ROLES)) - mean
        return np.sqrt(((offsets @ precision) * offsets).sum(axis=1))

    return distance


def failure_probe(traces: Sequence[Trace], columns: Sequence[str]) -> Signal:
    """Logistic regression from one query's hidden state to its episode's outcome, as log-odds."""
    if all(trace.succeeded for trace in traces):
        raise OgamError("the probe needs failures to learn from")
    states = np.concatenate([trace.select(columns) for trace in traces])
    failed = np.concatenate([np.full(len(trace.times), not trace.succeeded) for trace in traces])
    mean, unit = states.mean(axis=0), states.std(axis=0) + 1e-9

    def features(rows: np.ndarray) -> np.ndarray:
        return np.c_[(rows - mean) / unit, np.ones(len(rows))]

    inputs, weights = features(states), np.zeros(len(columns) + 1)
    for _ in range(_NEWTON_STEPS):
        belief = expit(inputs @ weights)
        gradient = inputs.T @ (belief - failed) / len(inputs) + _RIDGE * weights
        curvature = (inputs.T * belief * (1 - belief)) @ inputs / len(inputs)
        weights -= np.linalg.solve(curvature + _RIDGE * np.eye(len(weights)), gradient)
    return lambda trace: np.asarray(features(trace.select(columns)) @ weights)
