"""From a job to its results."""

from collections.abc import Callable

from ..data.messages import Warn
from ..engine.parsimony import branch_changes
from ..engine.patterns import find_patterns
from ..engine.workspace import Workspace
from ..models.codon_matrix import CodonMatrix
from . import support
from .gene import Gene, free_lengths
from .job import Dataset, Job
from .nei_gojobori import counted_distances
from .ratio_tests import saturated_log_likelihood
from .results import DatasetResult, Results
from .tree_fits import TreeFits
from .vectors import VectorReader


def run_job(job: Job, progress: Callable[[str], None] = lambda _: None) -> Results:
    """`progress` is told of each stage as it begins."""
    warnings = list(job.warnings)
    workspace = Workspace(job.threads)
    vectors = VectorReader(job.given) if job.given else None
    datasets = []
    for number, dataset in enumerate(job.datasets, 1):
        prefix = f"data set {number}: " if len(job.datasets) > 1 else ""
        found: list[str] = []
        tell = _prefixed(progress, prefix)
        datasets.append(_run_dataset(job, dataset, workspace, vectors, found.append, tell))
        warnings += [prefix + warning for warning in found]
    return Results(job, datasets, list(dict.fromkeys(warnings)))


def _prefixed(progress: Callable[[str], None], prefix: str) -> Callable[[str], None]:
    return lambda stage: progress(prefix + stage)


def _run_dataset(
    job: Job,
    dataset: Dataset,
    workspace: Workspace,
    vectors: VectorReader | None,
    warn: Warn,
    progress: Callable[[str], None],
) -> DatasetResult:
    alignment = dataset.alignment
    columns = find_patterns(alignment.codons, alignment.compatible)
    patterns = columns
    if job.compression != "subtree":
        patterns = find_patterns(alignment.codons, alignment.compatible, job.compression)
    matrix = CodonMatrix(job.matrix, alignment, alignment.codons)
    saturated = saturated_log_likelihood(alignment)
    counted = counted_distances(alignment, columns)
    result = DatasetResult(alignment, matrix.frequencies, saturated, counted, {}, [], [], [], [])
    problems = list(support.alignment_warnings(alignment))

    if job.pairwise:
        from .pairwise import fit_pairs

        result.pairs.extend(fit_pairs(job, alignment, warn, progress))
        problems += support.pair_warnings(alignment, result.pairs)

    fits_by_tree = []
    for number, tree in enumerate(dataset.trees, 1):
        lengths = free_lengths(tree.n_branches)
        if job.tree_lengths == "fix":
            lengths = lengths.fixed_at(tree.lengths)
        gene = Gene(patterns, tree, matrix, lengths, workspace)
        tell = _prefixed(progress, f"tree {number}: " if len(dataset.trees) > 1 else "")
        fits, tests = TreeFits(job, alignment, gene, number, vectors).run(saturated, warn, tell)
        fits_by_tree.append(fits)
        result.fits.extend(fits)
        result.tests.extend(tests)
        if alignment.is_clean:
            score = branch_changes(columns, tree, alignment.compatible).sum()
            result.parsimony_scores[number] = float(score)
        problems += [problem for fit in fits for problem in support.fit_warnings(alignment, fit)]
        problems += support.saturation_warnings(fits)

    if len(fits_by_tree) > 1 and not job.each_foreground:
        from .tree_comparison import compare_trees

        for fits_of_model in zip(*fits_by_tree, strict=True):
            result.tree_comparisons.append(compare_trees(fits_of_model, columns, job.seed))
    for problem in problems:
        warn(problem)
    return result
