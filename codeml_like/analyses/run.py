"""From a job to its results."""

from collections.abc import Callable
from pathlib import Path

from ..data.alignment import CodonAlignment
from ..data.messages import Warn
from ..engine.parsimony import branch_changes
from ..engine.patterns import partition_patterns, partition_sizes
from ..engine.workspace import Workspace
from ..models.frequencies import counted_frequencies
from . import support
from .composition import site_categories
from .job import Dataset, Job
from .nei_gojobori import counted_distances
from .ratio_tests import saturated_log_likelihood
from .results import DatasetResult, Fit, Results, Setting, Simulations
from .synonymous_rates import changed_support
from .tree_fits import TreeFits
from .vectors import VectorReader
lazy from ..runner.executors import Workers
lazy from ..runner.journal import Journal
lazy from ..runner.tasks import Runner
lazy from .adequacy.codons import codon_adequacy
lazy from .codon_partitions import fit_partitions
lazy from .load import simulate_tests
lazy from .pairwise import fit_pairs
lazy from .site_job import SiteJob
lazy from .tree_comparison import compare_trees
lazy from .tree_search import search_codon_tree


def run_job(
    job: Job,
    progress: Callable[[str], None] = lambda _: None,
    journal: Path | None = None,
    with_counted: bool = True,
) -> Results:
    """`progress` is told of each stage as it begins. Replicates are kept in `journal`.

    The counted distances take time for each pair of sequences, and only PAML's files need them.
    """
    warnings = list(job.warnings)
    workspace = Workspace(job.threads)
    vectors = VectorReader(job.given) if job.given else None
    datasets = []
    # Thousands of small alignments go faster one stage at a time, while its code is in the cache.
    counter = workspace if with_counted else None
    described = [_description(job, dataset, counter) for dataset in job.datasets]
    for dataset, result in zip(job.datasets, described, strict=True):
        prefix = "".join(f"{words}: " for words in [job.describe(dataset)] if words)
        warn, tell = prefixed(warnings.append, prefix), prefixed(progress, prefix)
        datasets.append(_run_dataset(job, dataset, result, workspace, vectors, warn, tell, journal))
    return Results(job, datasets, list(dict.fromkeys(warnings)))


def prefixed(progress: Callable[[str], None], prefix: str) -> Callable[[str], None]:
    return lambda stage: progress(prefix + stage)


def make_runner(
    job: Job | SiteJob, journal: Path | None, progress: Callable[[str], None]
) -> Runner:
    workers = Workers(job.threads, job.scheduler)
    return Runner(workers, Journal(journal) if journal else None, progress)


def _run_dataset(
    job: Job,
    dataset: Dataset,
    result: DatasetResult,
    workspace: Workspace,
    vectors: VectorReader | None,
    warn: Warn,
    progress: Callable[[str], None],
    journal: Path | None,
) -> DatasetResult:
    alignment = dataset.alignment
    problems = list(support.alignment_warnings(alignment))
    if job.pairwise:
        result = result._replace(pairs=fit_pairs(job, alignment, warn, progress))

    if job.search:
        search = search_codon_tree(job, dataset, workspace, progress)
        result, dataset = result._replace(search=search), dataset._replace(trees=(search.tree,))
        job = job._replace(tree_lengths="start", given=None)
        vectors = VectorReader(search.given) if search.given else None

    fits_by_tree = []
    for number, tree in enumerate(dataset.trees, 1):
        tell = prefixed(progress, f"tree {number}: " if len(dataset.trees) > 1 else "")
        if alignment.n_partitions > 1:
            fits = [fit_partitions(job, alignment, Setting(tree, number), workspace, vectors, tell)]
        else:
            fitter = TreeFits(job, alignment, tree, workspace, number, vectors)
            fits = _fit_and_test(job, fitter, result, warn, tell, journal)
        fits_by_tree.append(fits)
        result.fits.extend(fits)
        if alignment.is_clean:
            score = branch_changes(result.patterns, tree, alignment.compatible).sum()
            result.parsimony_scores[number] = float(score)
        problems += [problem for fit in fits for problem in support.fit_warnings(alignment, fit)]
        problems += support.saturation_warnings(fits)

    if len(fits_by_tree) > 1 and not job.each_foreground:
        sizes = partition_sizes(result.patterns, alignment.partitions)
        for own in zip(*fits_by_tree, strict=True):
            result.tree_comparisons.append(compare_trees(own, result.patterns, job.seed, sizes))
    for problem in problems:
        warn(problem)
    return result


def _description(job: Job, dataset: Dataset, counter: Workspace | None) -> DatasetResult:
    whole = dataset.whole if dataset.gene == 1 else None
    return _described(job, dataset.alignment, counter)._replace(
        part=f"gene {dataset.gene}" if dataset.gene else None,
        whole=_described(job, whole, counter) if whole else None,
    )


def _described(job: Job, alignment: CodonAlignment, counter: Workspace | None) -> DatasetResult:
    """All that is known before anything is fitted. `counter` counts the distances, if given."""
    patterns = partition_patterns(alignment.codons, alignment.compatible, alignment.partitions)
    return DatasetResult(
        alignment,
        patterns,
        counted_frequencies(job.matrix.frequencies, alignment, alignment.codons)[1],
        saturated_log_likelihood(alignment.codons, alignment.compatible, alignment.partitions),
        site_categories(alignment),
        counted_distances(alignment, patterns, counter) if counter else [],
        parsimony_scores={},
        fits=[],
        tests=[],
        site_support=[],
        tree_comparisons=[],
        simulations=Simulations([], [], []),
        adequacy=[],
    )


def _fit_and_test(
    job: Job,
    fitter: TreeFits,
    result: DatasetResult,
    warn: Warn,
    progress: Callable[[str], None],
    journal: Path | None,
) -> list[Fit]:
    """The tests, and what simulations say of them and of the fits, are added to `result`."""
    fits, tests = fitter.run(progress)
    result.tests.extend(tests)
    result.site_support.extend(changed_support(tests))
    if "goldman-cox" in job.simulation.analyses:
        runner = make_runner(job, journal, progress)
        for choice, fit in zip(job.models, fits, strict=True):
            result.adequacy.append(codon_adequacy(job, fitter, choice, fit, runner, warn))
    if job.simulation.judges_tests:
        runner = make_runner(job, journal, progress)
        load, left_out, bootstrap = simulate_tests(job, fitter, fits, tests, runner, warn)
        result.simulations.load.extend(load)
        result.simulations.left_out.extend(left_out)
        result.simulations.bootstrap.extend(bootstrap)
    return fits
