"""From a job to its results."""

from collections.abc import Callable
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.messages import Warn
from ..engine.parsimony import branch_changes
from ..engine.patterns import find_patterns
from ..engine.workspace import Workspace
from ..models.codon_matrix import CodonMatrix
from . import support
from .composition import site_categories
from .job import Dataset, Job
from .nei_gojobori import counted_distances
from .ratio_tests import saturated_log_likelihood
from .results import DatasetResult, Results, Simulations
from .site_rates import changed_support
from .tree_fits import TreeFits
from .vectors import VectorReader

if TYPE_CHECKING:
    from ..runner.tasks import Runner


def run_job(
    job: Job, progress: Callable[[str], None] = lambda _: None, journal: Path | None = None
) -> Results:
    """`progress` is told of each stage as it begins. Replicates are kept in `journal`."""
    warnings = list(job.warnings)
    workspace = Workspace(job.threads)
    vectors = VectorReader(job.given) if job.given else None
    datasets = []
    for number, dataset in enumerate(job.datasets, 1):
        prefix = f"data set {number}: " if len(job.datasets) > 1 else ""
        found: list[str] = []
        tell = prefixed(progress, prefix)
        datasets.append(_run_dataset(job, dataset, workspace, vectors, found.append, tell, journal))
        warnings += [prefix + warning for warning in found]
    return Results(job, datasets, list(dict.fromkeys(warnings)))


def prefixed(progress: Callable[[str], None], prefix: str) -> Callable[[str], None]:
    return lambda stage: progress(prefix + stage)


def make_runner(workers: int, journal: Path | None, progress: Callable[[str], None]) -> "Runner":
    from ..runner.journal import Journal
    from ..runner.tasks import Runner

    return Runner(workers, Journal(journal) if journal else None, progress)


def _run_dataset(
    job: Job,
    dataset: Dataset,
    workspace: Workspace,
    vectors: VectorReader | None,
    warn: Warn,
    progress: Callable[[str], None],
    journal: Path | None,
) -> DatasetResult:
    alignment = dataset.alignment
    columns = find_patterns(alignment.codons, alignment.compatible)
    result = DatasetResult(
        alignment,
        CodonMatrix(job.matrix, alignment, alignment.codons).frequencies,
        saturated_log_likelihood(alignment.codons, alignment.compatible),
        site_categories(alignment),
        counted_distances(alignment, columns),
        parsimony_scores={},
        fits=[],
        tests=[],
        site_support=[],
        tree_comparisons=[],
        pairs=[],
        simulations=Simulations([], [], []),
        adequacy=[],
    )
    problems = list(support.alignment_warnings(alignment))

    if job.pairwise:
        from .pairwise import fit_pairs

        result.pairs.extend(fit_pairs(job, alignment, warn, progress))
        problems += support.pair_warnings(alignment, result.pairs)

    fits_by_tree = []
    for number, tree in enumerate(dataset.trees, 1):
        tell = prefixed(progress, f"tree {number}: " if len(dataset.trees) > 1 else "")
        fitter = TreeFits(job, alignment, tree, workspace, number, vectors)
        fits, tests = fitter.run(warn, tell)
        if "goldman-cox" in job.simulation.analyses:
            from .adequacy.codons import codon_adequacy

            runner = make_runner(job.threads, journal, tell)
            result.adequacy.extend(codon_adequacy(job, fitter, fit, runner, warn) for fit in fits)
        if job.simulation.judges_tests:
            from .load import simulate_tests

            runner = make_runner(job.threads, journal, tell)
            simulated = simulate_tests(job, fitter, fits, tests, runner, warn)
            result = result._replace(
                simulations=Simulations(*map(add, result.simulations, simulated))
            )
        fits_by_tree.append(fits)
        result.fits.extend(fits)
        result.tests.extend(tests)
        result.site_support.extend(changed_support(tests))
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
