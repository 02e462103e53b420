"""Terms read the model's geometry from the engine, or from the host's fallback for an older one."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import toy
from conftest import BUILD
from conftest import tandem as run
from toy import FEET, FLOOR, HEIGHT, TRUNK

import tandem

ENGINES = ["mujoco", "motrix", "abi_1_0"]
SCAN = {"actor": {"height_scan": {"points": [3, 3], "spacing": 0.7, "offset": 1}}}
BUMP = toy.top(
    '<asset><hfield name="bump" nrow="2" ncol="3" size="2 1 0.4 1" elevation="0 4 1 3 0 2"/>'
    "</asset>"
)
FIELD = '<geom type="hfield" hfield="bump" pos="0.1 0 -1" euler="{} 0 0.3"/>'
TERRAIN = {
    "scene": {"plugin": "terrain", "rows": 2, "columns": ["stairs_up", "rubble"]},
    "commands": {"velocity": {"x": 0, "y": 0, "yaw": 0}},
    "events": {"terrain_start": {"curriculum": False}},
    "observations": SCAN,
}
# MuJoCo refuses this attribute, and MotrixSim ignores it.
NOT_FOR_MUJOCO = (TRUNK, TRUNK.replace("/>", ' vendor="1"/>'))


@pytest.fixture(autouse=True)
def odd_engines(scratch_directory, monkeypatch):
    monkeypatch.setenv("TANDEM_PLUGIN_PATH", str(BUILD / "test-plugins/odd_physics"))


def scan(*edits, sim, **sections):
    env, _ = toy.make(*edits, sim=sim, envs=4, **{"observations": SCAN} | sections)
    return env.reset(seed=1)[0]


@pytest.mark.parametrize("sim", ENGINES[1:])
@pytest.mark.parametrize(
    "world",
    [
        FLOOR.replace("/>", ' pos="0 0 -0.5" euler="0.1 0.2 0"/>'),
        f'<body pos="0 0.1 0.2" euler="0 0 1">{FIELD.format(0)}</body>',
        FIELD.format(0.1),
        FLOOR.replace("/>", ' pos="0 0 -1"/>') + '<geom size="0.9" pos="0.2 0 -1"/>',
    ],
    ids=["tilted plane", "field on a body", "tilted field", "sphere"],
)
def test_each_engine_gives_the_same_ground(sim, world):
    expected = scan(BUMP, (FLOOR, world), sim="mujoco")
    assert np.ptp(expected) > 0.1
    assert scan(BUMP, (FLOOR, world), sim=sim) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("sim", ENGINES[1:])
def test_each_engine_gives_the_same_tiles(sim):
    expected = scan(sim="mujoco", **TERRAIN)
    assert np.ptp(expected) > 0.01
    assert scan(sim=sim, **TERRAIN) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("sim", ENGINES)
@pytest.mark.parametrize(("angle", "status"), [(0, 2), (-0.5, 0)])
def test_the_mirror_plane_is_tested_in_the_default_pose(sim, angle, status):
    """The site is on the plane only if the hip that carries it is at -0.5 rad."""
    site = f'<site name="probe" pos="0 {-0.1 * np.cos(0.5)} {-0.1 * np.sin(0.5)}" euler="0.5 0 0"/>'
    hip = '<joint name="fl_hip"'
    pose = [angle, 0, -angle, 0, 0, 0, 0, 0]
    task = toy.write(
        (hip, site + hip),
        robot={"mirror": toy.MIRROR, "default_pos": pose},
        observations={"actor": {"base_ang_vel": {"frame": "probe"}}},
    )
    flags = ["--task", task, "--sim", sim, "--envs", 4, "--iterations", 0]
    said = run("train", *flags, "--set=algorithm.symmetry=true", status=status).stderr
    assert ("actor/base_ang_vel has no mirror image" in said) == (status == 2)


@pytest.mark.parametrize("sim", ENGINES)
def test_overridden_friction_is_found_on_each_engine(sim):
    floor = (FLOOR, FLOOR.replace("/>", ' priority="1"/>'))
    events = {"friction": {"geoms": FEET, "scale": 2}}
    assert '"floor": that geom has a higher priority' in toy.make(floor, sim=sim, events=events)[1]
    assert "is overridden" not in toy.make(sim=sim, events=events)[1]


def test_the_terms_need_no_mujoco():
    library = next(BUILD.glob("lib/tandem/plugins/tasks/libtasks.*"))
    assert b"mj_" not in subprocess.check_output(["nm", "-u", library])

    floor = (FLOOR, FLOOR.replace("/>", ' pos="0 0 -0.3"/>'))
    with pytest.raises(tandem.InputError, match="vendor"):
        scan(NOT_FOR_MUJOCO, floor, sim="mujoco")
    assert scan(NOT_FOR_MUJOCO, floor, sim="motrix") == pytest.approx(HEIGHT - 1 + 0.3, abs=1e-6)


def test_motrix_states_fields_and_tiles_without_mujoco():
    field = (FLOOR, FIELD.format(0))
    expected = scan(BUMP, field, sim="mujoco")
    assert scan(NOT_FOR_MUJOCO, BUMP, field, sim="motrix") == pytest.approx(expected, abs=1e-6)
    tiles = toy.top('<custom><numeric name="terrain_tiles" data="7 1 2"/></custom>')
    env, _ = toy.make(NOT_FOR_MUJOCO, tiles, sim="motrix", scores={"terrain_row": {}})
    toy.run(env, 1)
    assert env.metrics()["scores/terrain_row"] == 3


def test_a_ground_that_needs_ray_casts_is_refused_if_nothing_can_cast_them():
    box = (FLOOR, '<geom name="step" type="box" size="1 1 0.1" pos="0 0 -0.5"/>')
    with pytest.raises(tandem.InputError, match="heights only for planes and level height fields"):
        scan(NOT_FOR_MUJOCO, box, sim="motrix", ground="step")


def test_with_no_geometry_the_ground_is_flat_or_refused(monkeypatch):
    Path("engine.xml").write_text(toy.MODEL)
    monkeypatch.setenv("TEST_MODEL", str(Path("engine.xml").absolute()))
    env, said = toy.make(NOT_FOR_MUJOCO, sim="abi_1_0", observations=SCAN)
    assert "takes the ground to be at z = 0" in said
    assert env.reset(seed=1)[0] == pytest.approx(HEIGHT - 1)
    with pytest.raises(tandem.InputError, match="cannot measure the ground: the engine does not"):
        scan(NOT_FOR_MUJOCO, sim="abi_1_0", ground="floor")
    with pytest.raises(tandem.InputError, match="cannot find tiles: the engine does not"):
        toy.make(NOT_FOR_MUJOCO, sim="abi_1_0", scores={"terrain_row": {}})
