"""A fit or a comparison of trees, as PAML's main file shows it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..analyses.job import Job
from ..analyses.results import DatasetResult, Divergence, Fit, TreeSupport
from ..analyses.tree_comparison import N_RESAMPLES
from ..data.genetic_code import GeneticCode
from ..data.newick import format_newick
from ..data.tree import Tree
from .paml_sites import class_table, main_posteriors, shape_parameters
from .paml_times import printed_lengths, rate_lines, vector_lines, with_node_numbers
from .paml_titles import TITLES
from .text import first_residues, row, tip_names, topology, with_lengths
lazy from .paml_matrix import frequency_lines, matrix_rst1, replacement_lines

ROOTED_NOTE = "This is a rooted tree.  Please check!\n"


def fit_block(job: Job, dataset: DatasetResult, fit: Fit, on_first_tree: Fit) -> Iterator[str]:
    alignment, tree, lengths = dataset.alignment, fit.setting.tree, printed_lengths(fit)
    numbers = [str(tip + 1) for tip in range(tree.n_tips)]
    names = tip_names(alignment, tree)
    score = dataset.parsimony_scores.get(fit.setting.number, -1)
    yield f"\nTREE # {fit.setting.number:2d}:  {topology(tree)}   MP score: {score:.0f}\n"
    if tree.is_rooted and tree.n_tips > 2 and fit.ages is None:
        yield ROOTED_NOTE
    if not fit.converged:
        yield "check convergence..\n"
    difference = fit.log_likelihood - on_first_tree.log_likelihood
    yield f"lnL(ntime:{fit.n_lengths:3d}  np:{fit.n_parameters:3d}): "
    yield f"{fit.log_likelihood:13.6f} {difference:+14.6f}\n"
    yield from vector_lines(fit)
    if fit.n_lengths and fit.ages is None:
        yield "\nNote: Branch length is defined as number of nucleotide substitutions per codon "
        yield "(not per nucleotide site).\n"
    if fit.partitions and (job.own_frequencies or job.own_parameters):
        yield "Note: Branch length is defined for the first gene (site partition).\n"
        yield 'For other genes, look at "rates for genes".\n'
    yield f"\ntree length = {lengths.sum():9.6f}{' (1st gene)' * bool(fit.partitions)}\n"
    yield f"\n{with_lengths(tree, numbers, lengths)}\n\n{with_lengths(tree, names, lengths)}\n"
    if fit.ages is not None:
        yield f"\n{with_node_numbers(tree, names)}\n"
    if has_details(fit):
        yield from _details(fit, names, alignment.code)
    yield "\n" if fit.divergence is None or not fit.model.has_site_classes else ""
    if fit.neb:
        yield from main_posteriors(fit, first_residues(alignment), alignment.names[0])


def fit_rst1(fit: Fit, verbose: int) -> Iterator[str]:
    yield row("\t%.3f", [*fit.vector, fit.log_likelihood])
    if fit.matrix:
        yield matrix_rst1(fit.matrix)
    if fit.divergence and not fit.model.has_site_classes and has_details(fit):
        if fit.pair_distances and verbose > 0:
            yield row("\t%.4f", fit.pair_distances)
        yield row("\t%.4f", [fit.divergence.dn.sum(), fit.divergence.ds.sum()])


def has_pair_table(fit: Fit) -> bool:
    """Whether rst lists omega for each pair of amino acids."""
    return "class_omegas" in fit.values and fit.omegas.shape[1] == 1


def has_details(fit: Fit) -> bool:
    return fit.n_parameters > fit.n_lengths or fit.ages is not None


def _details(fit: Fit, names: Sequence[str], code: GeneticCode) -> Iterator[str]:
    values, family, tree = fit.values, fit.model.family, fit.setting.tree
    by_branch = fit.model.n_classes == 1 and family != "M0"
    yield "\nDetailed output identifying parameters\n"
    yield from rate_lines(fit)
    if "kappa" in fit.estimated:
        yield f"\nkappa (ts/tv) = {values['kappa']:8.5f}\n"
    if "exchangeabilities" in fit.estimated:
        yield "a (TC) & b (TA) & c (TG) & d (CA) & e (CG): "
        yield row("%8.5f ", values["exchangeabilities"]) + "\n"
    if fit.matrix:
        yield from frequency_lines(fit.matrix, code)
        yield from replacement_lines(fit, fit.matrix)
    if "omega" in fit.estimated:
        yield f"\nomega (dN/dS) = {values['omega']:8.5f}\n"
    if "k" in fit.estimated:
        yield f"\nk (exponent of w on the test branches) = {values['k']:8.5f}\n"
    if (by_branch and "class_omegas" not in values) or fit.model.has_branch_omegas:
        omegas = values.get("branch_omegas", fit.omegas)
        yield f"\nw (dN/dS) for branches: {row(' %7.5f', omegas)}\n"
    title = TITLES[family]
    if title.nssites >= 5:
        yield f"\nParameters in M{title.nssites} ({title.classes}):\n {shape_parameters(fit)}"
    if fit.model.has_site_classes:
        yield "\n" + class_table(fit)
    yield from _own_parameters(fit)
    if fit.divergence:
        yield from _branch_table(fit, fit.divergence)
        if by_branch:
            yield from _branch_trees(tree, names, fit.divergence)


def _own_parameters(fit: Fit) -> Iterator[str]:
    """Those of each partition, and of gamma rates."""
    if "omega_1" in fit.estimated:
        for number, partition in enumerate(fit.partitions, 1):
            exchange, omega, *_ = partition.values.values()
            yield f"\ngene #{number:2d}: kappa = {row('%9.5f', exchange)} omega = {omega:9.5f}"
    shapes: list[tuple[Any, Any]] = (
        [(fit.values.get("shape"), fit.speeds)] if "shape" in fit.estimated else []
    )
    if "shape_1" in fit.estimated:
        shapes = [
            (partition.values["shape"], partition.class_rates) for partition in fit.partitions
        ]
    for shape, rates in shapes if fit.model.family == "M0" else ():
        yield f"\nalpha (gamma, K = {len(fit.weights)}) = {shape:8.5f}"
        yield f"\nrate: {row(' %8.5f', rates)}\nfreq: {row(' %8.5f', fit.weights)}"
    yield "\n" * bool(shapes and fit.partitions)


def _branch_table(fit: Fit, divergence: Divergence) -> Iterator[str]:
    tree = fit.setting.tree
    lengths, n, s, omegas, dn, ds = divergence
    yield "\ndN & dS for each branch\n\n"
    yield " branch          t       N       S   dN/dS      dN      dS  N*dN  S*dS\n\n"
    columns = [tree.parents + 1, tree.children + 1, lengths, n, s, omegas, dn, ds, n * dn, s * ds]
    form = "%4d..%-3d  %7.3f %7.1f %7.1f %7.4f %7.4f %7.4f %5.1f %5.1f"
    if fit.divergence_errors is not None:
        dn_errors, ds_errors = np.nan_to_num(fit.divergence_errors, nan=-1)
        columns += [dn, dn_errors, ds, ds_errors]
        form += "  dN = %7.4f +- %6.4f dS = %7.4f +- %6.4f (method 2)"
    yield row(form + "\n", np.column_stack(np.broadcast_arrays(*columns)))
    if not fit.model.has_site_classes:
        yield f"\ntree length for dN: {dn.sum():12.4f}\ntree length for dS: {ds.sum():12.4f}\n"
    else:
        yield "\n"


def _branch_trees(tree: Tree, names: Sequence[str], divergence: Divergence) -> Iterator[str]:
    yield f"\ndS tree:\n{with_lengths(tree, names, divergence.ds)}\n"
    yield f"dN tree:\n{with_lengths(tree, names, divergence.dn)}\n"
    # Parsers know one caption or the other, and some count lines, so both share one.
    yield "\nw ratios as node labels: w ratios as labels for TreeView:\n"
    labels = [f" #{omega:.6g} " for omega in divergence.omegas.tolist()]
    yield format_newick(tree, names, labels) + "\n"


def comparison_block(supports: Sequence[TreeSupport]) -> Iterator[str]:
    yield "\nTree comparisons (Kishino & Hasegawa 1989; Shimodaira & Hasegawa 1999)\n"
    yield f"Number of replicates: {N_RESAMPLES}\n\n"
    yield "  tree           li       Dli     +- SE     pKH       pSH    pRELL\n\n"
    best = best_tree(supports)
    for support in supports:
        p_kh, p_sh = (-1 if p is None else p for p in (support.p_kh, support.p_sh))
        yield (
            f"{support.fit.setting.number:6d}{'*' if support is best else ' '}"
            f"{support.fit.log_likelihood:12.3f} {support.difference:9.3f} "
            f"{support.standard_error:9.3f}{p_kh:8.3f}{p_sh:10.3f}{support.p_rell:9.3f}\n"
        )
    yield "\npKH: P value for KH normal test (Kishino & Hasegawa 1989)\n"
    yield "pRELL: RELL bootstrap proportions (Kishino & Hasegawa 1989)\n"
    yield "pSH: P value with multiple-comparison correction "
    yield "(MC in table 1 of Shimodaira & Hasegawa 1999)\n(-1 for P values means N/A)\n"


def best_tree(supports: Sequence[TreeSupport]) -> TreeSupport:
    return max(supports, key=lambda support: support.difference)
