"""The kernel against the textbook and the engine, and its gradients against differences."""

import numpy as np
import pytest
from reference import general_markov as markov
from scipy.linalg import expm

from codeml_like.analyses.embedding.climbs import em_step, plain_matrices
from codeml_like.analyses.embedding.general import TreeLikelihood
from codeml_like.analyses.embedding.tables import count_patterns, table_problem
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.sites import to_sites
from codeml_like.engine import _triad
from codeml_like.engine.workspace import Workspace

SHAPES = [(2, 3), (3, 4), (4, 3), (4, 4), (15, 3), (16, 3), (8, 4)]


def random_case(n, n_sequences):
    random = np.random.default_rng([n, n_sequences])
    root = random.dirichlet(np.full(n, 5))
    rates = np.array([markov.random_rates(random, n, 0.4) for _ in range(2 * n_sequences - 3)])
    states = markov.draw_states(random, root, expm(rates), 400)
    return random, root, rates, states


@pytest.mark.parametrize("n_sequences", [3, 4])
def test_table_agrees_with_the_engine(n_sequences):
    _, root, rates, states = random_case(4, n_sequences)
    problem = table_problem(count_patterns(states, 4))
    sites = to_sites(read_alignments(markov.fasta(states), "a", print)[0], False, print)
    expected = TreeLikelihood(sites, problem.tree, Workspace(), "subtree").with_slopes(
        root, expm(rates)
    )
    for found, wanted in zip(problem.surface.at(root, expm(rates)), expected, strict=True):
        assert found == pytest.approx(wanted, rel=1e-11)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("model", ["discrete", "mixed", "continuous", "homogeneous"])
def test_likelihood_and_gradient(shape, model):
    random, root, rates, states = random_case(*shape)
    counts, n_edges = count_patterns(states, shape[0]), len(rates)
    rates[-1] *= 40  # so that the exponential needs squaring
    times = random.uniform(0.5, 2, n_edges) if model == "homogeneous" else None
    matrices = expm(rates if times is None else np.multiply.outer(times, rates[0]))
    first_continuous = {"discrete": n_edges, "mixed": n_edges - 1}.get(model, 0)
    is_continuous = np.arange(n_edges) >= first_continuous
    chart = _triad.Chart(_triad.Table(counts), is_continuous, times is not None)
    x = chart.coordinates(root, np.where(is_continuous[:, None, None], rates, matrices), times, 0)
    assert _triad.Climb(chart, x).height == pytest.approx(
        markov.log_likelihood(counts, root, matrices), rel=1e-12
    )

    x *= random.uniform(0.8, 1.2, len(x)) * random.choice([-1, 1], len(x))
    for step in 1e-6 * random.normal(size=(3, len(x))):
        rise = _triad.Climb(chart, x + step).height - _triad.Climb(chart, x - step).height
        assert _triad.Climb(chart, x).gradient @ step == pytest.approx(rise / 2, rel=1e-5)


def test_em_never_descends():
    problem = table_problem(count_patterns(random_case(4, 4)[3], 4))
    point, heights = (problem.frequencies, plain_matrices(problem.surface)), []
    for _ in range(20):
        heights.append(problem.surface.at(*point)[0])
        point = em_step(problem.surface, *point)
    assert (np.diff(heights) > 0).all()


def test_a_climb_leaves_a_zero_that_is_not_the_optimum():
    _, root, rates, states = random_case(4, 3)
    chart = _triad.Chart(_triad.Table(count_patterns(states, 4)), [True] * 3, False)
    heights = []
    for factor in (1, 0):
        rates[0, 1] *= factor
        path = _triad.Climb(chart, chart.coordinates(root, rates, None, 0))
        assert path.run(1e-9)
        heights.append(path.height)
    assert heights[1] == pytest.approx(heights[0], abs=1e-6)
