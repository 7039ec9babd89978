"""The likelihood and its slope at the ends of the ranges, against extended precision."""

import genes
import numpy as np
import pytest
from reference import codon_model

from codeml_like.analyses.gene import Objective
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.parameters import LENGTHS
from codeml_like.engine.workspace import SINGLE
from codeml_like.models.catalogue import choose_model

pytestmark = pytest.mark.skipif(
    np.finfo(np.longdouble).eps > 1e-18, reason="long double is no wider than double here"
)
NEWICK = "((s1:0.4,s2:0.5):0.3,s3:0.6,s4:0.4);"
LENGTH_PAIRS = {"collapsed": (1e-8, 1e-8), "saturated": (50, 50), "both": (1e-8, 50)}
OMEGA_PAIRS = ((0, 1e-6), (0, 999), (999, 999))


def wide_exponential(q, time):
    """A Taylor series with no negative term, and squarings."""
    identity = np.eye(len(q), dtype=np.longdouble)
    leaving = -q.diagonal().min()
    squarings = max(int(np.log2(leaving * time)) + 2, 0)
    step = time / 2**squarings
    total = term = identity
    for k in range(1, 22):
        term = term @ (q + leaving * identity) * step / k
        total = total + term
    return np.linalg.matrix_power(total * np.exp(-leaving * step), 2**squarings)


def wide_likelihood(alignment, gene, values):
    code, frequencies = codon_model.translation(0), gene.matrix.frequencies
    weights, lengths = values["proportions"], values[LENGTHS].astype(np.longdouble)
    rates = [codon_model.rate_matrix(code, frequencies, 2.5, omega) for omega in values["omegas"]]
    rates = np.array(rates, np.longdouble) * (1 - np.eye(61))
    scale = weights @ (rates.sum(axis=2) @ frequencies)
    tips = np.array([codon_model.tip_vector(code, triplet) for triplet in alignment.spellings])
    by_class = []
    for own in rates / scale:
        q = own - np.diag(own.sum(axis=1))
        matrices = {length: wide_exponential(q, length) for length in set(lengths)}
        by_branch = [matrices[length] for length in lengths]
        by_class.append(
            codon_model.prune(gene.tree, tips[alignment.codons], by_branch, frequencies)
        )
    return np.log(weights @ np.exp(by_class)).sum()


def corner(lengths, omegas):
    alignment = genes.read_alignment(genes.simulate(np.random.default_rng(0), NEWICK, 40))
    gene = genes.make_gene(alignment, genes.read_tree(NEWICK, alignment.names))
    values = {LENGTHS: np.resize(np.array(lengths, float), 5), "kappa": np.float64(2.5)}
    values |= {"proportions": np.array([0.99, 0.01]), "omegas": np.array(omegas, float)}
    return alignment, Objective(gene, choose_model("M3(2)").on(gene.tree)), values


@pytest.mark.parametrize("omegas", OMEGA_PAIRS, ids=str)
@pytest.mark.parametrize("lengths", LENGTH_PAIRS)
def test_likelihood_and_slope(lengths, omegas):
    alignment, objective, values = corner(LENGTH_PAIRS[lengths], omegas)
    tape, growth = [], {LENGTHS: 1.0, "omegas": -0.7}
    traced = {name: Traced(values[name], tape) for name in growth}
    total = objective.evaluate(values | traced).log_likelihood
    total.backward()
    slope = sum(rate * traced[name].adjoint @ values[name] for name, rate in growth.items())

    def along(step):
        moved = {name: values[name] * np.exp(rate * step) for name, rate in growth.items()}
        return wide_likelihood(alignment, objective.gene, values | moved)

    up, down = along(1e-6), along(-1e-6)
    assert total.value == pytest.approx(float(up + down) / 2, abs=1e-9, rel=0)
    assert slope == pytest.approx(float(up - down) / 2e-6, rel=1e-7, abs=1e-6)


def test_single_precision_survives_thousands_of_jumps_on_a_branch():
    _, objective, values = corner((5, 50), (0.01, 999))
    exact = objective.by_class(values)
    assert objective.by_class(values, SINGLE) == pytest.approx(exact, abs=1e-4, rel=0)
