"""The steps of MISFITS, each against a slow twin."""

import adequacy_data as sites
import genes
import numpy as np
import pytest
from reference import misfits as slow

from codeml_like.analyses.adequacy import matching, ridge, topology
from codeml_like.analyses.adequacy.region import Outliers, Region, likely_patterns
from codeml_like.analyses.site_objective import SiteData, SiteObjective
from codeml_like.analyses.site_replicates import site_source
from codeml_like.data.rearrangements import interchanged, interchanges
from codeml_like.data.sites import NUCLEOTIDES
from codeml_like.engine import _misfits
from codeml_like.engine.parameters import LENGTHS

QUARTET = "((s1,s2),(s3,s4));"
SHAPES = (QUARTET, "((((s1,s4),s3),s2),s5);", "((s1,s2,s3,s6),(s4,s5));", "(s1,(s2,s3,s4),s5);")
VARIED = (0, 0, 0.3, 1, 2, 5)


def matched(newick, first, second, copies=1):
    def side(pattern):
        codes = np.array([[NUCLEOTIDES.symbols.index(base)] for base in pattern])
        return Outliers(codes, None, None, np.array([copies]), None)

    return matching.match(Region(side(first), side(second)), sites.tree_of(newick))


def simulated(seed, newick, n_sites, rates=(1,)):
    letters = sites.simulate(np.random.default_rng(seed), newick, n_sites, rates)
    return sites.site_data(sites.fasta(letters))


@pytest.mark.parametrize(
    ("first", "second", "cost"),
    [
        ("GTAA", "ACAA", 1), ("AAAA", "GGGG", 1), ("AAAA", "GGGA", 2), ("AAAA", "GAGA", 2),
        ("AAAA", "GGCC", 2), ("ACGT", "AAAA", 3), ("AAAA", "CGTC", 3),
    ],
)  # fmt: skip
def test_known_costs(first, second, cost):
    assert matched(QUARTET, first, second).total == cost


@pytest.mark.parametrize("newick", SHAPES)
def test_costs_are_least_and_the_placed_substitutions_do_the_job(newick):
    random, tree = np.random.default_rng(1), sites.tree_of(newick)
    for first, second in random.choice(list("ACGT"), (40, 2, tree.n_tips)):
        found = matched(newick, first, second, copies=3)
        assert found.total == found.placed.sum() == 3 * slow.cost(tree, first, second)
        on_line = found.placed @ [1, 2, 3] // 3
        kinds = {tree.root: on_line[0]}
        for parent, child, kind in zip(tree.parents, tree.children, on_line[1:], strict=True):
            kinds[child] = kinds[parent] ^ kind
        wanted = list(map(slow.substitution_type, first, second, strict=True))
        assert [kinds[tip] for tip in range(tree.n_tips)] == wanted


def test_changes_come_as_early_as_they_can():
    placed = matched("(((s1,s2),s3),s4);", "AAAA", "GAGA").placed
    # On the stem of the three, and back on the way to s2.
    assert np.argwhere(placed).tolist() == [[1, 0], [4, 0]]


def test_costs_do_not_depend_on_their_place_in_a_block():
    tree = sites.tree_of(SHAPES[2])
    fitch = _misfits.Fitch(tree.parents, tree.children, tree.n_tips)
    patterns = np.random.default_rng(2).integers(4, size=(6, 300), dtype=np.uint8)
    costs = fitch.costs(patterns, patterns)
    assert (costs == costs.T).all()
    assert costs[3, 290] == fitch.placed(patterns[:, [3]] ^ patterns[:, [290]], np.array([1])).sum()


@pytest.mark.parametrize("scale", [1, 1000])
def test_transport_is_cheapest_by_either_solver(scale):
    random = np.random.default_rng(3)
    for _ in range(10):
        costs, supplies, capacities = random.integers(1, 9, (3, 4)), [2, 1, 1], [1, 2, 1, 2]
        rows, columns, amounts = matching.transport(
            costs, scale * np.array(supplies), scale * np.array(capacities)
        )
        assert (np.bincount(rows, amounts) / scale == supplies).all()
        assert (np.bincount(columns, amounts, 4) / scale <= capacities).all()
        assert amounts @ costs[rows, columns] == scale * slow.least_total(
            costs, supplies, capacities
        )


@pytest.mark.parametrize("name", ["HKY", "GTR+I+G", "UNREST"])
@pytest.mark.parametrize("newick", SHAPES[1:])
def test_likely_patterns_are_those_among_all(name, newick):
    n_tips = newick.count(",") + 1
    truth = genes.random_newick(np.random.default_rng(4), n_tips)
    fitted = sites.fitted(simulated(4, truth, 400, VARIED), newick, name)
    every = slow.all_patterns(n_tips)
    listing = sites.site_data(sites.fasta(np.array(list("TCAG"))[every]))
    objective = SiteObjective(listing, fitted.tree, fitted.objective.model)
    objective.chains = fitted.objective.chains
    chances = np.exp(objective.evaluate(fitted.summit.values).by_pattern[listing.of_site])
    expected = {tuple(p): x for p, x in zip(every.T, chances, strict=True) if x > 1e-3}
    patterns, found = likely_patterns(fitted, 1e-3)
    assert dict(zip(map(tuple, patterns.T), found, strict=True)) == pytest.approx(expected)
    assert likely_patterns(fitted, 0.9)[0].shape == (n_tips, 0)


@pytest.mark.parametrize("name", ["HKY+G", "UNREST"])
def test_the_screen_gives_the_likelihoods_of_the_neighbours(name):
    data = simulated(5, genes.random_newick(np.random.default_rng(5), 8, 0.3), 1500, VARIED)
    assert len(data.counts) > 512
    fitted = sites.fitted(data, "(((s1,s2),(s3,s4,s8)),(s5,s6),s7);", name)
    moves = list(interchanges(fitted.tree))
    for move, gain, length in zip(moves, *topology.screen(fitted, moves), strict=True):
        lengths = fitted.lengths.copy()
        lengths[move.central] = length
        tree = interchanged(fitted.tree._replace(lengths=lengths), move)
        objective = SiteObjective(data, tree, fitted.objective.model)
        height = objective.evaluate(fitted.summit.values | {LENGTHS: tree.lengths}).log_likelihood
        assert gain == pytest.approx(height - fitted.summit.log_likelihood, abs=1e-6)


def test_interchanges_lead_from_a_wrong_tree_to_the_true_one():
    data = simulated(6, sites.FIVE, 2000)
    true = sites.fitted(data, sites.FIVE, "HKY")
    found = topology.best_rearranged(sites.fitted(data, "((((s1,s4),s3),s2),s5);", "HKY"))
    assert found.summit.log_likelihood == pytest.approx(true.summit.log_likelihood, abs=1e-5)
    assert topology.best_rearranged(true) is true


def test_the_ridge_leads_to_optima_that_one_climb_misses():
    real, random = simulated(7, sites.FIVE, 5000, (0.001, 0.05, 0.5, 3.5)), np.random.default_rng(7)
    fit = sites.fit(real, sites.FIVE, "HKY+I+G")
    tree, n_missed = fit.setting.tree, 0
    stations = ridge.survey(SiteObjective(real, tree, fit.model), fit.values)
    assert stations
    for _ in range(12):
        data = SiteData(site_source(real, fit).draw(random), real.options, real.workspace)
        objective, full = SiteObjective(data, tree, fit.model), sites.fit(data, tree, "HKY+I+G")
        assert (
            ridge.refit(objective, fit.values, stations).log_likelihood > full.log_likelihood - 1e-4
        )
        alone = ridge.begin_climb(objective, fit.values).run()
        n_missed += alone.log_likelihood < full.log_likelihood - 0.01
    assert n_missed
