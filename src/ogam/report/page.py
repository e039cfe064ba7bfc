"""The evaluation as one self-contained HTML page."""

import base64
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from ogam.errors import OgamError
from ogam.evaluation.comparison import Judged, Standing
from ogam.evaluation.metrics import Metrics
from ogam.monitor.streaming import replay
from ogam.monitor.trace import MOTION_PREFIX, ROLES, Trace
from ogam.perception.images import encode_jpeg
from ogam.recording.assembly import PackedQueries
from ogam.recording.problems import Problem
from ogam.report import table
from ogam.report.charts import SERIES_COLOURS, Chart, readout_chart
from ogam.report.overlay import ROLE_COLOURS, draw_overlay
from ogam.report.templates import save_html

MOST_EPISODES = 1000  # at about 40 kB each
_ALPHAS = (0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2)
_FRAMES, _THUMBNAIL = 6, 144
# Mistakes come first, since they are what a reader looks for.
_KINDS = ("falsely stopped", "missed failure", "stopped failure", "success")


@dataclass
class _Frame:
    time: float
    jpeg: str
    state: str


@dataclass
class _Episode:
    trace: Trace
    kind: str
    stop: float | None
    reason: str
    charts: list[Chart]
    frames: list[_Frame] = field(default_factory=list)


def save_page(
    path: Path,
    method: str,
    results: dict[str, Metrics | str],
    curves: Sequence[Standing],
    problems: Sequence[Problem],
    recordings: Iterable[tuple[str, Path, PackedQueries]],
) -> None:
    """The episodes are shown as the first of `curves` judged them; `recordings` supplies their frames."""
    judged = sorted(curves[0].judged, key=lambda item: _KINDS.index(_kind(item)))
    episodes = {item.trace.id: _episode(item) for item in judged[:MOST_EPISODES]}
    for name, _, queries in recordings:
        if (
            (episode := episodes.get(name))
            and not episode.frames
            and len(queries) >= len(episode.trace.times)
        ):
            with suppress(OgamError):  # a damaged picture costs the episode only its frames
                episode.frames = _frames(episode.trace.times, queries, episode.stop)
    save_html(
        path,
        "page.html",
        title="OGAM evaluation",
        method=method,
        headings=table.HEADINGS,
        rows={name: r if isinstance(r, str) else table.cells(r) for name, r in results.items()},
        alpha_charts=[_alpha_chart(curves, succeeded) for succeeded in (False, True)],
        judge=curves[0].name,
        kinds=_KINDS,
        episodes=list(episodes.values()),
        left_out=len(judged) - len(episodes),
        problems=problems,
        role_colours=ROLE_COLOURS,
    )


def _stop(item: Judged) -> float | None:
    assert item.contender.profile is not None
    return item.scored.stop_time(item.contender.profile.q)


def _kind(item: Judged) -> str:
    if item.trace.succeeded:
        return "success" if _stop(item) is None else "falsely stopped"
    return "missed failure" if _stop(item) is None else "stopped failure"


def _episode(item: Judged) -> _Episode:
    trace, profile, stop = item.trace, item.contender.profile, _stop(item)
    assert profile is not None
    readouts = readout_chart(item.scored, profile.model.readouts, profile.q, stop, trace.duration)
    return _Episode(trace, _kind(item), stop, replay(profile, trace).reason, [_signal_chart(trace), readouts])


def _signal_chart(trace: Trace) -> Chart:
    seconds = 0.0, max(trace.duration, 1e-3)
    if ROLES[0] in trace.columns:
        channels = np.sqrt(trace.select(ROLES))
        chart = Chart("role channels (root of the share), over seconds", seconds, (0, 1))
        for role, channel in zip(ROLES, channels.T, strict=True):
            chart.add(role, ROLE_COLOURS[role], trace.times, channel)
        return chart
    chart = Chart("first motion signals, each scaled to its range, over seconds", seconds, (0, 1))
    for column, colour, values in zip(trace.columns, SERIES_COLOURS, trace.values.T, strict=False):
        scaled = (values - values.min()) / (np.ptp(values) or 1.0)
        chart.add(column.removeprefix(MOTION_PREFIX), colour, trace.times, scaled)
    return chart


def _alpha_chart(rows: Sequence[Standing], succeeded: bool) -> Chart:
    title = f"% of {'successes' if succeeded else 'failures'} stopped, over alpha in %"
    chart = Chart(title, (0, 100 * _ALPHAS[-1]), (0, 30 if succeeded else 100), height=230)
    for row, colour in zip(rows, SERIES_COLOURS, strict=False):
        points = []
        for alpha in _ALPHAS:
            try:
                stops = [stop is not None for trace, stop in row.stops(alpha) if trace.succeeded == succeeded]
            except OgamError:  # too few successes for so small an alpha
                continue
            if stops:
                points.append((100 * alpha, 100 * np.mean(stops)))
        if points:
            chart.add(row.name, colour, *np.transpose(points))
    if succeeded:
        chart.add("alpha", (60, 60, 60), np.array(chart.x_range), np.array(chart.x_range), dashed=True)
    return chart


def _frames(times: np.ndarray, queries: PackedQueries, stop: float | None) -> list[_Frame]:
    if stop is None:
        wanted = np.linspace(0, times[-1], _FRAMES)
    else:
        up_to_stop = min(_FRAMES - 2, int(np.sum(times <= stop)))
        after = np.linspace(stop, times[-1], _FRAMES - up_to_stop + 1)[1:]
        wanted = np.r_[np.linspace(0, stop, up_to_stop), after]
    frames = []
    for index in np.unique(np.abs(times - wanted[:, None]).argmin(axis=1)):
        picture = draw_overlay(*queries[index])
        shrink = _THUMBNAIL / max(picture.shape)
        small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        jpeg = encode_jpeg(small, quality=75)
        state = "" if stop is None or times[index] < stop else "stop" if times[index] == stop else "after"
        frames.append(_Frame(float(times[index]), base64.b64encode(jpeg).decode(), state))
    return frames
