"""Starts the command that the package `treadle` holds. It stands apart, so that NumPy is not imported first."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.dirname(__file__)), "treadle", "bin", "treadle")
    if sys.platform == "win32":  # where exec would return to the shell at once
        import signal
        import subprocess

        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call([program + ".exe", *sys.argv[1:]]))
    os.execv(program, [program, *sys.argv[1:]])
