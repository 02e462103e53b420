"""Each task of the gallery steps, and its score of success cannot be had by doing nothing."""

import sys
import warnings

import numpy as np
import pytest
import toy
from conftest import EXAMPLES, ROOT, TASKS, tandem_json
from conftest import tandem as run

import tandem

sys.path.append(str(ROOT / "bench"))
import gallery

SKILLS = [task for task, goal in gallery.GOALS.items() if "scores/success" in goal.least]


def named(task):
    return ROOT / task if "/" in task else task


def test_the_gallery_shows_every_task_of_its_benchmark():
    page = (ROOT / "docs/gallery.md").read_text()
    for task in gallery.GOALS:
        name = task.removeprefix("examples/").removesuffix(".json")
        assert f"<!-- {name} -->" in page and (ROOT / f"docs/gallery/{name}.jpg").exists()


@pytest.mark.parametrize("task", gallery.GOALS)
def test_simd_and_mujoco_take_each_task_with_no_warning_and_agree_on_its_first_step(task):
    observations = []
    for sim in ("simd", "mujoco"):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            env = tandem.make(named(task), 4, sim)
        env.reset(seed=1)
        observations.append(env.step(np.zeros(env.action_space.shape, np.float32))[0])
        assert env.metrics()["diverged"] == 0
    assert np.median(np.abs(observations[0] - observations[1])) < 1e-3


@pytest.mark.parametrize("task", SKILLS)
def test_an_untrained_policy_seldom_succeeds(task):
    run("train", "--task", named(task), "--envs", 8, "--iterations", 0, "--out", "run")
    score = tandem_json("eval", "run", "--envs", 16)
    assert score["diverged"] == 0 and score["scores/success"] <= 0.25


def test_the_flip_turns_once_in_free_fall():
    clip = np.loadtxt(TASKS / "motions/g1_backflip.csv", delimiter=",", skiprows=1)
    pitch = np.unwrap(2 * np.arctan2(clip[:, 5], clip[:, 7]))
    assert pitch[-1] - pitch[0] == pytest.approx(-2 * np.pi, abs=0.01)
    assert clip[:, 3].max() > 1.1 and clip[-1, 3] == pytest.approx(clip[0, 3], abs=0.01)


def test_a_clip_places_its_object_and_states_its_pose():
    task = EXAMPLES / "g1_box_tracking.json"
    seen = {"expr": "[command('motion')[-7:], pos('box'), quat('box')]"}
    fields = {"task.commands.motion.sampling": "uniform", "task.observations.critic": {"box": seen}}
    poses = tandem.make(task, 32, settings=fields).reset(seed=1)[1]["critic_obs"]
    assert poses[:, :7] == pytest.approx(poses[:, 7:], abs=1e-5)
    assert (poses[:, 2].min(), poses[:, 2].max()) == pytest.approx((0.86, 1.06), abs=1e-3)
    for clip, problem in [
        (EXAMPLES / "motions/g1_climb.npz", 'has no array "object_pos_w"'),
        (TASKS / "motions/g1_backflip.csv", "a CSV has no object"),
    ]:
        with pytest.raises(tandem.InputError, match=problem):
            tandem.make(task, settings={"task.commands.motion.files": [str(clip)]})


def test_step_height_is_a_flights_rise_over_its_higher_end():
    # The toy drops 5 cm, which is no step, and a push may then throw it up.
    scores = {
        "step_height": {"feet": toy.FEET},
        "rise": {"expr": "peak(pos('fl_foot')[2] * (time > 0.5))"},
    }
    events = {"reset_base": {"z": 0.05}, "push": {"force": [0, 0, 600], "pause_seconds": 0.6}}
    heights = []
    for seed in range(6):
        env, _ = toy.make(scores=scores, events=events)
        env.reset(seed=seed)
        toy.run(env, 25)
        assert env.metrics()["scores/step_height"] == 0
        toy.run(env, 33)
        env.metrics()
        toy.run(env, 1)
        found = env.metrics()
        heights.append((found["scores/step_height"], found["scores/rise"] - 0.02))
    step, rise = max(heights)
    assert step > 0.02 and step == pytest.approx(rise, abs=0.015)
