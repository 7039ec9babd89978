"""Covariances against the outer product of scores taken by brute force, on the printed scale."""

import genes
import numpy as np
import pytest
from nucleotide_study import NAMES, ROOTED, UNROOTED, phylip, simulate

from codeml_like.analyses.gene import Objective
from codeml_like.analyses.job import GivenValues
from codeml_like.analyses.results import Setting
from codeml_like.analyses.site_fits import fit_models
from codeml_like.analyses.site_job import SiteOptions
from codeml_like.analyses.site_objective import SiteData, SiteObjective
from codeml_like.analyses.standard_errors import _Point, codon_errors, site_errors
from codeml_like.analyses.vectors import VectorReader, to_vector
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.sites import to_sites
from codeml_like.engine.parameters import LENGTHS, Parameter, Space
from codeml_like.engine.workspace import Workspace
from codeml_like.models.catalogue import choose_model
from codeml_like.models.chains import ChainModel
from codeml_like.models.distributions import NO_VARIATION

SEQUENCES = simulate(gaps=True)
HKY, HKY_GAMMA = ChainModel("HKY"), ChainModel("HKY", 4)


def fitted(model, newick=UNROOTED, header="", sequences=SEQUENCES, **options):
    alignment = read_alignments(phylip(sequences, header), "a.phy", genes.ignore)[0]
    data = SiteData(to_sites(alignment, False, genes.ignore), SiteOptions(**options), Workspace())
    tree = genes.read_tree(newick, NAMES[: len(sequences)])
    (fit,) = fit_models(data, Setting(tree, 1), [model])
    return SiteObjective(data, tree, model), fit


def errors(objective, values):
    return np.sqrt(site_errors(objective, values).covariance.diagonal())


def brute_force(objective, vector, counts, timing=None):
    def by_pattern(numbers):
        reader = VectorReader(GivenValues(source="in", numbers=tuple(numbers), frozen=True))
        return objective.evaluate(reader.read(objective.space, "it", timing=timing)).by_pattern

    steps = np.diag(1e-5 * vector)
    scores = np.array([(by_pattern(vector + s) - by_pattern(vector - s)) / s.sum() for s in steps])
    return np.linalg.inv(scores * counts @ scores.T / 4)


def assert_close(found, expected):
    scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    assert found / scale == pytest.approx(expected / scale, abs=1e-4)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (ChainModel("GTR", 4, estimates_frequencies=True), {}),
        (ChainModel("HKY", has_invariant=True), {"newick": "((ant, bee), cod, doe, eel);"}),
        (HKY_GAMMA, {"header": "G\nG 2 900 600", "own_parameters": True, "own_shapes": True}),
        (HKY, {"timing": "fix"}),
        (HKY, {"timing": "scale"}),
        (HKY_GAMMA, {"timing": "clock", "newick": ROOTED.replace(" #1", "")}),
        (HKY, {"timing": "local clock", "newick": ROOTED.replace("bee) #1", "bee #1)")}),
    ],
)
def test_nucleotide_covariance_matches_brute_force(model, options):
    objective, fit = fitted(model, **options)
    expected = brute_force(objective, fit.vector, objective.data.counts, objective.timing)
    assert_close(site_errors(objective, fit.values).covariance, expected)


@pytest.mark.parametrize("name", ["M0", "M2a", "A", "CLM3", "Proportional(3)"])
def test_codon_covariance_matches_brute_force(name):
    random, newick = np.random.default_rng(4), "((s1:0.3,s2:0.4)#1:0.3,s3:0.5,s4:0.3);"
    alignment = genes.read_alignment(genes.simulate(random, newick, 300))
    tree = genes.read_tree(newick, alignment.names)
    objective = Objective(genes.make_gene(alignment, tree), choose_model(name).on(tree))
    values = genes.random_values(random, objective.space, {LENGTHS: tree.lengths})
    for p in objective.space.parameters:
        if p.mean_by:
            speeds = np.geomspace(0.1, 10, p.size)
            values[p.name] = speeds / (values[p.mean_by] @ speeds)
    vector = to_vector(objective.space, values)
    expected = brute_force(objective, vector, objective.gene.patterns.counts)
    assert_close(codon_errors(objective, values).covariance, expected)


def test_only_the_two_branches_at_a_root_have_no_error():
    objective, fit = fitted(HKY, "((ant, bee), ((cod, doe), eel));")
    found = errors(objective, fit.values)
    objective, fit = fitted(HKY)
    assert np.flatnonzero(np.isnan(found)).tolist() == [0, 3]
    assert found[~np.isnan(found)] == pytest.approx(errors(objective, fit.values)[1:], rel=1e-3)


def test_collapsed_branches_and_those_without_data_have_no_error():
    rows = [SEQUENCES[0], SEQUENCES[0], *SEQUENCES[2:4], "-" * len(SEQUENCES[0])]
    objective, fit = fitted(HKY, "((ant, bee), cod, (doe, eel));", sequences=rows)
    assert np.flatnonzero(np.isfinite(errors(objective, fit.values))).tolist() == [0, 3, 7]


def test_a_shape_at_infinity_leaves_the_errors_of_equal_rates():
    objective, fit = fitted(HKY)
    with_gamma = SiteObjective(objective.data, objective.tree, HKY_GAMMA)
    found = errors(with_gamma, fit.values | {"shape": np.float64(NO_VARIATION)})
    assert np.isnan(found[-1]) and found[:-1] == pytest.approx(errors(objective, fit.values))


def test_scores_stay_within_bounds_and_reach_infinity():
    ratio = Parameter("ratio", 0.1, 1e12, midpoint=1.0)
    space = Space([Parameter("shares", 0.0, 1.0, 3), ratio])

    def by_pattern(values):
        assert 0 <= values["shares"].min() <= values["shares"].max() <= 1
        return np.append(np.exp(values["shares"]), 1 / values["ratio"])

    shares = np.array([0, 0.5, 1])
    point = _Point(space, {"shares": shares, "ratio": np.float64(1e12)})
    found = point.slopes(by_pattern, range(4))
    assert found == pytest.approx(np.diag([*np.exp(shares), -1]), rel=1e-6, abs=1e-40)


def test_the_expansion_in_the_lengths_matches_differences():
    objective, fit = fitted(HKY_GAMMA, header="G\nG 2 900 600")
    lengths, counts = 1.2 * fit.values[LENGTHS], objective.data.counts

    def by_pattern(step):
        return objective.evaluate(fit.values | {LENGTHS: lengths + step}).by_pattern

    scores = np.array([by_pattern(s) - by_pattern(-s) for s in 1e-6 * np.eye(len(lengths))]) / 2e-6
    gradient, hessian = site_errors(objective, fit.values | {LENGTHS: lengths}).expansion
    assert gradient == pytest.approx(scores @ counts, rel=1e-5)
    assert hessian == pytest.approx(-scores * counts @ scores.T, rel=1e-5)
