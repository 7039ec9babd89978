"""Differences that are codeml's fault, or deliberate. docs/differential.md gives the evidence."""

import re

import numpy as np

from .comparing import DIVERGENCE, ERRORS, PAIR_POSTERIORS, distances

LIKELIHOODS = ("optimum", "frozen lnL", "our optimum in codeml")
EXPLAINED = []


def explanation(case, check):
    """The name of the known difference that this is, if any."""
    for topics, applies in EXPLAINED:
        if check.topic in topics and applies(case, check):
            return applies.__name__.replace("_", " ")
    return None


def explains(*topics):
    return lambda applies: EXPLAINED.append((topics, applies))


def counts_fixed_omega(case):
    """Whether codeml keeps a place for it in the vector."""
    by_gene = case.shape["genes"] > 1 and case.value("Mgene") > 2 and case.value("fix_kappa")
    fixed = case.keys["seqtype"] == 1 and case.value("fix_omega")
    return bool(fixed and (case.keys["model"] == 1 or by_gene))


@explains(*LIKELIHOODS)
def muse_gaut_with_partitions(case, check):
    pooled = case.shape["genes"] > 1 and case.value("Mgene") in (0, 3)
    return pooled and case.value("CodonFreq") in (4, 5)


@explains(*LIKELIHOODS)
def mutation_bias_with_site_classes(case, check):
    return case.value("CodonFreq") == 7 and case.value("NSsites") != 0


@explains(*LIKELIHOODS)
def gamma_shape_with_aadist(case, check):
    return case.keys["seqtype"] == 1 and case.value("aaDist") and case.keys.get("fix_alpha") == 0


@explains("np", *LIKELIHOODS)
def translated_codons_without_a_matrix(case, check):
    lacking = all(fit.np - fit.n_times < 3 for fit in check.theirs.fits())
    return case.keys["seqtype"] == 3 and case.keys["model"] in (8, 9) and lacking


@explains("frozen lnL", "our optimum in codeml")
def node_ages_ignored(case, check):
    return case.shape.get("dated") and "Nodes and Times" not in check.theirs.text()


@explains("frozen lnL", "our optimum in codeml")
def proportional_lengths_with_a_clock(case, check):
    return case.value("clock") and case.value("fix_blength") == 3


@explains("np")
def fixed_omega_counted(case, check):
    one_more = check.theirs.fits()[0].np == check.ours.fits()[0].np + 1
    return counts_fixed_omega(case) and one_more


@explains("standard errors")
def singular_information(case, check):
    (ours,), (theirs,) = (run.rows(ERRORS) for run in check.runs)
    undefined = [their for our, their in zip(ours, theirs, strict=False) if our == -1]
    return any(not 0 < error < 100 for error in undefined)


@explains("dN and dS")
def class_of_omega_zero(case, check):
    return case.value("NSsites") in (4, 12) and "nan" in check.problem


@explains("dN and dS")
def local_rates_left_out(case, check):
    if case.value("clock") != 2:
        return False
    fit = check.ours.fits()[0]
    rates = (1, *fit.vector[: fit.n_times])
    return all(
        any(np.allclose(our, np.multiply(their, (1, rate, rate)), atol=4e-4) for rate in rates)
        for our, their in zip(*(run.rows(DIVERGENCE) for run in check.runs), strict=True)
    )


@explains("dN and dS")
def wrong_omegas_with_amino_acid_classes(case, check):
    return case.value("aaDist") == 7


@explains("site posteriors")
def grid_of_model_b(case, check):
    naive = (run.text("rst").split("(BEB)")[0] for run in check.runs)
    ours, theirs = (re.findall(r"(?: \d\.\d{5})+ \(", text) for text in naive)
    return (case.keys["model"], case.value("NSsites")) == (2, 3) and ours == theirs


@explains("pair lnL", "pair dN and dS", "pair posteriors", "pair standard errors")
def kappa_stuck_after_a_pair(case, check):
    sizes = [len(row) for row in check.theirs.rows(r"^lnL =.*\n(.*)")]
    return case.keys["runmode"] == -3 and sizes[-1] < sizes[0]


@explains("pair posteriors")
def tail_of_the_distance_missed(case, check):
    ours, theirs = (np.array(run.rows(PAIR_POSTERIORS)) for run in check.runs)
    wider = (ours[:, [0, 2]] > 0.99 * theirs[:, [0, 2]]).all()
    return wider and np.allclose(ours[:, [1, 3]], theirs[:, [1, 3]], rtol=0.05)


@explains("pair standard errors")
def noise_in_second_differences(case, check):
    ours, theirs = (np.array(run.rows(ERRORS)) for run in check.runs)
    if ours.shape != theirs.shape:
        return False
    is_flat = ours[:, :1] > 10  # the error of t, in a saturated pair
    return ((abs(ours - theirs) < 0.1 * ours) | (theirs == 0) | is_flat).all()


@explains("our optimum in codeml")
def medians_lost(case, check):
    return case.value("NSsites") > 8 and re.search(r"(?m)^w:( +0\.00000)+$", check.theirs.text())


@explains("protein distances")
def distance_left_at_its_start(case, check):
    n_sites = check.theirs.rows(r"ls = *(\d+)")[0][0]
    ours, theirs = (np.array(distances(run)) for run in check.runs)
    is_proportion = abs(theirs - np.round(theirs * n_sites) / n_sites) < 1e-4
    return ((abs(ours - theirs) < 1e-3) | (is_proportion & (ours > theirs))).all()


@explains("accepted")
def pairs_without_mutation_bias(case, check):
    return case.keys["runmode"] < 0 and case.value("CodonFreq") in (6, 7)
