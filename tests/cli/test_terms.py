"""What terms measure: the ground, torques, limits, mirrors and curricula."""

import json
from pathlib import Path

import numpy as np
import pytest
import toy
from conftest import read_checkpoint, settings, tandem_json
from conftest import tandem as run
from toy import FLOOR, HEIGHT

import tandem

FIELD = toy.top(
    '<asset><hfield name="ramp" nrow="2" ncol="2" size="2 2 0.4 1" elevation="0 1 0 1"/></asset>'
)
RAMP = '<geom name="hill" type="hfield" hfield="ramp" pos="0 0 -1" {}/>'
STEP = '<geom name="step" type="box" size="0.6 0.6 0.1" pos="{} 0 -0.5"/>'
LOW_FLOOR = FLOOR.replace("/>", ' pos="0 0 -2"/>')
WALL = '<geom type="plane" size="0 0 1" pos="5 0 0" zaxis="-1 0 0"/>'
SCAN = {"actor": {"height_scan": {"points": [3, 1], "spacing": 1, "offset": 1}}}


def ground_under_scan(world, **sections):
    """Its height 1 m behind the robot, under it, and 1 m ahead."""
    env, said = toy.make(FIELD, (FLOOR, world), sim="mujoco", observations=SCAN, **sections)
    return HEIGHT - 1 - env.reset(seed=1)[0][0], said


@pytest.mark.parametrize(
    ("world", "expected"),
    [
        (FLOOR.replace("/>", ' pos="0 0 -0.3"/>') + WALL, [-0.3] * 3),
        (FLOOR.replace("/>", ' pos="0 0 -0.5" zaxis="-0.1 0 1"/>'), [-0.6, -0.5, -0.4]),
        (RAMP.format(""), [-0.9, -0.8, -0.7]),
        (RAMP.format('euler="0 0 3.14159265"') + LOW_FLOOR, [-0.7, -0.8, -0.9]),
        (RAMP.format('zaxis="0.1 0 1"'), [-0.8] * 3),
        (f'<body pos="0 0 0.2">{RAMP.format("")}</body>', [-0.7, -0.6, -0.5]),
        (STEP.format(0), [-0.4] * 3),
        (STEP.format(0) + FLOOR.replace("/>", ' pos="0 0 -1"/>'), [-1, -0.4, -1]),
    ],
    ids=range(8),
)
def test_the_ground_is_found_by_its_type(world, expected):
    heights, said = ground_under_scan(world)
    assert heights == pytest.approx(expected, abs=2e-3) and said == ""


def test_a_geom_that_the_ground_leaves_out_is_named_and_can_be_chosen():
    world = FLOOR.replace("/>", ' pos="0 0 -1"/>') + STEP.format(1)
    heights, said = ground_under_scan(world)
    assert heights == pytest.approx([-1] * 3) and '"step"' in said and "task.ground" in said
    heights, said = ground_under_scan(world, ground="step")
    assert heights == pytest.approx([-0.4] * 3) and said == ""
    with pytest.raises(tandem.InputError, match='"trunk", which moves'):
        ground_under_scan(world, ground="trunk")


def test_generated_terrain_keeps_the_floors_height():
    lowered = [(FLOOR, LOW_FLOOR), (f'pos="0 0 {HEIGHT}"', f'pos="0 0 {HEIGHT - 2}"')]
    env, _ = toy.make(
        *lowered,
        scene={"plugin": "terrain", "rows": 1, "columns": ["flat"]},
        commands={"velocity": {"x": 0, "y": 0, "yaw": 0}},
        events={"terrain_start": {}},
    )
    assert toy.run(env, 1)[-1] == pytest.approx(HEIGHT - 2, abs=0.01)


@pytest.mark.parametrize(("asked", "rows"), [(0.1, [0, 1, 2]), (-0.1, [0, 0, 0])])
def test_a_slow_robot_moves_up_the_terrain_if_it_follows_its_command(asked, rows):
    env, _ = toy.make(
        episode_seconds=1.2,
        scene={"plugin": "terrain", "rows": 4, "columns": ["flat"]},
        commands={"velocity": {"x": asked, "y": 0, "yaw": 0}},
        events={
            "reset_base": {"z": 1, "linear_velocity": 0.1},
            "gravity": {"z": 9.81},
            "terrain_start": {},
        },
    )
    assert [toy.run(env, steps)[-3] // 8 + 2 for steps in (1, 60, 60)] == rows


@pytest.mark.parametrize("sim", ["simd", "mujoco", "motrix"])
def test_the_limits_that_act_are_in_the_torque_and_in_policy_json(sim):
    edits = [("<joint arm", '<joint actuatorfrcrange="-3 2" arm')]
    edits += [('joint="fl_hip" kp', 'joint="fl_hip" ctrlrange="-0.1 0.05" kp')]
    events = {"gravity": {"z": 9.81}, "reset_base": {"z": 1}}
    env, _ = toy.make(*edits, sim=sim, scores={"torque": {}}, events=events, control_dt=0.005)
    toy.run(env, 1, action=20)
    assert env.metrics()["scores/torque"] == pytest.approx(7 * 2**2 + (30 * 0.05) ** 2, rel=0.04)
    policy = env.policy_description
    assert policy["target_low"] == [-0.1, *[None] * 7] and policy["target_high"][0] == 0.05
    assert (policy["torque_low"], policy["torque_high"]) == ([-3] * 8, [2] * 8)


def test_clips_of_actions_and_scans_are_in_policy_json():
    policy = toy.make(action={"term": "joint_increment"}, observations=SCAN)[0].policy_description
    assert policy["action_clip"] == policy["observations"][0]["clip"] == 1


@pytest.mark.parametrize("term", ["base_ang_vel", "projected_gravity", "height_scan"])
@pytest.mark.parametrize(("frame", "status"), [("imu", 0), ("geom:fl_foot", 2), ("turned", 2)])
def test_only_a_frame_on_the_mirror_plane_has_a_mirror_image(term, frame, status):
    task = toy.write(
        ("<freejoint/>", '<freejoint/><site name="turned" euler="0 0 1.57"/>'),
        robot={"mirror": toy.MIRROR},
        observations={"actor": {term: {"frame": frame}}},
    )
    flags = ["--task", task, "--envs", 4, "--iterations", 0, "--set=algorithm.symmetry=true"]
    said = run("train", *flags, status=status).stderr
    assert (f"actor/{term} has no mirror image" in said) == (status == 2)


def test_eval_scores_penalties_at_their_full_weight():
    task = toy.write(rewards={"alive": {"weight": -1}}, curricula={"penalty_ramp": {"steps": 900}})
    run("train", "--task", task, "--envs", 4, "--iterations", 1, "--out", "run")
    assert tandem_json("eval", "run")["reward"] == -1


def test_a_curriculum_with_no_penalty_to_scale_says_so():
    task = toy.write(curricula={"penalty_ramp": {"steps": 900}})
    assert "no penalty" in run("train", "--task", task, "--envs", 4, "--iterations", 1).stderr


@pytest.mark.parametrize("steps", [2, 16])
def test_failure_counts_fade_with_steps_whatever_the_rollouts_length(steps):
    def counted_after(iterations):
        run("train", "--resume", "run", "--iterations", iterations)
        newest = max(Path("run/checkpoints").iterdir())
        return read_checkpoint(newest)["shared/commands/motion"].sum()

    flags = settings(algorithm__steps=steps, task__terminations__motion_lost__height=1e-9)
    flags += ["--task", "g1_motion_tracking", "--envs", 4, "--iterations", 1]
    run("train", *flags, "--out", "run")
    manifest = json.loads(Path("run/manifest.json").read_text())
    del manifest["task"]["terminations"]["motion_lost"]
    Path("run/manifest.json").write_text(json.dumps(manifest))
    before = counted_after(2)
    assert counted_after(2 + 64 // steps) / before == pytest.approx(np.exp(-64 / 800))


def test_the_delay_holds_back_a_clips_pose_too():
    rows = np.tile([0, 0, 1.0, 0, 0, 0, 1, *[0] * 8], (31, 1))
    rows[:, 7] = np.linspace(0, 0.5, 31)
    np.savetxt("clip.csv", rows, delimiter=",")

    def hip(delay):
        env, _ = toy.make(
            commands={"motion": {"files": ["clip.csv"], "bodies": ["base"], "sampling": "start"}},
            action={"term": "joint_residual", "delay_seconds": delay},
            events={"gravity": {"z": 9.81}},
        )
        return toy.run(env, 25)[0]

    assert hip(0) - hip(0.2) == pytest.approx(0.5 * 0.2, abs=0.01)


def test_the_tracked_velocity_follows_a_command_at_the_given_acceleration():
    """The robot drifts at a velocity that is 1 m/s from the command, for two episodes."""
    env, _ = toy.make(
        control_dt=0.02,
        episode_seconds=1,
        commands={"velocity": {"x": -0.3, "y": -0.5, "yaw": 0}},
        events={"gravity": {"z": 9.81}, "reset_base": {"z": 1, "linear_velocity": 0.3}},
        scores={"track_lin": {"sigma": 1, "acceleration": 2}},
    )
    for step in range(100):
        toy.run(env, 1)
        error = min(2 * 0.02 * (step % 50 + 1), 1)
        assert env.metrics()["scores/track_lin"] == pytest.approx(np.exp(-(error**2)), abs=1e-4)


def test_gait_terms_leave_a_robot_free_to_step_while_it_brakes():
    gait = {"feet": toy.FEET, "offsets": 0, "rests_with": "velocity"}
    scores = {
        "gait_contact": gait | {"braking_speed": 0.5},
        "capture_point": {"feet": toy.FEET, "height": 0.2, "sigma": 0.1},
    }
    for speed in (0.3, 0.4):
        env, _ = toy.make(
            commands={
                "velocity": {"x": 0, "y": 0, "yaw": 0},
                "gait": {"term": "gait_clock", "frequency": 1},
            },
            events={"gravity": {"z": 9.81}, "reset_base": {"z": 1, "linear_velocity": speed}},
            scores=scores,
        )
        toy.run(env, 1)
        found = env.metrics()
        assert found["scores/gait_contact"] == (speed * 2**0.5 > 0.5)
        assert found["scores/capture_point"] == pytest.approx(
            np.exp(-2 * speed**2 * 0.2 / 9.81 / 0.1), abs=1e-4
        )


@pytest.mark.parametrize(
    ("sections", "advice"),
    [
        ({"rewards": {"alive": {"weight": 1e9}}}, "rewards/alive was not finite, or was over"),
        ({"observations": {"actor": {"position": {"scale": 1e9}}}}, "Lower its scale"),
        ({"robot": {"kp": 1e9, "kd": 0}}, "lower task.physics_dt or task.robot.kp"),
    ],
)
def test_the_advice_on_divergence_follows_its_cause(sections, advice):
    flags = ["--task", toy.write(**sections), "--envs", 4, "--iterations", 1]
    assert advice in run("train", *flags, status=1).stderr


def test_the_advice_on_unstable_servos_helps():
    def diverged(*edits):
        flags = ["--task", toy.write(*edits, robot={"kd": 5}), "--envs", 4, "--iterations", 1]
        return run("train", *flags, "--json", status=1 if len(edits) == 2 else 0)

    light, euler = ('armature="0.01"', ""), ("implicitfast", "Euler")
    assert "implicitfast" in diverged(light, euler).stderr
    assert json.loads(diverged(light).stdout)["diverged"] == 0
