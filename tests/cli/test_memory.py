"""PPO with a GRU or an LSTM. The tests of ranks, devices and deploying have cases of their own."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import toy
from conftest import (
    OVERLAPPED,
    assert_test_vectors_hold,
    policy,
    settings,
    small,
    tandem,
    tandem_json,
)

each_cell = pytest.mark.parametrize("memory", ["gru", "lstm"])


@pytest.mark.parametrize("memory", ["none", "gru", "lstm"])
def test_only_memory_recalls_a_cue(test_plugins, memory):
    flags = ["--task", toy.write_recall(), "--envs", 64, "--iterations", 60, "--threads", 1]
    flags += settings(algorithm__memory=memory, algorithm__steps=16, algorithm__gamma=0.5)
    tandem("train", *flags, "--out", "run")
    error = tandem_json("eval", "run", "--envs", 512)["scores/recall_error"]
    # The cue's variance is 1/3, and it is hidden in 7 steps of 8.
    assert 0.25 < error < 0.35 if memory == "none" else error < 0.03


@each_cell
def test_a_resumed_run_has_the_bits_of_an_unbroken_one_at_any_threads(memory):
    flags = ["train", *small("ppo"), *settings(algorithm__memory=memory, algorithm__steps=4)]
    tandem(*flags, "--envs", 40, "--iterations", 6, "--out", "whole")
    tandem(*flags, "--envs", 40, "--iterations", 3, "--out", "run")
    before = policy("run")
    tandem("train", "--resume", "run", "--iterations", 6, "--threads", 1)
    assert policy("run") == policy("whole") != before


@pytest.mark.parametrize(("memory", "states"), [("gru", "h"), ("lstm", "hc")])
def test_the_export_has_ports_for_the_state(memory, states):
    flags = settings(algorithm__memory=memory, algorithm__memory_width=21)
    tandem(
        "train",
        *small("ppo"),
        *flags,
        "--set=task.episode_seconds=1",
        "--iterations",
        2,
        "--out",
        "run",
    )
    described = json.loads(Path("run/export/policy.json").read_text())
    assert described["format"] == 2
    assert described["memory"] == [
        {"input": f"{name}_in", "output": f"{name}_out", "width": 21} for name in states
    ]
    inputs = onnxruntime.InferenceSession(policy("run")).get_inputs()
    assert {one.name: one.shape[1] for one in inputs} == {"obs": 49} | {
        f"{name}_in": 21 for name in states
    }
    vectors = assert_test_vectors_hold("run")
    for name in states:
        before, after = np.array(vectors[f"{name}_in"]), np.array(vectors[f"{name}_out"])
        assert not before[0].any() and after.all()
        assert np.array_equal(before[1:], after[:-1])


def test_a_policy_without_memory_keeps_format_1(finished):
    described = json.loads((finished / "export/policy.json").read_text())
    assert described["format"] == 1 and "memory" not in described


@pytest.mark.parametrize("algorithm", OVERLAPPED)
def test_other_algorithms_refuse_memory_by_name(algorithm):
    said = tandem("train", "--algo", algorithm, "--set=algorithm.memory=gru", status=2).stderr
    assert "algorithm.memory" in said and "ppo" in said and not Path("runs").exists()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"algorithm__memory": "gr"}, "gru"),
        ({"algorithm__memory": "gru", "envs": 3}, "algorithm.minibatches"),
        ({"algorithm__memory": "gru", "algorithm__memory_width": 5000}, "algorithm.memory_width"),
    ],
)
def test_wrong_settings_are_refused(fields, named):
    assert named in tandem("train", *settings(**fields), status=2).stderr


def test_a_width_without_memory_is_reported():
    said = tandem("train", "--set=algorithm.memory_width=32", "--iterations", 0).stderr
    assert "algorithm.memory_width" in said and "no effect" in said
