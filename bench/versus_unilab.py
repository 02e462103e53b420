"""PPO on the Go2 beside UniLab: at UniLab's own settings, and in time to a passing policy."""

import argparse
import json
import os
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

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


def as_unilab_settings(manifest: Any) -> list[str]:
    """A Tandem run's sizes, rates and terms. UniLab's own never pass on yaw."""
    ppo, rewards = manifest["algorithm"], manifest["task"]["rewards"]
    velocity = manifest["task"]["commands"]["velocity"]
    settings = {
        "algo.seed": manifest["seed"],
        "algo.num_envs": manifest["envs"],
        "algo.num_steps_per_env": ppo["steps"],
        "algo.max_iterations": MOST_ITERATIONS,
        "algo.save_interval": SAVE_INTERVAL,
        "algo.actor.hidden_dims": ppo["actor_hidden"],
        "algo.critic.hidden_dims": ppo["critic_hidden"],
        "algo.algorithm.num_learning_epochs": ppo["epochs"],
        "algo.algorithm.learning_rate": ppo["learning_rate"],
        "algo.algorithm.schedule": "adaptive",
        "algo.algorithm.desired_kl": ppo["kl_target"],
        "algo.algorithm.gamma": ppo["gamma"],
        "algo.algorithm.lam": ppo["lambda"],
        "algo.algorithm.entropy_coef": ppo["entropy_weight"],
        "env.commands.twist.ranges.lin_vel_x": velocity["x"],
        "env.commands.twist.resampling_time_range": [velocity["resample_seconds"]] * 2,
        "env.commands.twist.rel_standing_envs": velocity["standing_fraction"],
        "reward.action_rate.weight": rewards["action_rate"]["weight"],
        "reward.similar_to_default.weight": rewards["pose"]["weight"],
        "reward.contact.func": "unilab_parts.GaitContact",
        "reward.contact.weight": rewards["gait_contact"]["weight"],
        "reward.swing_feet_z.func": "unilab_parts.GaitSwing",
    }
    for theirs, ours in (("tracking_lin_vel", "track_lin"), ("tracking_ang_vel", "track_yaw")):
        settings[f"reward.{theirs}.weight"] = rewards[ours]["weight"]
        settings[f"reward.{theirs}.params.tracking_sigma"] = rewards[ours]["sigma"]
    for theirs, ours in (("flat_orientation_l2", "orientation"), ("is_terminated", "failure")):
        settings[f"+reward.{ours}.func"] = f"unilab.envs.mdp.{theirs}"
        settings[f"+reward.{ours}.weight"] = rewards[ours]["weight"]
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

    settings = as_unilab_settings(json.loads((run / "manifest.json").read_text()))
    start = time.time()
    run_unilab(python, model, folder / "unilab", settings)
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
