"""One row of a benchmark: a control file through each interface, and the fastest peer on it."""

import shutil
import sys

from paml import log_likelihoods
from peers import fastest
from timing import PYCODEML, measure

HEADINGS = (
    "Drop-in s", "`run` s", "`batch` s", "Python s", "MB", "Evaluations", "Peer", "Peer s", "Ratio",
    "lnL gain",
)  # fmt: skip
_IN_PYTHON = """
import codeml_like
from codeml_like.engine.likelihood import Likelihood

def counted(*arguments, evaluate=Likelihood.evaluate):
    counted.calls += 1
    return evaluate(*arguments)

counted.calls, Likelihood.evaluate = 0, counted
codeml_like.run("codeml.ctl")
open("evaluations", "w").write(str(counted.calls))
"""
_INTERFACES = (
    [PYCODEML, "codeml.ctl"],
    [PYCODEML, "run", "--threads", "1", "codeml.ctl"],
    [PYCODEML, "batch", "--workers", "1", "--out", "batch", "codeml.ctl"],
    [sys.executable, "-c", _IN_PYTHON],
)


def write_control(folder, keys):
    (folder / "codeml.ctl").write_text("".join(f"{key} = {x}\n" for key, x in keys.items()))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_headings(labels, figures):
    print_row(*labels, *figures)
    print("|---" * len(labels) + "|--:" * len(figures) + "|")


def _afresh(command, folder):
    (folder / "mlc.replicates").unlink(missing_ok=True)
    return measure(command, folder)


def contest(folder, peers, limit):
    """The cells under HEADINGS. The ratio is to the drop-in form."""
    shutil.rmtree(folder / "batch", ignore_errors=True)
    seconds, megabytes = zip(*(_afresh(command, folder) for command in _INTERFACES), strict=True)
    cells = [f"{time:.2f}" for time in seconds]
    cells += [f"{megabytes[0]:.0f}", (folder / "evaluations").read_text()]
    ours = log_likelihoods((folder / "mlc").read_text()) if peers else []
    best = fastest(peers, folder, limit, len(ours))
    if best is None:
        return [*cells, "fails" if peers else "", "", "", ""]
    if best.was_stopped:
        return [*cells, "all stopped", f"over {limit}", f"over {int(limit / seconds[0])}", ""]
    ratio, gain = best.seconds / seconds[0], round(sum(ours) - sum(best.totals), 3) + 0
    times = (f"{best.seconds:.1f}", f"{ratio:.{int(ratio < 10)}f}")
    return [*cells, best.peer, *times, f"{gain:.3f}"]
