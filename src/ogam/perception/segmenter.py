"""Finds a scene's objects at the start of an episode, and follows them from there."""

import numpy as np
import torch

from ogam.devices import chosen_device
from ogam.errors import OgamError
from ogam.language.scene import Scene
from ogam.perception import boxes
from ogam.perception.detector import Detector
from ogam.perception.masks import BACKGROUND, Masks
from ogam.perception.sam import Follower, Sam
from ogam.perception.tracking import Tracker
from ogam.settings import Settings


class Segmenter:
    def __init__(self, scene: Scene, settings: Settings) -> None:
        things = [thing for thing in scene.objects if thing.has_own_mask]
        if not things:
            raise OgamError(f"the scene {scene.name} has no objects to segment")
        self._given = {t.name: np.array(t.box or t.point) for t in things if t.box or t.point}
        self._prompts = {t.name: t.prompts or (f"a {t.name}",) for t in things if t.name not in self._given}
        device = chosen_device(settings.device)
        torch.set_num_threads(settings.segmenter_threads)
        self.sam = Sam(settings.tracker, device, settings.tracker_size)
        self._tracker: Tracker | None = None
        if self._prompts:
            self._detector = Detector(settings.detector, device, settings.detector_threshold)
            for prompts in self._prompts.values():
                for prompt in prompts:
                    self._detector.check(prompt)

    def locate(self, image: np.ndarray, robot: Masks) -> dict[str, np.ndarray]:
        """A box or a point for each object that is found."""
        if not self._prompts:
            return dict(self._given)
        found, scores = self._detector(image, [p for prompts in self._prompts.values() for p in prompts])
        ends = np.cumsum([len(prompts) for prompts in self._prompts.values()])
        means = np.stack([part.mean(axis=1) for part in np.split(scores, ends[:-1], axis=1)], axis=1)
        taken = np.reshape([box for box in self._given.values() if len(box) == 4], (-1, 4))
        chosen = boxes.assign(found, means, self._detector.threshold, robot.labels != BACKGROUND, taken)
        return self._given | {name: chosen[i] for i, name in enumerate(self._prompts) if i in chosen}

    def begin(self, image: np.ndarray, robot: Masks, places: dict[str, np.ndarray] | None = None) -> Masks:
        """Forget the last episode. `places` are from `locate`, which is called if there are none."""
        places = self.locate(image, robot) if places is None else places
        looks = {name: Follower(self.sam, place).look for name, place in places.items()}
        self._tracker = Tracker(self.sam.encode, looks)
        return self.follow(image, robot)

    def follow(self, image: np.ndarray, robot: Masks) -> Masks:
        """The masks of the next picture. Until `begin`, only the robot's."""
        return self._tracker(image, robot) if self._tracker else robot
