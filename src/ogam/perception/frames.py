"""Poses along fixed transforms."""

import numpy as np

from ogam.arm import Pose


class StaticFrames:
    """The tree that `/tf_static` describes."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, np.ndarray]] = {}

    def add(self, parent: str, child: str, pose: Pose) -> None:
        self._parents[child.lstrip("/")] = parent.lstrip("/"), pose.matrix()

    def pose(self, frame: str, reference: str) -> Pose | None:
        """Where `frame` is in `reference`, or None if fixed transforms do not connect them."""
        (root, placed), (other_root, origin) = self._from_root(frame), self._from_root(reference)
        return Pose.from_matrix(np.linalg.inv(origin) @ placed) if root == other_root else None

    def _from_root(self, frame: str) -> tuple[str, np.ndarray]:
        frame, matrix, visited = frame.lstrip("/"), np.eye(4), set()
        while frame in self._parents and frame not in visited:
            visited.add(frame)
            frame, step = self._parents[frame]
            matrix = step @ matrix
        return frame, matrix
