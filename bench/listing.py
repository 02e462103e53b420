"""`tandem list` with 50 plugins installed, beside the program's bare start."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD, PROGRAM

PLUGINS = 50
REPEATS = 21


def milliseconds(argument: str, plugin_path: str) -> float:
    start = time.perf_counter()
    env = {**os.environ, "TANDEM_PLUGIN_PATH": plugin_path}
    subprocess.run([PROGRAM, argument], check=True, stdout=subprocess.DEVNULL, env=env)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # The plugin with the largest manifest.
        for index in range(PLUGINS):
            shutil.copytree(BUILD / "lib/tandem/plugins/tasks", Path(folder, f"copy{index}"))
        for argument in ("list", "--version"):
            times = [milliseconds(argument, folder) for _ in range(REPEATS)]
            median = statistics.median(times)
            print(f"tandem {argument}: median {median:.0f} ms, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
