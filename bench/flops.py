"""The FLOP rate of PPO's update on the Go2, as a share of the machine's measured peak.

Only the matrix products that the update needs are counted, without padding. The time is all of
`time/learn`, so it also holds activations, losses, advantages, shuffling and the optimiser.
"""

import argparse
import json
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from common import read_metrics, table, temporary_run

SIZES = {"default": 40, "reference": 5}  # the iterations to time
ROUNDS = 5
NEWTON_SCHULZ_ITERATIONS = 5


def peak_rates(program: Path, threads: int) -> dict[str, float]:
    """By precision, with that many cores at work at once."""
    copies = [subprocess.Popen(program, stdout=subprocess.PIPE) for _ in range(threads)]
    rates = [json.loads(copy.communicate()[0]) for copy in copies]
    return {name: sum(rate[name] for rate in rates) for name in rates[0]}


def update_flops(manifest: Any, inputs: int, actions: int) -> float:
    ppo = manifest["algorithm"]
    rows = manifest["envs"] * ppo["steps"]
    images = 2 if ppo["symmetry"] and not ppo["equivariant"] else 1
    # The Go2's critic also sees the base's linear velocity.
    actor = list(pairwise([inputs, *ppo["actor_hidden"], actions]))
    critic = list(pairwise([inputs + 3, *ppo["critic_hidden"], 1]))
    products = rows * sum(a * b for a, b in critic)  # the values for the advantages
    for layers in (actor, critic):
        weights = [a * b for a, b in layers]
        # Forward, the weights' gradient, and the inputs' gradient in all layers but the first.
        products += ppo["epochs"] * rows * images * (3 * sum(weights) - weights[0])
        if ppo["optimizer"] == "muon":
            iteration = sum(min(s) ** 2 * (2 * max(s) + min(s)) for s in layers[:-1])
            products += ppo["epochs"] * ppo["minibatches"] * NEWTON_SCHULZ_ITERATIONS * iteration
    return float(2 * products)


def update_rate(preset: str, threads: int) -> tuple[str, float]:
    """The precision, and the FLOP in a second."""
    flags = ("--device", "cpu", "--preset", preset, "--threads", threads)
    with temporary_run(*flags, "--iterations", SIZES[preset]) as run:
        manifest = json.loads((run / "manifest.json").read_text())
        policy = json.loads((run / "export/policy.json").read_text())
        seconds = median(row["time/learn"] for row in read_metrics(run)[1:])
    inputs = sum(term["width"] for term in policy["observations"])
    flops = update_flops(manifest, inputs, len(policy["joints"]))
    return manifest["accelerator"]["precision"], flops / seconds


def measure() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "peak"), Path(__file__).with_name("peak_flops.cpp")
        flags = ["-std=c++20", "-O3", "-march=native", "-ffp-contract=fast"]
        subprocess.run(["c++", *flags, source, "-o", program], check=True)
        for preset in SIZES:
            for threads in (1, 2):
                rates, peaks = [], []
                for _ in range(ROUNDS):
                    precision, rate = update_rate(preset, threads)
                    rates.append(rate)
                    peaks.append(peak_rates(program, threads)[precision])
                share = median(rate / peak for rate, peak in zip(rates, peaks, strict=True))
                figures = (f"{median(values) / 1e9:.0f}" for values in (rates, peaks))
                rows.append((f"`{preset}`", threads, f"`{precision}`", *figures, f"{share:.0%}"))
    return table(["Sizes", "Threads", "Precision", "GFLOP/s", "Peak", "Share"], rows)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(measure())
