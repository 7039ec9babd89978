"""A fit of a nucleotide model, as baseml's files show it."""

from collections.abc import Iterator, Sequence

from ..analyses.results import PartitionFit
from ..analyses.site_job import SiteJob
from ..analyses.site_results import SiteDatasetResult, SiteFit
from ..analyses.site_summary import transition_ratio
from ..engine.parameters import LENGTHS
from ..models.chains import ChainModel
from .paml_fits import ROOTED_NOTE
from .paml_times import printed_lengths, rate_lines, vector_lines, with_node_numbers
from .text import row, tip_names, topology, with_lengths

_PAML_NAMES = {"JC": "JC69", "HKY": "HKY85", "GTR": "REV"}
_RATE_PARAMETERS = ("kappa", "kappas", "exchangeabilities", "rates")


def paml_name(family: str) -> str:
    return _PAML_NAMES.get(family, family)


def fit_block(
    result: SiteDatasetResult, fit: SiteFit, on_first_tree: SiteFit, job: SiteJob, verbose: int
) -> Iterator[str]:
    tree = fit.setting.tree
    names, lengths = tip_names(result.dataset.alignment, tree), printed_lengths(fit)
    score = result.parsimony_scores.get(fit.setting.number, -1)
    yield f"\nTREE # {fit.setting.number:2d}:  {topology(tree)}  MP score: {score:.2f}\n"
    root_is_idle = fit.partitions and fit.model.family != "UNREST" and fit.ages is None
    if verbose > 0 and root_is_idle and tree.is_rooted and tree.n_tips > 2:
        yield ROOTED_NOTE
    difference = fit.log_likelihood - on_first_tree.log_likelihood
    yield f"lnL(ntime:{fit.n_lengths:3d}  np:{fit.n_parameters:3d}): "
    yield f"{fit.log_likelihood:13.6f} {difference:+12.6f}\n"
    yield from vector_lines(fit)
    yield f"\ntree length = {lengths.sum():9.5f}{' (1st gene)' * (len(fit.partitions) > 1)}\n"
    yield f"\n{topology(tree, names)}\n\n{with_lengths(tree, names, lengths)}\n"
    if fit.ages is not None:
        yield f"\n{with_node_numbers(tree, names)}\n"
    if fit.partitions and (fit.n_parameters > fit.n_lengths or fit.ages is not None):
        yield from _details(fit, job)
    if not fit.converged:
        yield "\ncheck convergence..\n"
    if job.code is not None and len(fit.partitions) == 3:
        per_codon = fit.values[LENGTHS] * sum(partition.rate for partition in fit.partitions)
        yield "\nTree with branch lengths for codon models:\n"
        yield f"\n{with_lengths(tree, names, per_codon)}\n"


def _details(fit: SiteFit, job: SiteJob) -> Iterator[str]:
    partitions, options = fit.partitions, job.options
    yield "\nDetailed output identifying parameters\n"
    yield from rate_lines(fit)
    are_apart = len(partitions) > 1 and (options.own_frequencies or options.own_parameters)
    yield from _matrices(fit.model, partitions if are_apart else partitions[:1])
    for partition in partitions if options.own_shapes else partitions[:1]:
        yield (lines := rate_class_lines(fit.model, partition, "K="))
        yield "\n" * bool(lines)
    if not fit.model.estimates_frequencies or fit.model.n_classes > 1:
        yield "\n"


def _rate_parameters(model: ChainModel, partition: PartitionFit) -> str:
    """Empty if none is estimated."""
    found = [partition.values[name] for name in _RATE_PARAMETERS if name in partition.values]
    is_fixed = "kappa" in partition.values and model.fixed_kappa is not None
    return "" if is_fixed else row(" %8.5f", found)


def _matrices(model: ChainModel, partitions: Sequence[PartitionFit]) -> Iterator[str]:
    name, is_general = paml_name(model.family), model.family in ("GTR", "UNREST")
    has_frequencies = bool({"frequencies", "gc_content"} & set(partitions[0].values))
    if not has_frequencies:
        if not _rate_parameters(model, partitions[0]):
            return
        yield f"\nParameters {'' if is_general else '(kappa)'} in the rate matrix ({name}) "
        yield "(Yang 1994 J Mol Evol 39:105-111):\n"
    for number, partition in enumerate(partitions, 1):
        rates = _rate_parameters(model, partition)
        frequencies = row(" %8.5f", partition.frequencies)
        gene = f"\nGene #{number}: " if len(partitions) > 1 else ""
        if has_frequencies:
            yield f"{gene}{f'rate (kappa or abcde) under {name}:' * bool(rates)}{rates}\n"
            yield f"Base frequencies:\n{frequencies}\n"
        elif is_general:
            yield gene or "\n" * (model.family == "GTR")
            yield f"\nRate parameters:  {rates}\nBase frequencies: {frequencies}\n"
        else:
            yield gene + rates
        if is_general:
            yield _matrix(model, partition)
    if len(partitions) > 1 or not (is_general or has_frequencies):
        yield "\n"


def _matrix(model: ChainModel, partition: PartitionFit) -> str:
    caption = "Rate matrix Q, Average Ts/Tv"
    if model.family == "UNREST":
        caption = "rate matrix Q, Average Ts/Tv (similar to kappa/2)"
    ratio = transition_ratio(partition.matrix, partition.frequencies)
    return f"{caption} = {ratio:8.4f}\n" + row(" %11.6f" * 4 + "\n", partition.matrix)


def rate_class_lines(model: ChainModel, partition: PartitionFit, label: str) -> str:
    """codeml and baseml differ in the `label` of the number of classes."""
    text = ""
    if model.n_gamma and model.fixed_shape is None:
        text += f"\nalpha (gamma, {label}{model.n_gamma}) = {partition.values['shape']:8.5f}"
    if model.has_invariant:
        text += f"\nproportion of invariant sites = {partition.values['p_invariant']:8.5f}"
    if text:
        text += f"\nrate: {row(' %8.5f', partition.class_rates)}"
        text += f"\nfreq: {row(' %8.5f', partition.class_weights)}"
    return text
