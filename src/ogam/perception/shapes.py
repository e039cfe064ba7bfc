"""Where objects are in the world, from masks and depth. Metres, with z up."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ogam.arm import Pose
from ogam.perception.masks import FIRST_OBJECT, ROBOT, Masks

_FEWEST = 8  # points
_SLAB = 0.015  # the top of a thing, by which it is gripped and centred
_CELL = 0.005
_EDGE = 0.03  # a step in depth past which a pixel may belong to either side
_FURTHEST = 3.0
SMALL = 0.17  # no wider than this, a thing has one place for something to go


@dataclass(frozen=True)
class Shape:
    """The points of a thing that the camera sees."""

    points: np.ndarray

    @cached_property
    def bottom(self) -> float:
        return float(np.percentile(self.points[:, 2], 1))

    @cached_property
    def top(self) -> float:
        return float(np.percentile(self.points[:, 2], 99))

    @cached_property
    def lid(self) -> tuple[np.ndarray, float, float, float]:
        """The rectangle around the top: its centre, its length, its width, and the length's direction."""
        slab = self.points[self.points[:, 2] > self.top - _SLAB, :2]
        centre, (one, other), degrees = cv2.minAreaRect(slab.astype(np.float32))
        return np.array(centre), max(one, other), min(one, other), np.radians(degrees + 90 * (other > one))

    @cached_property
    def centre(self) -> np.ndarray:
        """The (x, y) of an upright thing's axis. The camera sees all of a top, but only one side."""
        return self.lid[0] if self.span < SMALL else np.median(self.points[:, :2], axis=0)

    @cached_property
    def span(self) -> float:
        return float(max(cv2.minAreaRect(self.points[:, :2].astype(np.float32))[1]))

    @cached_property
    def level(self) -> "Shape":
        """The largest level part, on which something could stand."""
        cells = np.unique(np.floor(self.points / [2 * _CELL, 2 * _CELL, _CELL]).astype(int), axis=0)
        heights, counts = np.unique(cells[:, 2], return_counts=True)
        return Shape(
            self.points[np.abs(self.points[:, 2] - (heights[counts.argmax()] + 0.5) * _CELL) < 0.012]
        )

    def depth_inside(self, place: np.ndarray) -> float:
        """How far an (x, y) lies inside the outline from above; negative outside."""
        hull = cv2.convexHull(self.points[:, :2].astype(np.float32))
        return float(cv2.pointPolygonTest(hull, (float(place[0]), float(place[1])), True))

    def roomiest(self, others: np.ndarray) -> np.ndarray:
        """The (x, y) that is furthest from the outline and from the points `others` that stand on it."""
        low, high = self.points[:, :2].min(axis=0), self.points[:, :2].max(axis=0)
        free = np.zeros(np.ceil((high - low) / _CELL).astype(int)[::-1] + 3, np.uint8)
        cv2.fillConvexPoly(free, cv2.convexHull(((self.points[:, :2] - low) / _CELL).astype(np.int32) + 1), 1)
        above = others[(others[:, 2] > self.top + 0.01) & (others[:, :2] >= low).all(1), :2]
        column, row = ((above[(above <= high).all(axis=1)] - low) / _CELL).astype(int).T + 1
        free[row, column] = 0
        room = cv2.distanceTransform(free, cv2.DIST_L2, 5)
        best = np.argwhere(room >= room.max() - 0.5)[:, ::-1]
        return low + (best[np.linalg.norm(best - best.mean(axis=0), axis=1).argmin()] - 0.5) * _CELL


@dataclass(frozen=True)
class View:
    """One moment of the scene camera. `depth` is along the optical axis, and 0 or NaN where unknown."""

    image: np.ndarray
    masks: Masks
    depth: np.ndarray
    intrinsics: np.ndarray
    camera: Pose

    def shape(self, name: str) -> Shape | None:
        """None if the object does not show."""
        points = self._points(self._pixels([name]))
        return Shape(points) if len(points) >= _FEWEST else None

    def surroundings(self, *excluded: str) -> np.ndarray:
        """All that the camera sees, known object or not, but the robot and the objects `excluded`."""
        left_out = np.isin(self.masks.labels, ROBOT) | self._pixels(excluded)
        return self._points(cv2.dilate(left_out.view(np.uint8), np.ones((5, 5))) == 0)

    def _pixels(self, names: Iterable[str]) -> np.ndarray:
        known = self.masks.names
        return np.isin(self.masks.labels, [FIRST_OBJECT + known.index(n) for n in names if n in known])

    @cached_property
    def _trusted(self) -> np.ndarray:
        """Masks and depth disagree by a pixel at an edge, where the depth is then that of the ground."""
        depth = np.nan_to_num(self.depth.astype(np.float32), posinf=0.0)
        nearest = cv2.erode(np.where(depth > 0, depth, np.float32(np.inf)), np.ones((3, 3)))
        return (depth > 0) & (depth < _FURTHEST) & (depth - nearest < _EDGE)

    def _points(self, pixels: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(pixels & self._trusted)
        rays = np.c_[columns, rows, np.ones(len(rows))] @ np.linalg.inv(self.intrinsics).T
        return self.camera.rotation.apply(rays * self.depth[rows, columns, None]) + self.camera.position
