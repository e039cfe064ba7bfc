"""Which object each camera pixel shows."""

from dataclasses import dataclass

import numpy as np

from ogam.errors import OgamError

BACKGROUND = 0
GRIPPER = 1
FIRST_OBJECT = 2
UPPER_ARM = 254  # up to the elbow. Drawn from kinematics, it may lie behind an object
ARM = 255
ROBOT = (GRIPPER, UPPER_ARM, ARM)


@dataclass(frozen=True)
class Masks:
    """A uint8 label image, in which `names[i]` has the label `FIRST_OBJECT + i`.

    One label per pixel means that the gripper and an object never share one. Attention on the
    arm counts as background.
    """

    labels: np.ndarray
    names: tuple[str, ...]
    stamp: int = 0

    def centre(self, label: int) -> tuple[float, float] | None:
        """The (x, y) of a label's pixels in the unit square, or None if it has none."""
        height, width = self.labels.shape
        rows, columns = np.divmod(np.flatnonzero(self.labels == label), width)
        return (columns.sum() / len(rows) / width, rows.sum() / len(rows) / height) if len(rows) else None

    def require(self, named: tuple[str, ...]) -> None:
        """Raises OgamError unless each of these objects shows."""
        showing = {
            name for label, name in enumerate(self.names, FIRST_OBJECT) if (self.labels == label).any()
        }
        if missing := [name for name in named if name not in showing]:
            raise OgamError(
                f"cannot see the {' or the '.join(missing)}; check `ogam doctor --picture FILE`,"
                " and give it other prompts, a box or a point in the scene file"
            )
