"""Sensors that cast rays, beside mj_ray; and the scene "blocks"."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
import toy
from conftest import tandem as run

import tandem

SIMS = ["simd", "mujoco", "motrix"]
SIZES = {"sphere": 1, "capsule": 2, "cylinder": 2, "ellipsoid": 3, "box": 3}
TUMBLING = {
    "reset_base": {"x": [-1, 1], "y": [-1, 1], "z": [0, 1], "any_orientation": True},
    "reset_joints": {"position": [-1, 1]},
}


def text(values):
    return " ".join(f"{value:.4f}" for value in np.ravel(values))


def clutter(seed):
    """Edits that give the toy's world every type of geom, fixed and on bodies of their own."""
    rng = np.random.default_rng(seed)
    shapes = [f'type="{kind}" size="{text(rng.uniform(0.1, 0.5, n))}"' for kind, n in SIZES.items()]
    shapes += ['type="mesh" mesh="rock"']
    world = ""
    for i, shape in enumerate(shapes * 4):
        pose = (
            f'pos="{text(rng.uniform([-2, -2, 0], [2, 2, 2]))}" quat="{text(rng.normal(size=4))}"'
        )
        geom = f'<geom {shape} contype="0" conaffinity="0" {pose}/>'
        world += geom if i % 4 else f'<body name="b{i}" pos="0.1 0 0" euler="0 0.2 0">{geom}</body>'
    world += '<geom type="hfield" hfield="hills" pos="0.5 0 0.1" euler="0.1 0 0.4"'
    world += ' conaffinity="0" contype="0"/>'
    world += '<geom size="5" rgba="1 1 1 0" contype="0" conaffinity="0"/>'
    assets = f"""<asset><mesh name="rock" vertex="{text(rng.normal(0, 0.25, (40, 3)))}"/>
    <hfield name="hills" nrow="9" ncol="13" size="1.5 1 0.4 0.05"
    elevation="{text(rng.uniform(size=(9, 13)))}"/></asset>"""
    return toy.top(assets), (toy.FLOOR, toy.FLOOR + world)


def lidar_rays():
    e, a = np.meshgrid(
        np.radians(np.linspace(-80, 80, 9)), np.radians(np.arange(-174, 180, 12)), indexing="ij"
    )
    directions = np.stack([np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)], -1)
    return np.zeros((270, 3)), directions.reshape(-1, 3)


def camera_rays():
    """Their x is 1, so mj_ray gives depths."""
    z, y = np.meshgrid(np.arange(5.5, -6, -1) / 6, np.arange(8, -9, -1) / 6, indexing="ij")
    return np.zeros((204, 3)), np.stack([1 + 0 * y, y, z], -1).reshape(-1, 3)


def grid_rays():
    x, y = np.meshgrid(np.arange(-4, 5) * 0.3, np.arange(-2, 3) * 0.3, indexing="ij")
    return np.stack([x, y, 0 * x], -1).reshape(-1, 3), np.tile([0.0, 0, -1], (45, 1))


CAMERA = {"pixels": [12, 17], "vertical_degrees": 90}
SENSORS = {
    "lidar": ({"rays": [9, 30], "elevation_degrees": [-80, 80]}, lidar_rays),
    "depth_camera": (CAMERA, camera_rays),
    "segmentation_camera": (CAMERA, camera_rays),
    "height_rays": (
        {"points": [9, 5], "spacing": 0.3, "align": "frame", "sees_robot": True},
        grid_rays,
    ),
}


def stock_readings(model, qpos, rays, reads_geoms):
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_forward(model, data)
    site, tilt, geom = data.site("imu"), np.zeros(9), np.zeros(1, np.int32)
    mujoco.mju_quat2Mat(tilt, np.array([np.cos(np.pi / 12), 0, np.sin(np.pi / 12), 0]))
    frame = site.xmat.reshape(3, 3)
    axes, place = frame @ tilt.reshape(3, 3), site.xpos + frame @ [0, 0.02, 0.1]
    for origin, direction in zip(*rays, strict=True):
        own = model.body("base").id
        hit = mujoco.mj_ray(
            model, data, place + axes @ origin, axes @ direction, None, True, own, geom
        )
        is_hit = 0 <= hit < 6
        yield (geom[0] if is_hit else -1) if reads_geoms else hit if is_hit else 6


@pytest.mark.parametrize(("seed", "term"), list(enumerate([*SENSORS, "lidar", "lidar"])))
def test_readings_are_those_of_mj_ray(seed, term):
    own, rays = SENSORS[term]
    mount = {"frame": "imu", "position": [0, 0.02, 0.1], "degrees": [0, 30, 0], "range": 6}
    observations = {"actor": {term: own | mount}}
    env, _ = toy.make(*clutter(seed), envs=12, observations=observations, events=TUMBLING)
    readings = env.reset(seed=seed)[0]
    model = mujoco.MjModel.from_xml_path("toy.xml")
    expected = np.array(
        [list(stock_readings(model, qpos, rays(), "segm" in term)) for qpos in env.state().qpos]
    )
    assert len(np.unique(expected)) > 15
    # A ray that grazes an outline may fall on either side of it.
    assert np.sum(np.abs(readings - expected) > 1e-4) <= 1


def test_every_engine_gives_the_same_readings():
    observations = {"actor": {"lidar": {"elevation_degrees": [-80, 0]}}}
    readings = [
        toy.make(sim=sim, envs=3, observations=observations, events=TUMBLING)[0].reset(seed=1)[0]
        for sim in SIMS
    ]
    assert readings[0].min() < 0.3
    for other in readings[1:]:
        assert np.quantile(np.abs(other - readings[0]), 0.999) < 1e-3


def falling(envs=1, **sensor):
    """One downward ray as the toy falls from 2 m: the true height, then the sensor's frames."""
    actor = {"true": {"expr": "pos('base')[2]"}, "height_rays": {"points": [1, 1], **sensor}}
    events = {"reset_base": {"z": 2}}
    env, _ = toy.make(envs=envs, observations={"actor": actor}, events=events, episode_seconds=0.3)
    action = np.zeros((envs, 8), np.float32)
    return np.array([env.reset(seed=1)[0], *(env.step(action)[0] for _ in range(29))])


def test_captures_have_their_period_latency_and_frames_in_every_episode():
    rows = falling(period_seconds=0.06, latency_seconds=0.04, frames=2, frame_gap=2)[:, 0]
    newest = np.maximum(np.arange(15) - 2, 0) // 3 * 3
    for episode in (rows[:15], rows[15:]):
        assert episode[:, 2] == pytest.approx(episode[newest, 0], abs=1e-5)
        assert episode[:, 1] == pytest.approx(episode[np.maximum(newest - 6, 0), 0], abs=1e-5)


def test_noise_is_drawn_once_for_each_capture():
    rows = falling(400, period_seconds=0.04, distance_noise=0.1, dropout=0.25)
    assert np.array_equal(rows[0, :, 1], rows[1, :, 1])
    is_dropped = rows[0, :, 1] == 3
    shares = rows[0, ~is_dropped, 1] / rows[0, 0, 0]
    assert is_dropped.mean() == pytest.approx(0.25, abs=0.07)
    assert (shares.min(), shares.max()) == pytest.approx((0.9, 1.1), abs=0.005)


@pytest.mark.parametrize(
    ("sensor", "problem"),
    [
        ({"pixels": [300, 300]}, "at most 65,536"),
        ({"period_seconds": 0.03}, "whole number of control steps"),
        ({"groups": [5]}, "no geom that it could see"),
        ({"frames": 64, "frame_gap": 1000, "pixels": [30, 30]}, "too many to keep"),
    ],
)
def test_wrong_sensors_are_refused(sensor, problem):
    with pytest.raises(tandem.InputError, match=problem):
        toy.make(observations={"actor": {"depth_camera": sensor}})


@pytest.mark.parametrize("sim", SIMS)
def test_blocks_have_their_steps_and_gaps_and_the_ground_is_their_top(sim):
    columns = ["stairs_up", "stairs_down", "gaps", "boxes"]
    scene = {
        "plugin": "blocks",
        "rows": 1,
        "columns": columns,
        "step_height": 0.15,
        "gap_width": 0.25,
    }
    line = {"points": [255, 1], "spacing": 0.03}
    actor = {
        "height_rays": line | {"position": [0, 0, 2], "range": 9},
        "height_scan": line | {"offset": 0},
    }
    env, _ = toy.make(
        sim=sim,
        envs=16,
        scene=scene,
        commands={"velocity": {"x": 0, "y": 0, "yaw": 0}},
        events={"reset_base": {"x": 0.0037}, "terrain_start": {}},
        observations={"actor": actor},
    )
    for _ in range(15):
        obs = env.step(np.zeros((16, 8), np.float32))[0]
    depths, column = obs[:, :255] - 2, env.state().qpos[:, 1] // 8 + 2
    assert np.mean(np.abs(depths.clip(-1, 1) - obs[:, 255:]) > 1e-3) < 2e-3
    assert depths[:, 127] == pytest.approx(toy.HEIGHT, abs=0.01)
    rises = [-np.diff(depths[column == i][0, 127:]) for i in range(3)]
    assert set(rises[0].round(3)) == {0, np.float32(0.15)} and set(rises[1].round(3)) == {
        0,
        np.float32(-0.15),
    }
    widths = 0.03 * (np.flatnonzero(rises[2] > 0.3) - np.flatnonzero(rises[2] < -0.3))
    assert len(widths) >= 2 and widths == pytest.approx(0.25, abs=0.03)


def test_a_view_shows_what_the_camera_sees():
    camera = {"depth_camera": {"degrees": [0, 60, 0], "pixels": [6, 8]}}
    env = tandem.make(toy.write(observations={"actor": camera}), render_mode="rgb_array")
    env.reset(seed=1)
    (frame,) = env.render()
    corner = frame[: len(frame) // 3, -frame.shape[1] // 3 + 2 :].astype(int)
    assert np.ptp(corner, axis=2).max() == 0 and corner[0, 5, 0] < 40 and corner[-2, 5, 0] > 240


def test_a_convolutional_actor_needs_an_image_that_its_kernels_fit():
    conv = ["--set", "algorithm.actor.type=conv"]
    assert "add a term such as depth_camera" in run("train", *conv, status=2).stderr
    task = toy.write(observations={"actor": {"depth_camera": {"pixels": [6, 6]}}})
    assert (
        "layer 2 is larger than its image of 2 by 2"
        in run("train", "--task", task, *conv, status=2).stderr
    )
    assert not Path("runs").exists()
