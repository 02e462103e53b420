"""Trains the gallery's tasks on several seeds, and holds each seed to its task's limits.

A policy is trained in simd and scored in MuJoCo.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from common import PROGRAM, ROOT, map_over_cores, tandem, training_seconds

EPISODES = 200
HARD_BLOCKS = ['--set=task.scene={"seed": 7, "step_height": 0.15, "gap_width": 0.25}']
GO2_FEET = ["FL", "FR", "RL", "RR"]
G1_FEET = ["body:left_ankle_roll_link", "body:right_ankle_roll_link"]


@dataclass
class Goal:
    least: dict[str, float]  # by the key that eval reports
    seeds: int = 1
    minutes: float | None = None  # to aim for
    most: dict[str, float] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)  # for eval


def success(share: float, minutes: float) -> Goal:
    return Goal({"scores/success": share}, 2, minutes)


def walking(feet: list[str], *flags: str) -> Goal:
    score = json.dumps({"feet": feet, "at_end": True})
    return Goal(
        {"survived": 0.8, "scores/step_height": 0.04},
        most={"scores/linear_error": 0.25},
        flags=[f"--set=task.scores.step_height={score}", *flags],
    )


def each(share: float, *variants: str) -> Goal:
    return Goal({f"variants/{name}/scores/success": share for name in variants})


GOALS = {
    "panda_pick_cube": success(0.9, 3),
    "go2_getup": success(0.95, 2),
    "go2w_joystick": success(0.9, 1),
    "go2_arm_reach": success(0.8, 10),
    "g1_flip": success(0.8, 40),
    "allegro_cube": success(0.5, 40),
    "go2_stairs_depth": Goal({"scores/success": 0.8}, 1, 40, flags=HARD_BLOCKS),
    "go2_joystick_flat": walking(GO2_FEET),
    "go2_joystick_rough": walking(GO2_FEET, "--set=task.scene.seed=7"),
    "g1_walk_flat": walking(G1_FEET),
    "g1_motion_tracking": Goal({"survived": 0.9}, most={"scores/body_error": 0.05}),
    "allegro_inhand": Goal({"survived": 0.8, "scores/spin": 0.5}, 3),
    "panda_pick_shapes": each(0.9, "small_cube", "large_cube", "cylinder", "ball"),
    "examples/panda_three_tasks.json": each(0.8, "panda_reach", "panda_push", "panda_pick_cube"),
    "examples/go1_joystick.json": walking(GO2_FEET),
    "examples/go2_handstand.json": Goal({"scores/success": 0.9}),
    "examples/go2w_rough.json": Goal({"survived": 0.8}, most={"scores/linear_error": 0.25}),
    "examples/g1_climb.json": Goal({"scores/success": 0.8}),
    "examples/g1_box_tracking.json": Goal({"scores/success": 0.8}),
    "examples/allegro_touch.json": Goal({"survived": 0.8, "scores/spin": 0.5}),
}
# When each task's picture is taken, and the viewer's settings for it.
PICTURES: dict[str, tuple[float, dict[str, float]]] = {
    "panda_pick_cube": (2, {"distance": 1.7}),
    "go2_getup": (0.6, {}),
    "g1_flip": (1.3, {"azimuth": 90, "distance": 2.8}),
    "allegro_cube": (7, {"elevation": -40}),
    "g1_climb": (3.3, {"azimuth": 90}),
    "g1_box_tracking": (4.5, {"azimuth": 200}),
    "g1_motion_tracking": (2, {"azimuth": 160}),
    "panda_pick_shapes": (2, {"distance": 1.7}),
    "panda_three_tasks": (2, {"distance": 1.7}),
}


def take_picture(run: Path, name: str) -> None:
    seconds, view = PICTURES.get(name, (3.1, {}))
    settings = json.dumps(view | {"width": 240, "height": 200})
    video = run / "picture.mp4"
    play = [
        PROGRAM,
        "play",
        run,
        "--video",
        video,
        f"--seconds={seconds}",
        f"--set=viewer={settings}",
    ]
    subprocess.run(list(map(str, play)), check=True, stdout=subprocess.DEVNULL)
    last_frame = ["-loglevel", "error", "-y", "-sseof", "-0.1", "-i", str(video), "-update", "1"]
    picture = ROOT / f"docs/gallery/{name}.jpg"
    subprocess.run(["ffmpeg", *last_frame, "-q:v", "5", str(picture)], check=True)


def describe(key: str, values: list[float]) -> str:
    is_share = key.endswith(("success", "survived"))
    label = key.removeprefix("variants/").replace("/scores/success", "").removeprefix("scores/")
    return f"`{label}` " + ", ".join(f"{v:.1%}" if is_share else f"{v:.3f}" for v in values)


def measure(task: str, out: Path, threads: int) -> tuple[str, bool]:
    """The text for the gallery, and whether every seed is within the limits."""
    goal, name = GOALS[task], Path(task).stem
    scores, seconds = [], []
    for seed in range(1, goal.seeds + 1):
        run = out / f"{name}_{seed}"
        flags = ["--task", ROOT / task if "/" in task else task, "--sim", "simd", "--seed", seed]
        seconds.append(training_seconds(run, *flags, "--threads", threads))
        scoring = ["--sim", "mujoco", "--envs", EPISODES, "--threads", threads, *goal.flags]
        scores.append(tandem("eval", run, *scoring))
    take_picture(out / f"{name}_1", name)
    is_met = all(score[key] >= least for score in scores for key, least in goal.least.items())
    is_met &= all(score[key] <= most for score in scores for key, most in goal.most.items())
    parts = [describe(key, [score[key] for score in scores]) for key in goal.least | goal.most]
    time = f"{median(seconds):.0f} s" + (f" (aim: {goal.minutes} min)" if goal.minutes else "")
    text = "<br>".join([time, *parts, *([] if is_met else ["**missed**"])])
    print(task, text, flush=True)
    return text, is_met


def measure_all(out: Path, tasks: list[str], threads: int = 1) -> tuple[dict[str, str], bool]:
    """Each task's text, by the name of its block in docs/gallery.md."""
    results = map_over_cores(lambda task: measure(task, out.resolve(), threads), tasks, threads)
    blocks = {Path(task).stem: text for task, (text, _) in zip(tasks, results, strict=True)}
    return blocks, all(is_met for _, is_met in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the runs; those in it are kept")
    parser.add_argument("--tasks", nargs="+", choices=list(GOALS), default=list(GOALS))
    parser.add_argument("--threads", type=int, default=1, help="of each run; runs fill the cores")
    args = parser.parse_args()
    return 0 if measure_all(args.out, args.tasks, args.threads)[1] else 1


if __name__ == "__main__":
    sys.exit(main())
