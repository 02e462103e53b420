"""The default run gives a Go2 that a person can drive, and eval tells when it does not."""

import sys

import pytest
import toy
from conftest import GO2, ROOT, tandem, tandem_json

sys.path.append(str(ROOT / "bench"))
import walking


def test_the_default_go2_walks_sprints_and_stops():
    tandem("train", "--threads", 1, "--out", "run")
    score = tandem_json("eval", "run", "--threads", 1)
    assert score["survived"] >= 31 / 32 and score["drive/standing_speed"] < 0.05
    stock = walking.score("run/export", GO2)
    assert stock.passes(walking.QUADRUPED), stock


@pytest.mark.parametrize(("gravity", "phase"), [(3, "stand"), (0.02, "stop")])
def test_eval_counts_falls_by_cause_and_by_what_the_robot_was_told(gravity, phase):
    """It sinks, and is too low after 0.8 s or after 10 s. The task's own episode is shorter."""
    task = toy.write(
        episode_seconds=0.2,
        commands={"velocity": {"x": [0.5, 1], "y": 0, "yaw": 0}},
        events={"reset_base": {"z": 2}, "gravity": {"z": 9.81 - gravity}},
        terminations={"low_base": {"height": 1 + toy.HEIGHT}, "tilt": {"degrees": 180}},
    )
    tandem("train", "--task", task, "--iterations", 0, "--out", "run")
    score = tandem_json("eval", "run", "--envs", 4)
    falls = sum(count for key, count in score.items() if key.startswith("drive/falls"))
    assert score["survived"] == 0 == score["terminations/tilt"]
    assert score["terminated"] == score["terminations/low_base"] == falls
    assert score[f"drive/falls_at_{phase}"] == (8 if phase == "stand" else 4)
