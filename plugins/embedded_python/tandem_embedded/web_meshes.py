"""A MuJoCo model's geoms as triangles."""

from collections import defaultdict
from typing import Any

import mujoco
import numpy as np
import trimesh

Colour = tuple[float, float, float, float]
Geom = mujoco.mjtGeom
MOST_FIELD_POINTS = 500_000


def height_field(model: Any, field: int) -> Any:
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    half_x, half_y, z_scale, _ = model.hfield_size[field]
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
    z = z_scale * model.hfield(field).data
    stride = int(np.ceil(np.sqrt(rows * columns / MOST_FIELD_POINTS)))
    points = np.stack([x, y, z], -1)[::stride, ::stride]
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return trimesh.Trimesh(points.reshape(-1, 3), faces, process=False)


def geom_mesh(model: Any, geom: int) -> Any:
    """In the geom's frame."""
    size, asset = model.geom_size[geom], model.geom_dataid[geom]
    match Geom(model.geom_type[geom]):
        case Geom.mjGEOM_SPHERE:
            return trimesh.creation.icosphere(2, size[0])
        case Geom.mjGEOM_ELLIPSOID:
            return trimesh.creation.icosphere(2).apply_scale(size)
        case Geom.mjGEOM_CAPSULE:
            return trimesh.creation.capsule(2 * size[1], size[0], (12, 12))
        case Geom.mjGEOM_CYLINDER:
            return trimesh.creation.cylinder(size[0], 2 * size[1], 24)
        case Geom.mjGEOM_BOX:
            return trimesh.creation.box(2 * size)
        case Geom.mjGEOM_HFIELD:
            return height_field(model, asset)
    vertices = model.mesh_vert[model.mesh_vertadr[asset] :][: model.mesh_vertnum[asset]]
    faces = model.mesh_face[model.mesh_faceadr[asset] :][: model.mesh_facenum[asset]]
    return trimesh.Trimesh(vertices, faces, process=False)


def geom_colour(model: Any, geom: int) -> Colour:
    """A texture counts as its mean."""
    material = model.geom_matid[geom]
    colour = np.array(model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom])
    texture = (
        model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB.value]
        if material >= 0
        else -1
    )
    if texture >= 0:
        colour[:3] *= model.tex(texture).data[..., :3].mean((0, 1)) / 255
    return tuple(colour.tolist())


def body_meshes(model: Any) -> dict[tuple[int, Colour], Any]:
    """By body and colour, in the body's frame. Planes are left out."""
    is_shown = model.geom_group <= 2
    # A model with nothing but collision shapes often has them in a hidden group.
    is_shown |= not is_shown[model.body_weldid[model.geom_bodyid] != 0].any()
    parts = defaultdict(list)
    for geom in np.flatnonzero(is_shown & (model.geom_type != Geom.mjGEOM_PLANE.value)):
        pose = trimesh.transformations.quaternion_matrix(model.geom_quat[geom])
        pose[:3, 3] = model.geom_pos[geom]
        mesh = geom_mesh(model, int(geom)).apply_transform(pose)
        parts[int(model.geom_bodyid[geom]), geom_colour(model, int(geom))].append(mesh)
    return {key: trimesh.util.concatenate(meshes) for key, meshes in parts.items()}
