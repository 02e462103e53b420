"""One cycle's learning at the `reference` sizes on the CPU, in turn with unilab-rl's.

Tandem's time also covers preparing the batches and publishing the policy.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import median

from common import run_json, train_metrics

# The cycles to time in each round, and Tandem's cycles before them: its warm-up, and one update.
CYCLES = {"appo": (1, 2), "fastsac": (3, 2), "flashsac": (3, 2), "fasttd3": (3, 2)}


def tandem_seconds(algorithm: str, threads: int) -> list[float]:
    timed, before = CYCLES[algorithm]
    lines = train_metrics(
        *("--algo", algorithm, "--preset", "reference", "--iterations", before + timed),
        *("--device", "cpu", "--set=pipeline.overlap=false", f"--set=learner.threads={threads}"),
        *([] if algorithm == "appo" else ["--set=algorithm.warmup_steps=1"]),
        *([] if algorithm == "appo" else ["--set=algorithm.replay_steps=8"]),
    )
    return [line["time/learn"] for line in lines[before:]]


def peer_seconds(algorithm: str, threads: int, folders: list[str]) -> list[float]:
    timed = CYCLES[algorithm][0]
    script = Path(__file__).with_name("unilab_update.py")
    command = (sys.executable, script, algorithm, timed + 1, threads)
    seconds: list[float] = run_json(*command, PYTHONPATH=os.pathsep.join(folders))
    return seconds[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="a folder with unilab-rl and what it imports")
    parser.add_argument("td3_peer", help="a folder with a release of it that has FastTD3")
    parser.add_argument("--algos", nargs="+", choices=list(CYCLES), default=list(CYCLES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    for algorithm in args.algos:
        folders = [args.td3_peer, args.peer] if algorithm == "fasttd3" else [args.peer]
        ours, theirs = [], []
        for _ in range(args.rounds):
            ours.append(median(tandem_seconds(algorithm, args.threads)))
            theirs.append(median(peer_seconds(algorithm, args.threads, folders)))
        ratios = [peer / own for own, peer in zip(ours, theirs, strict=True)]
        print(
            f"{algorithm}: {median(ours):.2f} s against {median(theirs):.2f} s,"
            f" {median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
