"""Where the gripper and the arm are in the picture, from kinematics alone."""

import re
from itertools import product
from typing import Any

import cv2
import numpy as np
import pinocchio
from scipy.spatial import ConvexHull

from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.kinematics import Kinematics
from ogam.perception.masks import ARM, GRIPPER, UPPER_ARM, Masks

_ARM_LINK = re.compile(r".*link\d")
_NEAREST = 0.02  # metres in front of the camera
_OVERSAMPLING = 3  # OpenCV paints every pixel that an outline touches, which would fatten the fingers


class RobotMasker:
    """Draws the convex hull of each collision shape, far to near.

    Everything mounted on the flange is gripper, custom fingers included.
    """

    def __init__(self, urdf: str, kinematics: Kinematics) -> None:
        self._kinematics, model = kinematics, kinematics.model
        try:
            shapes = pinocchio.buildGeomFromUrdfString(model, urdf, pinocchio.COLLISION)
        except ValueError as error:
            raise OgamError(f"cannot load the URDF's collision meshes: {error}") from error
        self._parts: list[tuple[int, int, np.ndarray]] = []
        for shape in shapes.geometryObjects:
            link = model.frames[shape.parentFrame].name
            if link.endswith("_sc"):  # Franka's oversized self-collision capsules
                continue
            on_flange = shape.parentJoint >= kinematics.last_joint and not _ARM_LINK.fullmatch(link)
            points = _outline(shape.geometry) @ shape.placement.rotation.T + shape.placement.translation
            arm = ARM if shape.parentJoint > kinematics.last_joint - 3 else UPPER_ARM
            self._parts.append((shape.parentJoint, GRIPPER if on_flange else arm, points))
        if all(label != GRIPPER for _, label, _ in self._parts):
            raise OgamError("the URDF has no gripper with collision shapes")

    def masks(
        self,
        joints: np.ndarray,
        opening: float,
        camera: Pose,
        intrinsics: np.ndarray,
        shape: tuple[int, int],
        stamp: int = 0,
    ) -> Masks:
        robot = self._kinematics
        pinocchio.forwardKinematics(robot.model, robot.data, robot.configuration(joints, opening))
        projection = intrinsics @ (np.linalg.inv(camera.matrix()) @ robot.base.homogeneous)[:3]
        seen = []
        for joint, label, points in self._parts:
            to_image = projection @ robot.data.oMi[joint].homogeneous
            projected = points @ to_image[:, :3].T + to_image[:, 3]
            projected = projected[projected[:, 2] > _NEAREST]
            if len(projected) > 2:
                seen.append((projected[:, 2].mean(), label, projected[:, :2] / projected[:, 2:]))
        labels = np.zeros((shape[0] * _OVERSAMPLING, shape[1] * _OVERSAMPLING), np.uint8)
        middle = _OVERSAMPLING // 2
        for _, label, pixels in sorted(seen, key=lambda part: -part[0]):
            outline = cv2.convexHull(np.rint(pixels * _OVERSAMPLING + middle).astype(np.int32))
            cv2.fillConvexPoly(labels, outline, label)
        return Masks(labels[middle::_OVERSAMPLING, middle::_OVERSAMPLING].copy(), (), stamp)


def _outline(geometry: Any) -> np.ndarray:
    """Points whose convex hull is the shape's."""
    if hasattr(geometry, "vertices"):
        vertices = np.array(geometry.vertices())
        return vertices[ConvexHull(vertices, qhull_options="QJ").vertices]
    if hasattr(geometry, "halfSide"):
        return np.array(list(product((-1, 1), repeat=3))) * geometry.halfSide
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = geometry.radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    up = np.array([0.0, 0.0, 1.0])
    if hasattr(geometry, "halfLength"):
        return np.vstack([ring + geometry.halfLength * up, ring - geometry.halfLength * up])
    return np.vstack([ring * np.cos(a) + geometry.radius * np.sin(a) * up for a in np.linspace(-1.5, 1.5, 7)])
