"""Sweeps, comparisons, kept checkpoints, trajectories, and the tools around them."""

import json
import os
import runpy
import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    EXAMPLES,
    SMALL,
    metrics,
    policy,
    read_checkpoint,
    run_onnx,
    small,
    start,
    tandem,
    tandem_json,
    wait_for_iteration,
)

GAMMAS = ["--vary", "algorithm.gamma=[0.9, 0.97]"]
SWEEP = ["sweep", *SMALL, "--iterations", 6]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept") / "sweep"
    tandem(*SWEEP, *GAMMAS, "--seeds", 2, "--out", folder)
    return folder


def test_a_sweep_trains_each_combination_as_train_would(swept, finished):
    names = [f"algorithm.gamma={gamma},seed={seed}" for gamma in (0.9, 0.97) for seed in (1, 2)]
    assert sorted(path.name for path in swept.glob("[!.]*")) == names
    assert len({policy(swept / name) for name in names}) == 4
    assert policy(swept / names[2]) == policy(finished)
    assert "Training finished" in (swept / names[0] / "train.log").read_text()


def test_a_sweep_survives_a_failed_run_and_takes_more_values():
    flags = [*SWEEP, "--threads", 2, "--out", "sweep"]
    runs = tandem_json(*flags, "--vary", "algorithm.gamma=[7,0.9]", status=1)
    assert [run["status"] for run in runs] == ["failed", "finished"]
    assert "algorithm.gamma" in runs[0]["error"]
    done = Path(runs[1]["run"])
    assert json.loads((done / "manifest.json").read_text())["threads"] == 1
    written = (done / "report.html").stat().st_mtime_ns
    assert len(tandem_json(*flags, *GAMMAS)) == 2
    assert (done / "report.html").stat().st_mtime_ns == written
    assert "envs: 24 -> 8" in tandem(*flags, *GAMMAS, "--envs", 8, status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_goes_on_to_the_same_policies(number):
    flags = [*SMALL, "--iterations", 80, "--threads", 1]
    command = ["sweep", *flags, "--seeds", 2, "--out", "sweep"]
    process = start(*command, start_new_session=True)
    wait_for_iteration(process, "sweep/seed=1", 2)
    os.killpg(process.pid, number)
    assert process.wait(60) == (130 if number == signal.SIGINT else -9)
    subprocess.run(["flock", "sweep", "true"], timeout=60, check=True)
    assert Path("sweep/seed=1/report.html").exists() and not Path("sweep/seed=2").exists()
    tandem(*command)
    tandem("train", *flags, "--out", "run")
    assert policy("sweep/seed=1") == policy("run") != policy("sweep/seed=2")


def test_values_that_are_no_file_names_get_folders_of_their_own():
    values = ["../a b", "../a_b", "1", "$(x)"]
    vary = f"task.name={json.dumps(values)}"
    runs = tandem_json("sweep", *SMALL, "--iterations", 0, "--vary", vary, "--out", "sweep")
    manifests = [json.loads(Path(run["run"], "manifest.json").read_text()) for run in runs]
    assert [manifest["task"]["name"] for manifest in manifests] == values
    assert {Path(run["run"]).parent for run in runs} == {Path("sweep")}


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--vary", "algorithm.gamma=0.9,0.95"], "FIELD=JSON_LIST"),
        (["--vary", "algorithm.gamma"], "FIELD=JSON_LIST"),
        (["--vary", "algorithm.gamma=[]"], "FIELD=JSON_LIST"),
        (["--vary", "algorithm.gamma=[0.9,"], "--vary algorithm.gamma"),
        (["--vary", "algorithm.gamma=[0.9,0.90]"], "repeated"),
        (["--vary", "algorithm.gama=[0.9]"], '"gamma"'),
        ([*GAMMAS, *GAMMAS], "give it once"),
        (["--vary", "seed=[1]", "--seeds", 2], "not both"),
        ([*GAMMAS, "--seeds", 10000], "more than 10000"),
        (["--out", ".."], "no sweep"),
    ],
)
def test_a_wrong_sweep_is_refused(flags, problem):
    assert problem in tandem(*SWEEP, "--out", "sweep", *flags, status=2).stderr


def test_a_comparison_has_the_scores_of_eval_and_their_spread(swept):
    runs = tandem_json("compare", swept, "--html", "page.html")
    assert runs[1].items() >= tandem_json("eval", runs[1]["run"]).items()
    assert [(run["group"], run["seed"]) for run in runs] == [(0, 1), (0, 2), (1, 1), (1, 2)]
    assert runs[2]["settings"] == {"algorithm.gamma": 0.97}
    rewards = [run["reward"] for run in runs[2:]]
    spread = f"{np.mean(rewards):.4g} +- {np.std(rewards, ddof=1):.2g}"
    row = tandem("compare", *sorted(swept.glob("[!.]*"))).stdout.splitlines()[2]
    assert row.split()[:2] == ["algorithm.gamma=0.97", "2"] and spread in row
    page = Path("page.html").read_text()
    assert spread in page and page.count("<polyline") == 4 * 3


def test_checkpoints_exports_and_other_tasks_compare(finished):
    checkpoints = sorted(finished.glob("checkpoints/*.ckpt"))
    runs = tandem_json("compare", *checkpoints)
    assert [run["settings"] for run in runs] == [{"iterations": n} for n in (4, 5, 6)]
    name = "<b>cart"
    tandem("train", "--task", "cartpole_swingup", "--iterations", 1, "--out", name)
    said = tandem("compare", finished, finished / "export", name, "--html", "page.html").stdout
    assert "task.name" in said and name in said and name not in Path("page.html").read_text()
    assert "no run here" in tandem("compare", finished, "none", status=2).stderr
    assert "name a .html" in tandem("compare", finished, "--html", name, status=2).stderr


@pytest.mark.parametrize(("algorithm", "goal"), [("ppo", "lowest"), ("fastsac", "highest")])
def test_checkpoints_are_kept_by_iteration_and_by_score(algorithm, goal):
    best = f'--set=checkpoint.best={{"{goal}": "scores/linear_error", "envs": 32}}'
    kept = ["--set=checkpoint.every_iterations=2", "--set=checkpoint.keep=2", best]
    tandem("train", *small(algorithm), *kept, "--iterations", 5, "--out", "run")
    assert "Best: run/checkpoints" in tandem("train", "--resume", "run", "--iterations", 8).stdout
    tandem("train", *small(algorithm), "--iterations", 8, "--out", "plain")
    assert policy("run") == policy("plain")

    files = sorted(Path("run/checkpoints").glob("iteration_*"))
    scores = {
        run["iteration"]: run["scores/linear_error"] for run in tandem_json("compare", *files)
    }
    assert list(scores) == [2, 4, 6, 8]
    record = json.loads(Path("run/checkpoints/best.json").read_text())
    found = tandem_json("eval", "run/checkpoints/best.ckpt")
    assert (found["iteration"], found["scores/linear_error"]) == (
        record["iteration"],
        record["value"],
    )
    assert record["value"] == {"lowest": min, "highest": max}[goal](
        record["value"], *scores.values()
    )

    tandem("train", "--resume", files[0], "--iterations", 2)
    assert [path.name for path in Path("run/checkpoints").glob("[0i]*8.ckpt")] == []
    assert json.loads(Path("run/checkpoints/best.json").read_text())["iteration"] == 2
    assert read_checkpoint(Path("run/checkpoints/000000002.ckpt"))


def test_a_best_score_that_the_task_lacks_is_refused():
    said = tandem("train", "--set=checkpoint.best.lowest=linear_error", status=2).stderr
    assert "scores/linear_error" in said and not Path("runs").exists()


@pytest.mark.parametrize("sim", ["simd", "mujoco"])
def test_trajectories_are_the_scored_episodes(finished, sim):
    flags = ["--sim", sim, "--envs", 5, "--set=task.episode_seconds=2", "--set=task.events=null"]
    scores = tandem_json("eval", finished, *flags, "--trajectories", "steps.npz")
    steps = np.load("steps.npz")
    assert steps["qpos"].shape == (100, 5, 19) and steps["joints"][2] == "FL_calf_joint"
    assert steps["reward"].mean() / steps["control_dt"] == pytest.approx(scores["reward"], 1e-4)
    terms = sum(steps[key] for key in steps if key.startswith("rewards/"))
    assert terms == pytest.approx(steps["reward"], abs=1e-5)
    assert steps["scores/yaw_error"].mean() == pytest.approx(scores["scores/yaw_error"], 1e-4)
    assert run_onnx(finished, steps["obs"][7]) == pytest.approx(steps["action"][7], abs=1e-4)
    assert steps["joint_pos"].tolist() == steps["qpos"][..., 7:].tolist()
    assert (steps["end"][-1] == 2).all() and steps["episode_step"][-1, 0] == 99
    # The feet carry the weight.
    feet = np.char.endswith(steps["contact_bodies"], "calf")
    assert steps["contact_force"][50:, :, feet, 2].sum(-1).mean() == pytest.approx(150, rel=0.1)
    assert (
        "folder is missing"
        in tandem("eval", finished, "--trajectories", "a/b.npz", status=2).stderr
    )


def wandb_records(run):
    """LevelDB's log format: blocks of 32 KiB, with 7 bytes before each part of a record."""
    from wandb.proto.wandb_internal_pb2 import Record

    data = max(Path(run).glob("wandb/offline-run-*/*.wandb")).read_bytes()
    offset, parts, records = 7, b"", []
    while offset + 7 <= len(data):
        size, kind = struct.unpack_from("<HB", data, offset + 4)
        parts += data[offset + 7 : offset + 7 + size]
        offset += 7 + size
        offset += -offset % 32768 if -offset % 32768 < 7 else 0
        if kind in (1, 4):  # whole, or the last part
            records.append(Record.FromString(parts))
            parts = b""
    return records


def test_weights_and_biases_gets_the_run_only_when_asked(finished, tmp_path):
    env = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "HOME": str(tmp_path)}
    tandem("train", *SMALL, "--iterations", 2, "--out", "run", env=env)
    assert not list(Path().rglob("wandb"))
    tandem_json("train", "--resume", "run", "--iterations", 6, "--wandb", "robots", env=env)
    assert (
        policy("run") == policy(finished) and "wandb" not in Path("run/manifest.json").read_text()
    )
    records = wandb_records("run")
    (started,) = [record.run for record in records if record.HasField("run")]
    assert (started.project, started.display_name) == ("robots", "run")
    assert {item.key: item.value_json for item in started.config.update}["envs"] == "24"
    rewards = [
        json.loads(item.value_json)
        for record in records
        for item in record.history.item
        if [item.key, *item.nested_key][-1] == "reward"
    ]
    assert rewards == [line["reward"] for line in metrics("run")]

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    env["TANDEM_PYTHON"] = str(tmp_path / "bare/bin/python")
    assert "pip install wandb" in tandem("train", "--wandb", "a", status=2, env=env).stderr
    assert not Path("runs").exists()


def test_optuna_tunes_through_the_python_package(monkeypatch, capsys):
    script = str(EXAMPLES / "tune_with_optuna.py")
    monkeypatch.setattr(sys, "argv", [script, "study", "--trials", "2", "--iterations", "2"])
    runpy.run_path(script, run_name="__main__")
    errors = {run["run"]: run["scores/linear_error"] for run in tandem_json("compare", "study")}
    assert len(errors) == 2 and min(errors, key=errors.get) in capsys.readouterr().out
