"""Choosing a device, and training on one. tests/plugins/simulated_gpu stands in for hardware."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    ALGORITHMS,
    ARM,
    BUILD,
    LEARNERS,
    ROOT,
    copy_of,
    metrics,
    policy,
    run_onnx,
    settings,
    small,
    tandem,
    tandem_json,
)

SIMULATED = BUILD / "test-plugins/simulated_gpu"
CUDA = BUILD / "lib/tandem/plugins/accel_cuda"
ON_GPU = ["--device", "simulated", "--set=accelerator.precision=float32"]

needs_cuda_plugin = pytest.mark.skipif(not CUDA.exists(), reason="this build has no accel_cuda")


@pytest.fixture(autouse=True)
def simulated_gpu(scratch_directory, monkeypatch):
    monkeypatch.setenv("TANDEM_PLUGIN_PATH", str(SIMULATED))
    # It computes with MKL, whose rounding otherwise depends on the alignment of its operands.
    monkeypatch.setenv("MKL_CBWR", "AUTO,STRICT")


def failures(report):
    return [check["name"].split(": ")[-1] for check in report["checks"] if not check["passed"]]


def update_gaps(report):
    remarks = [check["remark"] for check in report["checks"] if "updates of" in check["name"]]
    assert len(remarks) == len(LEARNERS)
    return [float(re.match(r"off by (\S+)", remark)[1]) for remark in remarks]


def actions(run):
    terms = json.loads(Path(run, "export/policy.json").read_text())["observations"]
    width = sum(term["width"] for term in terms)
    return run_onnx(run, np.random.default_rng(1).normal(0, 0.2, (16, width)).astype(np.float32))


def test_the_cpu_conforms():
    """Its default precision rounds products, where the processor has bfloat16."""
    assert tandem_json("plugin", "check", "CPU")["passed"]
    report = tandem_json("plugin", "check", "cpu", "--set=accelerator.precision=float32")
    assert update_gaps(report) == [0] * len(LEARNERS)


def test_bfloat16_conforms_and_is_in_effect():
    report = tandem_json("plugin", "check", "cpu", "--set=accelerator.precision=bfloat16")
    assert min(update_gaps(report)) > 1e-3


def test_the_simulated_gpu_conforms_in_tf32():
    assert min(update_gaps(tandem_json("plugin", "check", SIMULATED))) > 1e-4


def test_a_gpu_with_one_queue_and_one_thread_conforms():
    flags = ["plugin", "check", SIMULATED, "--set=accelerator.precision=float32"]
    # The CPU's fused network rounds otherwise, and an ulp can decide whether a row is clipped.
    assert np.median(update_gaps(tandem_json(*flags, env={"SIMULATED_ONE_THREAD": "1"}))) < 1e-4


def test_the_check_catches_graphs_that_do_nothing():
    report = tandem_json(
        "plugin", "check", SIMULATED, status=1, env={"SIMULATED_FAULT": "no_replay"}
    )
    assert failures(report) == ["graphs", *(f"updates of {name}" for name in sorted(LEARNERS))]


def test_checking_what_is_no_plugin():
    assert 'did you mean "cpu"' in tandem("plugin", "check", "cpuu", status=2).stderr
    Path("broken").mkdir()
    Path("broken/plugin.json").write_text("{")
    assert "broken/plugin.json" in tandem("plugin", "check", "broken", status=1).stdout


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_graphs_replay_and_threads_change_no_bit(algorithm):
    flags = ["train", *small(algorithm), *ON_GPU, "--iterations", 4]
    tandem(*flags, "--out", "graphs", env={"SIMULATED_LOG": "log"})
    log = Path("log").read_text().split()
    assert 1 <= log.count("capture") <= 3 and log.count("replay") > 4 * log.count("capture")

    plain = settings(
        accelerator__graphs="false", pipeline__replay="host", pipeline__overlap="false"
    )
    tandem(*flags, *plain, "--out", "eager", env={"SIMULATED_LOG": "log"})
    assert Path("log").read_text().split() == log
    tandem(*flags, "--out", "one_thread", env={"SIMULATED_ONE_THREAD": "1"})
    assert policy("graphs") == policy("eager") == policy("one_thread")
    learned = [
        [(key, value) for line in metrics(run) for key, value in line.items() if "learner/" in key]
        for run in ("graphs", "eager")
    ]
    assert learned[0] and learned[0] == learned[1]


@pytest.mark.parametrize(
    ("algorithm", "memory"),
    [("ppo", "none"), ("flashsac", "none"), ("ppo", "gru"), ("ppo", "lstm")],
)
def test_inference_on_the_device_collects_what_the_cpu_would(algorithm, memory):
    flags = ["train", *small(algorithm), *ON_GPU, "--iterations", 2]
    flags += settings(algorithm__memory=memory)
    tandem(*flags, "--out", "cpu")
    flags.append("--set=pipeline.inference=device")
    tandem(*flags, "--out", "device")
    said = tandem(*flags, "--out", "one_thread", env={"SIMULATED_ONE_THREAD": "1"}).stdout
    assert "in turns" in said and policy("one_thread") == policy("device") != policy("cpu")
    for on_device, on_cpu in zip(metrics("device"), metrics("cpu"), strict=True):
        assert on_device["reward"] == pytest.approx(on_cpu["reward"], abs=0.01)


@pytest.mark.parametrize("algorithm", ["ppo", "distill"])
def test_memory_learns_in_graphs_as_it_does_step_by_step(finished, algorithm):
    flags = ["train", "--algo", algorithm, "--envs", 8, *ON_GPU, "--iterations", 3]
    flags += settings(algorithm__memory="lstm", algorithm__steps=8, task__episode_seconds=0.2)
    flags += ["--teacher", finished] if algorithm == "distill" else []
    tandem(*flags, "--out", "graphs")
    tandem(*flags, "--set=accelerator.graphs=false", "--out", "eager")
    assert policy("graphs") == policy("eager")


@pytest.mark.parametrize("algorithm", ["appo", "fastsac"])
def test_a_run_resumes_from_one_device_on_another(algorithm):
    flags = ["train", *small(algorithm), *ON_GPU, "--set=learner.threads=0"]
    tandem(*flags, "--iterations", 4, "--out", "whole")
    tandem(*flags, "--iterations", 2, "--out", "run")
    before = actions("run")
    shutil.copytree("run", "same")
    tandem("train", "--resume", "same", "--iterations", 4)
    assert policy("same") == policy("whole")

    for device, iterations in [("cpu", 3), ("simulated", 4)]:
        resume = ["train", "--resume", "run", "--iterations", iterations, "--device", device]
        assert tandem_json(*resume)["device"] == device
    change = np.linalg.norm(actions("whole") - before)
    assert np.linalg.norm(actions("run") - actions("whole")) < change / 4


def test_a_gpu_run_is_scored_and_resumed_without_its_gpu():
    tandem("train", "--task", ARM, "--envs", 8, *ON_GPU, "--iterations", 1, "--out", "run")
    gone = {"TANDEM_PLUGIN_PATH": ""}
    assert "--device" in tandem("train", "--resume", "run", status=2, env=gone).stderr
    tandem("export", "run", "--to", "again/export", env=gone)
    assert policy("again") == policy("run")
    assert tandem_json("eval", "run", env=gone)["iteration"] == 1
    said = tandem("train", "--resume", "run", "--iterations", 2, "--device", "cpu", "--threads", 2)
    assert "2 learning" in said.stdout


def test_defaults_are_larger_on_a_gpu():
    sizes = []
    for device in ("cpu", "simulated"):
        flags = ["--task", ARM, "--algo", "fastsac", "--iterations", 0]
        tandem("train", *flags, "--device", device, "--out", device)
        manifest = json.loads(Path(device, "manifest.json").read_text())
        sizes.append(np.array([manifest["envs"], manifest["algorithm"]["batch_rows"]]))
    assert (sizes[1] > sizes[0]).all()


@pytest.mark.parametrize(("megabytes", "has_begun"), [(8, False), (45, True)])
def test_running_out_of_device_memory_names_what_to_lower(megabytes, has_begun):
    flags = ["train", "--algo", "fastsac", "--envs", 16, *ON_GPU, "--out", "run"]
    flags += settings(algorithm__updates=1, algorithm__batch_rows=4096, algorithm__warmup_steps=1)
    flags += settings(algorithm__replay_steps=4, algorithm__symmetry="false", algorithm__atoms=64)
    flags += ["--iterations", 1, "--set=algorithm.critic_hidden=[256, 256]"]
    said = tandem(*flags, status=1, env={"SIMULATED_MEGABYTES": str(megabytes)}).stderr
    assert "GPU is full" in said and "replay_steps (4), algorithm.batch_rows" in said
    assert Path("run").exists() == has_begun == ("--init-from run" in said)


def test_a_precision_that_the_device_lacks_is_refused():
    said = tandem("train", "--device", "cpu", "--set=accelerator.precision=tf32", status=2).stderr
    assert "accelerator.precision" in said and "has no tf32" in said


def test_auto_takes_the_best_device_that_is_there():
    env = copy_of(SIMULATED, "first", priority=100)
    said = tandem("train", "--iterations", 0, env=env).stdout
    assert "on the simulated GPU in tf32" in said and "Passed over" not in said


def test_auto_says_that_it_passed_over_a_device_built_for_another_abi():
    env = copy_of(SIMULATED, "first", priority=100, abi="2.0")
    said = tandem("train", "--iterations", 0, env=env).stdout
    assert re.search("Passed over simulated: .*first/plugin.json.*ABI 2.0", said)
    assert " on CPU" in said


def test_a_device_without_its_plugin_or_its_libtorch_is_refused():
    assert 'no plugin for the device "tpu"' in tandem("train", "--device", "tpu", status=2).stderr
    env = copy_of(SIMULATED, "other", runtime="libtorch-2.11.0+other", runtime_files=None)
    said = tandem("train", "--device", "simulated", status=2, env=env).stderr
    assert "the accelerator for libtorch-2.11.0+other" in said and not Path("runs").exists()


@needs_cuda_plugin
def test_the_cuda_plugin_loads_and_says_why_it_has_no_device():
    said = tandem("train", "--device", "cuda", status=2).stderr
    assert "NVIDIA driver" in said and not Path("runs").exists()
    plugins = tandem_json("doctor")["plugins"]
    assert [one["state"] for one in plugins if one["name"] == "accel_cuda"] == ["absent"]
    said = tandem("train", "--iterations", 0).stdout
    assert re.search("Passed over cuda: .*NVIDIA driver.*\n.* on CPU", said)


@pytest.mark.skipif(sys.platform == "darwin", reason="there it finds its device")
def test_the_metal_plugin_loads_and_says_that_libtorch_has_no_metal():
    env = {"TANDEM_PLUGIN_PATH": str(BUILD / "foreign-plugins")}
    assert "built without Metal" in tandem("train", "--device", "mps", status=2, env=env).stderr


def test_the_host_and_the_algorithms_name_no_vendor():
    vendors = re.compile(r"cuda|cudnn|cublas|nvidia|rocm|xpu|sycl|\bmps\b|metal", re.I)
    sources = [*(ROOT / "core").rglob("*.*"), *(ROOT / "plugins/algos").rglob("*.*")]
    assert sources and [path for path in sources if vendors.search(path.read_text())] == []


def test_the_gpu_kit_runs_from_anywhere_and_keeps_its_results_when_time_is_up():
    simulated = next(BUILD.glob("**/simulated_gpu/plugin.json")).parent
    subprocess.run(
        [sys.executable, ROOT / "bench/gpu_kit.py", "kit", "--add", simulated], check=True
    )
    kit = Path("kit").rename("moved")
    assert sum(file.stat().st_size for file in kit.rglob("*") if file.is_file()) < 64 << 20
    for library in [kit / "bin/tandem", *kit.glob("lib/tandem/plugins/*/*.so")]:
        assert str(ROOT) not in subprocess.check_output(["readelf", "-d", library], text=True)

    command = [sys.executable, kit / "bench/gpu.py", "out", "--device", "simulated"]
    command += ["--algos", "appo", "--timed-iterations", "1", "--envs", "8"]
    command += ["--set=algorithm.epochs=1"]
    env = {"PATH": "/usr/bin:/bin"}
    said = subprocess.check_output([*command, "--stages", "cycles", "scaling"], text=True, env=env)
    assert said.count("ms a cycle") == 5 and "the slower side is" in said and "1 threads" in said
    late = [*command, "--stages", "walking", "--iterations", "1000000", "--stage-seconds", "3"]
    assert subprocess.run(late, env=env).returncode == 1
    kept = Path("out/results.txt").read_text()
    assert said in kept and "out of time" in kept
