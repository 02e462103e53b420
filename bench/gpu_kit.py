"""Packs what bench/gpu.py needs into one folder, for an offline machine that has only torch."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from common import BUILD, ROOT

MOST_BYTES = 64 << 20
COMPONENTS = ["host", "tasks", "modelling", "physics_simd", "physics_mujoco", "algos"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path, help="a new folder")
    parser.add_argument("--add", nargs="+", type=Path, default=[], help="more plugins' folders")
    args = parser.parse_args()
    kit: Path = args.kit.absolute()
    if kit.exists():
        sys.exit(f"{kit} exists; name a new folder")

    devices = [folder.name for folder in BUILD.glob("lib/tandem/plugins/accel_*")]
    for component in COMPONENTS + devices:
        command = ["cmake", "--install", BUILD, "--prefix", kit, "--component", component]
        subprocess.run([*map(str, command), "--strip"], check=True, stdout=subprocess.DEVNULL)
    for plugin in args.add:
        shutil.copytree(plugin, kit / "more-plugins" / plugin.name)
    (kit / "bench").mkdir()
    for script in ("gpu.py", "common.py"):
        shutil.copy(ROOT / "bench" / script, kit / "bench")

    size = sum(file.stat().st_size for file in kit.rglob("*") if file.is_file())
    print(f"{size / 2**20:.1f} MiB. There, run: python3 {kit.name}/bench/gpu.py OUT --stages NAME")
    if size > MOST_BYTES:
        sys.exit("That is over 64 MiB.")


if __name__ == "__main__":
    main()
