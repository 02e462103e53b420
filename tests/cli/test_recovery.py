"""Runs repeat exactly, and survive signals, crashes and full disks."""

import json
import resource
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import SMALL, metrics, policy, settings, start, tandem, wait_for_iteration, wait_until


def uninterrupted(iterations):
    tandem("train", *SMALL, "--iterations", iterations, "--out", f"whole{iterations}")
    return policy(f"whole{iterations}")


@pytest.mark.parametrize("threads", [1, 5])
def test_any_thread_count_gives_the_same_policy(finished, threads):
    tandem("train", *SMALL, "--iterations", 6, "--threads", threads, "--out", "run")
    assert policy("run") == policy(finished)


def test_another_seed_gives_another_policy(finished):
    tandem("train", finished / "manifest.json", "--seed", 2, "--out", "run")
    assert policy("run") != policy(finished)


def test_a_parallel_learner_resumes_exactly():
    flags = ["--envs", 128, "--set", "learner.threads=2"]
    tandem("train", *flags, "--iterations", 3, "--out", "whole")
    tandem("train", *flags, "--iterations", 1, "--threads", 1, "--out", "run")
    tandem("train", "--resume", "run", "--iterations", 3)
    assert policy("run") == policy("whole")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_last_completed_iteration(number):
    process = start("train", *SMALL, "--iterations", 10000, "--out", "run")
    wait_for_iteration(process, "run", 2)
    process.send_signal(number)
    assert process.wait(timeout=5) == 128 + number
    done = len(metrics("run"))
    assert policy("run") == uninterrupted(done)
    resumed = tandem("train", "--resume", "run", "--iterations", done + 2)
    assert f"after iteration {done}\n" in resumed.stdout
    assert policy("run") == uninterrupted(done + 2)


@pytest.mark.parametrize(
    "slow",
    [
        ["physics.plugin=mujoco", "algorithm.steps=5000"],
        ["algorithm.epochs=1000", "algorithm.minibatches=100"],
    ],
)
def test_a_signal_cuts_a_long_rollout_or_update_short(slow):
    process = start("train", "--envs", 64, *(f"--set={field}" for field in slow), "--out", "run")
    wait_for_iteration(process, "run", 0)
    time.sleep(1)
    process.terminate()
    assert process.wait(timeout=5) == 143
    tandem("train", "run/manifest.json", "--iterations", 0, "--out", "untrained")
    assert policy("run") == policy("untrained")


@pytest.mark.parametrize(
    ("every_seconds", "words"), [(0, "Resuming after iteration"), (1000, "Resuming from the start")]
)
def test_a_killed_run_resumes_and_is_locked_while_it_lives(every_seconds, words):
    flags = ["--iterations", 10000, f"--set=checkpoint.every_seconds={every_seconds}"]
    process = start("train", *SMALL, *flags, "--out", "run")
    wait_for_iteration(process, "run", 9)
    process.send_signal(signal.SIGSTOP)
    assert "another process" in tandem("train", "--resume", "run", status=2).stderr
    process.kill()
    process.wait()
    total = len(metrics("run")) + 1
    assert words in tandem("train", "--resume", "run", "--iterations", total).stdout
    assert [line["iteration"] for line in metrics("run")] == list(range(1, total + 1))
    assert policy("run") == uninterrupted(total)


def test_checkpoints_come_at_their_interval():
    def checkpoints():
        return len(list(Path("run/checkpoints").glob("*.ckpt")))

    flags = settings(checkpoint__every_seconds=0.2, checkpoint__keep=1000)
    process = start("train", *SMALL, *flags, "--iterations", 100000, "--out", "run")
    wait_until(process, lambda: checkpoints() >= 5)
    process.kill()
    process.wait()
    # The first is the untrained one, and the last may be later than every line.
    assert metrics("run")[-1]["seconds"] > 0.2 * (checkpoints() - 2)


def test_a_write_that_fails_leaves_the_last_checkpoint_whole(finished):
    def allow_only_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    tandem("train", *SMALL, "--iterations", 3, "--out", "run")
    before = sorted(Path("run/checkpoints").iterdir())
    resume = ["train", "--resume", "run", "--iterations", 6]
    result = tandem(*resume, status=1, preexec_fn=allow_only_small_files)
    assert "cannot write" in result.stderr and "Iteration 3 is saved" in result.stderr
    assert sorted(Path("run/checkpoints").iterdir()) == before
    tandem(*resume)
    assert policy("run") == policy(finished)


def test_a_damaged_checkpoint_is_named_and_the_offered_command_works(finished):
    shutil.copytree(finished, "my run")
    newest = max(Path("my run/checkpoints").iterdir())
    newest.write_bytes(newest.read_bytes()[:-100])
    message = tandem("train", "--resume", "my run", status=2).stderr
    assert f"{newest} is damaged" in message
    assert "after iteration 5\n" in tandem(*shlex.split(message.splitlines()[-1])[1:]).stdout
    assert policy("my run") == policy(finished)


@pytest.mark.parametrize("command", [["train", "--resume"], ["export"], ["eval"]])
def test_weights_are_refused_once_a_tool_has_sorted_the_observations(finished, command):
    manifest = shutil.copytree(finished, Path("run")) / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()), sort_keys=True))
    assert "other observations" in tandem(*command, "run", status=2).stderr


def test_an_existing_run_is_never_overwritten(finished):
    def contents():
        return {path: path.read_bytes() for path in finished.rglob("*") if path.is_file()}

    before = contents()
    assert "--resume" in tandem("train", *SMALL, "--out", finished, status=2).stderr
    assert "already" in tandem("train", "--resume", finished, "--iterations", 2, status=2).stderr
    assert contents() == before


def test_a_closed_pipe_does_not_end_the_run():
    process = start("train", *SMALL, "--iterations", 2, "--out", "run", stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.wait() == 0 and len(metrics("run")) == 2


def test_max_seconds_stops_with_an_export():
    tandem("train", *SMALL, "--iterations", 100000, "--max-seconds", 0.6, "--out", "run")
    lines = metrics("run")
    assert lines[-1]["seconds"] > 0.3 and all(line["seconds"] < 0.6 for line in lines[:-1])
    assert policy("run") == uninterrupted(len(lines))


def test_divergence_is_counted_and_training_goes_on():
    shove = 'task.events.push={"force": 1e9, "pause_seconds": [0.1, 2]}'
    result = tandem("train", *SMALL, "--set", shove, "--iterations", 5, "--out", "run")
    count = sum(line["diverged"] for line in metrics("run"))
    assert count > 0 and f"{count} diverged" in result.stdout
    assert all(line["learner/value_loss"] < 10 for line in metrics("run"))
    assert [path.name for path in Path().iterdir()] == ["run"]
