"""Object masks against stock SAM 2 at 256 px, and what they cost the paper's rule in detection.

It records and segments what `out/` lacks, which takes about an hour on one core the first time.
"""

import time

import cv2
import numpy as np
import torch
from rows import Row, report

from ogam.config import load_settings
from ogam.evaluation.metrics import measure as measure_stops
from ogam.evaluation.statistics import bootstrap
from ogam.monitor.calibration import calibrate
from ogam.monitor.rule import configured_rule
from ogam.monitor.streaming import replay
from ogam.perception.masks import ARM, BACKGROUND, FIRST_OBJECT, GRIPPER, Masks
from ogam.perception.sam import Sam, as_mask
from ogam.perception.segmenter import Segmenter
from ogam.recording.bag_reader import Recorded
from ogam.recording.bag_writer import BagWriter
from ogam.recording.records import picture_of
from ogam.recording.sources import load_episodes, stream_episodes
from ogam.sim.description import PandaMasks
from ogam.sim.episode_sets import record_set
from ogam.sim.scenes import load_scene
from ogam.sim.segmenting import Resegmenter, records_of

SETTINGS = load_settings(
    "libero", {"masks": "sam2", "detector": "google/owlvit-base-patch32", "device": "cpu"}
)
SCENE = load_scene("libero_goal")


def stock(sam, places, images, robots):
    """transformers' own streaming loop: every object in every frame, with all its memory.

    The robot is cut out of its masks too.
    """
    session = sam.session(list(places.values()))
    for image, robot in zip(images, robots, strict=True):
        logits = sam.model(session, frame=sam.pixels(image)).pred_masks[:, 0]
        labels = np.zeros_like(robot.labels)
        masks = [as_mask(plane, image.shape) for plane in logits]
        for index in np.argsort([-mask.sum() for mask in masks]):
            labels[masks[index]] = FIRST_OBJECT + index
        labels[(robot.labels == GRIPPER) | (robot.labels == ARM)] = BACKGROUND
        yield Masks(labels, tuple(places))


def ours(segmenter, places, images, robots):
    yield segmenter.begin(images[0], robots[0], places)
    yield from map(segmenter.follow, images[1:], robots[1:])


def region(masks, name):
    """With its parts."""
    labels = [n for n, other in enumerate(masks.names, FIRST_OBJECT) if SCENE.segmented([other]) == (name,)]
    return np.isin(masks.labels, labels)


def overlaps(found, truth):
    """(IoU, whether it is moving) for each object in each frame in which it shows."""
    for name in SCENE.segmented(truth[0].names):
        true = [region(masks, name) for masks in truth]
        for index, masks in enumerate(found):
            now, before, mask = true[index], true[max(index - 1, 0)], region(masks, name)
            if now.any():
                # Being covered or uncovered is not moving, so only the background counts.
                left = before & (truth[index].labels == BACKGROUND)
                entered = now & (truth[max(index - 1, 0)].labels == BACKGROUND)
                yield (now & mask).sum() / (now | mask).sum(), (left | entered).sum() > 0.05 * now.sum()


def compare(segmenter, episodes, methods):
    """For each method, seconds a frame, and each episode's overlaps. Also seconds a detection."""
    panda, detections = PandaMasks(SETTINGS), []
    results = [([], []) for _ in methods]
    for recorded in episodes:
        images = [picture_of(attention) for attention, _ in recorded.queries]
        robots = [panda(attention.query.arm, roles.setup.camera, 0) for attention, roles in recorded.queries]
        began = time.process_time()
        places = segmenter.locate(images[0], robots[0])
        detections.append(time.process_time() - began)
        for method, (times, scores) in zip(methods, results, strict=True):
            found, began = [], time.process_time()
            for masks in method(places, images, robots):
                found.append(masks)
                times.append(time.process_time() - began)
                began = time.process_time()
            scores.append(np.array(list(overlaps(found, [roles.masks for _, roles in recorded.queries]))))
    return results, np.mean(detections)


def mean_iou(episodes, moving):
    sums = np.array([(part[:, 0].sum(), len(part)) for part in (e[e[:, 1] >= moving] for e in episodes)])
    return bootstrap(lambda rows: rows[:, 0].sum() / max(rows[:, 1].sum(), 1), sums)


def segmented(resegmenter, folder):
    """A copy of a set's bags with the segmenter's masks."""
    copy = folder.parents[1] / "sam2" / folder.parent.name / folder.name
    for bags in sorted(folder.iterdir()):
        if not (copy / bags.name).exists():
            with BagWriter(draft := copy.parents[1] / "unfinished" / str(time.time_ns())) as bag:
                for item in resegmenter.episodes(stream_episodes([bags])):
                    for record in records_of(item) if isinstance(item, Recorded) else ():
                        bag.write(record)
            copy.mkdir(parents=True, exist_ok=True)
            draft.rename(copy / bags.name)
    return copy


def detection(calibration, test, everyone):
    """An episode that the segmenter refused counts as stopped at once."""
    successes = [trace for trace in load_episodes(calibration).labelled().traces if trace.succeeded]
    profile = calibrate(successes, configured_rule("paper", successes, SETTINGS))
    stops = {trace.id: replay(profile, trace).stop_time for trace in load_episodes(test).traces}
    return measure_stops([(trace, stops.get(trace.id, 0.0)) for trace in everyone])


def photographs():
    """Cut-outs of scikit-image's photographs, one of which crosses a third."""
    from skimage import data

    from ogam.language.scene import Scene, SceneObject

    ground = cv2.resize(np.dstack([data.gravel()] * 3), (448, 336))
    things = {"cat": data.chelsea()[10:290, 90:370], "cup": data.coffee()[10:390, 90:470]}
    scene = Scene("photographs", (), tuple(SceneObject(name) for name in things))
    segmenter, disc = Segmenter(scene, SETTINGS), np.hypot(*np.indices((120, 120)) - 59.5) < 60
    robot, found, first = Masks(np.zeros(ground.shape[:2], np.uint8), ()), [], None
    for step in range(20):
        image, truth = ground.copy(), {}
        for (name, photo), (x, y) in zip(things.items(), [(20 + 14 * step, 30), (160, 190)], strict=True):
            truth[name] = np.zeros(ground.shape[:2], bool)
            truth[name][y : y + 120, x : x + 120] = disc
            image[truth[name]] = cv2.resize(photo, (120, 120), interpolation=cv2.INTER_AREA)[disc]
        masks = (segmenter.follow if step else segmenter.begin)(image, robot)
        first = first or masks
        for name, true in truth.items():
            pair = [m.labels == FIRST_OBJECT + (*m.names, name).index(name) for m in (masks, first)]
            found.append([(mask & true).sum() / (mask | true).sum() for mask in pair])
    return np.mean(found, axis=0)


def measure():
    calibration = record_set("calibration", seeds=80, kinds=("plain",)) / "plain"
    test = record_set("test", seeds=40)
    segmenter = Segmenter(SCENE, SETTINGS)
    plain = list(stream_episodes([test / "plain" / "20000"]))[:10]
    failure = next(item for item in stream_episodes([test / "reworded"]) if not item.trace.succeeded)
    plain_sam = Sam(SETTINGS.tracker, torch.device("cpu"), SETTINGS.tracker_size, fit_windows=False)
    methods = [lambda *inputs: ours(segmenter, *inputs), lambda *inputs: stock(plain_sam, *inputs)]
    ((times, scores), (stock_times, stock_scores)), detecting = compare(segmenter, [*plain, failure], methods)
    note = f"{len(times)} frames of {len(scores)} episodes, {torch.get_num_threads()} thread"
    yield Row("time a frame", np.mean(times), np.mean(stock_times), "s", note)
    yield Row("slowest frame", max(times), max(stock_times), "s", f"detection, for both: {detecting:.1f} s")
    for moving, name in enumerate(["all objects", "objects while they move"]):
        mine, theirs = mean_iou(scores, moving), mean_iou(stock_scores, moving)
        yield Row(
            f"1 - IoU, {name}", 1 - mine.value, 1 - theirs.value, "", f"{mine.percent()}; {theirs.percent()}"
        )

    kinds, resegmenter = sorted(test.iterdir()), Resegmenter(SETTINGS)
    everyone = load_episodes(kinds).labelled().traces
    mine = detection(
        [segmented(resegmenter, calibration)], [segmented(resegmenter, kind) for kind in kinds], everyone
    )
    true = detection([calibration], kinds, everyone)
    note = "; true masks: ".join(
        f"{m.detected}/{m.failures} {m.detection.percent()}, false stops {m.falsely_stopped}/{m.successes}"
        for m in (mine, true)
    )
    yield Row(
        "failures that the paper's rule misses", 1 - mine.detection.value, 1 - true.detection.value, "", note
    )
    followed, kept = photographs()
    yield Row("1 - IoU, photographs", 1 - followed, 1 - kept, "", "baseline: the first masks, kept")


if __name__ == "__main__":
    report(measure, __doc__)
