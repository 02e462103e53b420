"""An export is enough to run its policy: examples/deploy, against the task's own environment."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from conftest import BUILD, TASKS, assert_test_vectors_hold, policy
from conftest import tandem as run

import tandem

DEPLOY = BUILD / "bin/deploy"
needs_deploy = pytest.mark.skipif(not DEPLOY.exists(), reason="ONNX Runtime's headers are missing")
CLOCK = {"gait": {"random_start": False}}
WALKING = {"x": 0.5, "y": -0.2, "yaw": 0.3, "standing_fraction": 0}
BLIND = dict.fromkeys(["base_ang_vel", "projected_gravity", "joint_pos", "joint_vel"])
# With nothing drawn at random, both sides start from the model's keyframe.
CASES = {
    "walking": ("go2_joystick_flat", "go2", {"commands": CLOCK | {"velocity": WALKING}}),
    "standing": (
        "go2_joystick_flat",
        "go2",
        {"commands": CLOCK | {"velocity": {"standing_fraction": 1}}},
    ),
    "hand": ("allegro_inhand", "allegro", {"observations": {"actor": {"joint_pos": {"noise": 0}}}}),
    "delayed": (
        "go2_joystick_flat",
        "go2",
        {
            "commands": CLOCK | {"velocity": WALKING},
            # The example's robot has no delay, so the policy sees nothing that it would change.
            "action": {"delay_seconds": 0.05},
            "observations": {"actor": BLIND | {"joint_target": {}}},
        },
    ),
    "shaped": (
        "go2_joystick_flat",
        "go2",
        {
            "commands": CLOCK | {"velocity": WALKING},
            "action": None,
            "actions": {
                "calves": {"term": "joint_position", "joints": ["*_calf_joint"], "scale": 0.5},
                "thighs": {"term": "joint_position", "joints": ["*_thigh_joint"]},
            },
            "observations": {
                "actor": {
                    "base_ang_vel": {"history": 3, "scale": [0.5, 1, 2]},
                    "joint_vel": {"joints": ["R*"], "history": 2, "clip": 0.2, "scale": 3},
                }
            },
        },
    ),
    "motion": (
        "g1_motion_tracking",
        "g1",
        {"commands": {"motion": {"sampling": "start", "files": ["clip.csv"]}}},
    ),
}


def write_clip():
    """The shipped one, but from the keyframe at rest."""
    clip = np.loadtxt(TASKS / "motions/g1_step_and_reach.csv", delimiter=",", skiprows=1)
    clip[:3] = tandem.Physics(TASKS / "robots/g1.xml").qpos[0, [0, 1, 2, 4, 5, 6, 3, *range(7, 36)]]
    np.savetxt("clip.csv", clip[[0, 1, 2, *range(3, 60, 3)]], delimiter=",")


@needs_deploy
@pytest.mark.parametrize(
    ("case", "memory"), [*((case, "none") for case in CASES), ("walking", "gru"), ("hand", "lstm")]
)
def test_the_example_drives_the_robot_as_the_task_does(case, memory):
    name, robot, changes = CASES[case]
    write_clip()
    events = json.loads((TASKS / f"tasks/{name}.json").read_text())["events"]
    fields = {"task": {"from": name, "events": dict.fromkeys(events), **changes}}
    Path("run.json").write_text(json.dumps(fields))
    run("train", "run.json", f"--set=algorithm.memory={memory}", "--iterations", 0, "--out", "run")
    command = [0.5, -0.2, 0.3] if case in ("walking", "delayed", "shaped") else []
    words = [DEPLOY, "run/export", TASKS / f"robots/{robot}.xml", 0.5, *command]
    lines = subprocess.check_output(list(map(str, words))).splitlines()

    critic = {"task.observations.critic.last": {"term": "joint_target"}}
    env = tandem.make(fields["task"], sim="mujoco", settings=critic)
    obs = env.reset(seed=1)[0]
    home = np.array(env.policy_description["default_pos"])
    low, high = (
        np.array(env.policy_description[f"target_{end}"], float) for end in ("low", "high")
    )
    network = onnxruntime.InferenceSession(policy("run"))
    hidden = {port.name: np.zeros((1, 64), np.float32) for port in network.get_inputs()[1:]}
    for line in lines[:10]:
        outputs = ["action", *(name.replace("_in", "_out") for name in hidden)]
        action, *states = network.run(outputs, {"obs": obs, **hidden})
        hidden = dict(zip(hidden, states, strict=True))
        obs, *_, info = env.step(action)
        targets = info["critic_obs"][0, -len(home) :]
        sent = np.fmin(np.fmax(home + targets, low), high)
        assert json.loads(line)["targets"] == pytest.approx(sent, abs=1e-3)
    assert np.abs(targets).max() > 0.01
    assert "tandem" not in subprocess.check_output(["ldd", DEPLOY], text=True)


def test_the_test_vectors_are_what_the_network_gives(finished):
    assert len(np.unique(assert_test_vectors_hold(finished)["action"], axis=0)) == 8


@needs_deploy
@pytest.mark.parametrize(("memory", "port"), [("none", "action"), ("lstm", "c_out")])
def test_the_example_refuses_a_network_that_disagrees_with_them(memory, port):
    run("train", f"--set=algorithm.memory={memory}", "--iterations", 0, "--out", "run")
    vectors = json.loads(Path("run/export/test_vectors.json").read_text())
    vectors[port][3][0] += 0.01
    Path("run/export/test_vectors.json").write_text(json.dumps(vectors))
    result = subprocess.run(
        [DEPLOY, "run/export", TASKS / "robots/go2.xml", "1"], capture_output=True, text=True
    )
    assert result.returncode == 2 and "disagrees" in result.stderr
