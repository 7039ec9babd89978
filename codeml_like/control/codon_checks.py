"""Whether the options of a job on codons go together, and with its data."""

from ..analyses.job import Job, Simulation
from ..analyses.ratio_tests import nesting
from ..analyses.results import Setting
from ..analyses.tree_fits import settings_of
from ..data.alignment import CodonAlignment
from ..data.limits import MAX_CLADES, check_limit
from ..data.messages import Warn
from ..data.tree import Tree
from ..models.catalogue import ModelChoice
from ..models.codon_matrix import CodonMatrix
from .syntax import Settings
lazy from ..analyses.tree_search import check_search


def check_against_data(settings: Settings, job: Job, warn: Warn) -> None:
    for dataset in job.datasets:
        if job.search:
            with settings.blaming("runmode"):
                check_search(job.search, len(dataset.alignment.names))
        if dataset.alignment.n_partitions > 1:
            _check_partitions(settings, job, dataset.alignment)
        for tree in dataset.trees:
            _check_models(settings, job, dataset.alignment, tree, warn)


def check_search_model(settings: Settings, models: tuple[ModelChoice, ...]) -> None:
    choice, *others = models
    if others or choice.uses_labels or choice.family in ("free-ratio", "LineageDual"):
        raise settings.error(
            "runmode", "a tree search takes one model, in which all branches are alike."
        )
    if settings.integer("clock", 0):
        raise settings.error("clock", "a tree search has no root, and so no clock.")
    if settings.text("analysis").lower() not in ("", "none"):
        raise settings.error("analysis", "find the tree first, and then name it in treefile.")


def _check_partitions(settings: Settings, job: Job, alignment: CodonAlignment) -> None:
    matrix = CodonMatrix(job.matrix, alignment, alignment.codons)
    if (
        job.pairwise
        or [choice.name for choice in job.models] not in (["M0"], ["M0+G"])
        or len(matrix.parameters) > 1
        or job.matrix.replacements
        or job.simulation != Simulation()
    ):
        raise settings.error(
            "Mgene",
            f"{alignment.source} has partitions (option G), which are fitted together only "
            "under M0 on a tree, without aaDist, frequency parameters or simulations. Set "
            "Mgene = 1 to analyse them apart, or remove the option to pool them.",
        )


def _check_models(
    settings: Settings, job: Job, alignment: CodonAlignment, tree: Tree, warn: Warn
) -> None:
    is_unset = "model" not in settings and "models" not in settings
    if is_unset and tree.labels.any() and [m.family for m in job.models] in (["M2a"], ["M3"]):
        raise settings.error(
            "model", "with labels in the tree, say 0 (site), 2 (branch-site) or 3 (clade model)."
        )
    heeds_labels = job.tree_lengths == "local clock" or any(c.uses_labels for c in job.models)
    if tree.labels.any() and not heeds_labels:
        warn(f"{tree.source}: the branch labels are unused: no model here heeds them.")
    if job.tree_lengths.endswith("clock") and any(c.needs_unrooted for c in job.models):
        raise settings.error("clock", "HyPhy's models have no root, and so no clock.")
    if any(choice.family in ("CmC", "CmD") for choice in job.models):
        check_limit(tree.source, tree.labels.max(), MAX_CLADES, "clade labels")
    models = {
        choice: choice.on(next(settings_of(job, choice, alignment, Setting(tree, 1))).tree)
        for choice in job.models
    }
    for null, alternative in job.tests or ():
        if not nesting(models[null], models[alternative]):
            raise settings.error(
                "tests",
                f"{models[null].name} is not a special case of {models[alternative].name}, "
                "so they have no likelihood ratio test. Write the null first, or compare AIC.",
            )


def check_analyses(settings: Settings, job: Job) -> None:
    fitnesses = job.simulation.fitnesses
    for is_amiss, problem in (
        (job.pairwise, "pairs (runmode = -2) have no tests to analyse."),
        (job.each_foreground, "name one foreground, in place of each."),
        (job.given and job.given.frozen, "the models must be fitted. Remove in.codeml."),
    ):
        if is_amiss:
            raise settings.error("analysis", problem)
    for alignment, trees, *_ in job.datasets:
        models = [choice.on(trees[0]) for choice in job.models]
        nestings = (nesting(null, larger) for null in models for larger in models)
        has_tests = any(n and n.is_standard for n in nestings) if job.tests is None else job.tests
        if job.simulation.judges_tests and not has_tests:
            raise settings.error(
                "analysis", "the run has no test. Fit a null too, as in models = M1a M2a."
            )
        if fitnesses is not None and len(fitnesses) != alignment.n_sites:
            raise settings.error(
                "fitnesses",
                f"there are {len(fitnesses)} rows for the {alignment.n_sites} sites analysed.",
            )
