"""Patterns of names, entities, actions, commands, and what the host does to observations."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import toy
from conftest import EXAMPLES, ROOT, TASKS, assert_test_vectors_hold, run_onnx, tandem_json
from conftest import tandem as run

import tandem

SIMS = ["simd", "mujoco", "motrix"]
HANGING = (
    ("<freejoint/>", ""),
    (toy.FLOOR, ""),
    ('timestep="0.005"', 'timestep="0.005" gravity="0 0 0"'),
)
FINGERS = "".join(
    f'<body pos="0 {y} 0.35"><joint type="slide" axis="0 1 0"/>'
    '<geom type="sphere" size="0.005"/></body>'
    for y in (-0.006, 0.006)
)
JOINT_POS = {"actor": {"joint_pos": {}}}


def refusal(*edits, **sections):
    with pytest.raises(tandem.InputError) as caught:
        toy.make(*edits, **sections)
    return str(caught.value)


def test_patterns_choose_joints_and_their_values():
    robot = {"joints": ["*_knee", "*"], "kp": {"fl_*": 10, "*_knee": 20}, "default_pos": {"*": 0.1}}
    env, said = toy.make(robot=robot, action={"scale": {"h*": 0.5}})
    described = env.policy_description
    assert described["joints"] == toy.JOINTS[1::2] + toy.JOINTS[::2] and not said
    assert described["kp"] == [10, 20, 20, 20, 10, 30, 30, 30]
    assert described["action_scale"] == [0.25, 0.25, 0.5, 0.5] * 2
    assert described["default_pos"] == [0.1] * 8


def test_a_later_files_patterns_go_before_an_earlier_ones():
    Path("base.json").write_text('{"from": "go2_joystick_flat", "robot": {"kp": {"FL_*": 20}}}')
    env = tandem.make("base.json", settings={"task.robot.kp": {"*_calf_joint": 50}})
    assert env.policy_description["kp"] == [20, 20, 50] + [35, 35, 50] * 3


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"robot": {"kp": {"*_nee": 1}}}, 'robot.kp: "*_nee" matches none'),
        ({"robot": {"kp": {"*": "hard"}}}, "robot.kp: expected a number"),
        ({"robot": {"joints": ["*_wheel"]}}, 'no joint "*_wheel"'),
        ({"rewards": {"alive": {"weight": 1, "joints": "*"}}}, "rewards.alive.joints: unknown key"),
        ({"rewards": {"touching": {"weight": 1, "geoms": "body:bse"}}}, 'did you mean "base"'),
        ({"action": {"clip": [1, -1]}}, "action.clip"),
        ({"action": {"scale": 1}, "actions": {"joint_torque": {}}}, "set it to null"),
        ({"actions": {"joint_torque": {}, "joint_position": {}}}, '"fl_hip" is driven by'),
        ({"action": {"term": "joint_velocity"}, "robot": {"kd": {"x": 1}}}, "matches none"),
        (
            {"action": {"term": "joint_torque"}, "observations": {"actor": {"joint_target": {}}}},
            "no position target",
        ),
        ({"commands": {"uniform": {"low": [0, 1], "high": [1, 0]}}}, "uniform.high"),
        ({"observations": {"actor": {"joint_pos": {"scale": [1, 2]}}}}, "list of 8"),
        ({"observations": {"actor": {"position": {"mirror": [1, 2, 1]}}}}, "signs of 1 or -1"),
    ],
)
def test_wrong_settings_are_refused(sections, words):
    assert words in refusal(**sections)


def test_a_pattern_that_earlier_ones_hide_is_warned_of():
    assert '"*_knee" has no effect' in toy.make(robot={"kp": {"*": 30, "*_knee": 5}})[1]


def test_joint_terms_take_a_subset():
    subset = {"joints": ["hr_knee", "f*_hip"]}
    scores = {name: subset for name in ("pose", "torque", "energy", "joint_acceleration")}
    scores["soft_joint_limit"] = {**subset, "factor": 0.01}
    observations = {"actor": {"joint_vel": {**subset, "scale": {"hr_*": 2}}}}
    events = {"reset_joints": {**subset, "position": 0.2}}
    env, _ = toy.make(scores=scores, observations=observations, events=events)
    assert env.state().qpos[0, 7:] == pytest.approx([0.2, 0, 0.2, 0, 0, 0, 0, 0.2])
    obs = env.step(np.ones((1, 8)))[0][0]
    state, chosen = env.state(), [7, 0, 2]
    q, qd = state.qpos[0, 7:][chosen], state.qvel[0, 6:][chosen]
    torque = state.actuator_force[0, chosen]
    assert obs == pytest.approx(qd * [2, 1, 1])
    assert [one[0] for one in state.scores.values()] == pytest.approx(
        [
            *(abs(q).sum(), torque @ torque, abs(torque * qd).sum(), qd @ qd / 0.02**2),
            (abs(q - [-0.35, 0, 0]) - [0.0065, 0.006, 0.006]).sum(),
        ],
        rel=1e-5,
    )
    assert env.policy_description["format"] == 3
    assert env.policy_description["observations"][0]["joints"] == ["hr_knee", "fl_hip", "fr_hip"]


def test_a_runs_manifest_keeps_values_with_their_joints():
    task = toy.write(action={"joints": ["fl_hip", "fr_hip"], "scale": {"fl_*": 1, "*": 2}})
    run("train", "--task", task, "--iterations", 0, "--out", "run")
    run("train", "run/manifest.json", '--set=task.action.joints=["fr_hip","fl_hip"]', "--out", "b")
    assert json.loads(Path("b/export/policy.json").read_text())["actions"][0]["action_scale"] == [
        2,
        1,
    ]


def test_manifests_form_a_chain():
    Path("deep").mkdir()
    toy.write(folder="deep")
    Path("deep/first.json").write_text('{"task": "toy.json", "seed": 5, "envs": 8}')
    Path("second.json").write_text('{"from": "deep/first.json", "envs": 4, "iterations": 0}')
    run("train", "second.json", "--out", "run")
    manifest = json.loads(Path("run/manifest.json").read_text())
    assert (manifest["task"]["name"], manifest["seed"], manifest["envs"]) == ("toy", 5, 4)
    Path("loop.json").write_text('{"from": "loop.json"}')
    assert "loop.json: from: leads in a circle" in run("train", "loop.json", status=2).stderr


@pytest.mark.parametrize("sim", SIMS)
def test_torque_velocity_and_position_actions_work_together(sim):
    actions = {
        "push": {"term": "joint_torque", "joints": "fl_*", "scale": 0.02, "clip": 0.5},
        "spin": {"term": "joint_velocity", "joints": "fr_hip", "scale": 0.3},
        "hold": {"term": "joint_position", "joints": "h*", "scale": 0.1, "delay_seconds": 0.04},
    }
    events = {"gains": {"kp": [0.5, 2], "kd": [0.5, 2], "joints": ["fr_*", "h*"]}}
    sections = {
        "actions": actions,
        "events": events,
        "observations": {"actor": {"last_action": {}}},
    }
    env, said = toy.make(*HANGING, sim=sim, envs=2, **sections)
    assert "toy.json" not in said
    assert [one["width"] for one in env.policy_description["actions"]] == [2, 1, 4]
    env.step(np.ones((2, 7)))
    assert not env.state().qpos[:, 4:].any()
    for _ in range(20):
        obs = env.step(np.ones((2, 7)))[0]
    state = env.state()
    assert obs[0] == pytest.approx([0.5, 0.5, 1, 1, 1, 1, 1])
    assert state.actuator_force[:, :2] == pytest.approx(0.01)
    assert state.qvel[:, 0] == pytest.approx(0.01 * 0.42 / 0.0141, rel=0.05)
    assert state.qvel[:, 2] == pytest.approx(0.3, abs=0.01)
    assert state.qpos[:, 3:] == pytest.approx(np.tile([0, 0.1, 0.1, 0.1, 0.1], (2, 1)), abs=0.01)


@pytest.mark.parametrize("sim", SIMS[1:])
def test_a_geared_motor_needs_no_gains_and_keeps_its_limit(sim):
    task = {"robot": {"model": str(ROOT / "tests/data/arm.xml"), "joints": "*"}}
    task |= {"action": {"term": "joint_torque"}, "observations": JOINT_POS}
    env = tandem.make(task | {"rewards": {"alive": {"weight": 1}}}, 2, sim)
    env.reset()
    env.step(np.array([[1.0, -0.5], [100, 100]]))
    assert env.state().actuator_force == pytest.approx(np.array([[-0.5, 1], [2, 3]]))


def test_gains_that_no_servo_uses_are_warned_of():
    said = toy.make(action={"term": "joint_torque"}, robot={"kp": 9})[1]
    assert "robot.kp: has no effect" in said and "robot.kd" not in said


def test_the_export_clips_its_actions():
    actions = {"a": {"term": "joint_position", "joints": "f*", "clip": [0.01, 0.02]}}
    actions["b"] = {"term": "joint_torque", "joints": "h*"}
    run(
        "train",
        "--task",
        toy.write(actions=actions),
        "--iterations",
        1,
        "--envs",
        8,
        "--out",
        "run",
    )
    assert_test_vectors_hold("run")
    action = run_onnx("run", np.random.default_rng(0).normal(size=(50, 8)).astype(np.float32))
    assert action[:, :4].min() == np.float32(0.01) and action[:, :4].max() <= 0.02
    assert action[:, 4:].min() < 0


OTHERS = (
    "</worldbody>",
    """<body name="ball" pos="1 0 0.5"><freejoint/><geom size="0.05" mass="1"/></body>
    <body name="post" pos="2 0 0.5"><geom size="0.1"/>
      <body name="door"><joint name="swing"/><geom size="0.01" pos="0.3 0 0"/></body></body>
    <body name="pad" mocap="true" pos="3 0 0.1"><geom type="box" size="0.3 0.3 0.1"/></body>
    </worldbody>""",
)
ENTITIES = {
    "ball": {"body": "ball"},
    "door": {"body": "post", "joints": "*"},
    "pad": {"body": "pad"},
}


@pytest.mark.parametrize("sim", ["simd", "mujoco"])
def test_entities_are_observed_reset_and_randomised(sim):
    events = {
        "ball": {"term": "reset_base", "entity": "ball", "y": 5},
        "pad": {"term": "reset_base", "entity": "pad", "x": -2, "y": 5, "z": [0, 0.1]},
        "post": {"term": "reset_base", "entity": "door", "y": [1, 2], "yaw": np.pi / 2},
        "reset_joints": {"entity": "door", "position": 0.4},
        "mass": {"entity": "ball", "scale": 3},
    }
    actor = {name: {"term": "position", "entity": name} for name in ENTITIES}
    actor |= {
        "joint_pos": {"entity": "door"},
        "rest": {"expr": "[force('body:ball'), quat('post')]"},
    }
    env, _ = toy.make(
        OTHERS, sim=sim, envs=4, entities=ENTITIES, events=events, observations={"actor": actor}
    )
    for _ in range(70):
        obs = env.step(np.zeros((4, 8)))[0]
    ball, post, pad, rest = np.split(obs, [3, 6, 9], axis=1)
    assert len(set(pad[:, 2])) == len(set(post[:, 1])) == 4 and (post[:, 1] >= 1).all()
    assert ball == pytest.approx(pad + np.array([0, 0, 0.15]), abs=2e-3)
    assert rest == pytest.approx(np.tile([0.4, 3 * 9.81, 0.7071, 0, 0, 0.7071], (4, 1)), abs=0.02)


def test_a_pattern_scales_each_bodys_mass_once():
    sensor = (toy.TRUNK, toy.TRUNK + '<body name="chip"><geom size="0.01" mass="0.001"/></body>')
    weight = {"actor": {"weight": {"expr": "sum(force('*_foot'))"}}}
    env, _ = toy.make(sensor, events={"mass": {"body": "*", "scale": 2}}, observations=weight)
    assert toy.run(env, 60) == pytest.approx([2 * 5.2 * 9.81], rel=0.02)


def test_a_plugins_term_keeps_a_key_of_its_own_that_is_named_expr(test_plugins):
    message = refusal(rewards={"recall_error": {"expr": "1", "weight": 1}})
    assert "recall_error" in message and 'needs "velocity"' in message


def test_any_starting_orientation_is_uniform():
    def heights(**settings):
        env, _ = toy.make(envs=2000, events={"reset_base": {"z": 1, **settings}})
        quaternion = env.state().qpos[:, 3:7]
        assert np.linalg.norm(quaternion, axis=1) == pytest.approx(1)
        return 1 - 2 * (quaternion[:, 1:3] ** 2).sum(axis=1)

    quartiles = np.quantile(heights(any_orientation=True), [0.25, 0.5, 0.75])
    assert quartiles == pytest.approx([-0.5, 0, 0.5], abs=0.07)
    assert heights(roll=0.3, pitch=0.4, yaw=[-3, 3]) == pytest.approx(np.cos(0.3) * np.cos(0.4))


def test_an_observation_is_delayed_then_clipped_then_scaled():
    entry = {"expr": "[time, -time]", "delay_seconds": 0.03, "clip": [-1, 0.04], "scale": [10, 100]}
    env, _ = toy.make(observations={"actor": {"clock": entry}}, episode_seconds=0.1)
    rows = [env.step(np.zeros((1, 8)))[0][0] for _ in range(7)]
    expected = [[0, 0], [0.1, -1], [0.3, -3], [0.4, -5], [0, 0], [0, 0], [0.1, -1]]
    assert np.array(rows) == pytest.approx(np.array(expected), abs=1e-5)


def commands_over(steps, command, envs=200, **sections):
    env, _ = toy.make(envs=envs, commands={"c": command}, episode_seconds=20, **sections)
    rows = []
    for _ in range(steps):
        rows.append(env.state().commands["c"])
        env.step(np.zeros((envs, 8)))
    return np.array(rows), env


def test_commands_are_drawn_after_times_from_a_range():
    box = {"term": "uniform", "low": [1, -2], "high": [2, -1], "resample_seconds": [0.1, 0.2]}
    rows, _ = commands_over(12, box)
    assert rows.min((0, 1)) == pytest.approx([1, -2], abs=0.03)
    assert rows.max((0, 1)) == pytest.approx([2, -1], abs=0.03)
    assert set((rows[:, :, 0] != rows[0, :, 0]).argmax(axis=0)) == set(range(5, 11))


def test_a_curriculum_widens_a_commands_ranges():
    velocity = {"term": "velocity", "x": [-1, 2], "y": [1, 2], "yaw": 0, "resample_seconds": 0.02}
    rows, _ = commands_over(12, velocity | {"curriculum": {"start": 0.2, "steps": 10}})
    for step, share in [(0, 0.2), (5, 0.6), (11, 1)]:
        assert rows[step].max(0) == pytest.approx([2 * share, 1 + share, 0], abs=0.06)
        assert rows[step].min(0) == pytest.approx([-share, 1, 0], abs=0.06)


def test_a_heading_command_turns_toward_its_target():
    velocity = {"term": "velocity", "x": 0, "y": 0, "yaw": [-9, 9], "heading_fraction": 1}
    spin = {"reset_base": {"z": 9, "angular_velocity": 0.5}}
    rows, _env = commands_over(5, velocity, events=spin)
    assert abs(rows[..., 2]).max() == pytest.approx(np.pi / 2, abs=0.05)
    assert np.median(np.diff(rows[..., 2], axis=0)) == pytest.approx(-0.5 * 0.5 * 0.02, rel=0.1)


def test_a_pose_command_is_a_position_and_a_quaternion():
    rows, _ = commands_over(
        1, {"term": "pose", "x": 1, "z": 2, "roll": np.pi / 2, "yaw": np.pi / 2}
    )
    assert rows[0, 0] == pytest.approx([1, 0, 2, 0.5, 0.5, 0.5, 0.5])


def test_the_terms_of_feet_measure_a_landing():
    feet = {"feet": "*_foot"}
    scores = {"air_time": {**feet, "threshold": 0.05}, "soft_landing": feet, "slip": feet}
    scores |= {"clearance": feet, "undesired_contact": {"geoms": ["body:*_shin", "trunk"]}}
    events = {"reset_base": {"z": 0.1, "linear_velocity": 0.2}}
    task = toy.write(scores=scores, events=events)
    env = tandem.make(task, frames=["*_foot"], contacts=["*_foot"])
    env.reset()
    for step in range(20):
        env.step(np.zeros((1, 8)))
        state = env.state()
        frames, contacts = state.frames.values(), state.contacts.values()
        speeds = np.array([np.hypot(*one.vel[0, :2]) for one in frames])
        errors = np.array([abs(one.pos[0, 2] - 0.1) for one in frames])
        touch = np.array([one.count[0] > 0 for one in contacts])
        forces = np.array([np.linalg.norm(one.force[0]) for one in contacts])
        expected = [touch.sum() * (0.02 * step - 0.05), forces.sum(), touch @ speeds**2]
        expected += [errors @ speeds, (forces > 1).sum()]
        assert [one[0] for one in state.scores.values()] == pytest.approx(expected, rel=1e-4)
        if touch.any():
            return
    pytest.fail("it never landed")


def test_a_contact_of_the_trunk_ends_an_episode():
    upside_down = {"reset_base": {"roll": np.pi}}
    env, _ = toy.make(events=upside_down, terminations={"illegal_contact": {"geoms": "body:base"}})
    assert [env.step(np.zeros((1, 8)))[2][0] for _ in range(12)].index(True) == 9


def test_terms_are_listed_with_their_settings():
    terms = {(one["kind"], one["name"]): one for one in tandem_json("list", "terms")}
    assert all("settings" in one for one in terms.values())
    height = terms["reward", "base_height"]
    assert height["settings"]["target"] is None and height["common_settings"] == {"weight": None}
    listing = run("list", "terms").stdout
    assert "sigma=0.25" in listing and "target (required)" in listing


def test_the_schema_is_current_and_tells_good_tasks_from_bad():
    path = ROOT / "docs/task.schema.json"
    made = subprocess.check_output([sys.executable, ROOT / "scripts/make_schema.py"], text=True)
    assert made == path.read_text()
    validator = jsonschema.Draft7Validator(json.loads(made))
    for file in [*TASKS.glob("tasks/*.json"), *EXAMPLES.glob("*_*.json")]:
        lines = [
            line for line in file.read_text().splitlines() if not line.lstrip().startswith("//")
        ]
        validator.validate(json.loads("\n".join(lines)))
    for wrong in ({"reward": {}}, {"rewards": {"track_lin": {"sigm": 1}}}, {"control_dt": "1"}):
        assert not validator.is_valid(wrong)


@pytest.mark.parametrize("name", ["arm3_reach", "go2_mjlab_style", "go2_unitree_style"])
def test_the_example_tasks_train_with_no_warning(name):
    flags = ["--task", EXAMPLES / f"{name}.json", "--iterations", 2, "--out", "run"]
    assert run("train", *flags).stderr == "" and run("eval", "run", "--envs", 2).stderr == ""


@pytest.mark.parametrize(
    ("edits", "tip"),
    [
        ([('<site name="tip" pos="0 0 0.3"/>', "")], [0, 0, 0.925]),
        ([('<site name="tip" pos="0 0 0.3"/>', FINGERS)], [0, 0, 0.95]),
        (
            [('"0 0 0.1">', '"0 0 0.05" euler="0 90 0">'), ('axis="0 0 1"', 'axis="1 0 0"')],
            [0.8, 0, 0.05],
        ),
    ],
)
def test_a_draft_finds_the_tip_of_an_arm_as_it_is_built(edits, tip):
    model = re.sub(
        "<(actuator|keyframe)>.*</(actuator|keyframe)>",
        "",
        (EXAMPLES / "arm3.xml").read_text(),
        flags=re.S,
    )
    for old, new in edits:
        assert old in model
        model = model.replace(old, new)
    Path("model.xml").write_text(model)
    run("task", "new", "--model", "model.xml", "--out", "arm.json")
    env = tandem.make("arm.json", frames=["site:*tip"], settings={"task.events": None})
    env.reset()
    (frame,) = env.state().frames.values()
    assert frame.pos[0] == pytest.approx(tip, abs=0.01) and env.action_space.shape == (1, 3)


def test_a_drafted_arm_reaches_its_goals():
    guesses = run("task", "new", "--model", EXAMPLES / "arm3.xml", "--out", "arm.json").stdout
    assert "Task: reaching" in guesses and "site:tip" in guesses
    shorter = ["--iterations", 120, "--set=algorithm.decay_iterations=120"]
    assert run("train", "--task", "arm.json", *shorter, "--out", "run").stderr == ""
    score = tandem_json("eval", "run", "--envs", 256)
    assert score["scores/success"] >= 0.9 and score["scores/distance"] < 0.04
