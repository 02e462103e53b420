"""The installation inside this package."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

PREFIX = Path(__file__).parent / "_native"
PROGRAM = PREFIX / "bin/tandem"
# The command line in a new process of this Python, wherever this package lies.
COMMAND = [
    sys.executable,
    "-P",
    "-c",
    f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n"
    "from tandem.__main__ import main; main()",
]


def environment() -> dict[str, str]:
    """Makes the program use this Python's LibTorch and MotrixSim."""
    variables = {"TANDEM_PYTHON": sys.executable, **os.environ}
    torch = find_spec("torch")
    if torch is not None and torch.origin is not None:
        folders = [os.environ.get("TANDEM_RUNTIME_PATH", ""), str(Path(torch.origin).parents[1])]
        variables["TANDEM_RUNTIME_PATH"] = ":".join(folders)
    return variables
