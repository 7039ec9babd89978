"""Alignments and trees that are written as the input of a later run."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..data.newick import format_newick
from ..data.tree import Tree
from .byte_tables import in_groups
from .text import newick_names, row


def bootstrap_samples(
    names: Sequence[str], sites: np.ndarray, partitions: np.ndarray, samples: Iterable[np.ndarray]
) -> Iterator[str]:
    """`sites` is (n_sequences, n_sites), of byte strings: a codon or one letter each."""
    sizes = np.bincount(partitions)
    header = f"{len(names):6d} {sites.shape[1] * sites.itemsize:6d}"
    header += f"  G\nG {len(sizes)}  {row(' %4d', sizes)}\n\n" if len(sizes) > 1 else "\n"
    group = 10 if sites.itemsize == 1 else 1
    for sample in samples:
        yield header
        for name, sequence in zip(names, sites, strict=True):
            yield f"{name:<20}  {in_groups(sequence[sample], group)}\n"
        yield "\n"


def gene_trees(trees: Sequence[Tree]) -> Iterator[str]:
    """One data set's block of a file for `separate_trees`."""
    yield f"\n{trees[0].n_tips}  {len(trees)}\n"
    for tree in trees:
        marks = [f" #{label}" if label else "" for label in tree.labels.tolist()]
        yield format_newick(tree, newick_names(tree.tip_names), marks) + "\n"
