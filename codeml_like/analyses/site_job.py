"""A complete, checked description of the work to do on sites that share their rate matrix."""

from typing import NamedTuple

import numpy as np

from ..data.sites import SiteAlignment
from ..data.tree import Tree
from ..models.chains import ChainModel
from .job import DEFAULT_SEED, GivenValues
lazy from .embedding.options import EmbeddingOptions


class SiteOptions(NamedTuple):
    """What all models of a job have in common."""

    timing: str = "ignore"  # the tree's lengths; or "start", "fix", "scale", "clock", "local clock"
    # Partitions always differ in rate. They may have more of their own.
    own_frequencies: bool = False
    own_parameters: bool = False  # of the rate matrix
    own_shapes: bool = False
    compression: str = "subtree"


class SiteDataset(NamedTuple):
    alignment: SiteAlignment
    trees: tuple[Tree, ...]  # none if nothing is fitted on a tree
    number: int = 1  # of the alignment in its file
    # When parts of an alignment are analysed apart:
    part: str | None = None  # such as "position 3" or "gene 2"
    whole: SiteAlignment | None = None  # with its partitions, under Mgene = 1
    codons: np.ndarray | None = None  # the characters that were translated, before any cleaning


class SiteJob(NamedTuple):
    datasets: tuple[SiteDataset, ...]
    models: tuple[ChainModel, ...]
    options: SiteOptions = SiteOptions()
    tests: tuple[tuple[ChainModel, ChainModel], ...] | None = None  # None: all nested pairs
    given: GivenValues | None = None
    standard_errors: bool = False
    ancestors: int = 0  # 2 keeps their whole distributions
    distance_shape: float = 0.0  # of the gamma rates in pairwise distances; 0 for none
    code: int | None = None  # the genetic code, if the sequences are said to be coding
    # Of "parametric-bootstrap", "goldman-cox", "misfits" and "embedding".
    analyses: tuple[str, ...] = ()
    replicates: int | None = None
    outgroup: tuple[int, ...] = ()  # sequences that root the tree for MISFITS
    embedding: "EmbeddingOptions | None" = None
    pairwise: bool = False  # distances between amino-acid sequences, and no tree
    search: int = 0  # codeml's runmode, if the tree is searched for
    seed: int = DEFAULT_SEED
    threads: int = 1
    scheduler: str | None = None
    warnings: tuple[str, ...] = ()  # from reading the inputs

    @property
    def has_amino_acids(self) -> bool:
        return any(model.amino_acids for model in self.models)

    def describe(self, dataset: SiteDataset) -> str:
        """What tells a data set from the others, or from the whole file."""
        number = f"data set {dataset.number}" if self.datasets[-1].number > 1 else None
        return ", ".join(filter(None, (number, dataset.part)))
