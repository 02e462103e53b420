"""Run folders that earlier releases wrote still resume, score and export."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    ALGORITHMS,
    RELEASES,
    assert_test_vectors_hold,
    metrics,
    policy,
    read_checkpoint,
)
from conftest import tandem as run
from conftest import tandem_json as run_json

RUNS = [folder for release in RELEASES for folder in sorted(release.glob("runs/*"))]
each_run = pytest.mark.parametrize("stored", RUNS, ids=lambda path: "-".join(path.parts[-3::2]))


def holds(new, old):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_release_has_a_run_of_each_algorithm(release):
    for algorithm in ALGORITHMS:
        assert any(release.glob(f"runs/{algorithm}/replay/*.rows")) == (algorithm != "ppo")
        assert any(release.glob(f"runs/{algorithm}/checkpoints/*.ckpt"))


@each_run
def test_it_resumes_with_all_of_its_state(stored):
    shutil.copytree(stored, "run")
    said = run("train", "--resume", "run", "--iterations", 6)
    assert "Resuming after iteration 3" in said.stdout and "lacks" not in said.stderr
    lines = metrics("run")
    assert lines[:3] == metrics(stored) and [line["diverged"] for line in lines[3:]] == [0] * 3
    before, after = (read_checkpoint(path) for path in sorted(Path("run/checkpoints").iterdir()))
    assert after["env/step"] > before["env/step"] > 0
    # An optimiser that began again would have counted no more steps than before.
    counts = [name for name in before if name.endswith("adam/steps")]
    assert counts and all(after[name] >= 2 * before[name] > 0 for name in counts)


@each_run
def test_it_scores_and_exports_the_policy_that_it_had(stored):
    copy = shutil.copytree(stored, Path(stored.name), ignore=shutil.ignore_patterns("export"))
    score = run_json("eval", copy, "--envs", 4)
    assert score["iteration"] == 3 and score["diverged"] == 0 and np.isfinite(score["reward"])
    run("export", copy)
    if not (stored / "export").exists():
        assert len(policy(copy)) > 1000
        return
    then, now = (json.loads((one / "export/policy.json").read_text()) for one in (stored, copy))
    assert holds(now, then)
    shutil.copy(stored / "export/test_vectors.json", copy / "export")
    assert_test_vectors_hold(copy)


@each_run
def test_a_new_run_starts_from_its_weights(stored):
    run("train", stored / "manifest.json", "--init-from", stored, "--iterations", 0, "--out", "new")
    run("export", stored, "--to", "old/export")
    assert policy("new") == policy("old")
