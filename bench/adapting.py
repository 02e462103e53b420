"""Holds depth, AMP, HIM, HORA and RND to their goals, each beside a run that lacks it."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import flawed_robots
import gallery
import numpy as np
import onnxruntime
import walking
from common import GO2, GO2_TASK, ROOT, map_over_cores, table, tandem, training_seconds

from tandem import make

FRAME_TERMS = ["base_ang_vel", "projected_gravity", "joint_pos", "joint_vel", "last_action"]
HISTORY = [f"--set=task.observations.actor.{term}.history=5" for term in FRAME_TERMS]
Row = tuple[str, float, str, bool]  # a run, its seconds, its result, and whether that is as wanted


@dataclass
class Bench:
    out: Path
    scene: Path
    threads: int

    def train(self, name: str, *flags: object) -> tuple[Path, float]:
        run = self.out / name
        return run, training_seconds(run, *flags, "--threads", self.threads)

    def success(self, run: Path, *flags: object) -> float:
        scoring = ["--sim", "mujoco", "--envs", gallery.EPISODES, "--threads", self.threads]
        return float(tandem("eval", run, *scoring, *flags)["scores/success"])


def depth(bench: Bench) -> list[Row]:
    """The blind policy gets as many steps, and the symmetry that the camera's is too slow for."""
    task = ["--task", "go2_stairs_depth"]
    blind = ["--set=task.observations.actor.depth=null", "--set=algorithm.actor.type=mlp"]
    runs = [bench.train("go2_stairs_depth_1", *task)]
    runs.append(bench.train("blind", *task, *blind, "--set=algorithm.symmetry=true"))
    seeing, without = (bench.success(run, *gallery.HARD_BLOCKS) for run, _ in runs)
    return [
        ("`go2_stairs_depth`", runs[0][1], f"{seeing:.1%} cross", seeing >= 0.8),
        ("the same, blind", runs[1][1], f"{without:.1%} cross", without < seeing - 0.2),
    ]


def leg_correlations(run: Path) -> tuple[float, float]:
    """Of the front left thigh's angle with the diagonal one's, and with the front right one's."""
    task = json.loads((run / "manifest.json").read_text())["task"]
    env = make(task | {"events": {}}, 1, "mujoco")
    policy = onnxruntime.InferenceSession(run / "export/policy.onnx")
    env.set_command("velocity", [0.7, 0, 0])
    obs, angles = env.reset(seed=1)[0], []
    for _ in range(300):
        obs = env.step(policy.run(["action"], {"obs": obs})[0])[0]
        angles.append(env.state().qpos[0, 8::3].copy())
    _, front, _, diagonal = np.asarray(np.corrcoef(np.transpose(angles[100:])))[0]
    return diagonal, front


def amp(bench: Bench) -> list[Row]:
    rows: list[Row] = []
    for gait, task in (("trot", GO2_TASK), ("bound", ROOT / "examples/go2_amp_bound.json")):
        run, seconds = bench.train(f"amp_{gait}", "--task", task, "--algo", "amp")
        score = walking.score(run / "export", bench.scene)
        diagonal, front = leg_correlations(run)
        together, apart = (diagonal, front) if gait == "trot" else (front, diagonal)
        result = f"{score.linear_error:.3f} m/s, falls: {score.falls}; thighs correlate"
        result += f" {diagonal:+.2f} diagonally and {front:+.2f} in front"
        is_good = score.passes(walking.QUADRUPED) and together > 0.5 and apart < 0
        rows.append((f"AMP, clips of a {gait}", seconds, result, is_good))
    return rows


def hardware(bench: Bench) -> list[Row]:
    rows: list[Row] = []
    for label, algorithm, flags in (
        ("PPO, 5 frames", "ppo", HISTORY),
        ("HIM", "him", []),
        ("HORA", "hora", []),
    ):
        run, seconds = bench.train(algorithm, "--preset", "hardware", "--algo", algorithm, *flags)
        score = flawed_robots.score(run, 0.6, bench.scene)
        result = (
            f"{score.falls:.1%} fall, {score.linear_error:.3f} m/s, {score.yaw_error:.3f} rad/s,"
        )
        result += f" chatter {score.chatter:.3f}, creep {score.creep:.3f}"
        passes = score.passes(flawed_robots.QUADRUPED)
        result += "; passes" if passes else "; fails"
        rows.append((f"{label}, `hardware`", seconds, result, passes or algorithm == "ppo"))
    return rows


def hand(bench: Bench) -> list[Row]:
    run, seconds = bench.train("hora_hand", "--task", "allegro_inhand", "--algo", "hora")
    score = tandem("eval", run, "--sim", "mujoco", "--envs", 64, "--threads", bench.threads)
    result = f"{score['survived']:.0%} survive, `spin` {score['scores/spin']:.2f}"
    is_good = score["survived"] >= 0.6 and score["scores/spin"] >= 0.3
    return [("HORA, `allegro_inhand` with no sight of the ball", seconds, result, is_good)]


def rnd(bench: Bench) -> list[Row]:
    rows: list[Row] = []
    for label, flags in (("RND", []), ("PPO alone", ["--set=algorithm.rnd=null"])):
        task = ["--task", ROOT / "examples/cartpole_sparse.json", *flags]
        runs = [
            bench.train(f"sparse_{label[:3]}_{seed}", *task, "--seed", seed) for seed in (1, 2, 3)
        ]
        shares = [bench.success(run) for run, _ in runs]
        result = ", ".join(f"{share:.0%}" for share in shares) + " succeed"
        is_good = max(shares) < 0.2 if flags else min(shares) >= 0.8
        rows.append((f"{label}, `cartpole_sparse`, three seeds", runs[0][1], result, is_good))
    return rows


PARTS: dict[str, Callable[[Bench], list[Row]]] = {
    part.__name__: part for part in (depth, amp, hardware, hand, rnd)
}


def measure_all(bench: Bench, parts: list[str]) -> tuple[str, bool]:
    measured = map_over_cores(lambda part: PARTS[part](bench), parts, bench.threads)
    rows = [row for part in measured for row in part]
    cells = [
        (run, f"{seconds:.0f} s", result, "yes" if is_good else "**no**")
        for run, seconds, result, is_good in rows
    ]
    return table(["Run", "Time", "Result", "As wanted"], cells), all(row[3] for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the runs; those in it are kept")
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--threads", type=int, default=1, help="of each run; runs fill the cores")
    parser.add_argument("--go2", type=Path, default=GO2, help="the scene that scores a Go2")
    args = parser.parse_args()
    text, is_met = measure_all(
        Bench(args.out.resolve(), args.go2.resolve(), args.threads), args.parts
    )
    print(text)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
