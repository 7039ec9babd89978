"""Simulated genes, and the way from a gene to the engine."""

import re
from functools import partial
from itertools import cycle

import numpy as np
from reference import codon_model

from codeml_like.analyses import gene
from codeml_like.analyses.first_guess import first_guess
from codeml_like.analyses.search import Search
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.codons import to_codons
from codeml_like.data.genetic_code import genetic_code
from codeml_like.data.tree_reader import build_tree, parse_trees
from codeml_like.engine.workspace import Workspace
from codeml_like.models.codon_matrix import MatrixOptions

MODEL_NAMES = (
    "M0", "M1a", "M2a", "M2a_rel", "M3(2)", "M3(3)", "M7", "M8", "M8a",
    "branch", "free-ratio", "A", "A_null", "CmC", "CmD", "M5", "B",
    "CLM3", "RaMoSS", "M0wDT", "M3wDT(2)", "AwDT", "free-ratiowDT", "RaMoSSwDT",
    "Proportional(3)", "Proportional(4)+G", "Nonsynonymous(4)+G+I", "Dual(3x2)", "Dual(2x3)+G",
    "DualwDT(2x3)+G+I", "LineageDual(2x2)", "LineageDual(2x3)+G+I", "RELAX", "RELAX_nullwDT",
)  # fmt: skip
# Whose fits take too long for the tests of optima.
SLOW_MODEL_NAMES = ("M4", "M6", "M9", "M10", "M11", "M12", "M13", "M6wDT")


def ignore(_):
    pass


def names_of(n_tips):
    return [f"s{tip + 1}" for tip in range(n_tips)]


def random_newick(random, n_tips, mean_length=0.1, mark="#1"):
    """An unrooted tree with one branch or clade marked."""
    nodes, marked = names_of(n_tips), random.integers(2 * n_tips - 3)
    marks = iter([mark if branch == marked else "" for branch in range(2 * n_tips - 3)])

    def hang(node):
        return f"{node}{next(marks)}:{random.exponential(mean_length) + 1e-3:.5f}"

    while len(nodes) > 3:
        pair = [nodes.pop(random.integers(len(nodes))) for _ in range(2)]
        nodes.append(f"({','.join(map(hang, pair))})")
    return f"({','.join(map(hang, nodes))});"


def read_trees(text, source, names, warn):
    (written,) = parse_trees(text, source, names, warn)
    return [build_tree(tree, names, warn) for tree in written]


def read_tree(newick, names):
    return read_trees(newick, "tree.nwk", names, ignore)[0]


def simulate(random, newick, n_sites, weights=(1,), omegas=((0.3,),), kappa=2.5, icode=0):
    """FASTA text. `omegas[class]` has one ratio, or one for each branch label."""
    names = names_of(newick.count(",") + 1)
    tree, code = read_tree(newick, names), codon_model.translation(icode)
    bases = random.dirichlet([8] * 4, 3)
    frequencies = np.array([np.prod(bases[range(3), ["TCAG".index(b) for b in c]]) for c in code])
    frequencies /= frequencies.sum()
    by_branch = [np.take(own, tree.labels, mode="clip") for own in omegas]
    matrix_at = partial(codon_model.rate_matrix, code, frequencies, kappa)
    matrices = codon_model.transitions(
        code, matrix_at, frequencies, tree.lengths, weights, by_branch
    )
    states = codon_model.evolve(random, tree, frequencies, weights, matrices, n_sites)
    rows = np.array(list(code))[states]
    return "".join(f">{name}\n{''.join(row)}\n" for name, row in zip(names, rows, strict=True))


def clade_gene(n_clades, n_sites, seed=0):
    """An alignment and a tree with labels dealt out, and a class whose omega differs among them."""
    random = np.random.default_rng(seed)
    plain = random_newick(random, max(6, n_clades // 2 + 3), 0.2, mark="")
    labels = cycle(range(n_clades))
    newick = re.sub(":", lambda _: f" #{next(labels)}:", plain)
    omegas = [[0.08], [1.0], random.uniform(0.1, 3, n_clades)]
    alignment = read_alignment(simulate(random, newick, n_sites, [0.5, 0.2, 0.3], omegas))
    return alignment, read_tree(newick, alignment.names)


def read_alignment(text, icode=0, clean=False):
    alignment = read_alignments(text, "aln.fasta", ignore)[0]
    return to_codons(alignment, genetic_code(icode), clean, ignore)


def make_gene(alignment, tree, options=None, compression="subtree", workspace=None):
    return gene.make_gene(
        alignment, tree, options or MatrixOptions(), workspace or Workspace(), compression
    )


def make_search(alignment, made):
    return Search(made, [first_guess(made)], exact_baseline=True)


def random_values(random, space, base):
    """Values of a model all over its range, with the rest near those of `base`."""
    values = {}
    for p in space.parameters:
        if p.name in base:
            values[p.name] = base[p.name] * random.uniform(0.7, 1.4, np.shape(base[p.name]))
        elif p.is_simplex:
            values[p.name] = random.dirichlet([0.8] * p.size)
        else:
            low, high = np.maximum(p.lower, 0.01), np.minimum(p.upper, 30)
            if p.name == "k":
                low, high = 0.2, 1.2
            values[p.name] = low * (np.maximum(high, low) / low) ** random.random(p.size)
    return space.bounded(values)
