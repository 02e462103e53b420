"""The default run gives a Go2 that a person can drive, and eval tells when it does not."""

import sys

import toy
from conftest import GO2, ROOT, tandem, tandem_json

sys.path.append(str(ROOT / "bench"))
import walking


def test_the_default_go2_walks_sprints_and_stops():
    tandem("train", "--threads", 1, "--out", "run")
    score = tandem_json("eval", "run", "--threads", 1, "--envs", 128)
    # Training differs between CPUs, and eval stops from 1.15 m/s on floors of friction up to 1.
    assert score["survived"] >= 0.8 and score["drive/standing_speed"] < 0.05
    stock = walking.score("run/export", GO2)
    assert stock.passes(walking.QUADRUPED), stock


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
