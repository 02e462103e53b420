"""Adds the ROCm wheel's headers to a folder that has the CUDA wheel's.

PyTorch's own build makes the one kind from the other with the same tool.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from torch.utils.hipify.hipify_python import hipify

# Where each folder lies in PyTorch's source tree, which the tool expects.
SOURCES = {"c10": Path("c10"), "ATen": Path("aten/src/ATen")}


def main() -> None:
    include = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as tree:
        for name, source in SOURCES.items():
            shutil.copytree(include / name / "cuda", tree / source / "cuda")
        hipify(tree, output_directory=tree, show_progress=False)
        for name, source in SOURCES.items():
            shutil.copytree(tree / source / "hip", include / name / "hip", dirs_exist_ok=True)


if __name__ == "__main__":
    main()
