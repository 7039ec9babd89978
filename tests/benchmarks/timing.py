"""What a whole process costs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

PYCODEML = Path(sys.executable).with_name("pycodeml")
REPEATS = 3
# A process inherits its parent's peak memory, so a small one starts it.
_LAUNCHER = """
import os, sys
report, *command = sys.argv[1:]
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
open(report, "w").write(f"{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
sys.exit(status != 0)
"""


def measure(command, folder, answers=""):
    """CPU seconds and peak megabytes. `answers` is the command's standard input."""
    # Installed packages have their bytecode cached.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, report.name, *command],
            cwd=folder,
            env=environment,
            input=answers.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if done.returncode:
            last_words = done.stdout[-1000:].decode(errors="replace")
            sys.exit(f"{command[0]} failed in {folder}:\n{last_words}")
        return tuple(map(float, report.read().split()))


def limited(command, seconds):
    """A peer's command that ends without an error, at the latest after that much CPU time."""
    return ["sh", "-c", f'ulimit -c 0; ulimit -t {seconds}; "$@"; true', "sh", *command]


def typical(command, folder):
    return tuple(map(median, zip(*(measure(command, folder) for _ in range(REPEATS)), strict=True)))
