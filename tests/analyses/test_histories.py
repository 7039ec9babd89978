"""Trees of close sequences, whose branch lengths have several optima."""

import genes
import numpy as np
import pytest
import study_genes
from shared import needs_shared

import codeml_like as cl
from codeml_like.analyses import histories
from codeml_like.analyses.gene import Objective
from codeml_like.engine.parameters import LENGTHS
from codeml_like.models.site import OneRatio


def close_sequences(seed):
    random = np.random.default_rng(seed)
    newick = genes.random_newick(random, 60, 0.04, mark="")
    return genes.simulate(random, newick, 30, [0.7, 0.3], [[0.1], [6.0]]), newick


def one_ratio_fit(fasta, newick):
    alignment = genes.read_alignment(fasta)
    gene = genes.make_gene(alignment, genes.read_tree(newick, alignment.names))
    return Objective(gene, OneRatio()), genes.make_search(alignment, gene).baseline


@pytest.mark.parametrize("model", ["M0", "M1a", "HKY"])
def test_a_fit_is_not_left_at_parsimony_s_history(model, monkeypatch, tmp_path):
    fasta, newick = close_sequences(10)
    (tmp_path / "gene.fa").write_text(fasta)

    def fitted():
        keys = {"seqtype": 0} if model == "HKY" else {}
        return cl.fit(tmp_path / "gene.fa", newick, [model], **keys).fit(model).lnL

    found = fitted()
    monkeypatch.setattr(histories, "_FEWEST_EMPTY", 10**6)
    assert found > fitted() + 0.1


def test_a_cross_takes_the_better_lengths_in_each_part_of_the_tree():
    objective, summit = one_ratio_fit(*close_sequences(5))
    best, tree = summit.values[LENGTHS], objective.tree
    longest_tips = np.argsort(-best * (tree.children < tree.n_tips))[:2]
    one, other = best.copy(), best.copy()
    one[longest_tips[0]] /= 4
    other[longest_tips[1]] /= 4
    child = histories._crossed(objective, *(summit.values | {LENGTHS: x} for x in (one, other)))
    np.testing.assert_allclose(child[LENGTHS], best, rtol=0.05, atol=1e-6)


@needs_shared
def test_the_mhc_gene_reaches_its_best_known_optimum():
    """Other starts end at -8226.62, -8225.16 and -8224.04."""
    _, summit = one_ratio_fit(*study_genes.published("MHC")[:2])
    assert summit.log_likelihood == pytest.approx(-8221.632, abs=0.002)
