"""Models that a user declares."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest

import codeml_like as cl
from codeml_like import Bounded, Proportions
from codeml_like.analyses.gene import Objective
from codeml_like.analyses.monte_carlo import fingerprint
from codeml_like.engine.autodiff import Traced, join
from codeml_like.engine.parameters import Space

SHAPE = Bounded(0.005, 99)


@cl.site_model(
    "MyM2a",
    {"shares": Proportions(3), "low": Bounded(1e-6, 1), "high": Bounded(1)},
    null="M1a",
    from_null=lambda proportions, omega0: {"shares": [*proportions, 0], "low": omega0, "high": 1},
)
def my_m2a(shares, low, high):
    return shares, [low, 1, high]


@cl.site_model(
    "MyM8", {"p0": Bounded(0, 1), "p": SHAPE, "q": SHAPE, "high": Bounded(1)}, null={"high": 1}
)
def my_m8(p0, p, q, high):
    return [*[p0 / 10] * 10, 1 - p0], np.append(cl.beta_classes(p, q), high)


@cl.site_model("MyM3", {"shares": Proportions(3), "omegas": Bounded(1e-6, size=3)})
def my_m3(shares, omegas):
    return shares, omegas


@pytest.mark.parametrize(("mine", "name"), [(my_m2a, "M2a"), (my_m8, "M8"), (my_m3, "M3(3)")])
def test_a_redeclared_model_reaches_the_same_optimum_as_fast(gene, tree, mine, name, monkeypatch):
    calls, evaluate = [], Objective.evaluate
    monkeypatch.setattr(Objective, "evaluate", lambda *a, **k: calls.append(1) or evaluate(*a, **k))
    expected, n_built_in = cl.fit(gene, tree, name).fit(), len(calls)
    fit = cl.fit(gene, tree, mine).fit()
    assert (fit.lnL, fit.np) == (pytest.approx(expected.lnL, abs=1e-4), expected.np)
    assert fit.converged and len(calls) - n_built_in < 1.5 * n_built_in


def test_tests_against_both_kinds_of_null(gene, tree, result):
    both = cl.fit(gene, tree, ["M1a", my_m2a, "M8a", "M8", my_m8.null, my_m8], outfile="out")
    for mine, built_in in ((my_m2a, result.test()), (my_m8, both.test("M8a", "M8"))):
        test = both.test(alternative=mine)
        assert test.statistic == pytest.approx(built_in.statistic, abs=1e-3)
        assert test.distribution == f"chi2({built_in.df})"
    assert "Model 3: MyM2a (3 categories)" in Path("out").read_text()
    with pytest.raises(cl.InputError, match="not supported"):
        cl.fit(gene, tree, "MyM2a")


def test_a_probe_revives_an_empty_class():
    model = my_m2a.built()
    steps = list(model.probes(np.array([0.7, 0.3, 0]), 0.1, 1.0))
    assert any(high == 15 and 0 < shares[2] < 0.01 for step in steps for shares, _, high in step)


def test_simulation_and_replicates_in_other_processes(gene, tree):
    values = {"kappa": 2, "shares": [0.6, 0.25, 0.15], "low": 0.05, "high": 6}
    assert cl.simulate(tree=tree, model=my_m2a, parameters=values, codons=120) == [gene]
    assert pickle.loads(pickle.dumps(my_m8)) == my_m8
    options = {"replicates": 2, "threads": 2, "generator": "null"}
    (load,) = cl.phenomenological_load(gene, tree, "M1a", my_m2a, **options).load
    assert (len(load["pl"]), load["failed"]) == (2, 0)


def declare(function, parameters=None, name="Mine", **more):
    parameters = parameters or {"x": Bounded(0.1, 0.9), "y": Bounded(1, 5)}
    return cl.site_model(name, parameters, **more)(function)


def plain(x, y):
    return [x, 1 - x], [0.1, y]


def test_stored_replicates_are_not_taken_for_those_of_an_edited_model():
    edited = declare(lambda x, y: ([x, 1 - x], [0.2, y]))
    assert fingerprint(declare(plain).built) == fingerprint(declare(plain).built)
    assert fingerprint(declare(plain).built) != fingerprint(edited.built)


def test_numpy_functions_give_their_values_and_exact_slopes():
    def classes(x, y, v):
        weights = np.exp(-x * np.arange(12)) + np.sum(v**2)
        omegas = [np.power(y, x), 2**x, np.sqrt(y), np.log(y) + np.log1p(x), np.expm1(x) / y]
        more = [np.tanh(x), np.dot(v, v), np.cumsum(v)[1] + 4, np.square(np.mean(v))]
        return weights / weights.sum(), np.concatenate([omegas, more, y * cl.gamma_classes(x, 3)])

    model = declare(classes, {"x": Bounded(0.1, 2), "y": Bounded(1, 5), "v": Bounded(-2, 2, 2)})
    space, point = Space(model.parameters), np.array([0.7, 2.5, -0.4, 1.1])
    mix = np.random.default_rng(1).normal(size=24)
    flat = Traced(point, [])
    total = join(*model.formula(*space.values(flat).values())) @ mix
    total.backward()

    def directly(at):
        return np.concatenate(classes(**space.values(at))) @ mix

    assert total.value == pytest.approx(directly(point), rel=1e-12)
    slopes = [(directly(point + step) - directly(point - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    assert flat.adjoint == pytest.approx(slopes, rel=1e-6)


def test_models_of_proportions_alone_and_nulls_without_parameters(gene, tree):
    m4 = declare(lambda p: (p, [0, 1 / 3, 2 / 3, 1, 3]), {"p": Proportions(5)})
    assert cl.fit(gene, tree, m4).fit().lnL == pytest.approx(cl.fit(gene, tree, "M4").fit().lnL)
    one = declare(lambda y: ([0.9, 0.1], [0.2, y]), {"y": Bounded(1)}, null={"y": 1})
    test = cl.ratio_test(gene, tree, one.null, one).test()
    assert (test.null, test.df) == ("Mine_null", 1) and test.p_value < 0.01


def test_a_parameter_may_be_negative(gene, tree, result):
    def classes(x, y):
        return [x, 1 - x], [np.exp(y), 1]

    model = declare(classes, {"x": Bounded(0, 1), "y": Bounded(-12, 0)})
    fit = cl.fit(gene, tree, model, getSE=1).fit()
    assert fit.lnL == pytest.approx(result.fit("M1a").lnL, abs=1e-4)


@pytest.mark.parametrize(
    ("function", "more", "message"),
    [
        (lambda x, y: ([x, 0.5], [0.1, y]), {}, "Mine: at x = .*weights sum to"),
        (lambda x, y: ([2 * x, 1 - 2 * x], [0.1, y]), {}, "a weight is negative"),
        (lambda x, y: ([x, 1 - x], [0.1, y - 2]), {}, "an omega is negative"),
        (lambda x, y: ([x, 1 - x], [0.1, np.sqrt(y - 1)]), {}, "y = 1, .*not finite"),
        (lambda x, y: ([x, 1 - x], [0.1, np.sin(y)]), {}, "it calls sin. Use"),
        (lambda x, y: ([x, 1 - x], [0.1, math.exp(y)]), {}, "math.exp"),
        (lambda x, y: ([x, 1 - x], [0.1, y if y > 2 else 2]), {}, "is compared"),
        (lambda x, y: ([x, 1 - x], [0.1, np.minimum(y, 2)]), {}, "is compared"),
        (lambda x, y: ([x, 1 - x], [0.1, 1, y]), {}, "has 2 and 3"),
        (lambda x, y: ([x, 1 - x], [0.1, 1]), {}, "y has no effect"),
        (lambda x, y: None, {}, "must return two lists"),
        (lambda x, z: None, {}, "must take the arguments x, y"),
        (plain, {"name": "m2A"}, "built-in"),
        (plain, {"name": "a\nb"}, "takes a name"),
        (plain, {"parameters": {"kappa": Bounded(0, 1)}}, "cannot be called 'kappa'"),
        (plain, {"parameters": {"x": Bounded(0, math.inf)}}, "must be finite"),
        (plain, {"parameters": {"x": (0, 1)}}, "declare x as Bounded"),
        (plain, {"starts": [{"x": 0.5}]}, "keys x, y"),
        (plain, {"starts": [{"x": 0.5, "y": 9}]}, "y must lie between 1 and 5"),
        (plain, {"null": {"z": 1}}, "numbers for x or y"),
        (plain, {"null": "M0"}, "need each other"),
        (plain, {"null": "A", "from_null": dict}, "must be a site model"),
        (plain, {"null": "M0", "from_null": lambda omega: {"x": 0.5, "y": 1}}, "special case"),
    ],
)
def test_mistakes_in_a_declaration(function, more, message):
    with pytest.raises(cl.InputError, match=message):
        declare(function, **more)
