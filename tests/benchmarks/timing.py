"""What a whole process costs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

PYCODEML = Path(sys.executable).with_name("pycodeml")
REPEATS = 3


def measure(command, folder, answers=""):
    """CPU seconds and peak megabytes. A child's peak is never below this script's own.

    `answers` is the command's standard input.
    """
    # Installed packages have their bytecode cached.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment["OPENBLAS_NUM_THREADS"] = "1"
    # Files, because a pipe would fill up while nothing reads it.
    with tempfile.TemporaryFile() as typed, tempfile.TemporaryFile() as printed:
        typed.write(answers.encode())
        typed.seek(0)
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=typed, stdout=printed, stderr=printed
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            printed.seek(0)
            last_words = printed.read()[-1000:].decode(errors="replace")
            sys.exit(f"{command[0]} failed in {folder}:\n{last_words}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def limited(command, seconds):
    """A peer's command that ends without an error, at the latest after that much CPU time."""
    return ["sh", "-c", f'ulimit -t {seconds}; "$@"; true', "sh", *command]


def typical(command, folder):
    return tuple(map(median, zip(*(measure(command, folder) for _ in range(REPEATS)), strict=True)))
