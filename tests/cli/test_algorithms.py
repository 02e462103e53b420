"""Each algorithm through the program: it learns, exports what it acts with, and resumes exactly."""

import json
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    ALGORITHMS,
    ARM,
    BUILD,
    OFF_POLICY,
    OVERLAPPED,
    metrics,
    policy,
    read_checkpoint,
    run_onnx,
    settings,
    small,
    start,
    tandem,
    tandem_json,
    wait_for_iteration,
)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_learns_to_raise_an_arm(algorithm):
    flags = ["--task", ARM, "--algo", algorithm, "--envs", 64, "--set=learner.threads=1"]
    iterations = 10 if algorithm in OFF_POLICY else 30
    tandem("train", *flags, "--iterations", iterations, "--out", "run")
    tandem("train", "--task", ARM, "--iterations", 0, "--out", "still")
    before, after = (tandem_json("eval", run)["scores/height_error"] for run in ("still", "run"))
    assert after < before / 5


@pytest.mark.parametrize("algorithm", OVERLAPPED)
def test_a_signalled_overlapped_run_resumes_to_the_bytes_of_one_in_turns(algorithm):
    process = start("train", *small(algorithm), "--iterations", 10000, "--out", "run")
    wait_for_iteration(process, "run", 4)
    process.terminate()
    assert process.wait(timeout=10) == 143
    total = len(metrics("run")) + 3
    assert "overlapped" in tandem("train", "--resume", "run", "--iterations", total).stdout
    in_turns = [*small(algorithm), "--set=pipeline.overlap=false", "--iterations", total]
    assert "in turns" in tandem("train", *in_turns, "--out", "whole").stdout
    assert policy("run") == policy("whole")


@pytest.mark.parametrize("algorithm", OFF_POLICY)
def test_the_export_acts_as_the_collector_did(algorithm):
    # With no lag and next to no noise, the last action is the previous policy's own.
    flags = [*small(algorithm), *settings(pipeline__lag=0, algorithm__cycles=1, algorithm__steps=1)]
    flags += settings(algorithm__warmup_steps=0, checkpoint__every_seconds=0)
    if algorithm == "fasttd3":
        flags += settings(algorithm__exploration=0)
    tandem("train", *flags, "--iterations", 12, "--out", "run")
    tandem("export", "run/checkpoints/000000011.ckpt", "--to", "earlier/export")
    rows = read_checkpoint(max(Path("run/replay").glob("*.rows")))
    exported, explored = run_onnx("earlier", rows["observation"]), rows["action"]
    assert exported.shape == explored.shape and np.abs(exported).max() > 0.05
    if algorithm == "fasttd3":
        np.testing.assert_allclose(exported, explored, atol=1e-5)
        return
    # Before the tanh, they differ by the noise that the checkpoint holds, times a deviation.
    scale = json.loads(Path("run/manifest.json").read_text())["algorithm"]["action_scale"]
    noise = read_checkpoint(Path("run/checkpoints/000000012.ckpt"))["collector/policy_state"]
    offset = np.arctanh(explored / scale * 0.999999) - np.arctanh(exported / scale * 0.999999)
    is_clear = (np.abs(noise[:, :-1]) > 0.1) & (np.abs(explored / scale) < 0.99)
    sigma = (offset / noise[:, :-1])[is_clear]
    low, high = np.exp({"fastsac": (-5, 0), "flashsac": (-10, 2)}[algorithm])
    assert is_clear.mean() > 0.5 and low < sigma.min() < sigma.max() < high
    assert np.median(sigma) > 0.005


@pytest.mark.parametrize("algorithm", OVERLAPPED)
def test_the_reference_preset_runs(algorithm):
    flags = ["--algo", algorithm, "--preset", "reference", "--envs", 4, "--iterations", 2]
    if algorithm in OFF_POLICY:
        flags += settings(algorithm__batch_rows=8, algorithm__warmup_steps=1)
    tandem("train", *flags, "--out", "run")
    assert metrics("run")[-1]["updates"] > 0


def test_replay_on_a_device_gives_the_policy_of_replay_on_the_host():
    exact = "--set=accelerator.precision=float32"
    tandem("train", *small("flashsac"), exact, "--iterations", 5, "--out", "cpu")
    flags = ["cpu/manifest.json", "--device", "delayed"]
    flags += settings(plugin_path=BUILD / "test-plugins", pipeline__replay="device")
    # That device knows nothing of LibTorch, so it cannot set its thread count.
    one_thread = {"OMP_NUM_THREADS": "1"}
    tandem("train", *flags, "--out", "device", env=one_thread)
    assert policy("device") == policy("cpu")


def test_the_trace_and_the_summary_show_both_sides():
    flags = ["--iterations", 4, "--out", "run", "--trace", "run/trace.json"]
    result = tandem_json("train", *small("fastsac"), *flags)
    busiest = max(("collector", "learner"), key=lambda side: result[f"{side}_busy"])
    assert result["limited_by"] == busiest
    events = json.loads(Path("run/trace.json").read_text())["traceEvents"]
    lanes = {event["tid"]: event["args"]["name"] for event in events[1:] if event["ph"] == "M"}
    for name, side in (("collect", "collector"), ("learn", "learner")):
        spans = [e for e in events if e["name"] == name and e["args"]["cycle"] < 12]
        assert [lanes[span["tid"]] for span in spans] == [side] * 12
        logged = sum(line[f"time/{name}"] for line in metrics("run"))
        assert sum(span["dur"] for span in spans) / 1e6 == pytest.approx(logged, abs=1e-5)


@pytest.mark.parametrize("trace", ["none/trace.json", "run/none/trace.json", "."])
def test_a_trace_that_cannot_be_written_is_refused_and_nothing_is_made(trace):
    assert "--trace" in tandem("train", "--trace", trace, "--out", "run", status=2).stderr
    assert not list(Path().iterdir())


def test_a_run_without_saved_replay_warms_up_again_and_says_so():
    flags = [*small("fastsac"), "--set=checkpoint.replay=false", "--iterations", 3]
    tandem("train", *flags, "--out", "run")
    assert not Path("run/replay").exists()
    assert "lacks 120 rows" in tandem("train", "--resume", "run", "--iterations", 5).stderr
    assert [line["updates"] for line in metrics("run")] == [6, 9, 9, 6, 9]


def test_damaged_replay_is_named_and_the_advice_works():
    tandem("train", *small("fasttd3"), "--iterations", 2, "--out", "run")
    (file,) = Path("run/replay").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    resume = ["train", "--resume", "run", "--iterations", 3]
    assert f"{file} is damaged" in tandem(*resume, status=2).stderr
    file.unlink()
    tandem(*resume)


def test_a_second_signal_skips_replay_but_not_the_checkpoint():
    flags = [*small("fastsac"), "--set=checkpoint.every_seconds=1000", "--iterations", 10000]
    process = start("train", *flags, "--out", "run")
    wait_for_iteration(process, "run", 2)
    for number in (signal.SIGSTOP, signal.SIGINT, signal.SIGTERM, signal.SIGCONT):
        process.send_signal(number)
    assert process.wait(timeout=10) in (130, 143)
    assert not list(Path("run").glob("replay/*"))
    assert Path(f"run/checkpoints/{len(metrics('run')):09}.ckpt").exists()


@pytest.mark.parametrize("slow", ["algorithm.steps=20000", "algorithm.updates=10000"])
def test_a_signal_ends_a_run_whose_one_side_waits_for_the_other(slow):
    process = start("train", *small("flashsac"), "--sim=mujoco", "--set", slow, "--out", "run")
    wait_for_iteration(process, "run", 0)
    time.sleep(0.5)
    process.terminate()
    assert process.wait(timeout=5) == 143


def test_memory_is_flat_once_replay_is_full():
    flags = ["--task", ARM, "--algo", "fasttd3", "--envs", 64, "--iterations", 100000]
    flags += settings(algorithm__replay_steps=32, algorithm__updates=1, algorithm__batch_rows=16)
    process = start("train", *flags, "--set=checkpoint.every_seconds=0.2", "--out", "run")
    pages = []
    for iteration in (30, 130):
        wait_for_iteration(process, "run", iteration)
        pages.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]))
    process.kill()
    process.wait()
    # The rows or the snapshots of those iterations would take more than 8 MB.
    assert (pages[1] - pages[0]) * 4096 < 2e6


def test_symmetry_without_a_mirror_names_the_fix():
    flags = ["--task", ARM, "--algo", "fastsac", "--set=algorithm.symmetry=true"]
    message = tandem("train", *flags, status=2).stderr
    assert "algorithm.symmetry" in message and "task.robot.mirror" in message


@pytest.mark.parametrize("precision", ["float32", "mixed"])
def test_rounding_does_not_raise_the_adaptive_rate_before_the_first_step(precision):
    flags = settings(algorithm__epochs=1, algorithm__minibatches=1, algorithm__kl_target=0.01)
    flags += settings(algorithm__final_rate_share=1, accelerator__precision=precision)
    tandem("train", *flags, "--envs", 16, "--iterations", 4, "--out", "run")
    assert [row["learner/learning_rate"] for row in metrics("run")] == pytest.approx([0.006] * 4)
