"""Running the built program from a benchmark."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
GO2 = ROOT / "plugins/tasks/robots/go2.xml"


def run_json(*command: object) -> Any:
    """Runs a command that prints one JSON document."""
    return json.loads(subprocess.check_output([str(word) for word in command]))


def tandem(*args: object) -> Any:
    return run_json(ROOT / "build/bin/tandem", *args, "--json")
