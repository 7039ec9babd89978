"""Posteriors, tests and counted distances against their definitions."""

from collections import Counter
from functools import partial
from itertools import pairwise, permutations, product

import genes
import numpy as np
import pytest
from reference import codon_model
from scipy import special, stats

from codeml_like.analyses import fit_description
from codeml_like.analyses.chibar import chi2_survival, chibar2_p_value
from codeml_like.analyses.gene import Objective
from codeml_like.analyses.job import Dataset, Job
from codeml_like.analyses.nei_gojobori import counted_distances
from codeml_like.analyses.posteriors import grid_posteriors
from codeml_like.analyses.ratio_tests import (
    holm_adjusted,
    saturated_log_likelihood,
)
from codeml_like.analyses.run import run_job
from codeml_like.engine.parameters import LENGTHS
from codeml_like.engine.patterns import find_patterns
from codeml_like.engine.workspace import Workspace
from codeml_like.models.base import triangle
from codeml_like.models.catalogue import choose_model

NEWICK = "((s1:0.2,s2:0.3)#1:0.4,s3:0.2,s4:0.3);"
TENTHS = np.arange(0.05, 1, 0.1)


def small_gene(n_sites=30, seed=0):
    fasta = genes.simulate(np.random.default_rng(seed), NEWICK, n_sites, [0.7, 0.3], [[0.1], [3]])
    alignment = genes.read_alignment(fasta)
    return alignment, genes.read_tree(NEWICK, alignment.names)


def grid_points(name, w1):
    """Weights and omegas of every point, as Yang, Wong & Nielsen (2005) list them."""
    high = 1 + 10 * TENTHS
    if name == "M8":
        for p, q in product(2 * TENTHS, repeat=2):
            bins = np.diff(stats.beta.cdf(np.linspace(0, 1, 11), p, q))
            for p0, omega in product(TENTHS, high):
                yield [*p0 * bins, 1 - p0], [(w,) for w in (*TENTHS, omega)]
    for (p0, p1, p2), w0, w2 in product(triangle(), TENTHS, high):
        if name == "M2a":
            yield [p0, p1, p2], [(w0,), (1,), (w2,)]
        elif name in ("A", "B"):
            shares = [p2 * p0 / (p0 + p1), p2 * p1 / (p0 + p1)]
            yield [p0, p1, *shares], [(w0, w0), (w1, w1), (w0, w2), (w1, w2)]
    if name == "CmC":
        for p, w0, *clades in product(triangle(), TENTHS, 3 * TENTHS, 3 * TENTHS):
            yield p, [(w0, w0), (1, 1), tuple(clades)]


@pytest.mark.parametrize("name", ["M2a", "M8", "A", "B", "CmC"])
def test_bayes_empirical_bayes_matches_the_plain_sum(name, monkeypatch):
    monkeypatch.setattr("codeml_like.analyses.grid_sums._BATCH_LEVELS", 30)
    alignment, tree = small_gene()
    objective = Objective(genes.make_gene(alignment, tree), choose_model(name).on(tree))
    values = genes.random_values(np.random.default_rng(1), objective.space, {LENGTHS: tree.lengths})
    weights, omegas = zip(*grid_points(name, values.get("omega1", 1)), strict=True)
    distinct = sorted({row for point in omegas for row in point})
    logs = objective.at_other_omegas(values, np.array(distinct))[:, objective.gene.patterns.of_site]
    row_of = {row: index for index, row in enumerate(distinct)}
    joint = np.exp(logs)[[[row_of[row] for row in point] for point in omegas]]
    joint *= np.array(weights)[:, :, None]
    posterior = special.softmax(np.log(joint.sum(axis=1)).sum(axis=1))
    given_point = joint / joint.sum(axis=1, keepdims=True)

    sites = grid_posteriors(objective, values, objective.model.grid()).sites
    assert sites.classes == pytest.approx(np.einsum("g,gkh->hk", posterior, given_point), abs=1e-6)
    if name in ("M2a", "M8"):
        means = np.einsum("g,gkh,gk->h", posterior, given_point, np.array(omegas)[:, :, 0])
        assert sites.mean_omega == pytest.approx(means, abs=1e-5)


def clade_posteriors(name, n_clades, **options):
    alignment, tree = genes.clade_gene(n_clades, 40)
    objective = Objective(genes.make_gene(alignment, tree), choose_model(name).on(tree))
    values = genes.random_values(np.random.default_rng(1), objective.space, {LENGTHS: tree.lengths})
    found = grid_posteriors(objective, values, objective.model.grid(), **options)
    return np.hstack([found.sites.classes.ravel(), found.triangle, *found.marginals.values()])


@pytest.mark.parametrize("is_sampled", [False, True])
def test_a_run_says_when_its_grid_is_sampled(monkeypatch, is_sampled):
    if is_sampled:
        sampled = partial(grid_posteriors, most_exact=0, n_draws=100)
        monkeypatch.setattr(fit_description, "grid_posteriors", sampled)
    alignment, tree = small_gene(15)
    warnings = run_job(Job((Dataset(alignment, (tree,)),), (choose_model("CmC"),))).warnings
    assert any(w.startswith("CmC: the BEB") and "sampled" in w for w in warnings) == is_sampled


@pytest.mark.parametrize(("name", "n_clades", "n_draws"), [("CmC", 3, 600), ("CmD", 2, 80)])
def test_sampled_clades_converge_to_the_whole_grid(name, n_clades, n_draws):
    exact = clade_posteriors(name, n_clades)
    few, many = (
        clade_posteriors(name, n_clades, most_exact=0, n_draws=n) for n in (n_draws, 100 * n_draws)
    )
    assert 1e-3 < np.abs(few - exact).max() < 0.08
    assert many == pytest.approx(exact, abs=1e-3)


def test_a_grid_too_large_to_list_is_sampled_the_same_each_time():
    first, second = (clade_posteriors("CmC", 7, n_draws=300) for _ in range(2))
    assert first.tolist() == second.tolist()
    assert first.sum() == pytest.approx(40 + 1 + 8)  # sites, the triangle and the axes


@pytest.mark.parametrize("df", [1, 2, 3, 4, 9, 40, 1001])
def test_chi2_matches_scipy(df):
    for x in (1e-5, 0.3, df, 3 * df, 600):
        assert chi2_survival(x, df) == pytest.approx(stats.chi2.sf(x, df), rel=1e-10)
    below = stats.chi2.sf(df, df - 1) if df > 1 else 0
    assert chibar2_p_value(df, df) == pytest.approx((below + stats.chi2.sf(df, df)) / 2)


def test_holm():
    assert holm_adjusted([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_saturated_likelihood_groups_columns_by_their_gaps():
    columns = ["AAA AAA"] * 3 + ["AAA AAC", "CCC ---", "CCC NNN", "GGG ???", "--- TTT"]
    rows = ["".join(column.split()[i] for column in columns) for i in range(2)]
    alignment = genes.read_alignment(f">a\n{rows[0]}\n>b\n{rows[1]}\n")
    expected = 3 * np.log(3 / 4) + np.log(1 / 4) + 2 * np.log(2 / 3) + np.log(1 / 3)
    assert saturated_log_likelihood(alignment.codons, alignment.compatible) == pytest.approx(
        expected
    )


def test_standard_tests_have_their_distributions_and_prd():
    alignment, tree = small_gene(120)
    names = "M1a M2a M2a_rel M3(2) M7 M8a M8 A_null A CmC branch M0".split()
    job = Job((Dataset(alignment, (tree,)),), tuple(map(choose_model, names)))
    (result,) = run_job(job).datasets
    found = {(t.null.model.name, t.alternative.model.name): t for t in result.tests}
    assert {pair: test.distribution for pair, test in found.items()} == {
        ("M1a", "M2a"): "chi2(2)",
        ("M0", "M3(2)"): "chi2(2)",
        ("M7", "M8"): "chi2(2)",
        ("M8a", "M8"): "chibar2(1)",
        ("A_null", "A"): "chi2(1)",
        ("M2a_rel", "CmC"): "chi2(1)",
        ("M0", "branch"): "chi2(1)",
    }
    columns = np.array(list(Counter(map(tuple, alignment.codons.T)).values()))
    deviance = columns @ np.log(columns / 120) - result.fits[-1].log_likelihood
    for test in result.tests:
        gain = test.alternative.log_likelihood - test.null.log_likelihood
        assert gain > -1e-9
        assert test.prd == pytest.approx(100 * gain / deviance, abs=1e-8)
    test = found["M8a", "M8"]
    assert 0 < test.p_value == pytest.approx(stats.chi2.sf(test.statistic, 1) / 2)


def counted_by_hand(code, first, second):
    neighbours, differences = Counter(), Counter()
    for a, b in zip(first, second, strict=True):
        for codon, k, base in product((a, b), range(3), "TCAG"):
            other = codon[:k] + base + codon[k + 1 :]
            if other != codon and other in code:
                neighbours[code[other] == code[codon]] += 1
        paths = []
        for order in permutations([k for k in range(3) if a[k] != b[k]]):
            path = [a]
            for k in order:
                path.append(path[-1][:k] + b[k] + path[-1][k + 1 :])
            if all(codon in code for codon in path):
                paths.append(path)
        for path in paths:
            for old, new in pairwise(path):
                differences[code[old] == code[new]] += 1 / len(paths)
    sites = {kind: 3 * len(first) * n / neighbours.total() for kind, n in neighbours.items()}
    return [-0.75 * np.log(1 - 4 / 3 * differences[kind] / sites[kind]) for kind in (False, True)]


def test_nei_gojobori_matches_counting_by_hand():
    alignment, _ = small_gene(200)
    rows = counted_distances(alignment, find_patterns(alignment.codons, alignment.compatible))
    triplets = np.array(alignment.spellings)[alignment.codons]
    for i, j in [(1, 0), (3, 0), (3, 2)]:
        expected = counted_by_hand(codon_model.translation(0), triplets[i], triplets[j])
        assert [rows[i].dn[j], rows[i].ds[j]] == pytest.approx(expected)


def test_a_pair_is_fitted_like_a_tree_of_two():
    newick = "(s1:0.2,s2:0.2);"
    alignment = genes.read_alignment(genes.simulate(np.random.default_rng(0), newick, 300))
    dataset = Dataset(alignment, (genes.read_tree(newick, alignment.names),))
    job = Job((dataset,), (choose_model("M0"),))
    (fit,) = run_job(job).datasets[0].fits
    paired = job._replace(datasets=(Dataset(alignment, ()),), pairwise=True)
    pair = run_job(paired).datasets[0].pairs
    assert pair.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-6)
    assert pair.divergence.ds == pytest.approx(fit.divergence.ds.sum(), rel=1e-3)
    assert pair.divergence.dn == pytest.approx(fit.divergence.dn.sum(), rel=1e-3)


def test_threads_count_the_same_distances(monkeypatch):
    monkeypatch.setattr("codeml_like.analyses.nei_gojobori._LONG_ROW", 0)
    random = np.random.default_rng(0)
    alignment = genes.read_alignment(genes.simulate(random, genes.random_newick(random, 9), 40))
    patterns = find_patterns(alignment.codons, alignment.compatible)
    threaded = counted_distances(alignment, patterns, Workspace(3))
    np.testing.assert_equal(threaded, counted_distances(alignment, patterns))
