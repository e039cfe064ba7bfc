"""The simulated scene camera: pictures, true masks and calibration."""

import atexit
import weakref
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ogam.arm import Pose
from ogam.perception.masks import ARM, BACKGROUND, FIRST_OBJECT, GRIPPER, Masks
from ogam.perception.shapes import View
from ogam.sim.description import IMAGE_SIZE, intrinsics

_CAMERA, _WRIST_CAMERA = "agentview", "robot0_eye_in_hand"
_ROBOT_BODIES = {"robot0_base": ARM, "gripper0_right_gripper": GRIPPER}
_THINNING_CELL = 0.008  # metres: about two pixels
_THIN_ABOVE = 3500  # faces


class SceneCamera:
    """Renders LIBERO's agent view, upright.

    `fast` drops reflections and multisampling and thins the visual meshes. Physics uses none of them.
    """

    def __init__(self, model: Any, data: Any, bodies: dict[str, str], fast: bool) -> None:
        self._model, self._data = model, data
        self._names = tuple(bodies.values())
        self._geom_labels = _geom_labels(model, list(bodies))
        if fast:
            model.vis.quality.offsamples = 0
            model.mat_reflectance[:] = 0
            _thin_visual_meshes(model)
        self._renderer = mujoco.Renderer(model, IMAGE_SIZE, IMAGE_SIZE, max_geom=1000)
        # Left to the garbage collector, it would be freed after EGL has gone.
        self.close = weakref.finalize(self, _free, self._renderer)
        atexit.register(self.close)
        self._picture, self._labels = mujoco.MjvOption(), mujoco.MjvOption()
        self._picture.geomgroup[0] = self._labels.geomgroup[0] = 0  # collision shapes
        self._labels.sitegroup[:] = 0  # invisible goal regions would cover the objects

    def image(self, wrist: bool = False) -> np.ndarray:
        """An RGB picture."""
        self._renderer.disable_segmentation_rendering()
        self._renderer.update_scene(self._data, _WRIST_CAMERA if wrist else _CAMERA, self._picture)
        return self._renderer.render()

    def view(self, image: np.ndarray, masks: Masks) -> View:
        return View(image, masks, self.depth(), self.intrinsics(), self.pose())

    def depth(self) -> np.ndarray:
        """Metres along the optical axis."""
        self._renderer.enable_depth_rendering()
        self._renderer.update_scene(self._data, _CAMERA, self._labels)
        depth = self._renderer.render()
        self._renderer.disable_depth_rendering()
        return depth

    def masks(self, stamp: int = 0) -> Masks:
        self._renderer.enable_segmentation_rendering()
        self._renderer.update_scene(self._data, _CAMERA, self._labels)
        return Masks(self._geom_labels[self._renderer.render()[..., 0]], self._names, stamp)

    def intrinsics(self) -> np.ndarray:
        """The 3 x 3 camera matrix."""
        return intrinsics(self._model.camera(_CAMERA).fovy[0])

    def pose(self) -> Pose:
        """The optical frame: x right, y down, z forward."""
        camera = self._data.camera(_CAMERA)
        axes = camera.xmat.reshape(3, 3) * [1, -1, -1]
        return Pose(camera.xpos.copy(), Rotation.from_matrix(axes).as_quat())


def _free(renderer: Any) -> None:
    """MuJoCo frees its buffers in whichever GL context is current, which may be another camera's."""
    renderer._gl_context.make_current()
    renderer.close()


def _geom_labels(model: Any, bodies: list[str]) -> np.ndarray:
    starts = {body: FIRST_OBJECT + index for index, body in enumerate(bodies)} | _ROBOT_BODIES
    labels = np.full(model.nbody, BACKGROUND, np.uint8)
    for body in range(1, model.nbody):  # parents come before their children
        labels[body] = starts.get(model.body(body).name, labels[model.body_parentid[body]])
    return np.append(labels[model.geom_bodyid], np.uint8(BACKGROUND))  # the sky is geom -1


def _thin_visual_meshes(model: Any) -> None:
    """Merge nearby vertices in place. Faces keep their own normals and texture coordinates."""
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    physical = model.geom_dataid[collides & (model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)]
    for mesh in np.setdiff1d(np.flatnonzero(model.mesh_facenum > _THIN_ABOVE), physical):
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        cells = np.floor(vertices / _THINNING_CELL).astype(int)
        _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        span = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
        faces = model.mesh_face[span]
        faces[:] = first[cell.ravel()][faces]
        kept = np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1))
        for table in (model.mesh_face, model.mesh_facenormal, model.mesh_facetexcoord):
            table[span][: len(kept)] = table[span][kept]
        model.mesh_facenum[mesh] = len(kept)
