"""A fit of an amino-acid model, as codeml's files show it."""

from collections.abc import Iterator

import numpy as np

from ..analyses.results import PartitionFit
from ..analyses.site_job import SiteOptions
from ..analyses.site_results import SiteDatasetResult, SiteFit
from ..data.genetic_code import AMINO_ACID_NAMES
from ..models.amino_acid import ESTIMATED, PAIRS, exchangeabilities, symmetric
from .baseml_fits import rate_class_lines
from .paml_fits import ROOTED_NOTE
from .paml_times import printed_lengths, rate_lines, vector_lines, with_node_numbers
from .text import row, tip_names, topology, with_lengths

_MEAN_EXCHANGEABILITY = 100


def fit_block(
    result: SiteDatasetResult, fit: SiteFit, on_first_tree: SiteFit, options: SiteOptions
) -> Iterator[str]:
    tree, number, lengths = fit.setting.tree, fit.setting.number, printed_lengths(fit)
    score = result.parsimony_scores.get(number, -1)
    yield f"\nTREE # {number:2d}:  {topology(tree)}   MP score: {score:.0f}\n"
    yield ROOTED_NOTE * (tree.is_rooted and tree.n_tips > 2 and fit.ages is None)
    yield "check convergence..\n" * (not fit.converged)
    yield f"lnL(ntime:{fit.n_lengths:3d}  np:{fit.n_parameters:3d}): {fit.log_likelihood:13.6f} "
    yield f"{fit.log_likelihood - on_first_tree.log_likelihood:+14.6f}\n"
    yield from vector_lines(fit)
    yield f"\ntree length = {lengths.sum():9.6f}{' (1st gene)' * (len(fit.partitions) > 1)}\n"
    names = tip_names(result.dataset.alignment, tree)
    for labels in ([str(tip + 1) for tip in range(tree.n_tips)], names):
        yield f"\n{with_lengths(tree, labels, lengths)}\n"
    if fit.ages is not None:
        yield f"\n{with_node_numbers(tree, names)}\n"
    if fit.n_parameters > fit.n_lengths or fit.ages is not None:
        yield from _details(fit, options)


def _details(fit: SiteFit, options: SiteOptions) -> Iterator[str]:
    model = fit.model
    by_matrix = fit.partitions if options.own_parameters else fit.partitions[:1]
    yield "\nDetailed output identifying parameters\n"
    yield from rate_lines(fit)
    for own in (partition.values for partition in by_matrix):
        if "kappa" in own and model.fixed_kappa is None:
            yield f"\nkappa (ts/tv) = {own['kappa']:8.5f}\n"
        if "b" in own:
            yield f"\nb = {own['b']:9.5f}"
    for partition in fit.partitions if options.own_shapes else fit.partitions[:1]:
        yield rate_class_lines(model, partition, "K = ")
    yield "\n"
    for partition in by_matrix if model.family in ESTIMATED else ():
        yield "\n\nRate matrix (symmetrical part, Sij)\n\n"
        for name, line in zip(AMINO_ACID_NAMES, _triangle(fit, partition), strict=True):
            yield f"{name:<5}{line}"
        yield f"{'':5}{row('%5s', AMINO_ACID_NAMES)}\n"


def _scaled(fit: SiteFit, partition: PartitionFit) -> np.ndarray:
    by_pair = exchangeabilities(fit.model, partition.values)
    return by_pair * _MEAN_EXCHANGEABILITY / by_pair.mean()


def _triangle(fit: SiteFit, partition: PartitionFit) -> Iterator[str]:
    for index, own in enumerate(symmetric(_scaled(fit, partition))):
        yield row(" %8.2f", own[:index]) + "\n"


def bubble_plot(fit: SiteFit) -> str:
    table = np.column_stack([*np.add(PAIRS, 1), _scaled(fit, fit.partitions[0])])
    heading = "\nRate matrix (symmetrical part, Sij) for bubble plot\n"
    return heading + row("\t%d\t%d\t%.2f\n", table)


def rate_file(fit: SiteFit, seqfile: str) -> str:
    """One that aaRatefile can name."""
    first = fit.partitions[0]
    return (
        f"{''.join(_triangle(fit, first))}\n{row('%12.6f', first.frequencies)}\n"
        f"{row('%12s', AMINO_ACID_NAMES)}\n\n\n"
        f"Note: Amino acid rate matrix estimated from {seqfile}\n"
    )
