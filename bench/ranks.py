"""Two data-parallel ranks of one thread against one, and the bytes that ranks exchange.

`scaling` also runs two unrelated processes at once, which shows what the machine itself allows.
`traffic` measures bytes and seconds over loopback, and from them estimates where links saturate.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from common import print_ratios, train_metrics

SETTLING_ITERATIONS = 3
ALGORITHMS = ["ppo", "appo", "fastsac", "flashsac", "fasttd3"]
LINKS = {"10 Gb/s": 1.25e9, "100 Gb/s": 12.5e9}  # bytes a second
RANKS = [8, 64, 512]

Lines = list[dict[str, float]]


def train(ranks: int, *flags: object) -> Lines:
    """The iterations' metrics, without the first few."""
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks] if ranks > 1 else []
    lines = train_metrics("--device", "cpu", "--threads", 1, *flags, launcher=launcher)
    return lines[SETTLING_ITERATIONS:]


def rate(lines: Lines) -> float:
    first, last = lines[0], lines[-1]
    return (last["env_steps"] - first["env_steps"]) / (last["seconds"] - first["seconds"])


def scaling(rounds: int, flags: list[str]) -> dict[str, list[float]]:
    rates: dict[str, list[float]] = {"two ranks": [], "one rank": [], "two apart": []}
    for _ in range(rounds):
        rates["one rank"].append(rate(train(1, *flags)))
        rates["two ranks"].append(rate(train(2, *flags)))
        with ThreadPoolExecutor() as pool:
            rates["two apart"].append(sum(pool.map(lambda _: rate(train(1, *flags)), range(2))))
    return rates


def total(lines: Lines, key: str) -> float:
    return sum(line[key] for line in lines)


def steps_of(lines: Lines) -> float:
    return len(lines) * (lines[1]["env_steps"] - lines[0]["env_steps"])


def sums(algorithm: str, flags: list[str]) -> None:
    """A ring sends 2 (N - 1) / N of a sum's bytes over each link."""
    lines = train(2, "--algo", algorithm, *flags)
    updates = total(lines, "updates")
    size, calls = total(lines, "network/sum_bytes"), total(lines, "network/sums")
    seconds = median(line["time/learn"] - line["time/sum"] for line in lines) * len(lines)
    print(
        f"{algorithm}, data-parallel: an update sums {size / updates:.0f} bytes in"
        f" {calls / updates:.1f} calls, and computes for {1000 * seconds / updates:.1f} ms;"
        f" {2 * size / steps_of(lines):.0f} bytes a step"
    )
    for link, speed in LINKS.items():
        rates = [speed / (size / updates * 2 * (count - 1) / count) for count in RANKS]
        print(f"  estimate, {link}, {RANKS} ranks: full at updates/s", *map(round, rates))


def streams(algorithm: str, flags: list[str]) -> None:
    """All of a learner's rollouts arrive over its one link, and all policies leave over it."""
    lines = train(2, "--algo", algorithm, "--learners", 1, *flags)
    per_step = total(lines, "network/rollout_bytes") / steps_of(lines)
    policy = total(lines, "network/policy_bytes") / total(lines, "network/policies")
    print(
        f"{algorithm}, one collector: {per_step:.0f} bytes a step in, and {policy:.0f} bytes a"
        f" cycle out"
    )
    for link, speed in LINKS.items():
        for name, size in [("each collector's steps/s", per_step), ("cycles/s", policy)]:
            rates = [speed / size / (count - 1) for count in RANKS]
            print(f"  estimate, {link}, {RANKS} ranks: full at {name}", *map(round, rates))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to every run.")
    parser.add_argument("stage", choices=["scaling", "traffic"])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--iterations", type=int, default=40)
    args, flags = parser.parse_known_args()
    flags += ["--iterations", args.iterations]

    if args.stage == "scaling":
        return print_ratios("two ranks", scaling(args.rounds, flags))
    for algorithm in ALGORITHMS:
        sums(algorithm, flags)
    for algorithm in ALGORITHMS[1:]:
        streams(algorithm, flags)


if __name__ == "__main__":
    main()
