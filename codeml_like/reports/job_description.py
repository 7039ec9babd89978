"""How a job's inputs were read, for `pycodeml check`."""

from collections.abc import Iterator, Sequence

from ..analyses.job import Dataset, Job
from ..analyses.site_job import SiteJob
from ..analyses.support import alignment_warnings
from ..data.alignment import CodonAlignment
from ..data.foreground import labelled_branches
from ..data.messages import counted, listed, printable
from ..data.newick import format_newick
from ..data.sites import SiteAlignment
from ..data.tree import Tree
from .options import OutputOptions
from .text import newick_names

_LENGTHS = {
    "ignore": "estimated",
    "start": "estimated, from the tree's",
    "fix": "fixed",
    "scale": "in proportion to the tree's",
    "clock": "under a clock",
    "local clock": "under local clocks",
}
_MOST_TIPS_SHOWN = 60


def describe_job(job: Job, output: OutputOptions) -> Iterator[str]:
    lines = [line for dataset in job.datasets for line in _dataset(job, dataset)]
    matrix = job.matrix
    exchange = "five exchangeabilities" if matrix.general else "kappa estimated"
    if matrix.fixed_kappa is not None:
        exchange = f"kappa fixed at {matrix.fixed_kappa:g}"
    if matrix.replacements:
        exchange += f", omega from {matrix.replacements.source} ({matrix.replacements.form})"
    how = " by maximum likelihood" * matrix.estimates_frequencies
    lines.append(f"Matrix:     {matrix.frequencies} frequencies{how}, {exchange}")
    models = ", ".join(
        choice.name + ("" if choice.fixed_omega is None else f" (omega = {choice.fixed_omega:g})")
        for choice in job.models
    )
    scope = " for every pair" if job.pairwise else ", each branch in turn" * job.each_foreground
    lines.append(f"Models:     {models}{scope}")
    found = [warning for d in job.datasets for warning in alignment_warnings(d.alignment)]
    return finished_description(lines, job.simulation.analyses, output, (*job.warnings, *found))


def describe_site_job(job: SiteJob, output: OutputOptions) -> Iterator[str]:
    lines, unit = [], "amino acid" if job.has_amino_acids else "nucleotide"
    for dataset in job.datasets:
        alignment = dataset.alignment
        state = "all complete" if alignment.is_clean else "gaps and ambiguities kept"
        details = (job.describe(dataset), state, counted(alignment.n_partitions, "partition"))
        lines.append(
            f"Alignment:  {alignment.source}: {len(alignment.names)} sequences, "
            f"{counted(alignment.n_sites, unit)} ({', '.join(filter(None, details))})"
        )
        lines += _trees(alignment, dataset.trees, job.options.timing)
    lines += [f"Models:     {', '.join(model.name for model in job.models)}"] * bool(job.models)
    if job.models and (inputs := job.models[0].amino_acids):
        files = [name for name in (inputs.rate_file, inputs.distance_file) if name]
        lines += [f"Matrix:     {', '.join(files)}"] * bool(files)
    return finished_description(lines, job.analyses, output, job.warnings)


def finished_description(
    lines: list[str], analyses: Sequence[str], output: OutputOptions, warnings: Sequence[str]
) -> Iterator[str]:
    lines += [f"Analyses:   {', '.join(analyses)}"] * bool(analyses)
    lines += [f"Output:     {output.outfile}", *(f"Warning:    {warning}" for warning in warnings)]
    yield from (printable(line) + "\n" for line in [*lines, "The inputs are ready to run."])


def _dataset(job: Job, dataset: Dataset) -> Iterator[str]:
    alignment = dataset.alignment
    state = "all complete" if alignment.is_clean else "gaps and ambiguities kept"
    if alignment.before_cleaning is not None:
        state = f"after cleaning {alignment.before_cleaning.shape[1] // 3}"
    yield (
        f"Alignment:  {alignment.source}: {len(alignment.names)} sequences, "
        f"{counted(alignment.n_sites, 'codon')} ({state}), {alignment.code.name} code"
    )
    trees = [t._replace(labels=0 * t.labels) if job.each_foreground else t for t in dataset.trees]
    yield from _trees(alignment, trees, job.tree_lengths)


def _trees(
    alignment: CodonAlignment | SiteAlignment, trees: Sequence[Tree], timing: str
) -> Iterator[str]:
    yield f"Sequences:  {listed(alignment.names)}"
    for tree in trees:
        yield (
            f"Tree:       {tree.source}: {'rooted' if tree.is_rooted else 'unrooted'}, "
            f"{tree.n_branches} branches, lengths {_LENGTHS[timing]}"
        )
        if tree.n_tips <= _MOST_TIPS_SHOWN:
            marks = [f" #{label}" if label else "" for label in tree.labels.tolist()]
            names = newick_names(tree.tip_names or alignment.names)
            yield " " * 12 + format_newick(tree, names, marks)
        for label, branches in labelled_branches(tree, alignment.names).items():
            yield f"Label #{label}:".ljust(12) + listed(branches)
