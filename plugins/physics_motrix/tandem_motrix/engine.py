"""What MotrixSim does to the whole process: its log, its threads and its panics."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version

from .abi import UnsupportedError

RELEASE = "0.10"
# The log is the only place where the engine says what it ignores in a model.
os.environ["RUST_LOG"] = "warn"


@contextmanager
def captured_log() -> Iterator[list[str]]:
    """Afterwards, the list has the lines that the engine wrote to standard error."""
    lines: list[str] = []
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        os.dup2(log.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(original, 2)
            os.close(original)
            log.seek(0)
            lines += log.read().splitlines()


with captured_log():
    import motrixsim

__all__ = ["captured_log", "is_panic", "motrixsim", "use_threads"]

if not (found := version("motrixsim-core")).startswith(RELEASE + "."):
    raise UnsupportedError(f"it needs motrixsim-core {RELEASE}, but {sys.prefix} has {found}")


def use_threads(threads: int) -> None:
    """A process has one pool, so the first batch decides. Its threads are not pinned."""
    with suppress(RuntimeError):
        motrixsim.init_thread_pool(min(threads, os.cpu_count() or 1))


def is_panic(error: BaseException) -> bool:
    """The class of Rust's panics cannot be imported."""
    return type(error).__name__ == "PanicException"
