"""The command line: `tandem`, or `python -m tandem`.

The program runs within this process, so that its plugins in Python need no libpython.
"""

import ctypes
import io
import os
import signal
import sys

from tandem._program import PREFIX, PROGRAM, environment


def main() -> None:
    # The program expects the defaults, where Python ignores one and handles the other.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    words = [b"tandem", *map(os.fsencode, sys.argv[1:])]
    os.environ.update(environment())
    if os.environ["TANDEM_PYTHON"] != sys.executable:
        os.execv(PROGRAM, words)
    # NumPy's threads would be outside the run's budget.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    name = "libtandem_cli.dylib" if sys.platform == "darwin" else "libtandem_cli.so"
    program = ctypes.CDLL(str(PREFIX / "lib" / name))
    status = program.tandem_main(len(words), (ctypes.c_char_p * (len(words) + 1))(*words))
    # C's exit, since plugins still hold Python objects.
    ctypes.CDLL(None).exit(status)


if __name__ == "__main__":
    main()
