"""The command line: `tandem`, or `python -m tandem`."""

import os
import signal
import sys

from tandem._program import PROGRAM, environment


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(PROGRAM, ["tandem", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
