"""Times Tandem's ray sensors beside mj_multiRay, on one thread, and compares their distances."""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import mujoco
import numpy as np
from common import GO2, table
from numpy.typing import NDArray

import tandem

ENVS, ROUNDS, STEPS, LEAST_RATIO = 32, 5, 4, 10
ROWS, COLUMNS, RANGE = 48, 64, 10
Rays = NDArray[np.float64]


def lidar() -> tuple[dict[str, Any], Rays]:
    elevations = np.radians(np.linspace(-45, 15, ROWS))
    azimuths = 2 * np.pi * (np.arange(COLUMNS) + 0.5) / COLUMNS - np.pi
    e, a = np.meshgrid(elevations, azimuths, indexing="ij")
    rays = np.stack([np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)], -1)
    return {"term": "lidar", "rays": [ROWS, COLUMNS], "elevation_degrees": [-45, 15]}, rays


def camera() -> tuple[dict[str, Any], Rays]:
    """Each ray's x is 1, so that MuJoCo's distances are depths."""
    up, left = ((np.arange(n)[::-1] - (n - 1) / 2) * 2 / ROWS for n in (ROWS, COLUMNS))
    z, y = np.meshgrid(up, left, indexing="ij")
    rays = np.stack([np.ones_like(y), y, z], -1)
    return {"term": "depth_camera", "pixels": [ROWS, COLUMNS], "vertical_degrees": 90}, rays


def write_scene(kind: str, file: Path) -> None:
    """The Go2 on a plane, among 200 solids of every type, or on a height field."""
    rng = np.random.default_rng(0)
    spec = mujoco.MjSpec.from_file(str(GO2))
    drawn = {"contype": 0, "conaffinity": 0}
    if kind == "solids":
        spec.add_mesh(name="rock", uservert=rng.normal(0, 0.15, 300))
        types = ["SPHERE", "CAPSULE", "ELLIPSOID", "CYLINDER", "BOX", "MESH"]
        for i in range(200):
            shape = {"meshname": "rock"} if i % 6 == 5 else {"size": rng.uniform(0.1, 0.3, 3)}
            geom_type = getattr(mujoco.mjtGeom, f"mjGEOM_{types[i % 6]}")
            pose = {"pos": rng.uniform([-8, -8, 0], [8, 8, 1]), "quat": rng.normal(size=4)}
            spec.worldbody.add_geom(type=geom_type, **pose, **shape, **drawn)
    if kind == "height field":
        heights = rng.uniform(size=101 * 101)
        spec.add_hfield(
            name="rough", nrow=101, ncol=101, size=[10, 10, 0.15, 0.1], userdata=heights
        )
        field = mujoco.mjtGeom.mjGEOM_HFIELD
        spec.worldbody.add_geom(type=field, hfieldname="rough", pos=[0, 0, 0.01], **drawn)
    spec.compile()
    file.write_text(spec.to_xml())


def seconds_per_step(env: Any) -> float:
    action = np.zeros(env.action_space.shape, np.float32)
    start = time.process_time()
    for _ in range(STEPS):
        env.step(action)
    return (time.process_time() - start) / STEPS


def stock_cast(model: mujoco.MjModel, states: Rays, rays: Rays) -> tuple[Rays, float]:
    """The distances, and the seconds spent in mj_multiRay."""
    data, base, seconds = mujoco.MjData(model), model.body("base").id, 0.0
    distances, geoms = np.zeros((len(states), len(rays))), np.zeros(len(rays), np.int32)
    for qpos, found in zip(states, distances, strict=True):
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        directions = (rays @ data.xmat[base].reshape(3, 3).T).ravel()
        filters = (None, True, base)
        start = time.process_time()
        mujoco.mj_multiRay(
            model,
            data,
            data.xpos[base],
            directions,
            *filters,
            geoms,
            found,
            None,
            len(rays),
            2 * RANGE,
        )
        seconds += time.process_time() - start
    return np.where((distances < 0) | (distances > RANGE), RANGE, distances), seconds


def measure(scene: Path, sensor: dict[str, Any], rays: Rays) -> tuple[list[str], bool]:
    """Tandem's time is that which the sensor adds to a step, its copies included."""
    task: dict[str, Any] = {"from": "go2_joystick_flat", "terminations": {"collapse": None}}
    task["rewards"] = {"base_height": None, "gait_swing": None}
    fields: dict[str, Any] = {
        "threads": 1,
        "task.robot.model": str(scene),
        "task.events.reset_base.x": [-3, 3],
    }
    fields |= {"task.observations.critic.actor": None}
    blind = tandem.make(task, ENVS, settings=fields)
    fields |= {"task.observations.actor.sensor": sensor | {"range": RANGE}}
    seeing = tandem.make(task, ENVS, settings=fields)
    blind.reset(seed=1)
    readings = seeing.reset(seed=1)[0][:, -len(rays) :]
    model, states = mujoco.MjModel.from_xml_path(str(scene)), seeing.state().qpos.copy()
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(seconds_per_step(seeing) - seconds_per_step(blind))
        expected, seconds = stock_cast(model, states[:4], rays)
        theirs.append(seconds * ENVS / 4)
    ratio = median(b / a for a, b in zip(ours, theirs, strict=True))
    close = float(np.mean(np.abs(readings[:4] - expected) <= 1e-4))
    rates = [f"{readings.size / median(times) / 1e6:.2f}M" for times in (ours, theirs)]
    return [*rates, f"{ratio:.0f}", f"{close:.2%}"], ratio >= LEAST_RATIO and close > 0.999


def measure_all() -> tuple[str, bool]:
    rows, all_met = [], True
    with TemporaryDirectory() as folder:
        for kind in ("plane", "solids", "height field"):
            write_scene(kind, Path(folder, "scene.xml"))
            for sensor, rays in (camera(), lidar()):
                row, is_met = measure(Path(folder, "scene.xml"), sensor, rays.reshape(-1, 3))
                rows.append([kind, f"`{sensor['term']}`", *row])
                all_met &= is_met
    header = ["Scene", "Sensor", "Rays a second", "`mj_multiRay`", "Ratio", "Within 0.1 mm"]
    return table(header, rows), all_met


if __name__ == "__main__":
    text, is_met = measure_all()
    print(text)
    sys.exit(0 if is_met else 1)
