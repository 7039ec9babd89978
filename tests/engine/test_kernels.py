"""The kernels against slow twins, on every instruction set that this processor has."""

from itertools import product

import genes
import mpmath
import numpy as np
import pytest
from reference import codon_model
from reference.codon_model import gamma_classes
from scipy import special
from scipy.linalg import expm

from codeml_like.engine import _distributions, agenda, four_states, likelihood, plan, strand
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.likelihood import Likelihood
from codeml_like.engine.parsimony import branch_changes
from codeml_like.engine.patterns import distinct_columns, find_patterns
from codeml_like.engine.process import Classes, Process, StateSpace
from codeml_like.engine.workspace import DOUBLE, SINGLE, Workspace, aligned_zeros, padded

VECTOR_WIDTHS = (16, 32, 64)
TREES = {
    "pair": "(s1,s2);",
    "rooted": "((s1,s2),(s3,(s4,s5)));",
    "ladder": "(((((s1,s2),s3),s4),s5),s6,s7);",
    "polytomies": "(s1,s2,(s3,s4,s5,s6,s7),s8,(s9,s10));",
}


def exponentials(q, times, widest=64):
    sources, targets = np.nonzero((q > 0) & ~np.eye(len(q), dtype=bool))
    n, width = len(q), padded(len(q))
    space = StateSpace(np.arange(n), sources, targets)
    store = aligned_zeros(len(times) * n * width, DOUBLE.dtype)
    wanted = np.array([(0, i, i * n) for i in range(len(times))], dtype=np.intp)
    kernel = Workspace(widest_vector=widest).exponentiator(space, DOUBLE)
    kernel.forward(q[None, sources, targets].copy(), np.array(times, float), wanted, store)
    return store.reshape(len(times), n, width)[:, :, :n].transpose(0, 2, 1)


def codon_q(omega):
    frequencies = np.random.default_rng(0).dirichlet([2] * 61)
    return 20 * codon_model.rate_matrix(codon_model.translation(0), frequencies, 3.0, omega)


@pytest.mark.parametrize("widest", VECTOR_WIDTHS)
@pytest.mark.parametrize("omega", [0, 0.3, 999])
def test_exponential_matches_scipy(omega, widest):
    q, times = codon_q(omega), [0, *np.geomspace(1e-8, 50, 60)]
    expected = np.array([expm(q * t) for t in times])
    assert np.abs(exponentials(q, times, widest) - expected).max() < 1e-10


@pytest.mark.parametrize("time", [1e-8, 4e-6, 0.01])
def test_the_smallest_probabilities_have_relative_accuracy(time):
    q = codon_q(1e-4)
    with mpmath.workdps(60):
        step, term = mpmath.matrix(q.T.tolist()) * time, mpmath.matrix([1] + [0] * 60)
        total = term
        for k in range(1, 20):
            term = step * term / k
            total = total + term
    expected = np.array(total.tolist(), dtype=float)[:, 0]
    assert expected.min() < 1e-14
    assert exponentials(q, [time])[0, 0] == pytest.approx(expected, rel=1e-9, abs=0)


def test_impossible_changes_have_probability_exactly_zero():
    amino_acids = np.array(list(codon_model.translation(0).values()))
    p = exponentials(codon_q(0), [0.3, 40])
    assert (p[:, amino_acids[:, None] != amino_acids] == 0).all()


class RandomChain:
    """Three classes with general, irreversible matrices, sharing some branches."""

    def __init__(self, newick, n_observable, copies=1, n_sites=40, seed=0):
        random = np.random.default_rng(seed)
        self.tree = genes.read_tree(newick, genes.names_of(newick.count(",") + 1))
        n, n_branches = n_observable * copies, self.tree.n_branches
        is_rate = (random.random((n, n)) < 8 / n) | np.roll(np.eye(n, dtype=bool), 1, axis=1)
        is_rate |= np.eye(n, dtype=bool)[0] | np.eye(n, dtype=bool)[:, :1]
        self.space = StateSpace(
            np.arange(n) % n_observable, *np.nonzero(is_rate & ~np.eye(n, dtype=bool))
        )
        self.matrices = np.zeros((3, n_branches), dtype=int)
        self.matrices[1, -1], self.matrices[2] = 1, 1
        self.clocks = np.tile(np.arange(n_branches), (3, 1))
        self.clocks[2] += n_branches
        self.numbers = [
            random.dirichlet([3] * 3),
            random.uniform(0.1, 1, (2, len(self.space.sources))),
            random.exponential(0.3, 2 * n_branches) * random.choice([0.1, 1, 30], 2 * n_branches),
            random.dirichlet([3] * n, 3),
        ]
        ambiguous = random.random((3, n_observable)) < 0.5
        ambiguous[:, 0] = ambiguous[0] = True
        self.compatible = np.vstack([np.eye(n_observable, dtype=bool), ambiguous])
        common = random.integers(len(self.compatible), size=(1, n_sites))
        own = random.integers(len(self.compatible), size=(self.tree.n_tips, n_sites))
        self.codes = np.where(random.random(own.shape) < 0.3, own, common).astype(np.uint16)

    def process(self, numbers):
        weights, *rest = numbers
        return Process(weights, (Classes(self.space, self.matrices, self.clocks, *rest),), False)

    def engine(self, compression="subtree", precision=DOUBLE, **workspace):
        """lnL and its gradient."""
        tape = []
        traced = [Traced(x, tape) for x in self.numbers]
        patterns = find_patterns(self.codes, self.compatible, compression)
        planned = Likelihood(patterns, self.tree, self.process(traced), Workspace(**workspace))
        total = planned.evaluate(self.process(traced), precision).log_likelihood
        total.backward()
        return total.value, [x.adjoint for x in traced]

    def twin(self, numbers):
        weights, rates, times, roots = numbers
        q = np.zeros((2, self.space.n_states, self.space.n_states))
        q[:, self.space.sources, self.space.targets] = rates
        q -= np.eye(self.space.n_states) * q.sum(axis=2, keepdims=True)
        tips = self.compatible[:, self.space.shown][self.codes] * 1.0
        by_class = [
            codon_model.prune(self.tree, tips, expm(q[matrices] * times[clocks, None, None]), root)
            for matrices, clocks, root in zip(self.matrices, self.clocks, roots, strict=True)
        ]
        return special.logsumexp(by_class, axis=0, b=weights[:, None]).sum()

    def check(self, total, gradient):
        assert total == pytest.approx(self.twin(self.numbers), rel=1e-10)
        random = np.random.default_rng(1)
        for index, slopes in enumerate(gradient):
            step = 1e-5 * self.numbers[index] * random.normal(size=slopes.shape)
            up, down = (
                self.twin(
                    [x + sign * step if i == index else x for i, x in enumerate(self.numbers)]
                )
                for sign in (1, -1)
            )
            assert np.vdot(slopes, step) == pytest.approx((up - down) / 2, rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("widest", VECTOR_WIDTHS)
@pytest.mark.parametrize(
    ("states", "copies"), [(2, 1), (2, 2), (4, 1), (20, 1), (61, 1), (4, 3), (60, 2)]
)
def test_any_number_of_states(states, copies, widest):
    chain = RandomChain(TREES["rooted"], states, copies)
    chain.check(*chain.engine(widest_vector=widest))


@pytest.mark.parametrize("states", [4, 5])
@pytest.mark.parametrize(
    ("shape", "compression"), list(product(TREES, ["subtree", "columns", "none"]))
)
def test_any_tree_and_compression(shape, compression, states):
    chain = RandomChain(TREES[shape], states, n_sites=250)
    chain.check(*chain.engine(compression))


def rate_classes(newick, rates, weights, n_sites=60):
    """Four states and one matrix, at several speeds."""
    chain = RandomChain(newick, 4, n_sites=n_sites)
    random, shape = np.random.default_rng(2), (len(rates), chain.tree.n_branches)
    chain.matrices, chain.clocks = np.zeros(shape, int), np.arange(np.prod(shape)).reshape(shape)
    chain.numbers[0] = np.array(weights) / sum(weights)
    chain.numbers[2] = np.outer(rates, random.exponential(0.2, shape[1])).ravel()
    chain.numbers[3] = random.dirichlet([3] * 4, len(rates))
    return chain


@pytest.mark.parametrize("widest", VECTOR_WIDTHS)
@pytest.mark.parametrize("precision", [SINGLE, DOUBLE], ids=["single", "double"])
@pytest.mark.parametrize("weights", [[1], [1, 2], [3, 1, 1, 1, 1], [0, 1, 1, 1, 1], [1] * 11])
def test_four_states_agree_with_the_general_path(weights, precision, widest, monkeypatch):
    rates = np.linspace(3, 0, len(weights))[::-1]  # a mixture's first class is invariable
    chain = rate_classes(genes.random_newick(np.random.default_rng(0), 12), rates, weights)
    chain.codes[:, :5] = range(5)
    total, gradient = chain.engine(precision=precision, widest_vector=widest)
    monkeypatch.setattr(four_states, "suits", lambda _: False)
    expected_total, expected_gradient = chain.engine()
    tolerance = 1e-5 if precision is SINGLE else 1e-12
    assert total == pytest.approx(expected_total, rel=tolerance)
    for slopes, expected in zip(gradient, expected_gradient, strict=True):
        assert np.abs(slopes - expected).max() <= tolerance * np.abs(expected).max()


def test_four_states_with_transition_matrices_given():
    chain = RandomChain(TREES["polytomies"], 4)
    weights, _, times, roots = chain.numbers
    given = np.random.default_rng(0).dirichlet([1] * 4, (2, 4))
    patterns, tips = find_patterns(chain.codes, chain.compatible), chain.compatible[chain.codes]

    def twin(matrices):
        by_class = [
            codon_model.prune(chain.tree, tips * 1.0, matrices[own], root)
            for own, root in zip(chain.matrices, roots, strict=True)
        ]
        return special.logsumexp(by_class, axis=0, b=weights[:, None]).sum()

    traced = Traced(given, [])
    group = Classes(chain.space, chain.matrices, chain.clocks, traced, times, roots, None, True)
    process = Process(weights, (group,), False)
    total = Likelihood(patterns, chain.tree, process, Workspace()).evaluate(process).log_likelihood
    total.backward()
    assert total.value == pytest.approx(twin(given), rel=1e-12)
    step = 1e-6 * given * np.random.default_rng(1).normal(size=given.shape)
    change = (twin(given + step) - twin(given - step)) / 2
    assert np.vdot(traced.adjoint, step) == pytest.approx(change, rel=1e-6)


@pytest.mark.parametrize("precision", [SINGLE, DOUBLE], ids=["single", "double"])
def test_classes_side_by_side_keep_their_own_scales(precision):
    newick = genes.random_newick(np.random.default_rng(0), 2000)
    chain = rate_classes(newick, [0, 1e-3, 5], [1, 1, 1], n_sites=2)
    chain.codes[:, 0], chain.codes[:, 1] = 0, np.arange(2000) % 4
    process = chain.process(chain.numbers)
    planned = Likelihood(
        find_patterns(chain.codes, chain.compatible), chain.tree, process, Workspace()
    )
    logs = planned.by_class(process, precision)
    assert (np.abs(logs[1] - logs[2]) > 1000).all()
    assert likelihood.is_impossible(logs[0]).tolist() == [False, True]
    for k in (1, 2):
        alone = chain.twin([np.eye(3)[k], *chain.numbers[1:]])
        assert logs[k].sum() == pytest.approx(alone, rel=1e-6)
    by_pattern = planned.evaluate(process, precision).by_pattern
    assert by_pattern == pytest.approx(likelihood.mix(process.weights, logs)[0], rel=1e-12)


def test_an_impossible_pattern_is_marked_and_leaves_the_gradient_finite():
    chain = rate_classes(TREES["rooted"], [0, 1], [1, 0])
    total, gradient = chain.engine()
    assert likelihood.is_impossible(total)
    assert all(np.isfinite(slopes).all() for slopes in gradient)


@pytest.mark.parametrize("widest", VECTOR_WIDTHS)
@pytest.mark.parametrize("states", [4, 20, 61])
def test_single_precision_is_close(states, widest):
    chain = RandomChain(genes.random_newick(np.random.default_rng(0), 40), states)
    total, gradient = chain.engine()
    rough_total, rough_gradient = chain.engine(precision=SINGLE, widest_vector=widest)
    assert rough_total == pytest.approx(total, rel=1e-5)
    for rough, exact in zip(rough_gradient, gradient, strict=True):
        assert np.abs(rough - exact).max() < 1e-3 * np.abs(exact).max()


@pytest.fixture(params=[100, 300, 10**6], ids="limbs of {}".format)
def limbs(request, monkeypatch):
    monkeypatch.setattr(plan, "LEAST_TO_CUT", 0 if request.param < 10**6 else request.param)
    monkeypatch.setattr(plan, "LARGEST_LIMB", request.param)
    monkeypatch.setattr(likelihood, "_WORK_PER_THREAD", 1)


@pytest.mark.usefixtures("limbs")
@pytest.mark.parametrize(("states", "copies"), [(4, 1), (20, 1), (4, 3)])
@pytest.mark.parametrize("shape", [*TREES, "random"])
def test_blocks_limbs_and_threads_change_no_digit(shape, states, copies, monkeypatch):
    monkeypatch.setattr(likelihood, "BLOCK_PATTERNS", 2)
    newick = TREES.get(shape) or genes.random_newick(np.random.default_rng(0), 30)
    chain = RandomChain(newick, states, copies, n_sites=200)
    total, gradient = chain.engine()
    chain.check(total, gradient)
    for threads in (2, 3, 7):
        other_total, other_gradient = chain.engine(threads=threads)
        assert other_total == total
        assert all(map(np.array_equal, other_gradient, gradient, strict=True))


@pytest.mark.usefixtures("limbs")
def test_repeating_the_forward_pass_to_save_memory_changes_no_digit(monkeypatch):
    chain = RandomChain(TREES["polytomies"], 20)
    total, gradient = chain.engine()
    monkeypatch.setattr(agenda, "KEPT_BYTES", 0)
    other_total, other_gradient = chain.engine(threads=2)
    assert other_total == total
    assert all(map(np.array_equal, other_gradient, gradient, strict=True))


def test_classes_are_split_when_their_store_is_large(monkeypatch):
    monkeypatch.setattr(strand, "_STRAND_DOUBLES", 0)
    chain = RandomChain(TREES["ladder"], 20)
    chain.matrices[:] = 0
    chain.matrices[1, 1:] = 1
    chain.clocks[2, 0] = 0
    chain.check(*chain.engine())


@pytest.mark.parametrize("shape", ["random", "ladder", "star"])
@pytest.mark.parametrize("states", [4, 20])
def test_2000_taxa_do_not_underflow(shape, states):
    names = genes.names_of(2000)
    newick = {
        "random": genes.random_newick(np.random.default_rng(0), 2000),
        "ladder": "(" * 1999 + "s1," + "),".join(names[1:]) + ");",
        "star": f"({','.join(names)});",
    }[shape]
    chain = RandomChain(newick, states, n_sites=3)
    total, gradient = chain.engine()
    assert total / 3 < np.log(1e-308)
    assert total == pytest.approx(chain.twin(chain.numbers), rel=1e-10)
    # Scaling every rate is the same as scaling every time.
    by_rates, by_times = (np.vdot(gradient[i], chain.numbers[i]) for i in (1, 2))
    assert by_rates == pytest.approx(by_times, rel=1e-7)


@pytest.mark.parametrize(("n_tips", "n_codes"), [(3, 1), (5, 17), (10, 32), (11, 32), (40, 300)])
def test_distinct_columns_are_sorted_and_named_by_their_first_site(n_tips, n_codes):
    random = np.random.default_rng(0)
    codes = random.choice([0, n_codes // 2, n_codes - 1], (n_tips, 500))[:, random.choice(500, 999)]
    _, firsts, ranks = np.unique(codes, return_index=True, return_inverse=True, axis=1)
    found_firsts, found_ranks = distinct_columns(codes)
    assert found_firsts.tolist() == firsts.tolist()
    assert found_ranks.tolist() == ranks.ravel().tolist()


@pytest.mark.parametrize(("p", "q"), list(product([0.005, 0.1, 1, 7, 99], repeat=2)))
def test_beta_medians_and_their_slopes_match_scipy(p, q):
    def at(a, b):
        return special.betaincinv(a, b, (np.arange(10) + 0.5) / 10)

    medians, by_p, by_q = _distributions.beta_medians(p, q, 10)
    assert medians == pytest.approx(at(p, q), rel=1e-9)
    h = 1e-6
    assert by_p * p == pytest.approx((at(p + p * h, q) - at(p - p * h, q)) / (2 * h), 1e-5, 1e-8)
    assert by_q * q == pytest.approx((at(p, q + q * h) - at(p, q - q * h)) / (2 * h), 1e-5, 1e-8)


@pytest.mark.parametrize("n_classes", [1, 3, 4, 50])
@pytest.mark.parametrize("shape", [0.005, 0.05, 0.5, 3, 80, 999, 1001, 1e5])
def test_gamma_means_and_their_slopes_match_scipy(shape, n_classes):
    means, slopes = _distributions.gamma_means(shape, n_classes)
    assert means == pytest.approx(gamma_classes(shape, n_classes), rel=1e-8)
    up, down = (gamma_classes(shape * (1 + h), n_classes) for h in (1e-4, -1e-4))
    assert slopes * shape == pytest.approx((up - down) / 2e-4, rel=1e-4, abs=1e-6)


def test_beta_cdf_matches_scipy():
    p, q, x = np.random.default_rng(0).uniform(0.02, [[3], [3], [0.99]], (3, 200))
    assert _distributions.beta_cdf(p, q, x) == pytest.approx(special.betainc(p, q, x), rel=1e-12)


@pytest.mark.parametrize("shape", TREES)
def test_parsimony_score_is_the_least_over_all_histories(shape):
    chain = RandomChain(TREES[shape], 3, n_sites=60)
    tree = chain.tree
    inner = np.array(list(product(range(3), repeat=tree.n_branches + 1 - tree.n_tips))).T
    costs = np.zeros((60, inner.shape[1]))
    for parent, child in zip(tree.parents - tree.n_tips, tree.children, strict=True):
        if child < tree.n_tips:
            costs += ~chain.compatible[chain.codes[child]][:, inner[parent]]
        else:
            costs += inner[parent] != inner[child - tree.n_tips]
    patterns = find_patterns(chain.codes, chain.compatible)
    assert branch_changes(patterns, tree, chain.compatible).sum() == costs.min(axis=1).sum()
