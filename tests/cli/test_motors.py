"""Torque-speed curves, delays, motors' errors and kicks, against their equations."""

import json
from pathlib import Path

import numpy as np
import pytest
import toy

import tandem

ENGINES = ["simd", "mujoco", "motrix"]
INERTIA, DT, SUBSTEPS = 0.1, 0.002, 10
FLYWHEEL = f"""<mujoco><option timestep="{DT}" gravity="0 0 0"/><worldbody>
<body name="wheel"><joint name="axle"/><inertial pos="0 0 0" mass="1"
diaginertia="{INERTIA} {INERTIA} {INERTIA}"/></body></worldbody>
<actuator><motor joint="axle" ctrlrange="-20 20"/></actuator></mujoco>"""
TORQUE = {"term": "joint_torque"}
UNITREE = {"torque": 10, "braking_torque": 14, "corner_speed": 12, "no_load_speed": 28}
DC = {"curve": "dc", "torque": 10, "stall_torque": 16, "no_load_speed": 20}


def flywheel(sim, envs=1, robot=None, **sections):
    Path("wheel.xml").write_text(FLYWHEEL)
    task = {
        "robot": {"model": "wheel.xml", "joints": ["axle"], **(robot or {})},
        "action": TORQUE,
        "rewards": {"alive": {"weight": 1}},
        "observations": {"actor": {"joint_pos": {}, "joint_vel": {}}},
        **sections,
    }
    Path("wheel.json").write_text(json.dumps(task))
    env = tandem.make("wheel.json", envs, sim)
    env.reset(seed=1)
    return env


def drive(env, *actions):
    """The readings of position and velocity after the last."""
    for action in actions:
        obs = env.step(np.full(env.action_space.shape, action, np.float32))[0]
    return obs.T


def unitree_torque(wanted, speed):
    peak = 10 if wanted * speed > 0 else 14
    limit = peak * np.clip((28 - abs(speed)) / (28 - 12), 0, 1)
    return np.clip(wanted, -limit, limit)


def dc_torque(wanted, speed):
    speed = np.clip(speed, -20 * (1 + 10 / 16), 20 * (1 + 10 / 16))
    return np.clip(wanted, max(16 * (-1 - speed / 20), -10), min(16 * (1 - speed / 20), 10))


@pytest.mark.parametrize("sim", ENGINES)
@pytest.mark.parametrize(("motor", "law"), [(UNITREE, unitree_torque), (DC, dc_torque)])
def test_the_torque_follows_the_curve_at_every_substep(sim, motor, law):
    events = {"reset_joints": {"velocity": [-40, 40]}}
    env = flywheel(sim, 40, {"motor": motor}, events=events)
    expected = env.state().qvel[:, 0]
    for wanted in (18, -18, 3):
        for _ in range(SUBSTEPS):
            expected = expected + DT / INERTIA * np.array([law(wanted, one) for one in expected])
        assert drive(env, wanted)[1] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("sim", ENGINES)
def test_a_position_servo_cannot_pass_the_no_load_speed(sim):
    env = flywheel(sim, robot={"motor": UNITREE, "kp": 50, "kd": 0.1}, action={"scale": 1})
    assert drive(env, *[1000] * 75)[1] == pytest.approx(28, abs=0.05)


@pytest.mark.parametrize("sim", ENGINES)
@pytest.mark.parametrize("late", [1, 7, 10, 23])
def test_a_delay_switches_the_control_at_its_substep(sim, late):
    env = flywheel(sim, action=TORQUE | {"delay_seconds": late * DT, "delay_in_substeps": True})
    position, velocity = drive(env, 5, 5, 5)
    driven = 3 * SUBSTEPS - late
    assert velocity == pytest.approx(5 / INERTIA * driven * DT, rel=1e-4)
    # A blend of the two controls would give the same velocity, but go further.
    assert position == pytest.approx(5 / INERTIA * DT**2 * driven * (driven + 1) / 2, rel=1e-3)
    assert env.state().ctrl[0, 0] == 5


@pytest.mark.parametrize("sim", ENGINES)
@pytest.mark.parametrize(("wanted", "torque"), [(4, 2), (100, 10)])
def test_strength_scales_the_torque_and_its_limit(sim, wanted, torque):
    events = {"strength": {"scale": 0.5}}
    servo = flywheel(sim, robot={"kp": 1e-3}, action={"scale": 1e3}, events=events)
    for env in (servo, flywheel(sim, events=events)):
        assert drive(env, wanted)[1] == pytest.approx(torque / INERTIA * 0.02, rel=1e-3)


@pytest.mark.parametrize("sim", ENGINES)
def test_a_biased_encoder_reads_its_target_while_the_joint_is_off_by_the_bias(sim):
    events = {"encoder_bias": {"add": 0.1}}
    env = flywheel(sim, robot={"kp": 40, "kd": 4}, action={"scale": 1}, events=events)
    assert drive(env, *[0.3] * 60)[0] == pytest.approx(0.3, abs=1e-3)
    assert env.state().qpos[0, 0] == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("sim", ENGINES)
@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ({"joint_friction": {"add": 2}}, 10 - 2 / INERTIA * 0.2),
        ({"joint_friction": {"add_share": 0.1}}, 10 - 2 / INERTIA * 0.2),
        ({"joint_damping": {"add": 0.5}}, 10 * np.exp(-0.5 / INERTIA * 0.2)),
    ],
)
def test_friction_and_damping_slow_a_joint_that_had_none(sim, event, expected):
    env = flywheel(sim, events={"reset_joints": {"velocity": 10}} | event)
    assert drive(env, *[0] * 10)[1] == pytest.approx(expected, rel=0.01)


def test_each_joint_has_its_own_gain():
    def spread(each_joint):
        events = {
            "gains": {"kp": [0.5, 2], "each_joint": each_joint},
            "reset_joints": {"position": 0.1},
        }
        return np.ptp(toy.make(events=events)[0].state().actuator_force)

    assert spread(False) < 1e-4 and spread(True) > 1


@pytest.mark.parametrize("sim", ENGINES)
def test_a_kick_is_a_step_of_the_whole_robot_s_velocity(sim):
    events = {
        "gravity": {"z": 9.81},
        "reset_base": {"z": 1},
        "kick": {"speed": 0.7, "pause_seconds": 0.1},
    }
    env, _ = toy.make(sim=sim, envs=8, events=events)
    toy.run(env, 5)
    assert np.abs(env.state().qvel).max() < 1e-4
    toy.run(env, 1)
    qvel = env.state().qvel
    assert np.linalg.norm(qvel[:, :2], axis=1) == pytest.approx(0.7, abs=1e-3)
    assert np.abs(qvel[:, 2:]).max() < 1e-3 and np.ptp(qvel[:, 0]) > 0.5


def test_the_ramp_scales_each_draw_from_the_nominal_value():
    env = flywheel(
        "simd",
        episode_seconds=0.2,
        events={"armature": {"add": 0.4}, "strength": {"scale": 0.5}},
        randomisation_ramp={"start": 0.25, "steps": [10, 30]},
    )
    for share in (0.25, 0.25, 0.625, 1, 1):
        expected = (1 - share / 2) / (INERTIA + 0.4 * share) * 0.02
        assert drive(env, 1)[1] == pytest.approx(expected, rel=1e-4)
        drive(env, *[0] * 9)


@pytest.mark.parametrize("sim", ["simd", "mujoco"])
def test_friction_can_be_set_for_every_geom(sim):
    events = {"gravity": {"x": 2}, "friction": {"value": 0.08}}
    env, warnings = toy.make(sim=sim, events=events)
    assert toy.run(env, 50)[-3] == pytest.approx((2 - 0.08 * 9.81) / 2, abs=0.03) and not warnings


def test_a_friction_that_changes_nothing_is_warned_of():
    assert "friction: has no effect" in toy.make(events={"friction": {"value": 0}})[1]


def test_a_payload_can_be_a_share_of_the_robot():
    def sinking(mass):
        return toy.run(toy.make(events={"mass": mass})[0], 50)

    assert sinking({"add_share": 0.5}) == pytest.approx(sinking({"add": 2.6}), abs=1e-6)
    assert sinking({"add_share": 0.5}) != pytest.approx(sinking({"add": 2}), abs=1e-6)


def test_smoothness_is_the_squared_second_difference():
    env = flywheel("simd", scores={"action_smoothness": {}}, episode_seconds=0.06)
    for action, expected in [(1, 1), (2, 0), (5, 4), (1, 1)]:
        drive(env, action)
        assert env.state().scores["action_smoothness"] == expected


@pytest.mark.parametrize(
    ("motor", "named"),
    [
        ({"corner_speed": 5}, 'no_load_speed: give "axle" one above 5'),
        (DC | {"corner_speed": 5}, "corner_speed"),
        (UNITREE | {"curve": "ac"}, "curve"),
    ],
)
def test_a_wrong_motor_is_refused(motor, named):
    with pytest.raises(tandem.InputError, match=named):
        flywheel("simd", robot={"motor": motor})
