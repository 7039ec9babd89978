"""Running either program in a folder that is kept, and reading what it wrote."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

NUMBER = r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)"


class Fit(NamedTuple):
    n_times: int
    np: int
    lnl: float
    branches: list
    vector: list


class Run(NamedTuple):
    folder: Path
    status: int
    seconds: float
    message: str

    @property
    def out_of_time(self):
        return self.status in (-signal.SIGXCPU, -signal.SIGKILL)

    def text(self, name="mlc"):
        path = self.folder / name
        return path.read_text("latin-1") if path.exists() else ""

    def rows(self, pattern, name="mlc"):
        """The numbers in the groups of each match."""
        matches = re.finditer(pattern, self.text(name), re.MULTILINE)
        return [numbers(" ".join(match.groups(""))) for match in matches]

    def fits(self):
        pattern = r"^lnL\(ntime: *(\d+) +np: *(\d+)\): *(\S+).*\n(.*\d\.\.\d.*\n)?(.*)"
        return [
            Fit(
                int(n_times),
                int(np),
                float(lnl),
                [(int(a), int(b)) for a, b in re.findall(r"(\d+)\.\.(\d+)", branches)],
                [float(word) for word in re.findall(r"-?\d+\.\d{6}|nan", vector)],
            )
            for n_times, np, lnl, branches, vector in re.findall(pattern, self.text(), re.MULTILINE)
        ]


def numbers(text):
    return [float(word) for word in re.findall(NUMBER, text)]


def run(command, folder, files, limit, reuse):
    """`limit` is in CPU seconds. With `reuse`, an earlier run on the same inputs stands."""
    record = folder / "run.json"
    digest = sha256(json.dumps(files).encode()).hexdigest()
    if reuse and record.exists() and (stored := json.loads(record.read_text()))[0] == digest:
        return Run(folder, *stored[1:])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text, "latin-1")

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # At a prompt with no input, codeml can print for ever.
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    with open(folder / "console", "wb") as console:
        streams = {"stdin": subprocess.DEVNULL, "stdout": console, "stderr": console}
        process = subprocess.Popen(command, cwd=folder, preexec_fn=set_limits, **streams)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    printed = (folder / "console").read_text("latin-1")
    errors = re.findall(r"^.*(?:error|err:).*", printed, re.MULTILINE | re.IGNORECASE)
    message = (errors or printed.strip().splitlines() or [""])[-1].strip()[-300:]
    result = (process.returncode, usage.ru_utime + usage.ru_stime, message)
    record.write_text(json.dumps([digest, *result]))
    return Run(folder, *result)
