"""What a run writes, read back by the tools that it is meant for."""

import json
import os
import pty
import subprocess
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import (
    BUILD,
    GO2,
    PROGRAM,
    SMALL,
    metrics,
    policy,
    read_checkpoint,
    run_onnx,
    start,
    tandem,
    tandem_json,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def test_onnx_runtime_computes_the_checkpoints_network(finished):
    stored = read_checkpoint(max((finished / "checkpoints").glob("*.ckpt")))
    actor = {name.removeprefix("learner/actor/"): value for name, value in stored.items()}
    obs = stored["env/observation"]
    x = (obs - actor["normalizer/mean"]) / (np.sqrt(actor["normalizer/variance"]) + 0.01)
    for layer in (1, 2, 3):
        x = x @ actor[f"layer_{layer}_of_3/weight"].T + actor[f"layer_{layer}_of_3/bias"]
        x = np.where(x > 0, x, np.expm1(x)) if layer < 3 else x
    assert np.abs(x).max() > 0.05
    np.testing.assert_allclose(run_onnx(finished, obs), x, atol=1e-5)


def test_a_c_plugin_exports_a_graph_with_attributes():
    plugins = {"TANDEM_PLUGIN_PATH": str(BUILD / "test-plugins")}
    tandem("train", "--algo", "linear", "--out", "run", env=plugins)
    obs = np.linspace(-1, 7, 49, dtype=np.float32)[None]
    expected = metrics("run")[-1]["learner/weight"] * np.maximum(obs, obs / 4)[:, :12]
    np.testing.assert_allclose(run_onnx("run", obs), expected, atol=1e-6)


def test_policy_json_describes_the_inputs(finished):
    description = json.loads((finished / "export/policy.json").read_text())
    assert description["format"] == 1 and description["control_dt"] == 0.02
    assert description["joints"][:2] == ["FL_hip_joint", "FL_thigh_joint"]
    assert description["default_pos"][6:9] == [0, 1, -1.5]
    assert (description["kp"], description["kd"]) == ([35] * 12, [0.5] * 12)
    assert description["action_scale"] == [0.25] * 12
    assert sum(term["width"] for term in description["observations"]) == 49
    clock = description["observations"][-1]
    assert (clock["term"], clock["frequency"], clock["offsets"]) == ("gait_phase", 2, [0, 0.5])


def test_tensorboard_reads_the_same_metrics_after_a_resume():
    tandem("train", *SMALL, "--iterations", 2, "--out", "run")
    tandem("train", "--resume", "run", "--iterations", 4)
    lines = metrics("run")
    assert [line["iteration"] for line in lines] == [1, 2, 3, 4]
    assert [line["seconds"] for line in lines] == sorted(line["seconds"] for line in lines)
    events = EventAccumulator("run").Reload()
    for name in ("env_steps", "reward", "rewards/track_lin", "learner/kl"):
        assert [(event.step, event.value) for event in events.Scalars(name)] == [
            (line["iteration"], pytest.approx(line[name])) for line in lines
        ]


def test_export_writes_the_same_files_elsewhere(finished):
    tandem("export", finished, "--to", "robot/export")
    assert policy("robot") == policy(finished)


def test_progress_is_plain_when_piped_and_json_stays_alone():
    result = tandem("train", *SMALL, "--iterations", 2, "--json")
    assert Path(json.loads(result.stdout)["run"]).parent == Path("runs")
    assert all(word in result.stderr for word in ("2/2", "steps/s", "reward", "left"))
    assert "\x1b" not in result.stderr
    assert [path.name for path in Path().iterdir()] == ["runs"]


def test_progress_rewrites_one_line_on_a_terminal():
    ours, theirs = pty.openpty()
    assert start("train", *SMALL, "--iterations", 2, stdout=theirs).wait() == 0
    assert b"\riteration 1/2" in os.read(ours, 4096)


def test_bench_physics_follows_plain_mj_step():
    flags = ["--model", GO2, "--sim", "mujoco", "--envs", 9, "--trajectories"]
    result = tandem_json("bench", "physics", *flags)
    assert result["steps"] == 900 and result["steps_per_s"] > 0
    model = mujoco.MjModel.from_xml_path(str(GO2))
    assert len(result["trajectories"]) == 4
    for trajectory in result["trajectories"]:
        data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, 0)
        for data.ctrl in trajectory["ctrl"]:
            mujoco.mj_step(model, data, 2)
        assert data.qpos.tolist() == trajectory["qpos"]


def test_an_environment_costs_at_most_32_kb():
    assert 0 < tandem_json("bench", "env", "--envs", 2048, "--steps", 1)["bytes_per_env"] < 32000


def test_the_host_links_no_engine_and_plugins_export_one_symbol():
    linked = subprocess.check_output(["ldd", PROGRAM], text=True)
    assert "libtandem" in linked and "torch" not in linked and "mujoco" not in linked
    libraries = list((BUILD / "lib/tandem/plugins").glob("*/*.so"))
    assert len(libraries) >= 4
    for library in libraries:
        symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True)
        assert symbols.split() == ["tandem_plugin"]


def test_exporting_where_no_folder_can_be_is_wrong_input(finished):
    Path("file").touch()
    assert "choose another --to" in tandem("export", finished, "--to", "file/in", status=2).stderr
