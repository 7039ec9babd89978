"""What is compared between two runs, and how closely."""

import re
from typing import NamedTuple

import numpy as np

from .runs import Run, numbers

OPTIMUM = 0.002
FROZEN = 1e-5
# Our estimates reach codeml rounded to six decimals.
ROUNDED = 0.01
DIVERGENCE = r"^ +\d+\.\.\d+ +\d\.\d+ +\S+ +\S+ +(\S+ +\S+ +\S+)"
ERRORS = r"^SEs for parameters:\n(.*)"
PAIR_POSTERIORS = r"^ +E\[t\].*\n *(\S+ +\S+ +\S+ +\S+)"
REFUSED_BY_NAME = {"clock": (3, 5, 6), "aaDist": (11, 12)}


class Check(NamedTuple):
    """One comparison. `problem` is empty if the programs agree."""

    topic: str
    problem: str
    ours: Run
    theirs: Run

    @property
    def runs(self):
        return self.ours, self.theirs


def refused_by_name(case, message):
    keys = [key for key, values in REFUSED_BY_NAME.items() if case.value(key) in values]
    keys += ["rho"] * bool(case.value("rho"))
    keys += ["model"] * (case.keys["seqtype"] > 1 and case.keys["model"] == 5)
    return any(key in message for key in keys)


def soundness(ours):
    """A run must end in finite results or in a message of its own."""
    if ours.out_of_time:
        return "out of time"
    if "Traceback" in ours.text("console"):
        return f"traceback: {ours.message}"
    if ours.status:
        return "" if ours.message.startswith("pycodeml: error:") else f"crash: {ours.message}"
    if re.search(r"\b(nan|inf)\b", ours.text() + ours.text("rst")):
        return "prints a number that is not finite"
    if re.search(r'"converged": false', ours.text("mlc.json")):
        return "not converged"
    return ""


def mismatch(ours, theirs, absolute, relative=0.0):
    """The worst of the numbers that differ, between two lists of rows."""
    if [len(row) for row in ours] != [len(row) for row in theirs]:
        sizes = (f"{sum(map(len, rows))} numbers in {len(rows)} rows" for rows in (ours, theirs))
        return " against ".join(sizes)
    found, wanted = (np.array([x for row in rows for x in row]) for rows in (ours, theirs))
    excess = np.nan_to_num(abs(found - wanted) - absolute - relative * abs(wanted), nan=np.inf)
    if not (excess > 0).any():
        return ""
    worst = excess.argmax()
    return f"{found[worst]} against {wanted[worst]}; {(excess > 0).sum()} of {len(excess)} differ"


def optima(case, run):
    """The lnL of each fit, pair, or finished search."""
    if case.keys["runmode"] == 0:
        return [fit.lnl for fit in run.fits()]
    if case.keys["runmode"] < 0:
        return [row[0] for row in run.rows(r"^lnL = *(\S+)")]
    patterns = {
        2: r"^best tree:.* lnL: *(\S+)",
        3: rf"^Added sp\. {case.shape['taxa']},.*\[(\S+)\]",
    }
    pattern = patterns.get(case.keys["runmode"], r"^Best tree found:\n(?:.*\n)*?lnL = *(\S+)")
    # codeml leaves out the sign after interchanges.
    return [-abs(row[0]) for row in run.rows(pattern)]


def distances(run):
    return [distance for row in run.rows(r"^s\d+ (.*)", "2AA.t") for distance in row]


def optimised(case, ours, theirs):
    """Yields topics with their problems."""
    found, wanted = optima(case, ours), optima(case, theirs)
    if theirs.status:
        found = found[: len(wanted)]
    if case.keys["runmode"] == 0:
        counts = ([fit[:2] for fit in run.fits()[: len(found)]] for run in (ours, theirs))
        yield "np", mismatch(*counts, 0)
    if case.keys["runmode"] < 0 and case.keys["seqtype"] > 1:
        yield "protein distances", mismatch([distances(ours)], [distances(theirs)], 2e-4, 1e-3)
    elif len(found) != len(wanted) or not found:
        yield "optimum", f"{len(found)} fits against {len(wanted)}"
    else:
        loss = max(np.subtract(wanted, found))
        yield "optimum", "" if loss <= OPTIMUM else f"lower by {loss:.6f}"
        if case.keys["runmode"] < 0:
            yield from pairs(case, ours, theirs, found, wanted)


def pairs(case, ours, theirs, found, wanted):
    yield "pair lnL", mismatch([found], [wanted], OPTIMUM)
    tables = {"pair dN and dS": r"^t=(.*)"}
    if case.keys["runmode"] == -3:
        tables["pair posteriors"] = PAIR_POSTERIORS
    if case.value("getSE"):
        tables["pair standard errors"] = ERRORS
    for topic, pattern in tables.items():
        if theirs.rows(pattern):
            yield topic, mismatch(ours.rows(pattern), theirs.rows(pattern), 1e-3, 0.02)


def other_lnl(fit, their_fits, tolerance):
    return mismatch([[fit.lnl]], [[their.lnl] for their in their_fits[:1]], tolerance)


def frozen(ours, theirs):
    problem = other_lnl(ours.fits()[0], theirs.fits(), FROZEN)
    yield "frozen lnL", problem
    if problem:
        return
    tables = (
        ("site posteriors", r"^ *\d+ [A-Z*-]  ((?: \d\.\d{5})+) \(", "rst", 3e-5),
        ("dN and dS", DIVERGENCE, "mlc", 1.5e-4),
        ("N and S", r"^ +\d+\.\.\d+ +\d\.\d+ +(\S+ +\S+)", "mlc", 0.11),
        ("site rates", r"^ *\d+ +\d+ .* (\d+\.\d{3}) +\d+ *$", "rates", 1.5e-3),
    )
    for topic, pattern, name, tolerance in tables:
        if wanted := theirs.rows(pattern, name):
            yield topic, mismatch(ours.rows(pattern, name), wanted, tolerance)
    if wanted := theirs.rows(ERRORS):
        yield "standard errors", mismatch(ours.rows(ERRORS), wanted, 2e-5, 0.005)
    for topic, read in (("marginal ancestors", marginal), ("joint ancestors", joint)):
        if wanted := read(theirs):
            yield topic, state_mismatch(read(ours), wanted)


def marginal(run):
    """The best state of each site and node, with its probability."""
    tables = re.findall(r"^Prob of best state.*?Data: *\n\n(.*?)\n\n", run.text("rst"), re.M | re.S)
    cells = r"\b([TCAG]{3}) \S (\d\.\d+)|\b([A-Z])\((\d\.\d+)\)"
    return [(a or b, float(p or q)) for a, p, b, q in re.findall(cells, "\n".join(tables))]


def joint(run):
    """The best states of each pattern, with their probability."""
    rows = re.findall(r"^ *\d+ +\d+ [^:\n]*: +([A-Z ]+) (\(\S+\)).*\(total", run.text("rst"), re.M)
    return [(states, numbers(probability)[0]) for states, probability in rows]


def state_mismatch(ours, theirs):
    problem = mismatch(*([[p for _, p in cells]] for cells in (ours, theirs)), 1.5e-3)
    # Only states that cannot be a majority can tie.
    return problem or next(
        (
            f"{a} against {b}"
            for (a, p), (b, _) in zip(ours, theirs, strict=True)
            if a != b and p > 0.5
        ),
        "",
    )
