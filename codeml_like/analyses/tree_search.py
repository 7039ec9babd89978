"""The search for a tree, by the methods of PAML's runmode 1 to 5."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..data.errors import InputError
from ..data.rearrangements import star_tree
from ..data.tree import Tree
from ..engine.workspace import Workspace
from ..models.chains import ChainModel
from .job import Dataset, GivenValues, Job
from .site_job import SiteJob
from .site_objective import SiteData
from .tree_fitters import CodonFitter, FittedTree, SiteFitter, TreeFitter
from .tree_moves import Stage, add_tips, decompose, interchange, parsimony_tree, resolved
lazy from .codon_partitions import CodonData

GIVEN_STAR, STAR, ADDITION, FROM_PARSIMONY, FROM_GIVEN = range(1, 6)


class Method(NamedTuple):
    name: str
    most_taxa: int


METHODS = {
    GIVEN_STAR: Method("star decomposition", 50),
    STAR: Method("star decomposition", 50),
    ADDITION: Method("stepwise addition", 150),
    FROM_PARSIMONY: Method("interchanges", 300),
    FROM_GIVEN: Method("interchanges", 300),
}


class TreeSearch(NamedTuple):
    kind: int  # the runmode
    start: FittedTree
    stages: tuple[Stage, ...]
    # If parameters were held at given values: the best tree's whole vector, to evaluate it at.
    given: GivenValues | None = None

    @property
    def best(self) -> FittedTree:
        return self.stages[-1].best if self.stages else self.start

    @property
    def tree(self) -> Tree:
        """Unrooted, with its lengths."""
        return self.best.tree


def check_search(kind: int, n_taxa: int) -> None:
    name, most_taxa = METHODS[kind]
    if n_taxa < 3:
        raise InputError(
            f"runmode = {kind}: a tree search needs at least 3 sequences, not {n_taxa}. "
            "Use runmode = 0 with a tree."
        )
    if n_taxa > most_taxa:
        can_interchange = n_taxa <= METHODS[FROM_PARSIMONY].most_taxa
        raise InputError(
            f"runmode = {kind}: {n_taxa:,} sequences exceed the limit of {most_taxa} for a search "
            f"by {name}. {'Use runmode = 4, or find' if can_interchange else 'Find'} the tree "
            "with a program such as IQ-TREE and give it with runmode = 0."
        )


def search_codon_tree(
    job: Job,
    dataset: Dataset,
    workspace: Workspace,
    progress: Callable[[str], None] = lambda _: None,
) -> TreeSearch:
    """For a job whose one model treats all branches alike."""
    (choice,), alignment = job.models, dataset.alignment
    fitter: TreeFitter
    if alignment.n_partitions == 1:
        fitter = CodonFitter(job, alignment, workspace)
    else:
        data = CodonData(job, alignment, choice, workspace)
        model = ChainModel("M0", choice.n_classes or 0, fixed_shape=choice.fixed_shape)
        fitter = SiteFitter(data, model, data.starts)
    if job.given:
        fitter.hold(job.given, choice.name, choice.starts_in_logs)
    return _search(fitter, job.search, dataset.trees, job.given, progress)


def search_site_tree(
    job: SiteJob,
    data: SiteData,
    trees: Sequence[Tree],
    kind: int,
    progress: Callable[[str], None] = lambda _: None,
) -> TreeSearch:
    """For a job with one reversible model."""
    (model,) = job.models
    fitter = SiteFitter(data, model)
    if job.given:
        fitter.hold(job.given, model.name)
    return _search(fitter, kind, trees, job.given, progress)


def _search(
    fitter: TreeFitter,
    kind: int,
    trees: Sequence[Tree],
    given: GivenValues | None,
    progress: Callable[[str], None],
) -> TreeSearch:
    check_search(kind, fitter.n_taxa)
    name, stages = METHODS[kind].name, []
    progress(f"{name}: the first tree")
    start = fitter.fit_afresh(_first_tree(fitter, kind, trees))
    moves = decompose if kind <= STAR else add_tips if kind == ADDITION else interchange
    for number, stage in enumerate(moves(fitter, start), 1):
        progress(f"{name}: stage {number}, lnL = {stage.best.log_likelihood:.3f}")
        stages.append(stage)
    search = TreeSearch(kind, start, tuple(stages))
    if given is None:
        return search
    vector = np.append(np.asarray(search.tree.lengths), search.best.parameters)
    return search._replace(given=given._replace(numbers=tuple(vector.tolist()), frozen=True))


def _first_tree(fitter: TreeFitter, kind: int, trees: Sequence[Tree]) -> Tree:
    if kind == FROM_PARSIMONY:
        return parsimony_tree(fitter)
    if kind in (STAR, ADDITION):
        return star_tree(fitter.source, fitter.n_taxa if kind == STAR else 3)
    tree = trees[0]._replace(labels=0 * trees[0].labels, lengths=None, ages=None).unrooted()
    return resolved(tree) if kind == FROM_GIVEN else tree
