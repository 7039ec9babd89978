import numpy as np
import pytest

from codeml_like.engine.autodiff import Traced, derive, join, minimum, plain
from codeml_like.engine.curvature import Curvature
from codeml_like.engine.likelihood import Evaluation
from codeml_like.engine.optimiser import Climb
from codeml_like.engine.parameters import LENGTHS, Parameter, Space, proportions


def test_reverse_pass_matches_finite_differences():
    def function(x):
        table = x.reshape(-1, 1) * np.arange(1.0, 4) + x[1]
        picked = x[np.array([[0, 0, 2], [3, 1, 0]])]
        row = join(x[:2] @ picked, 2.0, 1 / x[3]) - 0.5
        return (2 - x @ table / x[0]) @ minimum(row[:3], 1.0) + row @ row

    x = np.array([0.7, 1.3, 0.2, 2.1])
    traced = Traced(x, [])
    function(traced).backward()
    expected = [(function(x + h) - function(x - h)) / 2e-6 for h in 1e-6 * np.eye(4)]
    assert traced.adjoint == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_values_survive_the_round_trip_through_angles(seed):
    random = np.random.default_rng(seed)
    ratios = Parameter("ratios", 1e-4, 999, 3, midpoint=0.4).with_last_fixed(2.0)
    space = Space([proportions(4), ratios, Parameter("x", 1, 5)])
    values = {
        "proportions": random.dirichlet([1] * 4),
        "ratios": np.append(10 ** random.uniform(-4, 2.9, 2), 2.0),
        "x": random.uniform(1, 5),
    }
    again = space.values(space.at(np.sin(space.angles(space.flatten(values))) ** 2))
    assert space.n_free == 6
    for name, value in values.items():
        assert again[name] == pytest.approx(value, rel=1e-8)


def poisson_climb(changes, start):
    """Branches whose best lengths are known: changes / 100, within the bounds."""
    space = Space([Parameter(LENGTHS, 1e-8, 50.0, len(changes))])

    def function(values, _):
        t = plain(values[LENGTHS])
        total = float((changes * np.log(t) - 100 * t).sum())
        link = (values[LENGTHS], lambda adjoint: adjoint * (changes / t - 100))
        return Evaluation(derive(total, link), np.zeros(1))

    return Climb(function, space, Curvature(space, np.array([100.0])), {LENGTHS: start})


@pytest.mark.parametrize("start", [1e-8, 0.1, 50.0])
def test_maxima_inside_and_on_both_bounds_are_found_from_anywhere(start):
    summit = poisson_climb(np.array([0, 0.01, 3, 400, 9000]), np.full(5, start)).run()
    assert summit.converged
    assert summit.values[LENGTHS][[0, -1]].tolist() == [1e-8, 50]
    assert summit.values[LENGTHS][1:-1] == pytest.approx([1e-4, 0.03, 4], rel=5e-3)


def test_a_paused_climb_is_not_converged_and_can_go_on():
    climb = poisson_climb(np.array([5.0, 70]), np.array([3.0, 0.01]))
    paused = climb.run(pause=lambda point, _: True)
    finished = climb.run()
    assert not paused.converged
    assert finished.converged
    assert finished.log_likelihood > paused.log_likelihood + 1
