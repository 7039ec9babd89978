"""Pairwise distances and the summaries of an alignment, against their definitions."""

import numpy as np
import pytest
from scipy.linalg import expm

from codeml_like.analyses import distances
from codeml_like.analyses.distances import (
    Differences,
    corrected,
    count_differences,
    pairwise_distances,
)
from codeml_like.analyses.site_summary import homogeneity, merged_by_relabelling
from codeml_like.data.sites import NUCLEOTIDES
from codeml_like.engine.patterns import find_patterns

UNEVEN = np.array([0.1, 0.3, 0.4, 0.2])
# The frequencies, the rates of TC and AG against a transversion, and the kappa that is shown.
PROCESSES = {
    "JC": (np.full(4, 0.25), 1, 1, None),
    "K80": (np.full(4, 0.25), 4, 4, 4),
    "F81": (UNEVEN, 1, 1, None),
    "F84": (UNEVEN, 1 + 3 / 0.4, 1 + 3 / 0.6, 3),
    "HKY": (UNEVEN, 4, 4, 4),
    "T92": (np.array([0.15, 0.35, 0.15, 0.35]), 4, 4, 4),
    "TN93": (UNEVEN, 6, 2, 4),
    "GTR": (UNEVEN, 6, 2, 4),
}


def differences_of(joint):
    joint = (joint + joint.T) / 2 / joint.sum()
    return 2 * joint[0, 1], 2 * joint[2, 3], 2 * joint[:2, 2:].sum(), joint.sum(axis=0)


@pytest.mark.parametrize("shape", [0, 0.5])
@pytest.mark.parametrize("family", PROCESSES)
def test_expected_differences_give_back_the_true_distance(family, shape):
    frequencies, tc, ag, kappa = PROCESSES[family]
    matrix = np.array([[0, tc, 1, 1], [tc, 0, 1, 1], [1, 1, 0, ag], [1, 1, ag, 0]]) * frequencies
    matrix -= np.diag(matrix.sum(axis=1))
    matrix *= 0.7 / -(frequencies @ matrix.diagonal())
    # The mean of exp(rQ) over a gamma of shape 1/2 is (1 - 2Q) ** -1/2.
    values, vectors = np.linalg.eig(np.eye(4) - 2 * matrix)
    chances = (vectors * values**-0.5 @ np.linalg.inv(vectors)).real if shape else expm(matrix)
    found = corrected(
        Differences(1, *differences_of(frequencies[:, None] * chances)), family, shape
    )
    assert found.distances == pytest.approx(0.7)
    assert found.kappas is None if kappa is None else found.kappas == pytest.approx(kappa)


@pytest.mark.parametrize("lowest", [-1, 0], ids=["gaps", "clean"])
def test_counts_in_blocks_are_those_of_each_pair(lowest, monkeypatch):
    monkeypatch.setattr(distances, "_PAIRS_PER_BLOCK", 21)
    monkeypatch.setattr(distances, "_CELLS_PER_CHUNK", 200)
    random = np.random.default_rng(1)
    states = random.integers(lowest, 4, (7, 600), dtype=np.int8)
    counts = random.integers(1, 9, 600).astype(float)
    rows = [(b, i) for b in count_differences(states, counts) for i in range(len(b.n_sites))]
    assert len(rows) == 7
    for first, (block, place) in enumerate(rows):
        for second in range(first):
            joint = np.zeros((5, 5))
            np.add.at(joint, (states[first], states[second]), counts)
            wanted = (joint[:4, :4].sum(), *differences_of(joint[:4, :4]))
            for found, value in zip(block, wanted, strict=True):
                assert found[..., place, second] == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize("family", PROCESSES)
def test_equal_saturated_and_disjoint_pairs(family):
    rows = [
        "TCAGTCAGTCAG--",
        "TCAGTCAGTCAG--",
        "AGTCAGTCAGTC--",
        "------------TC",
        "CCAGTCAGTCAG--",
    ]
    states = np.array([["TCAG".find(base) for base in row] for row in rows], dtype=np.int8)
    _, equal, saturated, disjoint, close = pairwise_distances(states, np.ones(14), family)
    assert equal.distances.tolist() == [0]
    assert np.isnan([*saturated.distances, *disjoint.distances]).all()
    assert 1 / 12 < close.distances[0] < 0.13
    if close.kappas is not None:
        assert close.kappas[0] == 999
        assert np.isnan([*equal.kappas, *saturated.kappas]).all()


def test_patterns_merge_when_they_differ_only_in_the_names_of_bases():
    columns = ["AAG", "CCT", "GAG", "NAC", "-GT", "ARG"]
    codes = np.array([[NUCLEOTIDES.symbols.index(c) for c in column] for column in columns]).T
    merged = merged_by_relabelling(find_patterns(codes, NUCLEOTIDES.compatible), NUCLEOTIDES)
    spelt = ["".join(NUCLEOTIDES.symbols[code] for code in column) for column in merged.codes.T]
    assert spelt == ["TTC", "TCT", "ARG", "-TC"]
    assert merged.counts.tolist() == [2, 1, 1, 2]
    assert merged.of_site.tolist() == [0, 0, 1, 3, 3, 2]


def test_homogeneity_with_absent_states():
    assert homogeneity(np.array([[1.0, 0, 0], [0, 1, 0]])) == pytest.approx((2, 4 * np.log(2)))
