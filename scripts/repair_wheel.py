"""Makes a wheel manylinux with auditwheel, and adds the licences of what that copies in."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# These must be the user's own: LibTorch and its vendors' libraries, the graphics driver, and the
# MPI of the launcher.
EXCLUDED = [
    *("libtorch*", "libc10*", "libcuda*", "libnccl*", "libamdhip*", "librccl*", "libsycl*"),
    *("libEGL.so*", "libmpi.so*"),
]


def run_module(*words: object) -> None:
    # auditwheel finds patchelf on the PATH.
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(
        [sys.executable, "-m", *map(str, words)], check=True, env=os.environ | {"PATH": path}
    )


def copied_libraries(wheel: Path) -> list[str]:
    """Their names before auditwheel added a hash."""
    with zipfile.ZipFile(wheel) as contents:
        names = [Path(name).name for name in contents.namelist() if ".libs/lib" in name]
    return [re.sub(r"-[0-9a-f]{8}\.", ".", name) for name in names]


def add_licences(wheel: Path, folder: Path) -> None:
    """From Debian's packages."""
    for library in copied_libraries(wheel):
        owner = subprocess.check_output(["dpkg", "--search", f"*/{library}"], text=True)
        package = owner.split(":")[0]
        target = folder / "tandem/_native/share/doc/tandem/licences" / package
        target.mkdir(exist_ok=True)
        shutil.copy(Path("/usr/share/doc", package, "copyright"), target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("out", type=Path, help="the folder for the repaired wheel")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        excluded = [f"--exclude={pattern}" for pattern in EXCLUDED]
        run_module("auditwheel", "repair", *excluded, "-z", 0, "--wheel-dir", scratch, args.wheel)
        (repaired,) = Path(scratch).glob("*.whl")
        run_module("wheel", "unpack", "--dest", scratch, repaired)
        (folder,) = Path(scratch).glob("*/")
        if shutil.which("dpkg"):
            add_licences(repaired, folder)
        else:
            print("Add the licences of these before you share it:", *copied_libraries(repaired))
        run_module("wheel", "pack", "--dest-dir", args.out, folder)


if __name__ == "__main__":
    main()
