"""An overlapped cycle against its slower side alone, with a learner that leaves the CPU free.

The collector steps real Go2s. The learner is the tests' C99 algorithm on their delayed device,
whose update takes a set time. Each side's time alone comes from the same run in turns.
"""

import argparse
from statistics import mean, median

from common import BUILD, train_metrics

SCHEDULES = {"staged rollouts": (1, 16, 1), "replay": (2, 2, 8)}  # number, steps, cycles
SETTLING_ITERATIONS = 3


def run(schedule: str, work_ms: float, overlap: bool) -> tuple[float, float, float]:
    """The milliseconds of a cycle: in all, collecting, and learning."""
    number, steps, cycles = SCHEDULES[schedule]
    settings = {
        "plugin_path": BUILD / "test-plugins",
        "algorithm.schedule": number,
        "algorithm.steps": steps,
        "algorithm.cycles": cycles,
        "accelerator.work_ms": work_ms,
        "accelerator.copy_ms": 0.02,
        "pipeline.overlap": str(overlap).lower(),
        "pipeline.collector_threads": 1,
    }
    lines = train_metrics(
        *("--algo", "linear", "--device", "delayed", "--sim", "mujoco"),
        *("--envs", 32, "--iterations", 15),
        *(f"--set={key}={value}" for key, value in settings.items()),
    )
    timed = lines[SETTLING_ITERATIONS:]
    whole = (lines[-1]["seconds"] - lines[SETTLING_ITERATIONS - 1]["seconds"]) / len(timed)
    collect, learn = (mean(line[key] for line in timed) for key in ("time/collect", "time/learn"))
    return 1000 * whole / cycles, 1000 * collect / cycles, 1000 * learn / cycles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    for schedule in SCHEDULES:
        for share in (0.25, 0.5, 1, 2, 4):
            work_ms = share * run(schedule, 0, overlap=False)[1]
            rounds = []
            for _ in range(args.rounds):
                turns, collect, learn = run(schedule, work_ms, overlap=False)
                cycle = run(schedule, work_ms, overlap=True)[0]
                rounds.append((collect, learn, turns, cycle, cycle / max(collect, learn)))
            collect, learn, turns, cycle, ratio = map(median, zip(*rounds, strict=True))
            print(
                f"{schedule}, learner {share} times the collector: {collect:.1f} and {learn:.1f} ms"
                f" alone, {turns:.1f} in turns, {cycle:.1f} overlapped; ratio {ratio:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
