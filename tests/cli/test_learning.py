"""The default run gives a Go2 that a person can drive, and eval tells when it does not."""

import sys

import pytest
import toy
from conftest import GO2, ROOT, metrics, tandem, tandem_json

sys.path.append(str(ROOT / "bench"))
import walking


def test_the_default_go2_walks_sprints_and_stops():
    """A seed's policy differs between CPUs, and about one in seven misses, so it may take two."""
    missed = []
    for seed in (1, 2):
        tandem("train", "--threads", 1, "--seed", seed, "--out", seed)
        score = tandem_json("eval", seed, "--threads", 1, "--envs", 128)
        stock = walking.score(f"{seed}/export", GO2)
        stops = score["survived"] >= 0.85 and score["drive/standing_speed"] < 0.05
        if stops and stock.passes(walking.QUADRUPED):
            return
        missed.append((stock, score))
    pytest.fail(str(missed))


@pytest.mark.parametrize("task", ["go2_joystick_flat", "go2_joystick_rough"])
def test_a_go2_that_sinks_onto_its_belly_has_fallen_in_eval_alone(task):
    flags = ["--task", task, "--set=task.robot.kp=0.01", "--envs", 4, "--iterations", 4]
    tandem("train", *flags, "--set=task.terminations.collapse.in_training=false", "--out", "run")
    assert not any(row["terminations/collapse"] for row in metrics("run"))
    score = tandem_json("eval", "run", "--envs", 4)
    assert score["survived"] == 0 and score["terminations/collapse"] >= 4


def test_eval_counts_falls_by_cause_and_by_what_the_robot_was_told():
    """It sinks, and is too low after 10 s: in the last stop, and beyond the task's episode."""
    task = toy.write(
        episode_seconds=3,
        commands={"velocity": {"x": [0.5, 1], "y": 0, "yaw": 0}},
        events={"reset_base": {"z": 2}, "gravity": {"z": 9.81 - 0.02}},
        terminations={"low_base": {"height": 1 + toy.HEIGHT}, "tilt": {"degrees": 180}},
    )
    tandem("train", "--task", task, "--iterations", 0, "--out", "run")
    score = tandem_json("eval", "run", "--envs", 4)
    assert score["survived"] == 0 == score["terminations/tilt"] == score["drive/falls_at_sprint"]
    assert score["terminated"] == score["terminations/low_base"] == 4
    assert score["drive/falls_at_stop"] == 4
