"""Genes for the study of optima: simulated ones, and pieces of published alignments."""

from typing import NamedTuple

import genes
import numpy as np
from shared import SHARED

from codeml_like.data.foreground import branch_name, label_foreground
from codeml_like.data.newick import format_newick
from codeml_like.data.tree_reader import build_tree, parse_trees

# Below ../shared/data: the alignment, its tree and its genetic code.
PUBLISHED = {
    **{
        name: (f"hyphy/{name}.phy", f"hyphy/{name}.nwk", int(name == "COXI"))
        for name in ("bglobin", "adh", "flavNS5", "HepatitisD", "ENCenv", "COXI")
    },
    "lysin": ("paml/lysin.nuc", "paml/lysin.trees", 0),
    "HIV": ("paml/HIVenvSweden.txt", "paml/HIVenvSweden.trees", 0),
    "MHC": ("paml/bigmhc.phy", "paml/bigmhc.trees", 0),
    "mtDNA": ("paml/mtCDNAmam.nuc", "paml/mtCDNAmam.trees", 1),
}
LARGE = {name: (f"hyphy/{name}.nex",) * 2 + (0,) for name in ("camelid", "InfluenzaA", "HIV_RT")}
_REAL_EVERY = 4


class StudyGene(NamedTuple):
    fasta: str
    newick: str  # with a foreground
    icode: int = 0

    def read(self):
        alignment = genes.read_alignment(self.fasta, self.icode)
        return alignment, genes.read_tree(self.newick, alignment.names)


def study_gene(name):
    """A published gene by its name, or by number: a piece of one, or a simulated gene."""
    if name in PUBLISHED:
        return published(name)
    number = int(name)
    if number % _REAL_EVERY or not SHARED.exists():
        return simulated(number)
    source = list(PUBLISHED)[number // _REAL_EVERY % len(PUBLISHED)]
    return published(source, np.random.default_rng(number))


def simulated(seed):
    """No, weak or strong selection, at sites, on a branch or in a clade."""
    random = np.random.default_rng(seed)
    mark = random.choice(["#1", "$1"])
    newick = genes.random_newick(random, random.integers(4, 11), random.uniform(0.03, 0.4), mark)
    omegas = [[omega] for omega in random.beta(random.uniform(0.2, 2), random.uniform(1, 5), 4)]
    weights = [*random.dirichlet([2] * 4), random.choice([0, 0.1, 0.4])]
    omegas.append([1.0])
    if seed % 3:
        weights.append(random.uniform(0.01, 0.2))
        omega = random.uniform(1.3, 3) if seed % 3 == 1 else random.uniform(4, 20)
        omegas.append([omega] if seed % 2 else [omegas[0][0], omega])
    weights = np.array(weights) / sum(weights)
    fasta = genes.simulate(random, newick, random.integers(60, 300), weights, omegas)
    return StudyGene(fasta, newick)


def published(name, random=None):
    """With `random`, some of its taxa and a run of its codons.

    The clade nearest to a quarter of the taxa is the foreground.
    """
    alignment_path, tree_path, icode = (PUBLISHED | LARGE)[name]
    whole = genes.read_alignment((SHARED / "data" / alignment_path).read_text(), icode)
    tree = genes.read_tree((SHARED / "data" / tree_path).read_text(), whole.names)
    rows, sites = np.arange(tree.n_tips), slice(None)
    if random:
        rows = np.sort(random.choice(rows, random.integers(5, 11), replace=False))
        n_sites = min(random.integers(80, 300), whole.n_sites)
        first = random.integers(whole.n_sites - n_sites + 1)
        sites = slice(first, first + n_sites)
    all_names = genes.names_of(tree.n_tips)
    names = [all_names[row] for row in rows]
    newick = format_newick(tree.unrooted(), all_names, [""] * tree.unrooted().n_branches)
    written = parse_trees(newick, "tree", all_names, genes.ignore)[0][0]
    tree = build_tree(written, names, genes.ignore, True)
    stem = np.abs(tree.sum_below(np.ones(tree.n_tips)) - tree.n_tips / 4).argmin()
    clade = branch_name(tree, names, stem).replace("stem(", "").rstrip(")")
    tree = label_foreground(tree, names, f"clade({clade})")
    spelt = np.array(whole.spellings)[whole.codons[rows, sites]]
    return StudyGene(
        "".join(f">{name}\n{''.join(row)}\n" for name, row in zip(names, spelt, strict=True)),
        format_newick(tree, names, [" #1" * label for label in tree.labels]),
        icode,
    )
