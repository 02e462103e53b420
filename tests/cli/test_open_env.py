"""What `tandem.make` shows and lets a program change, and exports in `eval` and `play`."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import toy
from conftest import EXAMPLES, tandem_json
from conftest import tandem as run
from onnx import TensorProto, helper, numpy_helper

import tandem

TASK = "go2_joystick_flat"
needs_drawing = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg and EGL")


def test_the_state_has_frames_contacts_and_the_terms_of_each_reward():
    env = tandem.make(TASK, 20, frames=["base", "geom:FL"], contacts=["F*", "body:base"])
    with pytest.raises(tandem.InputError, match="reset them first"):
        env.state()
    env.reset(seed=1)
    for _ in range(20):
        obs, reward, *_ = env.step(np.zeros((20, 12)))
    state = env.state()
    assert sum(state.rewards.values()) == pytest.approx(reward, abs=1e-6)
    assert state.frames["base"].pos == pytest.approx(state.qpos[:, :3], abs=1e-5)
    assert np.median(state.frames["geom:FL"].pos[:, 2]) < 0.03
    assert np.median(state.contacts["FL"].force[:, 2]) > 10
    assert not state.contacts["body:base"].count.any() and (state.episode_step == 20).all()
    assert (state.commands["velocity"] == obs[:, 42:45]).all()
    assert state.qvel[:, env.joint_columns["FL_hip_joint"][1]] == pytest.approx(obs[:, 18])
    with pytest.raises(tandem.InputError, match='did you mean "imu"'):
        tandem.make(TASK, frames=["imo"])


def test_a_command_is_held_until_it_is_released():
    env = tandem.make(TASK, 3, settings={"task.commands.velocity.resample_seconds": 0.02})
    env.set_command("velocity", [3, 4, 5], mask=[True, True, False])
    assert (env.reset(seed=1)[0][:, 42] == 3).tolist() == [True, True, False]
    env.set_command("velocity", None, mask=[False, True, False])
    env.set_command("gait", [[0.25], [0], [0.75]])
    obs = env.step(np.zeros((3, 12)))[0]
    assert (obs[:, 42] == 3).tolist() == [True, False, False] and obs[0, 45] == pytest.approx(1)
    for label, values, words in [
        ("velocty", [0, 0, 0], "did you mean"),
        ("velocity", [0, 0], "shape"),
        ("velocity", [0, np.nan, 0], "finite"),
    ]:
        with pytest.raises(tandem.InputError, match=words):
            env.set_command(label, values)


def test_a_masked_reset_leaves_the_others_alone():
    env = tandem.make(TASK, 40)
    env.reset(seed=1)
    before = env.step(np.ones((40, 12)))[0]
    qpos, mask = env.state().qpos, np.arange(40) % 3 == 0
    after, _ = env.reset(options={"reset_mask": mask})
    assert (after[~mask] == before[~mask]).all() and not after[mask, 30:42].any()
    assert (env.state().qpos[~mask] == qpos[~mask]).all()
    assert (env.state().episode_step == ~mask).all()
    with pytest.raises(tandem.InputError, match="no mask"):
        env.reset(seed=1, options={"reset_mask": mask})


@needs_drawing
def test_render_draws_each_environment_with_its_mocap_bodies():
    marker = '<body name="m" mocap="true" pos="0 0 0.4">'
    marker += '<geom size="0.08" rgba="1 0 0 1" contype="0" conaffinity="0"/></body>'
    task = toy.write(
        ("</worldbody>", marker + "</worldbody>"),
        entities={"m": {"body": "m"}},
        events={"reset_base": {"entity": "m", "z": [-0.1, 0.1]}},
    )
    size = {"viewer.width": 96, "viewer.height": 64, "viewer.distance": 1.2}
    env = tandem.make(task, 6, settings=size, frames=["m"], render_mode="rgb_array")
    other = tandem.make("cartpole_swingup", settings=size)
    env.reset(seed=1)
    other.reset()
    first, _, images = env.render([0]), other.render(), env.render()
    assert len(images) == 6 and images[0].shape == (64, 96, 3)
    assert np.abs(np.int32(first[0]) - images[0]).mean() < 1
    rows = [np.nonzero(image[..., 0] > 2.0 * image[..., 1] + 20)[0].mean() for image in images]
    assert np.corrcoef(rows, env.state().frames["m"].pos[:, 2])[0, 1] < -0.95


def test_stable_baselines3_learns_through_the_adapter():
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecMonitor

    from tandem.sb3 import VecEnv

    reward = {"task.rewards": {"upright": {"expr": "-(action - 0.5)**2"}, "centred": None}}
    env = VecEnv(
        tandem.make("cartpole_swingup", 16, settings=reward | {"task.episode_seconds": 0.2})
    )
    env.reset()
    *_, (obs, _, done, infos) = (env.step(np.ones((16, 1))) for _ in range(5))
    assert done.all() and infos[3]["TimeLimit.truncated"]
    assert infos[3]["terminal_observation"][1] > obs[3][1] + 0.5
    options = {"policy_kwargs": {"log_std_init": -1.5}, "seed": 1, "device": "cpu"}
    model = PPO("MlpPolicy", VecMonitor(env), 2e-3, n_steps=20, batch_size=160, **options)
    before = evaluate_policy(model, model.env, 16)[0]
    assert evaluate_policy(model.learn(6000), model.env, 16)[0] > before / 4


@pytest.mark.parametrize(
    "flags",
    [
        ["--task", TASK],
        ["--task", "g1_motion_tracking"],
        ["--task", "cartpole_swingup", "--set=algorithm.memory=lstm"],
        ["--task", EXAMPLES / "go2_unitree_style.json"],
    ],
)
def test_an_export_scores_as_its_run_does(flags):
    run("train", *flags, "--envs", 8, "--iterations", 1, "--out", "run")
    shutil.copytree("run/export", "alone")
    short = ["--envs", 4, "--set=task.episode_seconds=0.2"]
    expected = tandem_json("eval", "run", *short)
    task = flags[:2] if "style" in str(flags[1]) else []
    for export in (["run/export"], ["alone/policy.onnx", *task]):
        found = tandem_json("eval", *export, *short)
        assert list(found) == list(expected) and found["task"] == expected["task"]
        numbers = [list(one.values())[2:] for one in (found, expected)]
        assert numbers[0] == pytest.approx(numbers[1], rel=1e-3, abs=1e-4)


def test_an_export_observes_its_own_commands_in_any_task():
    commands = {
        name: {"term": "uniform", "low": value, "high": value}
        for name, value in (("a", 1), ("b", -9))
    }
    seen = [{"term": "command", "command": name} for name in commands]
    sections = {"commands": commands, "scores": {"first": {"expr": "action[0]"}}}
    task = toy.write(**sections, observations={"actor": dict(zip("xy", seen, strict=True))})
    run("train", "--task", task, "--iterations", 0, "--out", "run")
    task = toy.write(**sections, observations={"actor": dict(zip("yx", seen[::-1], strict=True))})
    found = tandem_json("eval", "run/export", "--task", task)["scores/first"]
    assert found == pytest.approx(tandem_json("eval", "run")["scores/first"], rel=1e-4)


def write_foreign_export(**changes):
    """Its joints are in reverse order. The policy's actions are the hips' positions, times 5."""
    joints = tandem.make(TASK).policy_description["joints"][::-1]
    weights = np.zeros((3 + 2 * 12, 12), np.float32)
    weights[15:, 2] = np.eye(12)[0]
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["input", "w", "b"], ["actions"])],
        "foreign",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 27])],
        [helper.make_tensor_value_info("actions", TensorProto.FLOAT, [1, 12])],
        [
            numpy_helper.from_array(weights, "w"),
            numpy_helper.from_array(np.float32(np.eye(12)[0]), "b"),
        ],
    )
    Path("foreign").mkdir()
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, "foreign/policy.onnx")
    description = {
        "control_dt": 0.04,
        "joints": joints,
        "default_pos": [-1.5, 0.8, 0] * 4,
        **{"action_scale": 0.2, "kp": 60, "kd": 2},
        "observations": [{"term": "command"}, {"term": "joint_pos", "history": 2, "scale": -2}],
    }
    Path("foreign/policy.json").write_text(json.dumps(description | changes))


def test_an_export_from_elsewhere_brings_its_own_joint_order_and_servos():
    """Its first action bends the last calf, and its third follows that calf's position."""
    write_foreign_export(torque_high=[1] * 12)
    scores = {name: {"expr": f"q('RR_{name}_joint')", "at_end": True} for name in ("calf", "hip")}
    flags = [f"--set=task.scores={json.dumps(scores)}", "--set=task.episode_seconds=0.4"]
    flags += ["--set=task.events.reset_base.z=9", "--set=task.events.push=null"]
    result = run("eval", "foreign", *flags, "--json")
    assert f"using the task {TASK}" in result.stderr and "torque_high: has no" in result.stderr
    score = json.loads(result.stdout)
    assert [score["scores/calf"], score["scores/hip"]] == pytest.approx([-1.3, -0.08], abs=0.01)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"joints": ["a"]}, "policy.json: joints: no installed task"),
        ({"format": 9}, "upgrade Tandem"),
        ({"kp": [1, 2]}, "policy.json: kp: expected a list of 12"),
        ({"observations": [{"term": "comand"}]}, 'did you mean "command"'),
        ({"observations": [{"term": "command"}]}, "takes 27 observations, and policy.json lists 3"),
        ({"observations": [{"term": "command", "width": 27}]}, "observations[0].width is 27"),
        ({"observations": {}}, "policy.json: observations: write a list"),
    ],
)
def test_an_export_that_does_not_fit_is_refused(changes, words):
    write_foreign_export(**changes)
    assert words in run("eval", "foreign", status=2).stderr


@needs_drawing
def test_play_takes_an_export():
    write_foreign_export()
    assert tandem_json("play", "foreign", "--video", "a.mp4", "--seconds", 0.2)["frames"] == 5
