"""Measures every figure of the README and the docs, and writes them there.

Each stage's text is kept in OUT as it ends, so the same command goes on after an interruption.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import accuracy
import adapting
import budgets
import example_tasks
import flops
import formulas
import gallery
import hardware
import learning
import models
import numpy as np
import physics
import ranks
import rays
import robots
import versus_unilab
from common import (
    BUILD,
    GO2_TASK,
    ROOT,
    ratio_quartiles,
    table,
    tandem,
    temporary_run,
    train_metrics,
)

BLIND_TO = ("joint_vel", "base_ang_vel")
TEACHER_SEES = '--set=task.observations.actor.base_lin_vel={"frame": "imu"}'
UNILAB_SEEDS = range(1, 4)
RUNNERS = {
    "simd": "`--sim simd`",
    "mujoco": "`--sim mujoco`",
    "rollout": "`mujoco.rollout`",
    "motrix": "MotrixSim",
}

# By the name of the markers that a text goes between.
Blocks = dict[str, str]


def spread(quartiles: Sequence[float], digits: int) -> str:
    low, middle, high = (f"{value:.{digits}f}" for value in quartiles)
    return f"{middle} ({low} to {high})"


def settings_on_a_gpu(task: str, algorithm: str) -> list[object]:
    """The flags that give a run on the CPU the defaults of a GPU, as the tests' simulated one."""
    plugins = json.dumps([str(BUILD / "test-plugins/simulated_gpu")])
    flags = ("--task", task, "--algo", algorithm, "--iterations", 0, "--device", "simulated")
    with temporary_run(*flags, f"--set=plugin_path={plugins}") as run:
        manifest = json.loads((run / "manifest.json").read_text())
    return ["--envs", manifest["envs"], f"--set=algorithm={json.dumps(manifest['algorithm'])}"]


class Stages:
    def __init__(self, args: argparse.Namespace) -> None:
        self.out: Path = args.out.absolute()
        self.unilab_python: Path | None = args.unilab_python
        self.scenes = learning.scenes_of(args)
        self.models = {"Go2": self.scenes[GO2_TASK], "G1": self.scenes["g1_walk_flat"]}

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.out / "runs" / name, ignore_errors=True)
        return self.out / "runs" / name

    def train(self, task: str, *flags: object) -> learning.Outcome:
        name = "_".join(map(str, [task, *flags]))
        return learning.train(task, self.fresh(name), self.scenes, *flags)

    def runs(self, header: str, outcomes: dict[str, learning.Outcome]) -> str:
        rows = [
            (
                name,
                f"{one.cost.steps / 1e6:.2f}M",
                f"{one.cost.seconds:.0f} s",
                one.result,
                "yes" if one.passes else "**no**",
            )
            for name, one in outcomes.items()
        ]
        return table([header, "Steps", "Time", "Result", "Passes"], rows)

    def budgets(self) -> Blocks:
        results = {
            name: budgets.measure_once(name, self.out / "runs", self.scenes)
            for name in budgets.GOALS
        }
        go2, g1 = results["go2-ppo"], results["g1-ppo"]
        headline = (
            f"On two CPU cores, the default run takes {go2.seconds:.1f} s. Its Go2 then follows"
            f" commands within {go2.linear_error:.3f} m/s and {go2.yaw_error:.3f} rad/s in stock"
            " MuJoCo, on a model that it never saw, and stops from 1 m/s. These are medians of"
            f" {go2.goal.seeds} seeds, of which {go2.passes} pass. A G1 humanoid takes"
            f" {g1.seconds:.0f} s, and passes on {g1.passes} of {g1.goal.seeds} seeds."
        )
        rows = [result.row() for result in results.values()]
        return {"budgets": table(budgets.HEADER, rows), "budgets_headline": headline}

    def flops(self) -> Blocks:
        return {"flops": flops.measure()}

    def gpu_sizes(self) -> Blocks:
        outcomes = {}
        for algorithm in ("PPO", "APPO", "FastSAC", "FastTD3", "FlashSAC"):
            sizes = settings_on_a_gpu(GO2_TASK, algorithm)
            run = self.fresh(f"gpu_sizes_{algorithm}")
            outcomes[algorithm] = learning.train(GO2_TASK, run, self.scenes, *sizes)
        return {"gpu_sizes": self.runs("Go2", outcomes)}

    def gallery(self) -> Blocks:
        return gallery.measure_all(self.out / "runs/gallery", list(gallery.GOALS))[0]

    def adapting(self) -> Blocks:
        bench = adapting.Bench(self.out / "runs/gallery", self.scenes[GO2_TASK], 1)
        return {"adapting": adapting.measure_all(bench, list(adapting.PARTS))[0]}

    def rays(self) -> Blocks:
        return {"rays": rays.measure_all()[0]}

    def formulas(self) -> Blocks:
        return {
            "formulas": table(formulas.HEADER, [formulas.measure(sim)[0] for sim in formulas.SIMS])
        }

    def examples(self) -> Blocks:
        return {"examples": example_tasks.measure(self.fresh("examples"), self.scenes[GO2_TASK])[0]}

    def transfer(self) -> Blocks:
        blind = [f"--set=task.observations.actor.{term}=null" for term in BLIND_TO]
        outcomes = {
            "a GRU, with no gyroscope or joint velocities": self.train(
                GO2_TASK, "--set=algorithm.memory=gru", *blind
            )
        }
        teacher = self.fresh("teacher")
        tandem("train", "--device", "cpu", "--out", teacher, TEACHER_SEES)
        outcomes["the student of a teacher that saw its velocity"] = learning.train(
            GO2_TASK, self.fresh("student"), self.scenes, "--algo=distill", "--teacher", teacher
        )
        return {"transfer": self.runs("Go2", outcomes)}

    def physics(self) -> Blocks:
        pythons: dict[str, str | None] = {"rollout": sys.executable, "motrix": sys.executable}
        rows, gains = [], []
        for robot, model in self.models.items():
            rates = physics.measure(model, 128, 2, 7, pythons)
            for runner, name in RUNNERS.items():
                ratio = ratio_quartiles(rates[runner], rates["rollout"])
                shown = "" if runner == "rollout" else spread(ratio, 1 if runner == "simd" else 2)
                rows.append((robot, name, f"{round(median(rates[runner]), -2):,.0f}", shown))
            gains.append(
                f"a {robot} {ratio_quartiles(rates['simd'], rates['rollout'])[1]:.0f} times"
            )
        header = ["Model", "Runner", "Steps a second", "Times `mujoco.rollout` (quartiles)"]
        headline = f"The `simd` engine steps {' and '.join(gains)} as fast as `mujoco.rollout`."
        return {"physics": table(header, rows), "physics_headline": headline}

    def accuracy(self) -> Blocks:
        rows = []
        for robot, model in self.models.items():
            found = accuracy.measure(model, "simd", 0)
            shares = f"{np.mean(found['contacts'] > 0):.0%}, {np.mean(found['limits'] > 0):.0%}"
            errors = np.percentile(found["error"], [50, 99])
            rows.append((robot, shares, *(f"{error:.1e}" for error in errors)))
        header = ["Model", "States with contacts, at limits", "Median", "99th percentile"]
        return {"accuracy": table(header, rows)}

    def published(self) -> Blocks:
        return {"published": models.measure_all(self.out / "packages")[0]}

    def hardware(self) -> Blocks:
        goals = list(hardware.GOALS)
        return {"hardware": hardware.measure_all(self.out / "packages", goals, self.scenes)[0]}

    def robots(self) -> Blocks:
        return {"robots": robots.measure_all(self.out / "packages")[0]}

    def environments(self) -> Blocks:
        rows = []
        for envs in (4096, 12288, 40960):
            found = tandem("bench", "env", "--envs", envs, "--steps", 16, "--threads", 2)
            rate, size = round(found["steps_per_s"], -3), found["bytes_per_env"] / 1000
            rows.append((f"{envs:,}", f"{rate:,.0f}", f"{found['overhead']:.0%}", f"{size:.1f} KB"))
        return {
            "environments": table(["Environments", "Steps/s", "Overhead", "Memory for each"], rows)
        }

    def busy(self) -> Blocks:
        def seconds(neighbours: int) -> float:
            others = [
                subprocess.Popen([sys.executable, "-c", "while True: pass"])
                for _ in range(neighbours)
            ]
            try:
                return train_metrics("--device", "cpu", "--threads", 2, "--iterations", 30)[-1][
                    "seconds"
                ]
            finally:
                for process in others:
                    process.kill()
                    process.wait()

        beside, alone = zip(*((seconds(2), seconds(0)) for _ in range(5)), strict=True)
        ratio = spread(ratio_quartiles(beside, alone), 1)
        return {"busy": f"Beside two busy processes, two threads take {ratio} times as long."}

    def ranks(self) -> Blocks:
        rates = ranks.scaling(5, ["--iterations", "30"])
        gain, share = (
            spread(ratio_quartiles(rates["two ranks"], rates[other]), 2)
            for other in ("one rank", "two apart")
        )
        return {
            "ranks": f"Two ranks make {gain} times the steps a second of one, and {share} of"
            " what two unrelated processes make together."
        }

    def traffic(self) -> Blocks:
        return ranks.traffic(["--iterations", "12"])

    def unilab(self) -> Blocks:
        if self.unilab_python is None:
            sys.exit("The stage unilab needs --unilab-python.")
        python, model = self.unilab_python.absolute(), self.scenes[GO2_TASK]
        ours, theirs = versus_unilab.compare_iterations(python, model, self.fresh("unilab"))
        equal = sum(theirs) / sum(ours)
        parts = (" + ".join(f"{part:.2f}" for part in side) + " s" for side in (ours, theirs))
        rows = [
            ("an iteration at UniLab's own settings: collecting + learning", *parts, f"{equal:.1f}")
        ]
        ratios = []
        for seed in UNILAB_SEEDS:
            own, peer = versus_unilab.compare_walking(
                python, model, self.fresh(f"unilab{seed}"), seed
            )
            ratios += [peer / own] if own and peer else []
            times = (f"{seconds:.1f} s" if seconds else "none" for seconds in (own, peer))
            rows.append(
                (
                    f"time to a passing policy, seed {seed}",
                    *times,
                    f"{peer / own:.1f}" if own and peer else "",
                )
            )
        headline = (
            f"At UniLab's own settings, an iteration is {equal:.1f} times as fast as UniLab's."
        )
        if ratios:
            headline += (
                f" Tuned for two cores too, UniLab takes a median {median(ratios):.1f} times"
                f" as long to a passing policy, over the {len(ratios)} of {len(UNILAB_SEEDS)} seeds"
                " on which both pass."
            )
        return {
            "unilab": table(["PPO", "Tandem", "UniLab", "Ratio"], rows),
            "unilab_headline": headline,
        }


def write_blocks(page: Path, folder: Path) -> None:
    """Replaces the blocks that `folder` has a text for."""

    def filled(marked: re.Match[str]) -> str:
        text = folder / f"{marked[1]}.md"
        if not text.exists():
            return marked[0]
        # A block within a table's cell stays on its line.
        gap = "\n" if "\n" in marked[0] else ""
        return f"<!-- {marked[1]} -->{gap}{text.read_text()}{gap}<!-- end -->"

    page.write_text(re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page.read_text(), flags=re.S))


def main() -> None:
    names = [
        "budgets",
        "hardware",
        "robots",
        "flops",
        "gpu_sizes",
        "physics",
        "accuracy",
        "published",
        "environments",
        "busy",
        "ranks",
        "traffic",
        "unilab",
        "transfer",
        "gallery",
        "adapting",
        "rays",
        "formulas",
        "examples",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the runs and the results")
    parser.add_argument("--stages", nargs="+", choices=names, default=names)
    parser.add_argument("--unilab-python", type=Path, help="with unilab[mujoco] and rsl-rl-lib<6")
    learning.add_scene_flags(parser)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.stages:
        start, done = time.monotonic(), args.out / f"{name}.done"
        for block, text in ({} if done.exists() else getattr(Stages(args), name)()).items():
            (args.out / f"{block}.md").write_text(text)
            print(text, flush=True)
        done.touch()
        print(f"{name} took {time.monotonic() - start:.0f} s", flush=True)
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        write_blocks(page, args.out)


if __name__ == "__main__":
    main()
