"""Python terms: their values, their errors, and that no file alone runs them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import toy
from conftest import BUILD, metrics, policy, tandem_json
from conftest import tandem as run

import tandem

SOURCE = """
import pathlib
import numpy as np
from helper import FACTOR

pathlib.Path("ran").touch()

def effort(batch, power=2, offsets=(0, 0)):
    return FACTOR * np.abs(batch["qdd"] / 100) ** power @ np.ones(8) + offsets.sum()

def counter(batch, step=1):
    batch.state[:, 0] += step
    return np.stack([batch.state[:, 0], batch["air_time('fl_foot')"]], axis=1)

counter.state_width = 1
"""
TERMS = ["--terms", "code/terms.py"]


def write_task():
    Path("code").mkdir()
    Path("code/terms.py").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    Path("code/helper.py").write_text("FACTOR = 3")
    return toy.write(
        episode_seconds=0.2,
        rewards={"python": {"python": "effort", "weight": -1, "power": 1, "offsets": [1, 2]}},
        scores={"formula": {"expr": "-3 * sum(abs(qdd / 100)) - 3"}},
        observations={"actor": {"joint_pos": {}, "counter": {"python": "counter"}}},
    )


def test_a_python_term_trains_resumes_and_scores_as_its_formula_does():
    flags = ["--task", write_task(), "--envs", 40, "--threads", 2, *TERMS]
    said = run("train", *flags, "--iterations", 4, "--out", "whole").stdout
    assert "tandem eval whole --terms code/terms.py" in said
    assert all(row["reward"] == pytest.approx(row["scores/formula"]) for row in metrics("whole"))
    tandem.train("toy.json", num_envs=40, threads=2, terms=TERMS[1], iterations=2, out="parts")
    run("train", "--resume", "parts", "--iterations", 4, *TERMS)
    assert policy("whole") == policy("parts")
    assert tandem_json("eval", "whole", *TERMS)["rewards/python"] < -3
    for policy_path in ("whole", "whole/export"):
        changed = "--set=task.observations.actor.counter.step=2"
        assert "step=1" in run("eval", policy_path, *TERMS, changed, status=2).stderr


def test_no_file_runs_code():
    task = write_task()
    run("train", "--task", task, "--iterations", 0, "--out", "run", *TERMS)
    Path("ran").unlink()
    for command in (
        ["eval", "run"],
        ["export", "run"],
        ["train", "--resume", "run"],
        ["eval", "run/export"],
    ):
        assert "--terms FILE.py" in run(*command, status=2).stderr
    manifest = json.loads(Path("run/manifest.json").read_text())
    assert "terms.py" not in json.dumps(manifest)
    Path("run/manifest.json").write_text(json.dumps(manifest | {"terms": TERMS[1]}))
    assert "no file may name code" in run("eval", "run", status=2).stderr
    shutil.copytree(BUILD / "test-plugins/probe_terms", "run/plugins")
    Path("run/manifest.json").write_text(json.dumps({"plugin_path": ["plugins"]}))
    assert "within the run folder" in run("eval", "run", status=2).stderr
    for extra in ({"terms": TERMS[1]}, {"presets": {"default": {"*": {"terms": TERMS[1]}}}}):
        Path("other.json").write_text(json.dumps(json.loads(task.read_text()) | extra))
        assert "terms" in run("train", "--task", "other.json", status=2).stderr
    assert not Path("ran").exists()


@pytest.mark.filterwarnings("ignore:.*MotrixSim ignores")
@pytest.mark.parametrize("sim", ["simd", "motrix"])
def test_functions_of_the_calling_program_see_views_of_the_batch(sim):
    def late(batch, steps=3):
        return batch.episode_step >= steps

    def seen(batch):
        return np.hstack([batch.qpos[:, 2:3], batch.qvel[:, :1], batch.action[:, :1]])

    sections = {"terminations": {"late": {"python": "late", "steps": 2}}}
    task = toy.write(**sections, observations={"actor": {"seen": {"python": "seen"}}})
    env = tandem.make(task, 50, sim, threads=2, terms={"late": late, "seen": seen})
    env.reset()
    actions = np.random.default_rng(0).normal(size=(50, 8))
    obs, _, terminated, *_ = env.step(actions)
    state = env.state()
    assert pytest.approx(np.array([state.qpos[:, 2], state.qvel[:, 0], actions[:, 0]])) == obs.T
    assert not terminated.any() and env.step(actions)[2].all()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def mien(batch): pass", 'did you mean "mien"'),
        ("def mine(batch:", "SyntaxError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("def mine(batch):\n  return 1 / 0", "terms.py, line 2: ZeroDivisionError"),
        ("def mine(batch): return 1.0", "a row for each"),
        ("def mine(batch): return batch.qpos", "gives 15 values"),
        ("def mine(batch): return batch['qq']", 'did you mean "q'),
        ("def mine(batch, weight=1): pass", "rename it"),
        ("def mine(batch, needed): pass", "needed: missing"),
        ("def mine(b):\n  if b.episode_step.any(): b.qpos[:] = 0\n  return b['time']", "read-only"),
        ("def mine(b): return b['dt' if b.episode_step.any() else 'time']", "in every call"),
    ],
)
def test_a_wrong_function_is_named(source, words):
    Path("terms.py").write_text(source)
    task = toy.write(rewards={"mine": {"python": "mine", "weight": 1}})
    assert words in run("bench", "env", "--task", task, "--terms", "terms.py", status=2).stderr


def test_a_file_that_nothing_uses_is_warned_of():
    assert "--terms has no effect" in run("bench", "env", "--steps", 1, "--terms", "a.py").stderr
