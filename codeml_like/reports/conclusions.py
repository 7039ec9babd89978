"""What a data set's results mean, in words, for the summary and the HTML report alike.

Everything here reads the fields of the JSON file, so that it holds for stored results too.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..analyses.results import LEVEL
from ..data.messages import counted, listed
from ..models import base as process

type Fields = dict[str, Any]

CONFIDENT = 0.95  # the posterior probability above which a site is named
FOUND, NOT_FOUND, CAUTION, NOTE = "found", "not-found", "caution", "note"
_ABOVE_ONE = 1.001  # an omega that is not merely on its bound
_SELECTION = (process.POSITIVE_SELECTION,)
_MATTERS_OF_DEGREE = (process.SITE_VARIATION, process.RATE_VARIATION, process.SYNONYMOUS_VARIATION)
# For stored tests that do not name their processes, as in a batch's table.
_USUAL_PROCESSES = {
    **dict.fromkeys(("M1a M2a", "M7 M8", "M8a M8", "A_null A"), _SELECTION),
    "RELAX_null RELAX": (process.INTENSITY_CHANGE,),
}


class Finding(NamedTuple):
    tone: str  # FOUND, NOT_FOUND, CAUTION or NOTE
    headline: str
    details: Sequence[str] = ()


def key_of(entry: Fields, model: str = "model") -> tuple[str, int, str | None]:
    """What tells a fit from the others. In a test, `model` is "null" or "alternative"."""
    return entry[model], entry["tree"], entry.get("foreground")


def deciding_p(test: Fields) -> float:
    return test["p_value"] if test.get("p_value_holm") is None else test["p_value_holm"]


def is_significant(test: Fields) -> bool:
    return deciding_p(test) < LEVEL


def simulated_verdict(p_value: float | None, n_used: int) -> str:
    if p_value is None:
        return "no verdict"
    if (n_used + 1) * LEVEL < 1:
        return "too few replicates"
    return "rejected" if p_value <= LEVEL else "not rejected"


def p_words(p_value: float) -> str:
    return f"p = {p_value:.3g}" if p_value else "p < 1e-300"


def processes(test: Fields) -> tuple[str, ...]:
    usual = _USUAL_PROCESSES.get(f"{test['null']} {test['alternative']}", ())
    return tuple(test.get("processes", usual))


def tests_selection(test: Fields) -> bool:
    return processes(test) == _SELECTION


def confident_sites(fit: Fields) -> list[Fields]:
    sites = fit.get("selected_sites", ())
    return [site for site in sites if site["probability"] > CONFIDENT and not site.get("branch")]


class Evidence:
    """A data set's fits, tests and simulations, each found by the others."""

    def __init__(self, dataset: Fields) -> None:
        self.dataset = dataset
        self.fits = {key_of(fit): fit for fit in dataset["fits"]}
        self.has_several_trees = any(tree > 1 for _, tree, _ in self.fits)
        self._tests_of: dict[tuple, list[Fields]] = {}
        for test in dataset["tests"]:
            self._tests_of.setdefault(key_of(test, "alternative"), []).append(test)

    def name(self, entry: Fields, model: str = "model") -> str:
        name, tree, foreground = key_of(entry, model)
        where = f" on {foreground}" if foreground else ""
        return name + where + f", tree {tree}" * self.has_several_trees

    def contrast(self, test: Fields) -> str:
        return f"{test['null']} : {self.name(test, 'alternative')}"

    def null_of(self, test: Fields) -> Fields:
        """A null without a foreground is fitted once for all branches."""
        return self.fits.get(key_of(test, "null")) or self.fits[test["null"], test["tree"], None]

    def without_nulls(self, fits: Sequence[Fields]) -> list[Fields]:
        """Less those that served only as nulls, unless that leaves none."""
        nulls = {key_of(self.null_of(test)) for test in self.dataset["tests"]}
        nulls -= self._tests_of.keys()
        return [fit for fit in fits if key_of(fit) not in nulls] or list(fits)

    def site_doubt(self, fit: Fields) -> str | None:
        """Why a fit's sites may not be called selected; None if they may."""
        tests = [t for t in self._tests_of.get(key_of(fit), ()) if tests_selection(t)]
        if not tests:
            return "no test for positive selection was made of this model"
        if not all(map(is_significant, tests)):
            return "its test is not significant"
        return "its test is in doubt" if any(map(self.objections, tests)) else None

    def objections(self, test: Fields) -> list[str]:
        """The reasons not to take a significant test at its word."""
        null, fit = self.null_of(test), self.fits[key_of(test, "alternative")]
        reasons = [e["verdict"] for e in self.simulated("load", test) if _is_load(e)]
        reasons += [
            f"The parametric bootstrap does not confirm it ({p_words(entry['p_value'])})."
            for entry in self.simulated("parametric_bootstrap", test)
            if _bootstrap_verdict(entry) == "not rejected"
        ]
        if not null["converged"]:
            reasons.append(f"{null['model']} did not converge, so the gain may be overstated.")
        elif null.get("starts") == 0:
            reasons.append("The models were not fitted: their values were given.")
        if tests_selection(test):
            if not _selected_classes(fit)[0]:
                reasons.append(f"{fit['model']} fits better, but has no sites with omega above 1.")
            reasons += [
                f"{self.contrast(other)}, which tests the same model, is not significant."
                for other in self._tests_of[key_of(fit)]
                if other is not test and tests_selection(other) and not is_significant(other)
            ]
        return reasons

    def finding(self, test: Fields) -> Finding:
        fit = self.fits[key_of(test, "alternative")]
        corrected = "Holm-corrected " * (test.get("p_value_holm") is not None)
        basis = f"({self.contrast(test)}, {corrected}{p_words(deciding_p(test))})"
        subject, checks = _subject(test, fit), list(self._checks(test))
        if not is_significant(test):
            if not fit["converged"]:
                reason = f"{fit['model']} did not converge, so the gain may be understated."
                return Finding(CAUTION, f"No verdict on {subject} {basis}.", [reason])
            return Finding(NOT_FOUND, f"No evidence of {subject} {basis}.", checks)
        if objections := self.objections(test):
            headline = f"The test for {subject} is significant, but in doubt {basis}."
            return Finding(CAUTION, headline, objections)
        headline = f"Evidence of {subject} {basis}."
        if processes(test) == (process.INTENSITY_CHANGE,):
            k = fit["parameters"]["k"]
            change = "relaxed" if k < 1 else "intensified"
            headline = f"Selection is {change} on the test branches, with k = {k:.3g} {basis}."
        return Finding(FOUND, headline, [*self._estimates(test, fit), *checks])

    def simulated(self, analysis: str, test: Fields) -> Iterator[Fields]:
        for entry in self.dataset.get(analysis, ()):
            if self.contrast(entry) == self.contrast(test):
                yield entry

    def _checks(self, test: Fields) -> Iterator[str]:
        loads = list(self.simulated("load", test))
        if is_significant(test):
            yield from (
                "Load analysis: " * (entry["exceeds_load"] is None) + entry["verdict"]
                for entry in loads
            )
            if process.MULTIPLE_HITS in processes(test) and not loads:
                yield "This test often rejects falsely. Check it with analysis = load."
        for entry in self.simulated("load_left_out", test):
            yield f"It is left out of the load analysis: {entry['reason']}"
        for entry in self.simulated("parametric_bootstrap", test):
            verdict = _bootstrap_verdict(entry)
            if verdict.endswith("rejected"):
                yield f"By the parametric bootstrap, {p_words(entry['p_value'])}."
            else:
                yield f"Parametric bootstrap: {verdict}."

    def _estimates(self, test: Fields, fit: Fields) -> Iterator[str]:
        if tests_selection(test):
            share, omega = _selected_classes(fit)
            size = f"omega = {omega:.3g}" + " on the foreground" * _has_foreground(fit)
            yield f"Under model {fit['model']}, {100 * share:.3g}% of sites have {size}."
            if self.site_doubt(fit) is None:
                yield _sites_sentence(confident_sites(fit))
        elif process.POSITIVE_SELECTION in processes(test):
            yield "Relaxed constraint can give the same result, so it does not show selection."
        elif processes(test) == (process.LINEAGE_VARIATION,):
            omegas = np.array(fit["site_classes"]["omegas"])[-1]
            if len(omegas) == 2:
                which = " of the divergent sites" * (len(fit["site_classes"]["weights"]) > 1)
                yield (
                    f"The omega{which} is {omegas[1]:.3g} on the foreground and {omegas[0]:.3g} "
                    "elsewhere."
                )
            yield "A difference between lineages does not in itself show positive selection."


def _is_load(entry: Fields) -> bool:
    return entry["exceeds_load"] is not None and not entry["exceeds_load"]


def _bootstrap_verdict(entry: Fields) -> str:
    return simulated_verdict(entry["p_value"], entry["replicates"] - entry["failed"])


def _has_foreground(fit: Fields) -> bool:
    return len(fit["site_classes"]["omegas"][0]) > 1


def _selected_classes(fit: Fields) -> tuple[float, float]:
    """The share of sites with omega above 1, on the foreground if any, and their mean omega."""
    classes = fit["site_classes"]
    weights, omegas = np.array(classes["weights"]), np.array(classes["omegas"])[:, -1]
    weights = weights * (omegas > _ABOVE_ONE)
    share = float(weights.sum())
    return (share, float(weights @ omegas) / share) if share > 1e-7 else (0.0, 1.0)


def _subject(test: Fields, fit: Fields) -> str:
    added = processes(test)
    if added == _SELECTION:
        return added[0] + (" on the foreground" if _has_foreground(fit) else " at some sites")
    if not added:
        return f"a better fit under {test['alternative']}"
    words = " or ".join(added).replace("variation among", "variation of omega among")
    if added == (process.SUBSTITUTION_PATTERN,):
        return f"{words} than {test['null']} allows"
    is_more = test["null"] != "M0" and set(added) & set(_MATTERS_OF_DEGREE)
    return f"{words} beyond what {test['null']} allows" if is_more else words


def _sites_sentence(sites: Sequence[Fields]) -> str:
    if not sites:
        return f"No single site reaches a posterior probability of {CONFIDENT}."
    places = listed([f"{site['column']}{site['residue']}" for site in sites])
    return (
        f"{counted(len(sites), 'site')} selected with a probability above {CONFIDENT} by "
        f"{sites[0]['method']}, as codon columns of the alignment file: {places}."
    )
