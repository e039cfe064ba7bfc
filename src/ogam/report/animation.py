"""Episodes as a GIF: the attention overlay beside the readouts."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ogam.files import write_atomically
from ogam.monitor.profile import Profile
from ogam.monitor.streaming import Scored, replay, score_trace
from ogam.recording.bag_reader import Recorded
from ogam.report.charts import ALARM_COLOUR, Chart, readout_chart
from ogam.report.overlay import ROLE_COLOURS, draw_overlay

_PICTURE = 336  # pixels
_FINAL_PAUSE = 2500  # milliseconds
_INK, _GRID = (30, 30, 30), (225, 225, 225)


def save_animation(episodes: Sequence[Recorded], profile: Profile, path: Path) -> None:
    frames, durations = [], []
    longest = max(recorded.trace.duration for recorded in episodes)
    for recorded in episodes:
        # An octree keeps the thin coloured lines that the usual palette would merge.
        frames += [f.quantize(method=Image.Quantize.FASTOCTREE) for f in _frames(recorded, profile, longest)]
        durations += [*np.round(1000 * np.diff(recorded.trace.times)).tolist(), _FINAL_PAUSE]
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    write_atomically(path, gif.getvalue())


def _frames(recorded: Recorded, profile: Profile, longest: float) -> Iterator[Image.Image]:
    trace = recorded.trace
    scored, replayed = score_trace(profile, trace), replay(profile, trace)
    large, small = ImageFont.load_default(16), ImageFont.load_default(12)
    for time, (attention, roles) in zip(trace.times, recorded.queries, strict=True):
        stopped = replayed.stop_time is not None and time >= replayed.stop_time
        so_far = Scored(*(column[scored.times <= time] for column in scored))
        stop = replayed.stop_time if stopped else None
        chart = readout_chart(so_far, profile.model.readouts, profile.q, stop, 1.1 * longest)

        frame = Image.new("RGB", (_PICTURE + chart.width + 16, _PICTURE), "white")
        frame.paste(Image.fromarray(draw_overlay(attention, roles)).resize((_PICTURE, _PICTURE)))
        frame.paste(_draw_chart(chart, small), (_PICTURE + 8, 52))
        pen, left = ImageDraw.Draw(frame), _PICTURE + 14
        pen.text((left, 8), textwrap.shorten(f'"{trace.instruction}"', 58), _INK, large)
        _legend(pen, left, 32, list(ROLE_COLOURS.items()), small)
        _legend(pen, left, 246, [(line.label, line.colour) for line in chart.lines], small)
        if stopped:
            pen.rectangle((0, 0, _PICTURE - 1, _PICTURE - 1), outline=ALARM_COLOUR, width=5)
            caption = f"Stopped at {replayed.stop_time:.1f} s: {replayed.reason}"
        else:
            caption = trace.outcome.capitalize() if time == trace.duration else f"{time:.1f} s"
        pen.text((left, 270), textwrap.fill(caption, 56), ALARM_COLOUR if stopped else _INK, large)
        yield frame


def _draw_chart(chart: Chart, font: ImageFont.FreeTypeFont | ImageFont.ImageFont) -> Image.Image:
    image = Image.new("RGB", (chart.width, chart.height), "white")
    pen, (left, top, right, bottom) = ImageDraw.Draw(image), chart.box
    pen.text((left, 4), chart.title, _INK, font)
    for x, label in chart.ticks("x"):
        pen.text((x, bottom + 4), label, _INK, font, anchor="mt")
    for y, label in chart.ticks("y"):
        pen.line((left, y, right, y), _GRID)
        pen.text((left - 5, y), label, _INK, font, anchor="rm")
    pen.rectangle((left, top, right, bottom), outline=_GRID)
    for line in chart.lines:
        points = np.linspace(line.points[0], line.points[-1], 60) if line.dashed else line.points
        for start, end in list(pairwise(points.tolist()))[:: 2 if line.dashed else 1]:
            pen.line((*start, *end), line.colour, width=2)
    return image


def _legend(
    pen: ImageDraw.ImageDraw,
    x: float,
    y: float,
    entries: list[tuple[str, tuple[int, int, int]]],
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont,
) -> None:
    for label, colour in entries:
        pen.rectangle((x, y + 5, x + 10, y + 9), colour)
        pen.text((x + 14, y), label, _INK, font)
        x += 26 + pen.textlength(label, font)
