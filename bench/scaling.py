"""`tandem bench env` at several sizes: overhead over physics, and time and memory for each."""

import argparse

from common import tandem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[4096, 12288, 40960])
    parser.add_argument("--steps", type=int, default=16)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    print("    envs  seconds  steps/s  overhead      MB  bytes/env")
    for envs in args.sizes:
        result = tandem(
            "bench", "env", "--envs", envs, "--steps", args.steps, "--threads", args.threads
        )
        print(
            f"{envs:8}{result['seconds']:9.1f}{result['steps_per_s']:9.0f}{result['overhead']:10.1%}"
            f"{result['memory_bytes'] / 1e6:8.1f}{result['bytes_per_env']:11.0f}"
        )


if __name__ == "__main__":
    main()
