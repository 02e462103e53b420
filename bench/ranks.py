"""Two data-parallel ranks of one thread against one, and the bytes that ranks exchange.

`scaling` also runs two unrelated processes at once, which shows what the machine itself allows.
`traffic` measures bytes and seconds over loopback, and from them estimates where links saturate.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from common import print_ratios, table, train_metrics

SETTLING_ITERATIONS = 3
ALGORITHMS = ["PPO", "APPO", "FastSAC", "FlashSAC", "FastTD3"]
LINKS = {"10 Gb/s": 1.25e9, "100 Gb/s": 12.5e9}  # bytes a second
RANKS = [8, 64, 512]
SUM_BYTES = "bytes that a learner sums in an update"
STEP_BYTES = "bytes from a collector for each step"
POLICY_BYTES = "bytes to each collector in a cycle"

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


def sums(algorithm: str, flags: list[str]) -> dict[str, float]:
    """Of two learners."""
    lines = train(2, "--algo", algorithm, *flags)
    updates, size = total(lines, "updates"), total(lines, "network/sum_bytes")
    seconds = median(line["time/learn"] - line["time/sum"] for line in lines) * len(lines)
    return {
        SUM_BYTES: size / updates,
        "in this many sums": total(lines, "network/sums") / updates,
        "the same bytes for each of its steps": 2 * size / steps_of(lines),
        "updates a second that one core computes": updates / seconds,
    }


def streams(algorithm: str, flags: list[str]) -> dict[str, float]:
    """Of a learner and its collector."""
    lines = train(2, "--algo", algorithm, "--learners", 1, *flags)
    return {
        STEP_BYTES: total(lines, "network/rollout_bytes") / steps_of(lines),
        POLICY_BYTES: total(lines, "network/policy_bytes") / total(lines, "network/policies"),
    }


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def saturation(measured: dict[str, dict[str, float]]) -> str:
    """The rates at which a link is full."""
    ring = [2 * (count - 1) / count for count in RANKS]  # a sum's copies on each link
    star = [count - 1.0 for count in RANKS]  # a learner's collectors
    loads = {
        "PPO's updates": (measured["PPO"][SUM_BYTES], ring),
        "FastSAC's updates": (measured["FastSAC"][SUM_BYTES], ring),
        "APPO's steps on each collector": (measured["APPO"][STEP_BYTES], star),
        "FastSAC's cycles with collectors": (measured["FastSAC"][POLICY_BYTES], star),
    }
    rows = [
        [name, link, *(three_digits(speed / size / count) for count in copies)]
        for name, (size, copies) in loads.items()
        for link, speed in LINKS.items()
    ]
    return table(["Each second", "Link", *(f"{count} ranks" for count in RANKS)], rows)


def traffic(flags: list[str]) -> dict[str, str]:
    """The tables of docs/clusters.md, by the names of their blocks."""
    measured = {name: sums(name, flags) | streams(name, flags) for name in ALGORITHMS}
    rows = [
        [quantity, *(three_digits(one[quantity]) for one in measured.values())]
        for quantity in measured["PPO"]
    ]
    return {"traffic": table(["Measured", *ALGORITHMS], rows), "saturation": saturation(measured)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to every run.")
    parser.add_argument("stage", choices=["scaling", "traffic"])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--iterations", type=int, default=40)
    args, flags = parser.parse_known_args()
    flags += ["--iterations", args.iterations]

    if args.stage == "scaling":
        return print_ratios("two ranks", scaling(args.rounds, flags))
    print(*traffic(flags).values(), sep="\n\n")


if __name__ == "__main__":
    main()
