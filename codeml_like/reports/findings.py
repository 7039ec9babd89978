"""All the conclusions on a data set, in the order in which a reader needs them."""

from collections.abc import Iterator

from ..analyses.results import LEVEL
from ..data.messages import counted, listed
from .conclusions import (
    CAUTION,
    NOT_FOUND,
    NOTE,
    Evidence,
    Fields,
    Finding,
    deciding_p,
    is_significant,
    p_words,
    simulated_verdict,
)
from .text import wrapped

ADEQUACY_TESTS = {"goldman_cox": "Goldman-Cox", "misfits": "MISFITS"}


def findings(evidence: Evidence) -> list[Finding]:
    """Cautions come first."""
    parts = (_convergence, _tests, _adequacy, _trees, _best_fit)
    found = [finding for part in parts for finding in part(evidence)]
    return sorted(found, key=lambda finding: finding.tone != CAUTION)


def conclusion_lines(evidence: Evidence, brief: bool) -> list[str]:
    """For the summary. In `brief` form, only a caution keeps its details."""
    lines = []
    for tone, headline, details in findings(evidence):
        lines += wrapped([headline], "  ", "    ")
        if tone == CAUTION or not brief:
            lines += wrapped([" ".join(details)], "    ", "    ")
    return ["Conclusions", *lines] if lines else []


def adequacy_verdict(entry: Fields) -> str:
    draws = entry["replicates"]
    return simulated_verdict(entry["p_value"], len(draws) - draws.count(None))


def adequacy_notes(entry: Fields) -> Iterator[str]:
    """Of an entry of `misfits` or `goldman_cox`."""
    if entry["dropped_sites"]:
        yield (
            f"tested on the {counted(entry['sites'], 'complete column')}, without the "
            f"{entry['dropped_sites']} with a gap or an ambiguity."
        )
    if not entry.get("feasible", True):
        yield (
            f"MISFITS has no matching. Over-represented patterns must give up "
            f"{counted(entry['supply'], 'column')}, and under-represented ones can take only "
            f"{entry['capacity']}. With many sequences that happens under a true model too, so "
            "judge the model by goldman-cox."
        )
    elif entry.get("infeasible"):
        left_out = counted(entry["infeasible"], "replicate")
        yield f"the p-value of MISFITS leaves out {left_out} without a feasible matching."


def _convergence(evidence: Evidence) -> Iterator[Finding]:
    names = [evidence.name(fit) for fit in evidence.fits.values() if not fit["converged"]]
    if names:
        advice = "Its lnL may be short of the maximum. Do not rely on its estimates or tests."
        yield Finding(CAUTION, f"A fit did not converge: {listed(names)}.", [advice])


def _tests(evidence: Evidence) -> Iterator[Finding]:
    """Where each branch was tried in turn, those without a result share one finding."""
    by_contrast: dict[tuple, list[Fields]] = {}
    for test in evidence.dataset["tests"]:
        by_contrast.setdefault((test["null"], test["alternative"], test["tree"]), []).append(test)
    for (null, alternative, _), tests in by_contrast.items():
        if len(tests) == 1:
            yield evidence.finding(tests[0])
            continue
        significant = sorted(filter(is_significant, tests), key=deciding_p)
        yield from map(evidence.finding, significant)
        if n_others := len(tests) - len(significant):
            yield Finding(
                NOT_FOUND,
                f"{null} : {alternative} is not significant on {n_others} of {len(tests)} "
                "branches, after Holm's correction.",
            )


def _adequacy(evidence: Evidence) -> Iterator[Finding]:
    for analysis, title in ADEQUACY_TESTS.items():
        for entry in evidence.dataset.get(analysis, ()):
            name, verdict = evidence.name(entry), adequacy_verdict(entry)
            details = [note[0].upper() + note[1:] for note in adequacy_notes(entry)]
            if (extra := entry.get("extra_substitutions")) is not None:
                details.insert(0, f"It needs {counted(extra, 'extra substitution')} to fit.")
            if not verdict.endswith("rejected"):
                yield Finding(NOTE, f"{title} of {name}: {verdict}.", details)
                continue
            basis = f"({title}, {p_words(entry['p_value'])})"
            if verdict == "rejected":
                yield Finding(CAUTION, f"{name} does not fit the alignment {basis}.", details)
            else:
                yield Finding(NOT_FOUND, f"No evidence that {name} fits badly {basis}.", details)


def _trees(evidence: Evidence) -> Iterator[Finding]:
    by_model: dict[str, list[Fields]] = {}
    for entry in evidence.dataset.get("tree_comparisons", ()):
        by_model.setdefault(entry["model"], []).append(entry)
    for model, entries in by_model.items():
        best = min(entries, key=lambda entry: abs(entry["difference"]))["tree"]
        worse = [str(e["tree"]) for e in entries if e["p_sh"] is not None and e["p_sh"] < LEVEL]
        detail = f"Trees that the SH test rejects: {listed(worse) or 'none'}."
        yield Finding(NOTE, f"Under {model}, tree {best} has the highest likelihood.", [detail])


def _best_fit(evidence: Evidence) -> Iterator[Finding]:
    fits = list(evidence.fits.values())
    if not fits or evidence.dataset["tests"]:
        return
    best = min(fits, key=lambda fit: fit["AIC"])
    name, omega = evidence.name(best), best["parameters"].get("omega")
    details = ["No models were tested against each other."]
    if len(fits) > 1:
        yield Finding(NOTE, f"Of the {len(fits)} fits, {name} has the lowest AIC.", details)
    elif isinstance(omega, float):
        yield Finding(NOTE, f"Under {name}, omega = {omega:.3g} over the whole gene.", details)
    else:
        yield Finding(NOTE, f"Under {name}, the tree length is {best['tree_length']:.4g}.", details)
