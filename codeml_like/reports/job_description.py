"""How a job's inputs were read, for `pycodeml check`."""

from collections.abc import Iterator

from ..analyses.job import Dataset, Job
from ..analyses.support import alignment_warnings
from ..data.foreground import labelled_branches
from ..data.messages import counted, listed, printable
from ..data.newick import format_newick
from .options import OutputOptions
from .text import tip_names

_LENGTHS = {"ignore": "estimated", "start": "estimated, from the tree's", "fix": "fixed"}
_MOST_TIPS_SHOWN = 60


def describe_job(job: Job, output: OutputOptions) -> Iterator[str]:
    lines = [line for dataset in job.datasets for line in _dataset(job, dataset)]
    matrix = job.matrix
    exchange = "five exchangeabilities" if matrix.general else "kappa estimated"
    if matrix.fixed_kappa is not None:
        exchange = f"kappa fixed at {matrix.fixed_kappa:g}"
    lines.append(f"Matrix:     {matrix.frequencies} frequencies, {exchange}")
    models = ", ".join(
        choice.name + ("" if choice.fixed_omega is None else f" (omega = {choice.fixed_omega:g})")
        for choice in job.models
    )
    scope = " for every pair" if job.pairwise else ", each branch in turn" * job.each_foreground
    lines += [f"Models:     {models}{scope}", f"Output:     {output.outfile}"]
    if job.simulation.analyses:
        lines.insert(-1, f"Analyses:   {', '.join(job.simulation.analyses)}")
    found = [warning for d in job.datasets for warning in alignment_warnings(d.alignment)]
    lines += [f"Warning:    {warning}" for warning in (*job.warnings, *found)]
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
    yield f"Sequences:  {listed(alignment.names)}"
    for tree in dataset.trees:
        yield (
            f"Tree:       {tree.source}: {'rooted' if tree.is_rooted else 'unrooted'}, "
            f"{tree.n_branches} branches, lengths {_LENGTHS[job.tree_lengths]}"
        )
        if job.each_foreground:
            tree = tree._replace(labels=0 * tree.labels)
        if tree.n_tips <= _MOST_TIPS_SHOWN:
            marks = [f" #{label}" if label else "" for label in tree.labels.tolist()]
            yield " " * 12 + format_newick(tree, tip_names(alignment, tree), marks)
        for label, branches in labelled_branches(tree, alignment.names).items():
            yield f"Label #{label}:".ljust(12) + listed(branches)
