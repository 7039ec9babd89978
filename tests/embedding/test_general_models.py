"""The fits reach the known optima."""

from functools import cache

import adequacy_data
import numpy as np
import pytest
from genes import read_trees
from reference import general_markov as markov
from scipy.integrate import quad
from scipy.linalg import expm
from shared import SHARED, needs_shared

from codeml_like.analyses.embedding import climbs
from codeml_like.analyses.embedding.checks import check_matrix
from codeml_like.analyses.embedding.general import fit_general
from codeml_like.analyses.embedding.labels import is_diagonal_largest, relabelled
from codeml_like.analyses.embedding.search import staged_fits
from codeml_like.analyses.embedding.tables import TETRAD, count_patterns, table_problem
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.errors import InputError
from codeml_like.data.sites import to_sites
from codeml_like.engine.likelihood import Likelihood
from codeml_like.engine.parameters import LENGTHS

ROOT = np.array([0.1, 0.2, 0.3, 0.4])


def some_rates(n_edges):
    random = np.random.default_rng(n_edges)
    return np.array([markov.random_rates(random, 4, 0.3) for _ in range(n_edges)])


@pytest.mark.parametrize("n_edges", [3, 5])
def test_expected_counts_give_the_truth_back(n_edges):
    rates = some_rates(n_edges)
    fits = staged_fits(table_problem(1e5 * markov.probabilities(ROOT, expm(rates))))
    assert fits.discrete.matrices == pytest.approx(expm(rates), abs=1e-5)
    assert fits.continuous.rates == pytest.approx(rates, abs=1e-5)
    assert fits.continuous.root == pytest.approx(ROOT, abs=1e-5)


def test_only_the_edge_of_two_epochs_loses_by_being_continuous():
    matrices = [*expm(some_rates(2)), markov.two_epochs(0.7)]
    fits = staged_fits(table_problem(1e4 * markov.probabilities(ROOT, matrices)), range(3))
    assert (fits.statistic(0), fits.statistic(1)) == (0, 0)
    assert fits.statistic(2) > 20
    assert all(mixed.is_stable for mixed in fits.mixed.values())


@pytest.mark.parametrize("seed", range(8))
def test_models_nest_on_few_saturated_sites(seed):
    random = np.random.default_rng(seed)
    matrices = [expm(markov.random_rates(random, 4, 2)) for _ in range(3)]
    counts = count_patterns(markov.draw_states(random, ROOT, matrices, 150), 4)
    fits = staged_fits(table_problem(counts), range(3))
    for mixed in fits.mixed.values():
        nested = (fits.homogeneous, fits.continuous, mixed.estimate, fits.discrete)
        heights = [markov.log_likelihood(counts, fit.root, fit.matrices) for fit in nested]
        assert heights == pytest.approx([fit.log_likelihood for fit in nested], abs=1e-6)
        assert np.diff(heights).min() > -2e-6


def test_labels_are_restored_at_both_inner_nodes():
    true = expm(some_rates(5))
    matrices, first, second = true.copy(), [1, 2, 0, 3], [3, 1, 2, 0]
    matrices[:3] = matrices[:3, first]
    matrices[2], matrices[3:] = matrices[2][:, second], matrices[3:, second]
    found = relabelled(climbs.Estimate(0, True, ROOT[first], matrices, 0 * true), TETRAD)
    assert found.matrices == pytest.approx(true)
    assert found.root == pytest.approx(ROOT)


def general(states, newick, name):
    sites = to_sites(read_alignments(markov.fasta(states), "a", print)[0], False, print)
    return fit_general(sites, read_trees(newick, "t", sites.names, print)[0], name)


@pytest.mark.parametrize("name", ["BH", "GN"])
def test_a_gap_moves_the_fit_to_the_engine_and_changes_nothing(name):
    states = markov.draw_states(np.random.default_rng(0), ROOT, expm(some_rates(3)), 500)
    clean = general(states, "(s3,s1,s2);", name)
    gapped = general(np.column_stack([states, [-1] * 3]), "(s3,s1,s2);", name)
    assert gapped.by_site == pytest.approx([*clean.by_site, 0], abs=1e-3)
    assert gapped.log_likelihood == pytest.approx(clean.log_likelihood, abs=1e-6)
    assert gapped.vector == pytest.approx(clean.vector, abs=1e-4)
    assert len(clean.vector) == 39


def test_lengths_on_a_tree():
    states = markov.draw_states(np.random.default_rng(0), ROOT, expm(some_rates(5)), 800)
    fits = staged_fits(table_problem(count_patterns(states, 4)))
    discrete, continuous = (general(states, "(s1,s2,(s3,s4));", name) for name in ("BH", "GN"))
    assert discrete.log_likelihood == pytest.approx(fits.discrete.log_likelihood, abs=1e-5)
    assert continuous.log_likelihood == pytest.approx(fits.continuous.log_likelihood, abs=1e-5)

    values = discrete.values
    inner = values["root_frequencies"] @ values["transition_matrices"][2]
    assert values[LENGTHS][4] == pytest.approx(
        1 - inner @ values["transition_matrices"][4].diagonal()
    )
    values = continuous.values
    inner, q = (
        values["root_frequencies"] @ values["transition_matrices"][2],
        values["rate_matrices"][4],
    )
    assert values[LENGTHS][4] == pytest.approx(
        quad(lambda t: -inner @ expm(q * t) @ q.diagonal(), 0, 1)[0]
    )


@pytest.mark.parametrize("name", ["BH", "GN"])
def test_a_fit_heeds_the_jobs_options_and_counts_its_starts(name, monkeypatch):
    states = markov.draw_states(np.random.default_rng(0), ROOT, expm(some_rates(5)), 200)
    data, plans = adequacy_data.site_data(markov.fasta(states), compression="none"), []
    monkeypatch.setattr(
        "codeml_like.analyses.embedding.general.Likelihood",
        lambda *given: plans.append(given) or Likelihood(*given),
    )
    fit = adequacy_data.fit(data, "(s1,s2,(s3,s4));", name)
    ((patterns, *_, workspace),) = plans
    assert patterns.n_patterns == 200 and workspace is data.workspace
    assert 1 <= fit.n_agreeing <= fit.n_starts > 1


def test_two_sequences_are_refused():
    with pytest.raises(InputError, match="at least 3"):
        general([[0, 1, 2], [0, 1, 3]], "(s1,s2);", "BH")


@cache
def mammals():
    text = (SHARED / "data" / "paml" / "mtCDNAmam.nuc").read_text()
    return read_alignments(text, "mammals", lambda _: None)[0]


def mammal_problem(rows, position):
    states = to_sites(mammals(), False, print, (position,)).states
    return table_problem(count_patterns(states[rows], 4))


@needs_shared
@pytest.mark.parametrize(
    ("position", "em", "discrete", "mixed", "continuous", "homogeneous"),
    [
        (
            0,
            (-10198.141962, -9228.687899),
            -9183.0561,
            (-9183.0561, -9183.0590, -9183.0561),
            -9183.0590,
            -9240.2550,
        ),
        (1, (-8780.525963, -6813.836434), -6782.1709, (-6782.1709,) * 3, -6782.1709, -6799.4936),
        (
            2,
            (-11991.521605, -10815.642641),
            -10750.8524,
            (-10751.5780, -10750.9468, -10750.8524),
            -10751.6628,
            -10839.8106,
        ),
    ],
)
def test_human_mouse_and_opossum(position, em, discrete, mixed, continuous, homogeneous):
    problem = mammal_problem([0, 16, 18], position)
    start = problem.frequencies, climbs.plain_matrices(problem.surface)
    points = start, climbs.em_step(problem.surface, *start)
    assert [problem.surface.at(*point)[0] for point in points] == pytest.approx(em, abs=1e-6)
    fits = staged_fits(problem, range(3))
    found = (fits.discrete, *(fit.estimate for fit in fits.mixed.values()), fits.continuous)
    expected = (discrete, *mixed, continuous)
    assert [fit.log_likelihood for fit in found] == pytest.approx(expected, abs=1e-4)
    assert fits.homogeneous.log_likelihood > homogeneous - 1e-4


@needs_shared
@pytest.mark.parametrize(
    ("position", "root", "determinants", "least", "digits"),
    [
        (
            0,
            (0.339756, 0.265112, 0.197540, 0.197591),
            (0.561916, 0.641880, 0.536041),
            (0.006052, -0.000194, 0.005131),
            2e-6,
        ),
        (
            1,
            (0.193362, 0.260287, 0.119871, 0.426481),
            (0.774578, 0.824404, 0.803221),
            (0.002022, 0.001860, 0.002425),
            2e-6,
        ),
        (2, (0.520, 0.347, 0.006, 0.126), (0.045, 0.057, 0.126), (-0.094, -0.011, 0), 1e-3),
    ],
)
def test_their_matrices(position, root, determinants, least, digits):
    fit = staged_fits(mammal_problem([0, 16, 18], position)).discrete
    checks = [check_matrix(matrix) for matrix in fit.matrices]
    assert fit.root[[2, 1, 3, 0]] == pytest.approx(root, abs=digits)
    assert [c.determinant for c in checks] == pytest.approx(determinants, abs=digits)
    assert [c.least_rate for c in checks] == pytest.approx(least, abs=digits)
    assert all(c.embeddable for c in checks)


@needs_shared
@pytest.mark.parametrize(
    ("rows", "discrete", "failures"),
    [
        ([0, 6, 12], -10068.4695, {0: ([5], -10070.474), 2: ([1, 2], -10071.674)}),
        ([10, 11, 19], -10444.0806, {2: ([5], -10445.416)}),
    ],
)
def test_third_positions_that_fail(rows, discrete, failures):
    fits = staged_fits(mammal_problem(rows, 2), range(3))
    assert fits.discrete.log_likelihood == pytest.approx(discrete, abs=1e-4)
    for edge, matrix in enumerate(fits.discrete.matrices):
        failed, mixed = failures.get(edge, ([], -np.inf))
        assert check_matrix(matrix).failed_checks == failed
        assert fits.mixed[edge].estimate.log_likelihood > mixed - 1e-3
        assert not (failed and is_diagonal_largest(matrix))
