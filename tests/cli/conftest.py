"""Runs the built program as a user would, in a scratch working directory."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

ROOT = Path(__file__).resolve().parents[2]
PRESET = os.environ.get("TANDEM_BUILD") or "default"
BUILD = ROOT / ("build" if PRESET == "default" else f"build-{PRESET}")
PROGRAM = BUILD / "bin/tandem"
TASKS = ROOT / "plugins/tasks"
GO2 = TASKS / "robots/go2.xml"
ARM = ROOT / "tests/data/arm.json"
EXAMPLES = ROOT / "examples"
HOLD = EXAMPLES / "hold.json"
RELEASES = sorted(path.parent for path in ROOT.glob("tests/releases/*/include"))

# The tests compare bits, so `--device auto` must not find a real GPU.
os.environ.update(
    CUDA_VISIBLE_DEVICES="-1", HIP_VISIBLE_DEVICES="-1", ONEAPI_DEVICE_SELECTOR="*:cpu"
)
# The wheel's build finds its objects in the compiler cache that the main build filled.
if shutil.which("ccache"):
    os.environ["CCACHE_DIR"] = subprocess.check_output(
        ["ccache", "-k", "cache_dir"], text=True
    ).strip()
os.environ["XDG_CACHE_HOME"] = str(BUILD / "test-cache")

# Resets and randomisation happen within a few iterations.
SMALL = [
    *("--envs", 24),
    *("--set", "learner.threads=1"),
    *("--set", "task.episode_seconds=0.5"),
    *("--set", "task.events.mass.add=[-1,1]"),
]

OFF_POLICY = ["fastsac", "flashsac", "fasttd3"]
OVERLAPPED = ["appo", *OFF_POLICY]
ALGORITHMS = ["ppo", *OVERLAPPED]
BUILT_ON_PPO = ["amp", "him", "hora"]
LEARNERS = [*ALGORITHMS, *BUILT_ON_PPO, "distill"]


def settings(**fields):
    return [f"--set={name.replace('__', '.')}={value}" for name, value in fields.items()]


def small(algorithm):
    """Episodes end, and replay wraps, within a few iterations."""
    flags = ["--algo", algorithm, "--envs", 8, "--threads", 2, "--set=algorithm.symmetry=true"]
    flags += settings(learner__threads=1, task__episode_seconds=0.2, algorithm__steps=2)
    if algorithm in OFF_POLICY:
        flags += settings(algorithm__cycles=3, algorithm__batch_rows=16, algorithm__updates=3)
        flags += settings(algorithm__replay_steps=15, algorithm__warmup_steps=3)
    return flags


# The flags of a small run of each method that adds to PPO.
ON_PPO = {
    "amp": small("amp"),
    "him": small("him"),
    "hora": [*small("hora"), "--set=algorithm.teacher_iterations=2"],
    "rnd": [*small("ppo"), "--set=algorithm.rnd.weight=1"],
    "conv": [*small("ppo"), "--task=go2_stairs_depth", "--set=task.scene.rows=1"],
}


def tandem(*args, status=0, env=None, **options):
    result = subprocess.run(
        [PROGRAM, *map(str, args)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        timeout=200,
        **options,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def tandem_json(*args, **options):
    return json.loads(tandem(*args, "--json", **options).stdout)


def start(*args, **options):
    return subprocess.Popen([PROGRAM, *map(str, args)], **{"stdout": subprocess.DEVNULL, **options})


def metrics(run):
    text = (Path(run) / "metrics.jsonl").read_text()
    return [json.loads(line) for line in text.split("\n")[:-1]]


def policy(run):
    return (Path(run) / "export/policy.onnx").read_bytes()


def read_checkpoint(path):
    """Follows docs/runs.md."""
    data = path.read_bytes()
    offset = 16 + int.from_bytes(data[12:16], "little")
    tensors = {}
    for entry in json.loads(data[16:offset])["tensors"]:
        dtype = f"<{'iuf'[entry['code']]}{entry['bits'] // 8}"
        values = np.frombuffer(data, dtype, int(np.prod(entry["shape"])), offset)
        tensors[entry["name"]] = values.reshape(entry["shape"])
        offset += values.nbytes
    return tensors


def run_onnx(run, obs):
    onnx.checker.check_model(onnx.load_from_string(policy(run)), full_check=True)
    return onnxruntime.InferenceSession(policy(run)).run(["action"], {"obs": obs})[0]


def assert_test_vectors_hold(run):
    """Feeds every input port of the exported graph, and compares every output. Returns the rows."""
    onnx.checker.check_model(onnx.load_from_string(policy(run)), full_check=True)
    vectors = json.loads(Path(run, "export/test_vectors.json").read_text())
    session = onnxruntime.InferenceSession(policy(run))
    outputs = session.run(
        None, {one.name: np.float32(vectors[one.name]) for one in session.get_inputs()}
    )
    for port, values in zip(session.get_outputs(), outputs, strict=True):
        assert values == pytest.approx(np.array(vectors[port.name]), abs=1e-5)
    return vectors


def copy_of(plugin, folder, **changes):
    """Copies a plugin with changes to its manifest, and returns the environment that finds it."""
    shutil.copytree(plugin, folder)
    manifest = Path(folder, "plugin.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))
    return {"TANDEM_PLUGIN_PATH": str(Path(folder).resolve())}


def wait_until(process, condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_iteration(process, run, iteration):
    lines = Path(run, "metrics.jsonl")
    wait_until(process, lambda: lines.exists() and len(metrics(run)) >= iteration)


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TANDEM_PLUGIN_PATH", raising=False)


@pytest.fixture
def test_plugins(scratch_directory, monkeypatch):
    monkeypatch.setenv("TANDEM_PLUGIN_PATH", str(BUILD / "test-plugins"))


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A run of six iterations that nothing disturbed. Copy it before changing it."""
    run = tmp_path_factory.mktemp("finished") / "run"
    tandem("train", *SMALL, "--iterations", 6, "--set", "checkpoint.every_seconds=0", "--out", run)
    return run
