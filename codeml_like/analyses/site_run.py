"""From a job on sites that share their rate matrix to its results."""

from collections.abc import Callable
from pathlib import Path

from ..data.messages import Warn, listed
from ..engine.parameters import LENGTHS
from ..engine.patterns import partition_patterns, partition_sizes
from ..engine.workspace import Workspace
from ..models.clocks import MAX_LENGTH
from .boundary_tests import boundary_tests
from .results import Setting
from .run import make_runner, prefixed
from .site_fits import fit_models
from .site_job import SiteDataset, SiteJob
from .site_objective import SiteData, SiteObjective
from .site_results import SiteDatasetResult, SiteFit, SiteResults
from .support import branch_numbers
from .vectors import VectorReader
lazy from ..runner.tasks import Runner
lazy from .adequacy.run import check_adequacy
lazy from .amino_acid_pairs import pair_distances
lazy from .ancestors import site_ancestors
lazy from .embedding.run import run_embedding
lazy from .site_replicates import bootstrap_tests
lazy from .standard_errors import site_errors
lazy from .tree_comparison import compare_trees
lazy from .tree_search import search_site_tree


def run_site_job(
    job: SiteJob, progress: Callable[[str], None] = lambda _: None, journal: Path | None = None
) -> SiteResults:
    """`progress` is told of each stage as it begins. Replicates are kept in `journal`."""
    warnings, results = list(job.warnings), []
    workspace = Workspace(job.threads)
    vectors = VectorReader(job.given) if job.given else None
    for dataset in job.datasets:
        prefix = "".join(f"{words}: " for words in [job.describe(dataset)] if words)
        tell = prefixed(progress, prefix)
        runner = make_runner(job, journal, tell) if job.analyses else None
        data = SiteData(dataset.alignment, job.options, workspace)
        warn = prefixed(warnings.append, prefix)
        results.append(_run_dataset(job, dataset, data, vectors, runner, warn, tell))
    return SiteResults(job, results, list(dict.fromkeys(warnings)))


def _run_dataset(
    job: SiteJob,
    dataset: SiteDataset,
    data: SiteData,
    vectors: VectorReader | None,
    runner: Runner | None,
    warn: Warn,
    progress: Callable[[str], None],
) -> SiteDatasetResult:
    alignment, saturated = dataset.alignment, data.saturated_log_likelihood()
    result = SiteDatasetResult(dataset, data.frequencies, saturated, {}, [], [], [], [], [])
    if job.pairwise:
        progress("pairs")
        distances = pair_distances(alignment, job.models[0], data.workspace, warn)
        return result._replace(distances=distances)
    if job.search:
        search = search_site_tree(job, data, dataset.trees, job.search, progress)
        dataset = dataset._replace(trees=(search.tree,))
        result = result._replace(dataset=dataset, search=search)
        data = SiteData(alignment, job.options._replace(timing="start"), data.workspace)
        vectors = VectorReader(search.given) if search.given else None
    fits_by_tree = []
    for number, tree in enumerate(dataset.trees, 1):
        tell = prefixed(progress, f"tree {number}: " if len(dataset.trees) > 1 else "")
        fits = fit_models(data, Setting(tree, number), job.models, vectors, tell)
        fits = [_with_extras(job, data, fit, tell) for fit in fits]
        is_frozen = vectors is not None and vectors.is_frozen
        tests = list(boundary_tests(data, fits, () if is_frozen else job.tests))
        if runner and "parametric-bootstrap" in job.analyses:
            result.bootstrap.extend(bootstrap_tests(job, data, tests, runner, warn))
        if runner and {"misfits", "goldman-cox"} & set(job.analyses):
            result.adequacy.extend(check_adequacy(job, data, fit, runner, warn) for fit in fits)
        if alignment.is_clean:
            result.parsimony_scores[number] = float(data.changes(tree).sum())
        fits_by_tree.append(fits)
        result.fits.extend(fits)
        result.tests.extend(tests)
        for fit in fits:
            _warn_of(fit, warn)

    if len(fits_by_tree) > 1:
        columns = partition_patterns(alignment.codes, alignment.compatible, alignment.partitions)
        sizes = partition_sizes(columns, alignment.partitions)
        for fits_of_model in zip(*fits_by_tree, strict=True):
            result.tree_comparisons.append(compare_trees(fits_of_model, columns, job.seed, sizes))
    if runner and job.embedding:
        found = run_embedding(alignment, job.embedding, job.replicates, job.seed, runner, warn)
        result = result._replace(embedding=found)
    return result


def _with_extras(
    job: SiteJob, data: SiteData, fit: SiteFit, progress: Callable[[str], None]
) -> SiteFit:
    if not (job.standard_errors or job.ancestors):
        return fit
    objective = SiteObjective(data, fit.setting.tree, fit.model)
    if job.standard_errors:
        progress("standard errors")
        covariance, expansion = site_errors(objective, fit.values)
        fit = fit._replace(covariance=covariance, expansion=expansion)
    if job.ancestors:
        progress("ancestors")
        fit = fit._replace(
            ancestors=site_ancestors(objective, fit.values, job.code, job.ancestors > 1)
        )
    return fit


def _warn_of(fit: SiteFit, warn: Warn) -> None:
    if not fit.converged:
        warn(f"{fit.model.name} did not converge, so its lnL may be short of the maximum.")
    numbers = branch_numbers(fit.setting.tree)
    saturated = [
        n for n, t in zip(numbers, fit.values[LENGTHS], strict=True) if t > 0.99 * MAX_LENGTH
    ]
    if saturated:
        warn(f"{fit.model.name}: saturated branches have arbitrary lengths: {listed(saturated)}.")
