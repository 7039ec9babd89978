"""The kernel of pairs against the general engine, the textbook model and brute force."""

from functools import cache

import genes
import numpy as np
import pytest
from paml import log_likelihoods, needs_codeml, run_codeml
from reference import codon_model
from running import pycodeml, read_json
from scipy.linalg import expm
from scipy.optimize import minimize
from scipy.special import logsumexp

from codeml_like.analyses import pairwise
from codeml_like.analyses.gene import Objective
from codeml_like.analyses.job import Job
from codeml_like.analyses.pair_model import pair_bounds
from codeml_like.analyses.pairwise import PairFitter, fit_pairs
from codeml_like.control.reader import Control
from codeml_like.data.errors import InputError
from codeml_like.engine.parameters import LENGTHS
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions
from codeml_like.models.site import OneRatio

MODELS = ("Fequal", "F1x4", "F3x4", "Fcodon", "F1x4MG", "F3x4MG", "CF3x4", "CF3x4MG")
PRIORS = (1.1, 1.1, 1.1, 2.2)
ONE = np.arange(1)


@cache
def simulated(length, n_sites=200, omega=0.3, icode=0):
    random, newick = np.random.default_rng(n_sites), f"(s1:0,s2:{length});"
    return genes.simulate(random, newick, n_sites, omegas=((omega,),), icode=icode)


def make_job(*options, fixed_omega=None, **fields):
    model = choose_model("M0")._replace(fixed_omega=fixed_omega)
    return Job((), (model,), MatrixOptions(*options), pairwise=True, **fields)


def fit(job, text, warn=genes.ignore):
    return fit_pairs(job, genes.read_alignment(text), warn, genes.ignore)


def textbook(text):
    """lnL under F3x4, for an array of t."""
    code, alignment = codon_model.translation(0), genes.read_alignment(text)
    first, second = states = alignment.states[alignment.codons]
    bases = np.array([["TCAG".index(base) for base in codon] for codon in code])
    table = np.array([np.bincount(own, minlength=4) for own in bases[states.ravel()].T])
    pi = table[range(3), bases].prod(axis=1)
    pi = pi / pi.sum()
    corners = [[codon_model.rate_matrix(code, pi, k, w) for w in (0, 1)] for k in (0, 1)]

    def log_likelihood(t, kappa, omega):
        q = np.einsum("k,w,kwij->ij", [1 - kappa, kappa], [1 - omega, omega], corners)
        q /= -pi @ np.diag(q)
        if np.ndim(t) == 0:
            return np.log(pi[first] * expm(q * t)[first, second]).sum()
        sizes, axes = np.linalg.eigh(q * np.sqrt(pi[:, None] / pi))
        chances = np.expm1(np.outer(t, sizes)) @ (axes[first] * axes[second]).T + (first == second)
        return np.log(np.maximum(chances * np.sqrt(pi[first] * pi[second]), 1e-300)).sum(axis=1)

    return log_likelihood


@pytest.mark.parametrize("general", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_the_kernel_has_the_general_engines_matrix(model, general):
    icode = (2 * MODELS.index(model) + general) % 12
    alignment = genes.read_alignment(simulated(0.8, icode=icode), icode)
    job = make_job(model, general)
    tree = genes.read_tree("(s1,s2);", alignment.names)
    objective = Objective(genes.make_gene(alignment, tree, job.matrix), OneRatio())
    exchange = np.array([1.5, 0.2, 0.6, 0.3, 0.9]) if general else 3.0
    for t, vector_bytes in ((0.001, 64), (0.8, 16), (4.0, 16), (50.0, 32)):
        block = PairFitter(job, alignment).kernel(slice(None), vector_bytes)
        values = np.hstack([t, exchange, 0.25])
        (total,), (gradient,) = block.slopes(ONE, values[None])
        name = "exchangeabilities" if general else "kappa"
        named = {LENGTHS: np.array([t / 2, t / 2]), name: exchange, "omega": 0.25}
        assert total == pytest.approx(objective.evaluate(named).log_likelihood, abs=1e-6)
        steps = 1e-4 * np.eye(len(values))
        moved = block.slopes(ONE.repeat(2 * len(values)), values * np.exp([*steps, *-steps]))[0]
        assert gradient == pytest.approx(np.subtract(*moved.reshape(2, -1)) / 2e-4, abs=1e-4)


@pytest.mark.parametrize(
    ("length", "n_sites", "omega", "elsewhere"),
    [
        (0, 50, 1, (0.5, 2, 0.4)),
        (0.02, 60, 1, (0.5, 2, 0.4)),
        (0.5, 200, 0.3, (0.5, 2, 0.4)),
        (9, 80, 0.1, (0.5, 2, 0.4)),
        (20, 56, 1, (50, 10, 30)),  # the first climb ends on a lower summit
    ],
)
def test_no_other_optimiser_does_better(length, n_sites, omega, elsewhere):
    text, job = simulated(length, n_sites, omega), make_job()
    pairs, exact = fit(job, text), textbook(text)
    assert pairs.converged.all()
    assert pairs.log_likelihood[0] == pytest.approx(exact(*pairs.values[0]), abs=1e-7)
    for start in (pairs.values[0], elsewhere):
        bounds = np.log(pair_bounds(job).T)
        other = minimize(lambda x: -exact(*np.exp(x)), np.log(start), bounds=bounds)
        assert -other.fun < pairs.log_likelihood[0] + 1e-6


def test_fixed_values_stay():
    text = simulated(0.5)
    pairs = fit(make_job("F3x4", False, 3.0, fixed_omega=0.7, pair_priors=PRIORS), text)
    (t, *others), exact = pairs.values[0], textbook(text)
    assert (others, pairs.posterior) == ([3.0, 0.7], None)
    assert exact(t, 3, 0.7) > max(exact(t * 1.001, 3, 0.7), exact(t / 1.001, 3, 0.7))


def test_standard_errors_invert_the_hessian():
    text = simulated(0.5)
    pairs, exact = fit(make_job(standard_errors=1), text), textbook(text)
    best, steps = pairs.values[0], 1e-3 * np.eye(3)

    def bend(a, b):
        return sum(i * j * exact(*best + i * a + j * b) for i in (1, -1) for j in (1, -1)) / 4e-6

    covariance = np.linalg.inv([[-bend(a, b) for a in steps] for b in steps])
    n, s = pairs.distances[0, :2]

    def distances(t, _, omega):
        return np.array([omega, 1]) * t * (n + s) / (3 * (s + omega * n))

    slopes = np.array([distances(*best + a) - distances(*best - a) for a in steps]).T / 2e-3
    variances = [*np.diag(covariance), *np.diag(slopes @ covariance @ slopes.T)]
    assert pairs.standard_errors[0] == pytest.approx(np.sqrt(variances), rel=1e-3)


@pytest.mark.parametrize(
    ("length", "n_sites", "omega", "priors"),
    [
        (0, 50, 1, PRIORS),
        (0.5, 100, 0.1, PRIORS),
        (0.3, 60, 3, (2, 4, 0.8, 0.2)),
        (20, 60, 0.05, PRIORS),
    ],
)
def test_posteriors_match_a_dense_grid(length, n_sites, omega, priors):
    text = simulated(length, n_sites, omega)
    pairs, exact = fit(make_job(pair_priors=priors), text), textbook(text)
    kappa = pairs.values[0, 1] if length else 2
    nodes, weights = np.polynomial.legendre.leggauss(70)
    # Both sides of omega = 1, with nodes that crowd towards it.
    away, weights = ((nodes + 1) / 2) ** 2, weights * (nodes + 1)
    w, weights = np.exp([*-14 * away, *6 * away]), np.hstack([14 * weights, 6 * weights])
    t = np.exp(np.arange(-4 if length else -18, 4, 0.08))
    logs = np.array([exact(t, kappa, own) for own in w]) + priors[0] * np.log(t) - priors[1] * t
    logs += (priors[2] * np.log(w) - priors[3] * w + np.log(weights))[:, None]
    mass = np.exp(logs - logsumexp(logs))
    grid = np.reshape(np.meshgrid(t, w), (2, -1))
    covariance = np.cov(grid, aweights=mass.ravel(), ddof=0)
    wanted = [*grid @ mass.ravel(), *np.sqrt(np.diag(covariance))]
    assert pairs.posterior[0, :4] == pytest.approx(wanted, rel=1e-4)
    assert pairs.posterior[0, 5] == pytest.approx(covariance[0, 1] / np.prod(wanted[2:]), abs=1e-4)
    assert pairs.posterior[0, 6] == pytest.approx(mass[w > 1].sum(), rel=1e-3, abs=0)


def test_threads_and_blocks_change_nothing(monkeypatch):
    random = np.random.default_rng(3)
    text = genes.simulate(random, genes.random_newick(random, 8), 80)
    whole = fit(make_job(standard_errors=1), text)
    monkeypatch.setattr(pairwise, "_BLOCK", 5)
    one, three = (fit(make_job(standard_errors=1, threads=n), text) for n in (1, 3))
    np.testing.assert_equal(tuple(one), tuple(three))
    assert one.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-8)
    assert (one.first[:4].tolist(), one.second[:4].tolist()) == ([1, 2, 2, 3], [0, 0, 1, 0])


def test_unreachable_codons_are_left_out_with_a_warning():
    warnings = []
    pairs = fit(make_job("Fcodon"), ">a\nAAAAAGTTT\n>b\nAAAAAACCC\n", warnings.append)
    assert "in b with a, some codons cannot change" in warnings[0]
    assert -10 < pairs.log_likelihood[0] - np.log(1e-80) < 0


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("ends", [("ATG", "ATG"), ("ATG", "CCC"), ("AAAAAA", "AAGAAA")])
def test_tiny_pairs_give_numbers(model, ends):
    job = make_job(model, standard_errors=1, pair_priors=PRIORS)
    pairs = fit(job, ">a\n{}\n>b\n{}\n".format(*ends))
    assert pairs.converged.all()
    assert np.isfinite([*pairs.log_likelihood, *pairs.distances[0], *pairs.posterior[0]]).all()


def test_too_many_pairs_are_refused():
    with pytest.raises(InputError, match="24,496,500 pairs of sequences exceed"):
        fit(make_job(), "".join(f">s{i}\nATG\n" for i in range(7000)))


def write_run(folder, keys):
    random = np.random.default_rng(2)
    fasta = genes.simulate(random, "(s1:0.1,s2:0.3,s3:0.2);", 150)
    (folder / "genes.phy").write_text("3 450\n" + fasta.replace(">", ""))
    keys = {"seqfile": "genes.phy", "outfile": "mlc", "seqtype": 1, "CodonFreq": 2} | keys
    keys = {"model": 0, "NSsites": 0, "fix_alpha": 1, "alpha": 0, "kappa": 2, "omega": 0.4} | keys
    (folder / "codeml.ctl").write_text("".join(f"{key} = {x}\n" for key, x in keys.items()))


@pytest.mark.parametrize("number", [6, 7])
def test_mutation_selection_frequencies_are_refused_by_name(tmp_path, number):
    write_run(tmp_path, {"runmode": -2, "CodonFreq": number})
    with pytest.raises(InputError, match=rf"CodonFreq = {number}\b.*not estimated for pairs"):
        Control(str(tmp_path / "codeml.ctl"), follow_seqfile=True).job()


def test_the_files_show_errors_and_posteriors(tmp_path):
    write_run(tmp_path, {"runmode": -3, "getSE": 1})
    assert pycodeml(tmp_path).stderr == ""
    pairs, text = read_json(tmp_path)["datasets"][0]["pairs"], (tmp_path / "mlc").read_text()
    assert [pair["sequences"] for pair in pairs] == [["s2", "s1"], ["s3", "s1"], ["s3", "s2"]]
    for pair in pairs:
        assert "SEs for parameters:\n %8.5f %8.5f %8.5f\n" % tuple(pair["standard_errors"]) in text
        assert f"dS = {pair['dS']:.5f} +- {pair['dS_se']:.5f} (by method 2)" in text
        assert f"{pair['posterior']['t']:14.6g}{pair['posterior']['omega']:14.6g}" in text


@needs_codeml
@pytest.mark.parametrize("keys", [{"CodonFreq": 5, "icode": 0}, {"CodonFreq": 3, "fix_kappa": 1}])
def test_against_codeml(tmp_path, keys):
    write_run(tmp_path, {"runmode": -2} | keys)
    run_codeml(tmp_path)
    theirs = log_likelihoods((tmp_path / "mlc").read_text())
    pycodeml(tmp_path)
    assert log_likelihoods((tmp_path / "mlc").read_text()) == pytest.approx(theirs, abs=2e-6)
