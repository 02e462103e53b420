"""PPO on the Go2 beside UniLab: at UniLab's own settings, and in time to a passing policy."""

import argparse
import json
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

import walking
from common import tandem, train_metrics

BENCH = Path(__file__).resolve().parent
TIMED_ITERATIONS = 8
SAVE_INTERVAL = 20
MOST_ITERATIONS = 401


def run_unilab(python: Path, model: Path, folder: Path, settings: list[str]) -> str:
    folder.mkdir(parents=True)
    command = [python.with_name("train"), "--algo=ppo", "--task=go2_joystick_flat", "--sim=mujoco"]
    common = [
        f"env.scene.model_file={model}",
        "training.no_play=true",
        f"training.log_root={folder}",
    ]
    # With the model given, it has nothing to download.
    variables = {**os.environ, "PYTHONPATH": str(BENCH), "HF_HUB_OFFLINE": "1"}
    return subprocess.check_output(
        [*map(str, command), *common, *settings], cwd=folder, env=variables, text=True
    )


def compare_iterations(python: Path, model: Path, folder: Path) -> tuple[list[float], list[float]]:
    """Tandem's and UniLab's seconds to collect and to learn, at the `reference` preset's sizes."""
    log = run_unilab(python, model, folder, [f"algo.max_iterations={TIMED_ITERATIONS + 1}"])
    theirs = [
        statistics.median(map(float, re.findall(rf"{part} time: ([\d.]+)s", log)[1:]))
        for part in ("Collection", "Learning")
    ]
    metrics = train_metrics(
        *("--preset", "reference", "--device", "cpu", "--iterations", TIMED_ITERATIONS + 1),
        *("--set", f"task.robot.model={model}"),
    )
    ours = [
        statistics.median(row[f"time/{part}"] for row in metrics[1:])
        for part in ("collect", "learn")
    ]
    print(
        f"an iteration, collecting + learning: Tandem {ours[0]:.2f} + {ours[1]:.2f} s,"
        f" UniLab {theirs[0]:.2f} + {theirs[1]:.2f} s",
        flush=True,
    )
    return ours, theirs


def tuned_unilab_settings(seed: int) -> list[str]:
    """Small networks and rollouts, and rewards like Tandem's. Its own never pass on yaw."""
    settings = {
        "algo.seed": seed,
        "algo.num_envs": 256,
        "algo.num_steps_per_env": 16,
        "algo.max_iterations": MOST_ITERATIONS,
        "algo.save_interval": SAVE_INTERVAL,
        "algo.actor.hidden_dims": [128, 64],
        "algo.critic.hidden_dims": [128, 64],
        "algo.algorithm.num_learning_epochs": 3,
        "algo.algorithm.learning_rate": 0.002,
        "algo.algorithm.schedule": "adaptive",
        "algo.algorithm.desired_kl": 0.04,
        "algo.algorithm.gamma": 0.96,
        "algo.algorithm.lam": 0.9,
        "algo.algorithm.entropy_coef": 0.005,
        "env.commands.twist.ranges.lin_vel_x": [-0.7, 1.15],
        "env.commands.twist.resampling_time_range": [3, 3],
        "env.commands.twist.rel_standing_envs": 0.2,
        "reward.action_rate.weight": -0.03,
        "reward.similar_to_default.weight": -0.2,
        "reward.contact.func": "unilab_parts.GaitContact",
        "reward.contact.weight": 1,
        "reward.swing_feet_z.func": "unilab_parts.GaitSwing",
        "reward.tracking_lin_vel.weight": 3,
        "reward.tracking_lin_vel.params.tracking_sigma": 0.25,
        "reward.tracking_ang_vel.weight": 1,
        "reward.tracking_ang_vel.params.tracking_sigma": 0.25,
        "+reward.orientation.func": "unilab.envs.mdp.flat_orientation_l2",
        "+reward.orientation.weight": -15,
        "+reward.failure.func": "unilab.envs.mdp.is_terminated",
        "+reward.failure.weight": -100,
    }
    for group in ("policy", "critic"):
        terms = f"env.observations.{group}.terms"
        settings[f"{terms}.gait_phase.func"] = "unilab_parts.GaitPhase"
        settings[f"{terms}.projected_gravity.func"] = "unilab_parts.projected_gravity"
    return [f"{key}={value}" for key, value in settings.items()]


def compare_walking(python: Path, model: Path, folder: Path, seed: int) -> list[float | None]:
    """Tandem's whole default run, and UniLab's time to its first checkpoint that passes.

    Each is in seconds, or None if that side has no passing policy.
    """
    run = folder / "tandem"
    start = time.time()
    tandem(
        "train",
        "--device",
        "cpu",
        "--seed",
        seed,
        "--out",
        run,
        "--set",
        f"task.robot.model={model}",
    )
    ours = time.time() - start
    our_score = walking.score(run / "export", model)
    print(f"seed {seed}: Tandem {ours:.1f} s, {our_score}", flush=True)

    start = time.time()
    run_unilab(python, model, folder / "unilab", tuned_unilab_settings(seed))
    checkpoints = sorted(folder.rglob("model_*.pt"), key=lambda path: path.stat().st_mtime)
    subprocess.run(
        [python, "-Wignore", BENCH / "unilab_parts.py", checkpoints[0].parent], check=True
    )
    described = json.loads((run / "export/policy.json").read_text())
    del described["observations"][-1]["at_zero_command"]  # its gait clock never stops
    for checkpoint in checkpoints:
        export = checkpoint.with_suffix("")
        (export / "policy.json").write_text(json.dumps(described))
        if (their_score := walking.score(export, model)).passes(walking.QUADRUPED):
            break
    theirs = checkpoint.stat().st_mtime - start
    print(f"seed {seed}: UniLab {theirs:.1f} s, {their_score}, at {export.name}", flush=True)
    sides = ((ours, our_score), (theirs, their_score))
    return [seconds if score.passes(walking.QUADRUPED) else None for seconds, score in sides]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="one with unilab[mujoco] and rsl-rl-lib<6")
    parser.add_argument("model", type=Path, help="UniLab's flat Go2 scene, which both train on")
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    args = parser.parse_args()
    python, model, out = (path.absolute() for path in (args.python, args.model, args.out))

    ours, theirs = compare_iterations(python, model, out / "equal")
    print(f"At equal settings, Tandem is {sum(theirs) / sum(ours):.1f}x")
    times = [compare_walking(python, model, out / f"seed{seed}", seed) for seed in args.seeds]
    passed = [peer / own for own, peer in times if own and peer]
    if passed:
        print(f"To a passing policy, Tandem is {statistics.median(passed):.1f}x (median)")
    print(f"Both passed on {len(passed)} of {len(times)} seeds")


if __name__ == "__main__":
    main()
