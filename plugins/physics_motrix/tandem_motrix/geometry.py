"""The geometry and the friction rules of a model, as TandemModelInfo states them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import mjcf
from .abi import Geom, Object
from .engine import motrixsim
from .kinematics import Kinematics
from .model import Model, decimal

# Rows, columns, half_x, half_y, z_scale and elevation.
HeightField = tuple[int, int, float, float, float, NDArray[np.float32]]
NO_HEIGHT_FIELD: HeightField = (0, 0, 0, 0, 0, np.zeros(0, np.float32))


def geom_type(geom: Any) -> int:
    shapes = motrixsim.Shape
    types = {
        str(shapes.InfinitePlane): Geom.PLANE,
        str(shapes.Plane): Geom.PLANE,
        str(shapes.HField): Geom.HEIGHT_FIELD,
        str(shapes.Sphere): Geom.SPHERE,
        str(shapes.Capsule): Geom.CAPSULE,
        str(shapes.Ellipsoid): Geom.ELLIPSOID,
        str(shapes.Cylinder): Geom.CYLINDER,
        str(shapes.Cuboid): Geom.BOX,
        str(shapes.Mesh): Geom.MESH,
        str(shapes.Sdf): Geom.SDF,
    }
    return int(types[str(geom.shape)])


def raw_heights(field: Any, source: Any) -> Any:
    """The source's values where they can be read, since the engine's are scaled and rounded."""
    if source.variant == "buffer":
        return source.value["hfield"]
    path = Path(source.value["path"])
    # MuJoCo's binary format: the rows and columns as int32, then the heights.
    if path.is_file() and path.stat().st_size == 8 + 4 * field.nrow * field.ncol:
        values = np.fromfile(path, np.float32)
        if values[:2].view(np.int32).tolist() == [field.nrow, field.ncol]:
            return values[2:]
    return np.nan_to_num(field.height_matrix)


def height_field(world: Any, field: Any) -> HeightField:
    if field is None:
        return NO_HEIGHT_FIELD
    asset = world.assets.hfields[field.name]
    heights = np.asarray(raw_heights(field, asset.source_type), np.float32).ravel()
    elevation = (heights - heights.min()) / (np.ptp(heights) or np.float32(1))
    half_x, half_y = map(decimal, asset.size)
    return field.nrow, field.ncol, half_x, half_y, decimal(asset.height_scale), elevation


class Geometry:
    def __init__(self, model: Model) -> None:
        self.model = model
        world, built = model.world, model.built
        geoms = built.geoms
        home = Kinematics(model, model.home_qpos)
        poses = [home.frame(Object.GEOM, index) for index in range(len(geoms))]
        self.geom_type = [*map(geom_type, geoms)]
        self.geom_pose = [x for pose in poses for x in (*pose.position, *pose.rotation().flat)]
        self.geom_height_field = [height_field(world, geom.hfield) for geom in geoms]
        # The masks are unsigned here, and int32 in the ABI.
        masks = np.array([(geom.collision_group, geom.collision_affinity) for geom in geoms])
        self.geom_contype, self.geom_conaffinity = masks.reshape(-1, 2).T.astype(np.int32).tolist()
        self.body_weld = [*map(self._weld_root, range(len(model.bodies)))]
        self.body_mass = [0.0, *(decimal(link.mass) for link in built.links)]
        self.gravity_disabled = bool(built.options.disable_gravity)
        numerics = mjcf.read_numerics(model.path)
        self.numerics, self.numeric_values = [*numerics], [*numerics.values()]

        by_name = {geom.name: geom for geom in mjcf.geoms_of(world)}
        editable = [by_name[geom.name] for geom in geoms]
        self.geom_friction = [decimal(value) for geom in geoms for value in geom.friction]
        self.geom_priority = [geom.priority for geom in editable]
        self.geom_condim = [geom.physics_material.condim for geom in editable]
        self.pair_condim = [pair.condim for pair in world.contact_pairs.pairs]

    def _weld_root(self, body: int) -> int:
        model = self.model
        while body != 0 and body not in model.joint_body:
            if model.body_parent[body] == 0 and model.built.links[body - 1].body.is_mocap:
                break
            body = model.body_parent[body]
        return body

    def frame_pose(self, qpos: Sequence[float], kind: int, index: int) -> list[float]:
        position, quaternion = Kinematics(self.model, qpos).frame(kind, index)
        return [*position, *quaternion]
